/* What the scheduler asks for. Part of "sched/sched.h". Commands to one executor must reach it in order. */
#ifndef VONK_SCHED_COMMANDS_H
#define VONK_SCHED_COMMANDS_H

#include "sched/events.h"

#define VONK_NO_TIMER INT64_MAX

typedef enum { VONK_PROCESS_LOCAL, VONK_NODE_LOCAL, VONK_NO_PREF, VONK_ANY_LOCALITY } vonk_locality;

/* One run of a stage. The struct stays where it is from OPEN_ATTEMPT until CLOSE_ATTEMPT. */
typedef struct {
    void *data; /* the driver's own, to set during OPEN_ATTEMPT */
    int64_t stage_id;
    int32_t number, task_count;
    const vonk_node *node;
    const vonk_shuffle *shuffle; /* NULL in a result stage */
    /* The oldest job that needs it, whose properties it takes. That job may end before the attempt is closed. */
    int64_t job_id;
    void *job;
    int64_t submitted_ms;
    bool barrier;
} vonk_attempt_info;

/* One run of a task. The struct stays where it is from LAUNCH until END_TASK. */
typedef struct {
    void *data; /* the driver's own, to set during LAUNCH */
    int64_t id;
    const vonk_attempt_info *attempt;
    int32_t partition;
    int32_t position; /* in the job's list of partitions; in a map stage, the partition */
    int32_t index;    /* within the attempt */
    int32_t number;   /* of earlier runs of it in the attempt */
    int32_t executor;
    const char *host;
    uint64_t epoch; /* an executor that sees a higher one forgets the output locations it has looked up */
    int64_t launched_ms;
    vonk_locality locality;
    bool speculative;
} vonk_task_info;

typedef enum {
    /* open. Retain what the tasks need and build what they share. To refuse, fill in `error`: the stage is aborted
     * with "Task creation failed", and no CLOSE_ATTEMPT follows. */
    VONK_DO_OPEN_ATTEMPT,
    VONK_DO_CLOSE_ATTEMPT, /* open.attempt. It has ended, and each of its tasks has had its END_TASK */

    VONK_DO_LAUNCH,   /* launch. A slot is free. If the task cannot be started, report it as failed after the step */
    VONK_DO_KILL,     /* kill. At most once for a task, which must still report */
    VONK_DO_END_TASK, /* end_task. Exactly once for each LAUNCH, and before the END_JOB that it causes */

    VONK_DO_DROP_RESULTS, /* job.id and .data: after a rollback, discard all results accepted so far */
    VONK_DO_END_JOB,      /* job. It is given nothing afterwards, though killed tasks may still be running */

    VONK_DO_DROP_MAP_OUTPUT, /* drop.id (a shuffle), .partition, .task_id and .executor */
    VONK_DO_DROP_SHUFFLE,    /* drop.id: all its outputs, on every executor. It may be written again later */
    VONK_DO_DROP_CACHED,     /* drop.id (a node), .partition and .executor, if .task_id wrote it */
    VONK_DO_DROP_NODE,       /* drop.id: all its cached partitions, on every executor */

    VONK_DO_SET_TIMER, /* timer_ms: when to send TIMER, or VONK_NO_TIMER. It replaces the one before */
} vonk_command_kind;

typedef struct {
    vonk_command_kind kind;
    union {
        struct {
            vonk_attempt_info *attempt;
            vonk_error *error; /* its status starts as VONK_OK */
        } open;
        vonk_task_info *launch;
        struct {
            const vonk_task_info *task;
            bool interrupt;
        } kill;
        struct {
            const vonk_task_info *task;
            vonk_task_outcome outcome;
            void *report; /* from the event; NULL if its executor was lost */
            /* In a result stage: this is the result at task->position of task->attempt->job, which is active. If not
             * accepted, discard the result and what its receipt names; its blocks are dropped by commands. */
            bool accepted;
            bool apply_updates; /* to accumulators: the first accepted run of its partition, and no engine pass */
        } end_task;
        struct {
            int64_t id; /* -1 if it was refused before it started */
            void *data;
            vonk_status status;
            const char *message; /* NULL on success */
            uint64_t mark;       /* for `handed_out_at`; never 0 */
        } job;
        struct {
            int64_t id, task_id;
            int32_t partition, executor;
        } drop;
        int64_t timer_ms;
    };
} vonk_command;

#endif
