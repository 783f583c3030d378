/* A pretend driver around the real scheduler, shared by the scenarios and the simulator. It keeps its own account of
 * what the commands and records said, and holds that and the scheduler's state against the invariants:
 *
 *   I1   A shuffle has at most one stage; ids are in post-order; stages and active jobs agree on what belongs.
 *   I2   A stage is in one state, and running exactly when it has its one live attempt.
 *   I3   An attempt starts only if needed and with no parent missing, on exactly the partitions not done.
 *   I4   In a live attempt each partition is done, queued or running, in at most two copies; none launches once done.
 *   I5   No hang: each job leads to a running or failed stage, and a failed stage has a timer.
 *   I6   Slots and queues never overflow; no slot is free that a waiting task may use; waiting for a place has a timer.
 *   I7   Nothing is registered on a lost executor or from before a wipe; the epoch rises when outputs go.
 *        Nothing is freed that a task will read.
 *   I8   Stored data and results never derive from two versions of one map output.
 *   I9   A job ends once, gets nothing afterwards, and succeeds only with every result, and the right one.
 *   I10  A job fails only for a reason of its own; deterministic code is never rolled back; limits hold.
 *   I11  Each partition has one receipt, and its accumulator updates count once.
 *   I12  A needed stage's task is killed only as a duplicate, by rollback, or with its barrier stage.
 *   I13  The log has one end for each start, after it, and tasks start only in live attempts.
 *   I14  When faults stop, jobs end; then nothing is left behind.
 *   I15  The same events give the same commands and records. */
#ifndef TESTS_SCHED_WORLD_H
#define TESTS_SCHED_WORLD_H

#include "sched/state.h"

typedef struct {
    vonk_node node;
    char name[24];
    int holds;
    uint64_t mark;
} test_node;

typedef struct {
    vonk_shuffle shuffle;
    int *updates;        /* by map partition: how often they were applied */
    vonk_location *last; /* the tracker's entries after the previous step */
    uint64_t jobs;       /* a bit for each that reached it when it started */
    int64_t stage_id;    /* that they should give it */
    uint64_t mark;
} test_shuffle;

typedef struct {
    int64_t id;
    vonk_job_spec spec;
    int64_t *receipts; /* by position: the accepted task, or -1 */
    int *updates;
    bool logged, end_logged, ended;
    bool may_fail, must_fail; /* in this step */
    vonk_status status;
    uint64_t mark;
} test_job;

typedef struct {
    const vonk_attempt_info *info;
    size_t at; /* among the open attempts */
    bool submitted, completed;
    int open_tasks;
} test_attempt;

typedef struct {
    const vonk_task_info *info;
    size_t at; /* among the running tasks */
    bool killed, logged;
    /* The simulator's: a bit for each cached partition that it will not look for, and its run, freed with it. */
    uint64_t overlooked;
    void *run;
} test_task;

typedef struct {
    char name[16], host[16];
    int slots, queue_slots, running;
    bool lost;
    int64_t first_trusted_task;
} test_executor;

typedef struct test_world {
    vonk_sched_config config;
    vonk_sched *sched;
    int64_t now_ms, timer_ms;
    char label[128];    /* names the scenario or seed in a failure */
    bool unchecked;     /* skips the checks that cost as much as the graph is large */
    int queue_slots;    /* of the executors added from now on */
    bool refuses_tasks; /* fails the next OPEN_ATTEMPT */
    /* Each may be NULL. They are called once the world has checked and noted the command or record. */
    void (*on_command)(struct test_world *world, const vonk_command *command);
    void (*on_record)(struct test_world *world, const vonk_sched_record *record);

    VONK_VEC(test_node *) nodes;       /* by id */
    VONK_VEC(test_shuffle *) shuffles; /* by id */
    VONK_VEC(test_executor) executors; /* by id */
    VONK_VEC(test_job *) jobs;         /* as submitted */
    VONK_VEC(test_attempt *) attempts; /* open */
    VONK_VEC(test_task *) tasks;       /* running */
    int64_t active_jobs, launches, updates, next_stage_id;

    uint64_t history; /* a hash of every command and record */
    uint64_t marks, last_epoch, last_changes;
    bool advanced; /* this step had a reason to start whatever can start */
} test_world;

/* Says what broke, and stops the program. */
_Noreturn void world_broke(const test_world *world, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define WORLD_EXPECT(world, invariant, holds) \
    ((holds) ? (void)0 : world_broke(world, "%s does not hold: %s (%s:%d)", invariant, #holds, __FILE__, __LINE__))

void *test_zeroed(size_t count, size_t item_bytes);
#define TEST_PUSH(vec, ...) (vonk_vec_push(vec, __VA_ARGS__) ? (void)0 : abort())

/* world.c. Fill in `config` first. False if the scheduler could not be made. */
bool world_start(test_world *world);
void world_step(test_world *world, vonk_event event);
void world_free(test_world *world);
void world_add_executor(test_world *world, const char *name, const char *host, int cores);
void world_lose_executor(test_world *world, int32_t id, bool crashed);
void world_lose_host(test_world *world, const char *host);
test_job *world_submit(test_world *world, vonk_job_spec spec);
/* Fills in the task's id. The task is freed. */
void world_report(test_world *world, test_task *task, vonk_task_end end);
/* Moves the clock to the timer and fires it. */
void world_tick(test_world *world);
void world_hold(test_world *world, test_node *node, bool held);
void world_unpersist(test_world *world, test_node *node);
void world_checkpoint(test_world *world, test_node *node);

/* listener.c: the scheduler's two callbacks. */
void world_act(void *owner, const vonk_command *command);
void world_listen(void *owner, const vonk_sched_record *record);

/* graph.c */
test_node *graph_node(test_world *world, const char *name, int32_t partitions);
test_shuffle *graph_shuffle(test_world *world, test_node *parent, int32_t reducers);
/* Of any narrow kind, with the offset, picks or divisor that the node's place in a union, say, would give it. */
void graph_narrow(test_node *node, vonk_dep_kind kind, test_node *parent);
void graph_read(test_node *node, test_shuffle *shuffle);
void graph_free(test_world *world);

/* reference.c: the rules in their plainest form, with no state kept between calls. */
typedef VONK_VEC(const sched_stage *) test_stages;
/* The caller frees these lists. With `past_failed` false: the stages that submitting the job's would reach. */
test_stages reference_needs(test_world *world, const test_job *job, bool past_failed);
/* A deferred stage is NULL. */
test_stages reference_parents(test_world *world, const sched_stage *stage, bool only_missing);
bool reference_job_needs(test_world *world, const test_job *job, int64_t stage_id, bool past_failed);
bool reference_can_start(test_world *world, const sched_stage *stage);
/* For the newest job: sets `stage_id` in its shuffles, and returns the id of its result stage. */
int64_t reference_number_stages(test_world *world, const test_job *job);
bool reference_done(const test_world *world, const vonk_attempt_info *attempt, int32_t position);

/* invariants.c */
void check_after_step(test_world *world);
void check_attempt_start(test_world *world, const vonk_attempt_info *attempt);
/* With no job or task left: releases every node, and expects the scheduler to be empty. */
void check_nothing_left(test_world *world);

/* failing_malloc.c. While armed, the scheduler's allocation number `countdown` fails, and if `lasting` all later. */
typedef struct {
    bool armed, lasting, failed;
    long countdown;
} test_faults;
extern test_faults allocation_faults;

#endif
