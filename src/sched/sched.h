/* The scheduler: a state machine that turns events into commands. It does no I/O, reads no clock and takes no lock.
 *
 * Threads. Any thread may call it, one at a time: the caller holds one lock around steps and queries.
 *
 * Commands and log records are handed to callbacks during the step, so that delivering one can never fail. A callback
 * may use the queries below, but must not call vonk_sched_step: it queues such events for afterwards. Whatever an
 * event, command or record points to is valid only during the call, unless stated.
 *
 * Who keeps the graph alive. The scheduler never retains, releases or writes to a node. It reads only the lineage of
 *   - held nodes, from HOLD until the step with the matching RELEASE has returned, and
 *   - jobs' nodes, from SUBMIT until the step that gave END_JOB has returned.
 * What a running task uses is the driver's to retain, from OPEN_ATTEMPT to CLOSE_ATTEMPT. Nobody reports that a node or
 * shuffle died: once no held node and no job reaches it, the scheduler forgets it and has its data dropped. So hold a
 * node for as long as the user has a handle to it, and during an action of several jobs. Ids are never reused. */
#ifndef VONK_SCHED_SCHED_H
#define VONK_SCHED_SCHED_H

#include "sched/commands.h"
#include "sched/events.h"
#include "sched/records.h"

typedef struct vonk_sched vonk_sched;

typedef struct {
    const char *name;
    bool fair; /* among its own stages; else first in, first out */
    int32_t weight, min_share;
} vonk_sched_pool;

typedef struct {
    void *owner; /* passed to both callbacks */
    void (*act)(void *owner, const vonk_command *command);
    void (*listen)(void *owner, const vonk_sched_record *record); /* may be NULL */

    /* One executor that cannot be lost: no checksums, locality, speculation or retry delay, so no timer once it is
     * added. Spent data goes at once. */
    bool local;
    /* Otherwise spent shuffles and caches, which only a recovery could use, go oldest first once they pass this. */
    uint64_t spent_shuffle_bytes;
    /* A job that starts alone lists its last so many map stages, and of the older ones only those that it will run or
     * read. The rest keep their ids, and may still be submitted in a recovery. */
    size_t recent_stages;
    /* Tasks wait on executors if their attempt has `least_tasks`, of which the latest `least_run` were brief. An
     * executor gets at most one part in `share` of its fair share of what is left. */
    struct {
        int32_t least_tasks, least_run, share;
    } queue_ahead;
    int64_t most_slots;         /* that there can ever be, or 0 if unknown; a larger barrier stage fails */
    int64_t retry_delay_ms;     /* after a fetch failure, so that one loss costs one round */
    int64_t starved_warning_ms; /* between warnings that jobs wait with no executor */

    int32_t task_cpus;                /* spark.task.cpus */
    int32_t max_task_failures;        /* spark.task.maxFailures; the driver sets 1 for local and local[N] */
    int32_t max_consecutive_attempts; /* spark.stage.maxConsecutiveAttempts */
    int32_t max_attempts;             /* spark.stage.maxAttempts */
    uint64_t max_result_bytes;        /* spark.driver.maxResultSize; 0 for no limit */
    bool reference_tracking;          /* spark.cleaner.referenceTracking; if off, unused shuffles and caches stay */
    bool outputs_outlive_executors;   /* spark.shuffle.service.enabled */
    bool reduce_locality;             /* spark.shuffle.reduceLocality.enabled */
    int64_t process_wait_ms;          /* spark.locality.wait.process; the driver sets both to 0 on one host */
    int64_t node_wait_ms;             /* spark.locality.wait.node */

    bool fair;                    /* spark.scheduler.mode */
    const vonk_sched_pool *pools; /* from spark.scheduler.allocation.file; copied */
    size_t pool_count;

    struct {
        bool enabled;                  /* spark.speculation */
        double quantile, multiplier;   /* spark.speculation.quantile and .multiplier */
        int64_t interval_ms;           /* .interval */
        int64_t min_runtime_ms;        /* .minTaskRuntime */
        int64_t duration_threshold_ms; /* .task.duration.threshold; 0 if unset */
    } speculation;
} vonk_sched_config;

/* Spark's defaults for a cluster, without callbacks. */
vonk_sched_config vonk_sched_defaults(void);

/* NULL when out of memory. */
vonk_sched *vonk_sched_create(const vonk_sched_config *config);
/* Gives no commands and reads no node. To get every END_JOB, END_TASK and CLOSE_ATTEMPT first, send STOP and then
 * report each running task, or its executor's loss. Accepts NULL. */
void vonk_sched_destroy(vonk_sched *sched);

/* Handles one event. It cannot fail: if memory runs out, all active and later jobs end with VONK_ENOMEM and their
 * tasks are killed, while the promises of exactly one END_JOB, END_TASK and CLOSE_ATTEMPT still hold.
 * `now_ms` never falls; it may have any origin. */
void vonk_sched_step(vonk_sched *sched, int64_t now_ms, const vonk_event *event);

typedef struct {
    uint64_t version;        /* equal versions of one shuffle have equal locations */
    const vonk_location *at; /* by map partition, valid until the next step; NULL if none has an output */
    int32_t count, missing;  /* map partitions, and how many of them have no output */
} vonk_sched_outputs;

/* Constant time. A shuffle that is not known has one map partition, which is missing. */
vonk_sched_outputs vonk_sched_map_outputs(const vonk_sched *sched, int64_t shuffle_id);

vonk_location vonk_sched_cached_at(const vonk_sched *sched, int64_t node_id, int32_t partition);
/* Whether it has been cached since the last UNPERSIST. If so, accumulator updates made in computing it have counted. */
bool vonk_sched_was_cached(const vonk_sched *sched, int64_t node_id, int32_t partition);

typedef struct {
    int32_t partitions;
    uint64_t bytes;
} vonk_sched_cache_size;
vonk_sched_cache_size vonk_sched_cached_size(const vonk_sched *sched, int64_t node_id);

/* A stage of an active job, also during any record about it but TASK_END. It walks the stage's nodes, and its arrays
 * last until the next call or step. In a very long chain it stops at cached nodes. False if there is no such stage, or
 * when out of memory. */
bool vonk_sched_describe_stage(vonk_sched *sched, int64_t stage_id, vonk_sched_stage_info *info);

#endif
