/* What the scheduler is told. Part of "sched/sched.h". An event about something unknown or ended changes nothing. */
#ifndef VONK_SCHED_EVENTS_H
#define VONK_SCHED_EVENTS_H

#include "base/places.h"
#include "graph/node.h"

/* The strings stay valid until the job's END_JOB; each may be NULL. */
typedef struct {
    void *data; /* the driver's own; it comes back in commands and records */
    const vonk_node *node;
    const int32_t *partitions; /* copied; NULL for 0 to count - 1 */
    int32_t count;
    const char *group;        /* spark.jobGroup.id */
    const char *tags;         /* spark.job.tags, comma-separated */
    const char *pool;         /* spark.scheduler.pool */
    bool interrupt_on_cancel; /* spark.job.interruptOnCancel */
    /* An accepted result cannot be taken back, as with foreach: the job fails rather than be rolled back. */
    bool hands_out;
    /* In an action of several jobs on one held node: `mark` from the END_JOB of the first whose results were used.
     * This job then fails if what that one read has changed, or changes. Otherwise 0. */
    uint64_t handed_out_at;
    int64_t *id; /* if not NULL it receives the job's id, before any callback; -1 if the job is refused */
} vonk_job_spec;

typedef enum {
    VONK_TASK_SUCCEEDED,
    VONK_TASK_FAILED,        /* retried up to the limit */
    VONK_TASK_RESULT_LOST,   /* the same */
    VONK_TASK_FATAL,         /* no retry can help, as when the result is too large or cannot be serialised */
    VONK_TASK_FETCH_FAILED,  /* see `fetch` */
    VONK_TASK_KILLED,        /* if the scheduler did not ask for it, it counts as a failure */
    VONK_TASK_EXECUTOR_LOST, /* only from the scheduler, in commands and records */
} vonk_task_outcome;

typedef struct {
    int64_t task_id;
    vonk_task_outcome outcome;
    void *report; /* the driver's own; it comes back in this step's END_TASK and TASK_END */

    /* On any failure. A job that fails because of it gets this status, and the message after its own words. */
    vonk_status status;
    const char *message;
    /* The map output that could not be read. `executor` is -1 if the tracker had no entry. */
    struct {
        int64_t shuffle_id, task_id;
        int32_t map, executor;
    } fetch;

    /* On success. */
    uint64_t bytes;                      /* of the result, or of the map output */
    uint64_t checksum;                   /* of the map output */
    const uint64_t *partition_bytes;     /* NULL, or one for each reduce partition */
    const vonk_cached_partition *cached; /* put in its executor's store under the task's id */
    size_t cached_count;

    /* Only for an executor with `queue_slots`. */
    bool brief;     /* it succeeded in so little time that handing it out was much of its cost */
    bool unstarted; /* KILLED: it was queued behind a slow task and is given back, as if it had never been launched */
} vonk_task_end;

typedef enum {
    VONK_EVENT_SUBMIT,     /* job. Exactly one END_JOB follows, perhaps in this step */
    VONK_EVENT_TASK_ENDED, /* task. If it was running, END_TASK follows in this step; else nothing does */
    VONK_EVENT_TIMER,      /* the time of the last SET_TIMER has come; early or spare ones are harmless */

    VONK_EVENT_CANCEL_JOB,   /* target.id; target.message, if not NULL, says why */
    VONK_EVENT_CANCEL_STAGE, /* the same, for the jobs that need that stage */
    VONK_EVENT_CANCEL_GROUP, /* target.name */
    VONK_EVENT_CANCEL_TAG,   /* target.name */
    VONK_EVENT_CANCEL_ALL,
    VONK_EVENT_FAIL_JOB,    /* target.id, .status and .message: handling one of its results failed */
    VONK_EVENT_ABORT_STAGE, /* target.id, .status and .message: fails the jobs that need it */
    VONK_EVENT_STOP,        /* cancels all jobs, and refuses later ones */

    VONK_EVENT_EXECUTOR_ADDED,    /* executor.id (not negative, never reused), .host, .cores and .queue_slots */
    VONK_EVENT_EXECUTOR_LOST,     /* executor.id, .crashed and .message */
    VONK_EVENT_HOST_LOST,         /* executor.host, .crashed and .message */
    VONK_EVENT_NO_MORE_EXECUTORS, /* none will be added from now on; executor.message, if not NULL, says why */

    VONK_EVENT_HOLD,           /* node. Holds are counted. Hold a new node before releasing its parents */
    VONK_EVENT_RELEASE,        /* node */
    VONK_EVENT_UNPERSIST,      /* node, after its `keep` was cleared. Persisting needs no event */
    VONK_EVENT_CHECKPOINTED,   /* node, after its `checkpoint` was set. Its `deps` must outlive the jobs now active */
    VONK_EVENT_CLEAN_SHUFFLES, /* node: the shuffles in its lineage lose their outputs */
    VONK_EVENT_BLOCK_CACHED,   /* block: an executor reports a cached partition again */
    VONK_EVENT_BLOCK_EVICTED,  /* block: it no longer has it */
} vonk_event_kind;

typedef struct {
    int64_t id;
    const char *name;
    vonk_status status;
    const char *message;
} vonk_event_target;

typedef struct {
    int32_t id, cores;
    const char *host;
    bool crashed; /* perhaps by its tasks' fault, so their failures count; false if removed for outside reasons */
    const char *message;
    const int64_t *culprit; /* NULL, or the task that crashed it; then only that one's failure counts */
    int32_t queue_slots;    /* how many tasks may wait there beyond its slots, to save round trips for brief ones */
} vonk_event_executor;

typedef struct {
    vonk_cached_partition block;
    int32_t executor;
    int64_t task_id; /* that wrote it */
} vonk_event_block;

typedef struct {
    vonk_event_kind kind;
    union {
        vonk_job_spec job;
        vonk_task_end task;
        vonk_event_target target;
        vonk_event_executor executor;
        const vonk_node *node;
        vonk_event_block block;
    };
} vonk_event;

#endif
