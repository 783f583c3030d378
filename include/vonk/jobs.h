/* Asynchronous actions, cancelling, and watching jobs run. Part of <vonk.h>. */
#ifndef VONK_JOBS_H
#define VONK_JOBS_H

#include <vonk/actions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An action under way. */
typedef struct vonk_job vonk_job;

/* Each submits its first job before it returns, so job and stage ids follow the order of the calls. None returns NULL:
 * vonk_job_wait reports any error. The result comes from vonk_job_rows: one int64_t for a count, one record for first,
 * reduce, fold and aggregate, and none for foreach and the saves. */
VONK_API vonk_job *vonk_count_async(vonk_rdd *rdd);
VONK_API vonk_job *vonk_collect_async(vonk_rdd *rdd);
VONK_API vonk_job *vonk_take_async(vonk_rdd *rdd, int64_t count);
VONK_API vonk_job *vonk_take_ordered_async(vonk_rdd *rdd, int64_t count);
VONK_API vonk_job *vonk_top_async(vonk_rdd *rdd, int64_t count);
VONK_API vonk_job *vonk_lookup_async(vonk_rdd *pairs, vonk_ref key);
VONK_API vonk_job *vonk_count_by_key_async(vonk_rdd *pairs);
VONK_API vonk_job *vonk_first_async(vonk_rdd *rdd);
VONK_API vonk_job *vonk_reduce_async(vonk_rdd *rdd, vonk_fold_fn f);
VONK_API vonk_job *vonk_fold_async(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref zero);
VONK_API vonk_job *vonk_aggregate_async(vonk_rdd *rdd, vonk_fold_fn add, vonk_fold_fn merge, vonk_ref zero);
VONK_API vonk_job *vonk_foreach_async(vonk_rdd *rdd, vonk_foreach_fn f);
VONK_API vonk_job *vonk_foreach_partition_async(vonk_rdd *rdd, vonk_foreach_partition_fn f);
VONK_API vonk_job *vonk_save_as_text_file_async(vonk_rdd *rdd, const char *dir, const vonk_save_options *options);
VONK_API vonk_job *vonk_save_as_record_file_async(vonk_rdd *rdd, const char *dir);
VONK_API vonk_job *vonk_save_async(vonk_rdd *rdd, const vonk_output_format *format, vonk_ref env);
/* Spark's runJob: collects these partitions, in this order. */
VONK_API vonk_job *vonk_submit(vonk_rdd *rdd, const int64_t *partitions, size_t count);

#define VONK_FOREVER (-1)

/* The action's outcome, or VONK_ETIMEOUT (which is never printed) if it is still running after `timeout_ms`. */
VONK_API vonk_status vonk_job_wait(vonk_job *job, int64_t timeout_ms, vonk_error *err);
/* Waits, then hands over the result, to be closed with vonk_rows_close. NULL after a failure, or the second time. */
VONK_API vonk_rows *vonk_job_rows(vonk_job *job);
/* The id of the action's first job, or -1 if it failed before it submitted one. */
VONK_API int64_t vonk_job_id(vonk_job *job);
/* The action fails with VONK_ECANCELLED, unless it has ended. Its tasks stop between batches. */
VONK_API void vonk_job_cancel(vonk_job *job);
/* Cancels it if it is still running. Accepts NULL. */
VONK_API void vonk_job_free(vonk_job *job);

/* ---- Local properties ----
 * They belong to the calling thread, and each action takes a copy. A NULL value removes one. The scheduler reads
 * spark.scheduler.pool, and those behind groups and tags. Setting fails only when out of memory or for a bad tag. */

VONK_API vonk_status vonk_set_local_property(vonk_ctx *ctx, const char *key, const char *value);
/* NULL if unset. Valid until this thread sets that key again. */
VONK_API const char *vonk_get_local_property(vonk_ctx *ctx, const char *key);
VONK_API vonk_status vonk_set_job_group(vonk_ctx *ctx, const char *group);
/* A tag is not empty and holds no comma. */
VONK_API vonk_status vonk_add_job_tag(vonk_ctx *ctx, const char *tag);
VONK_API vonk_status vonk_remove_job_tag(vonk_ctx *ctx, const char *tag);

/* These fail the matching jobs that are active now, with VONK_ECANCELLED. Later jobs are not affected. */
VONK_API void vonk_cancel_job_group(vonk_ctx *ctx, const char *group);
VONK_API void vonk_cancel_jobs_with_tag(vonk_ctx *ctx, const char *tag);
VONK_API void vonk_cancel_stage(vonk_ctx *ctx, int64_t stage_id);
VONK_API void vonk_cancel_all_jobs(vonk_ctx *ctx);

/* ---- Listening ---- */

typedef enum {
    VONK_JOB_STARTED,
    VONK_STAGE_SUBMITTED, /* its parents are done and its tasks are queued */
    VONK_TASK_STARTED,
    VONK_TASK_ENDED,
    VONK_STAGE_COMPLETED,
    VONK_JOB_ENDED,
} vonk_progress_kind;

typedef struct {
    int64_t id;
    int attempt;
    const char *name; /* as in "reduceByKey at wordcount.c:21" */
    bool is_map;      /* a ShuffleMapStage; otherwise a ResultStage */
    int64_t tasks;
    const int64_t *parents;
    size_t parent_count;
} vonk_progress_stage;

/* Valid only during the call. */
typedef struct {
    vonk_progress_kind kind;
    int64_t job_id; /* of a job event; otherwise -1 */
    /* A job's start lists its stages by id, also those it will skip; beyond its last 100 map stages, it may leave out
     * those that only a recovery could run. A stage or task event has its one stage; for a
     * task only `id` and `attempt` are filled in. */
    const vonk_progress_stage *stages;
    size_t stage_count;
    int64_t task_id, partition; /* of a task event; otherwise -1 */
    const char *failure;        /* NULL unless this is the end of something that failed or was killed */
} vonk_progress;

/* Sets the context's one listener; NULL removes it. It hears events in order and one at a time, on any thread, and an
 * action returns only after the listener has heard its job end. It may cancel and submit jobs, but not wait for one. */
VONK_API void vonk_listen(vonk_ctx *ctx, void (*listener)(const vonk_progress *event, void *argument), void *argument);

#ifdef __cplusplus
}
#endif

#endif
