/* The scheduler's state, private to this folder and its tests. README.md says how the parts fit. */
#ifndef VONK_SCHED_STATE_H
#define VONK_SCHED_STATE_H

#include <sys/queue.h>

#include "base/idmap.h"
#include "sched/heap.h"
#include "sched/sched.h"

typedef struct sched_dataset sched_dataset;
typedef struct sched_job sched_job;
typedef struct sched_member sched_member;
typedef struct sched_stage sched_stage;
typedef struct sched_attempt sched_attempt;
typedef struct sched_task sched_task;
typedef struct sched_executor sched_executor;

typedef VONK_VEC(sched_dataset *) sched_datasets;
typedef VONK_VEC(sched_member *) sched_members;
typedef VONK_VEC(int32_t) sched_indexes;
typedef VONK_VEC(int64_t) sched_numbers;

/* ---- Lineage ---- */

typedef struct sched_edge {
    sched_dataset *parent, *child;
    LIST_ENTRY(sched_edge) among_readers;
} sched_edge;

typedef struct {
    uint64_t bytes;
    uint64_t *reduce_bytes; /* only where reducers are placed by it */
} sched_piece;

enum { SEEN_BEFORE = 1, SEEN_CHECKSUM = 2 };

/* The map output whose change last rolled a dataset back. */
typedef struct {
    uint64_t at;
    int64_t shuffle_id;
    int32_t map;
} sched_change;

/* A walk that has passed from `start` to `end` shuffles of the trail, and then goes behind the dataset, is at `end`
 * when it comes back. That holds until the trail changes before `end`. */
typedef struct {
    size_t start, end;
    uint64_t noted_at; /* 0 until `end` is known */
} sched_stretch;

typedef struct {
    sched_dataset *shuffle;
    uint64_t laid_at;
} sched_trail_step;

/* The mirror of a node or of a shuffle. Both have a stored piece for some of their partitions (cached blocks, map
 * outputs), and once they have all of them nothing behind them has to run. */
struct sched_dataset {
    int64_t id;
    const vonk_node *node;       /* for a shuffle, the node whose partitions write it */
    const vonk_shuffle *shuffle; /* NULL for a node */
    sched_stage *stage;          /* that writes this shuffle, while an active job reaches it, unless deferred */
    bool barrier;                /* it or a node in the same stage is */

    size_t refs;  /* from holds, stages, attempts and its readers */
    size_t holds; /* the user's share of them */
    size_t wants; /* the refs that may yet read it */
    bool wants_parents;
    uint64_t spent_bytes; /* its share of the total; 0 unless it is in the spent list */

    int32_t partitions, stored;
    vonk_location *at; /* this and `pieces` are NULL until something is stored */
    sched_piece *pieces;
    uint8_t *seen; /* SEEN_ flags; this and `checksums` outlast the pieces */
    uint64_t *checksums;
    uint64_t bytes, version;
    int64_t first_valid_task; /* earlier ones may have put their blocks before all were dropped */
    sched_change change;
    sched_stretch stretch;

    /* Scratch space, so that walks need no stack and freeing needs no memory. */
    uint64_t walk_mark;
    sched_dataset *walk_from, *next_to_review, *next_unused;
    size_t walk_edge;
    bool to_review, unused;

    TAILQ_ENTRY(sched_dataset) among_all, among_spent;
    LIST_HEAD(, sched_edge) readers;
    size_t edge_count;
    sched_edge edges[]; /* in the order of the node's dependencies; none behind a checkpoint */
};

/* ---- Jobs and stages ---- */

/* A stage as one job sees it. */
struct sched_member {
    sched_job *job;
    sched_stage *stage;
    bool needed;
    bool urged;            /* needed, and not only through a stage that awaits the retry timer */
    size_t missing;        /* parents that it waits for */
    sched_members waiters; /* the members that count it as missing */
    TAILQ_ENTRY(sched_member) in_stage;
};

enum { RESULT_HELD = 1, RESULT_COUNTED = 2 };

struct sched_job {
    int64_t id;
    vonk_job_spec spec; /* with its own copy of the partitions */
    uint8_t *results;   /* RESULT_ flags, by position */
    int32_t held;
    sched_member *members, *result; /* with room for the deferred ones */
    size_t member_count;
    int64_t first_stage_id;
    sched_job *next_to_fail;
    TAILQ_ENTRY(sched_job) among_all;
};

typedef LIST_HEAD(sched_copies, sched_task) sched_copies;

struct sched_stage {
    int64_t id;
    sched_dataset *last;    /* its last node */
    sched_dataset *shuffle; /* NULL in a result stage */
    sched_job *job;         /* NULL in a map stage */
    int32_t positions;      /* map partitions, or the length of the job's list */

    sched_attempt *live;
    bool failed, ready;
    int32_t next_attempt, attempts_started, strikes;
    size_t needed_by;
    sched_copies *copies;  /* by position: its running tasks, of all attempts */
    sched_member *planned; /* its member in the job being planned */

    TAILQ_HEAD(, sched_member) members; /* oldest job first */
    TAILQ_HEAD(, sched_attempt) attempts;
    TAILQ_ENTRY(sched_stage) among_all, among_ready, among_failed;
};

/* ---- Attempts and tasks ---- */

/* The kinds of waiting work, after the four of vonk_locality. */
enum { WORK_RETRY = VONK_ANY_LOCALITY + 1, WORK_COPY, WORK_KINDS };

/* The entries that would run at one level in one place, ascending. Those taken stay in it, so that queueing one again
 * only moves the cursor back. */
typedef struct {
    sched_indexes entries;
    size_t cursor;
    int32_t queued;
    vonk_locality level;
    bool alive; /* its place has a live executor */
    /* In an executor's queue: how much of each backlog it cannot take, while the roster stays the same. */
    size_t passed[2];
    uint64_t passed_roster;
} sched_queue;

/* Entries that must keep off certain places, oldest first. All before `head` have been taken. */
typedef struct {
    sched_indexes entries;
    size_t head;
} sched_backlog;

typedef struct sched_failure {
    sched_executor *executor;
    struct sched_failure *next;
} sched_failure;

typedef enum { WAIT_NONE, WAIT_PLACE, WAIT_RETRY, WAIT_COPY } sched_wait;

/* One partition in one attempt. */
typedef struct {
    int32_t position, runs, failures;
    int32_t copies; /* running and not killed */
    sched_wait wait;
    bool speculated;
    size_t first_queue, queue_count; /* in the attempt's `entry_queues` */
    sched_failure *failed_on;
} sched_entry;

/* The free executors up to this one have no work of some kind here. */
typedef struct {
    sched_executor *executor;
    uint64_t turn;
} sched_refusal;

typedef struct {
    vonk_heap_item rank;
    const char *name;
    bool fair;
    int32_t weight, min_share; /* weight is 0 until it is set up */
    int64_t running;
    vonk_heap attempts; /* that have work */
} sched_pool;

struct sched_attempt {
    vonk_heap_item rank;
    vonk_attempt_info info;
    sched_stage *stage; /* NULL once that is deleted */
    int64_t shuffle_id; /* in a map stage */
    sched_pool *pool;
    bool live, opened, interrupt;
    sched_datasets pins; /* the shuffles and cached nodes that it reads and writes */

    sched_entry *entries; /* ascending by position */
    int32_t undone, running;
    int32_t open_tasks; /* the running ones, and the one whose end is being handled */
    int32_t brief_run;  /* how many of the latest to end were brief */
    uint64_t result_bytes;
    sched_numbers durations_ms; /* of successes, if speculating */

    vonk_idmap places; /* queues by executor and host */
    sched_queue anywhere, no_preference;
    VONK_VEC(sched_queue *) entry_queues;
    sched_backlog backlogs[2]; /* retries, then speculative copies */
    int64_t work[WORK_KINDS];  /* entries waiting, counted in each queue that is alive */
    sched_refusal refusals[WORK_KINDS];

    vonk_locality level;
    int64_t level_since_ms;
    /* During one round of offers. */
    bool offered, declined;
    int best_launch;
    sched_attempt *next_offered;

    TAILQ_HEAD(, sched_task) tasks;
    TAILQ_ENTRY(sched_attempt) in_stage, among_all;
};

struct sched_task {
    vonk_task_info info;
    sched_attempt *attempt;
    sched_executor *executor;
    bool killed;
    bool voided; /* nothing that it reports is believed */
    TAILQ_ENTRY(sched_task) in_attempt, on_executor;
    LIST_ENTRY(sched_task) among_copies;
};

/* ---- Executors ---- */

typedef struct {
    const char *name;
    uint64_t place; /* its key in an attempt's queues; 0 until it is set up */
    int32_t usable_executors;
    uint64_t tally; /* scratch */
} sched_host;

/* Kept after it is lost. */
struct sched_executor {
    int32_t id, slots, queue_slots;
    int32_t free_slots; /* negative while tasks are queued there */
    sched_host *host;
    uint64_t place;
    bool lost;
    uint64_t trusted_from; /* tasks of an earlier epoch are older than its last wipe */
    uint64_t turn;         /* ascending along the list of free executors; 0 when not in it */
    TAILQ_HEAD(, sched_task) tasks;
    TAILQ_ENTRY(sched_executor) among_free;
};

typedef struct {
    sched_dataset *dataset;
    int32_t partition;
} sched_partition;

struct vonk_sched {
    vonk_sched_config config;
    int64_t now_ms;
    int64_t next_job, next_stage, next_task;
    uint64_t epoch, changes;
    uint64_t stamps; /* the source of marks, versions, turns and places */
    bool broken;     /* memory ran out */
    bool stopped;

    vonk_idmap nodes, shuffles;
    TAILQ_HEAD(, sched_dataset) datasets, spent;
    uint64_t spent_bytes;
    sched_dataset *unused;
    VONK_VEC(sched_trail_step) trail;
    sched_job *deferring; /* the only job with stages, if it has not made them all. The trail is its own */

    vonk_idmap jobs_by_id, stages_by_id, tasks_by_id;
    TAILQ_HEAD(, sched_job) jobs;
    TAILQ_HEAD(, sched_stage) stages, ready, failed;
    TAILQ_HEAD(, sched_attempt) attempts;
    bool plans_stale, must_advance;

    vonk_idmap pools, hosts, executors_by_id;
    vonk_heap busy_pools;
    VONK_VEC(sched_executor *) executors;
    TAILQ_HEAD(sched_free_list, sched_executor) free_executors;
    int64_t slots, free_slots, usable_executors, usable_hosts;
    sched_executor *hungry; /* where a brief task has ended in this step */
    uint64_t roster;        /* changes with the set of usable executors */
    bool roster_final;
    vonk_error no_executors; /* what jobs fail with once that is final and empty */

    int64_t timer_ms, retry_ms, locality_ms, speculate_ms, starved_ms;

    /* Scratch arrays. The last three belong to the query that describes a stage, which callbacks may use. */
    sched_datasets walked;
    sched_members to_plan, held_back;
    VONK_VEC(sched_partition) to_locate;
    sched_datasets described;
    VONK_VEC(const vonk_node *) described_nodes;
    sched_numbers described_parents;
};

#endif
