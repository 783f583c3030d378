/* An action under way: the jobs that it submits one after another, and their results.
 *
 * The thread that starts an action submits its first job. Then one thread runs `finish`, which waits for that job and
 * does the rest: more jobs, merging, committing. Between submitting and awaiting, the scheduler's commands own the
 * fields from `error` on. */
#ifndef VONK_DRIVER_JOB_H
#define VONK_DRIVER_JOB_H

#include "driver/handles.h"
#include "driver/rows.h"
#include "io/output.h"

struct vonk_job {
    vonk_ctx *ctx; /* NULL in the static jobs that stand in when no other can be made */
    atomic_size_t refs;
    vonk_site site;
    vonk_node *node;
    vonk_properties properties;
    vonk_job *owner;  /* the action for which the engine added this one, if any */
    bool engine_pass; /* it has an owner, or a binding added it: its accumulator updates do not count */
    void (*finish)(vonk_job *job);
    bool eager; /* `finish` cannot be left until someone waits */

    /* The job owns the functions' envs, the zero and the output. */
    vonk_action action;
    vonk_function merge;
    vonk_output_format format;
    uint64_t wanted; /* records, for take */
    vonk_result_rows rows;

    /* Under the context's lock. */
    LIST_ENTRY(vonk_job) link;
    pthread_cond_t changed;
    vonk_reader reader;
    int64_t first_id, id, active_id; /* the last is also that of a job that it owns */
    size_t open_attempts;
    uint64_t last_notice;
    bool held, running, cancelled, finishing, finished, rows_taken;

    vonk_error error;
    VONK_VEC(vonk_encoded) results; /* of all its jobs, in order; none for actions without results */
    size_t earlier_results;         /* from jobs before the latest */
    uint64_t records, earlier_records, result_bytes, mark;
    bool too_large;
};

/* Ends the builder, and makes an action on `node` that has submitted nothing yet. It takes over `action.zero`. If the
 * builder failed, the action has its error and is finished. */
vonk_job *vonk_job_new(vonk_builder *b, vonk_node *node, vonk_action action, void (*finish)(vonk_job *job));
/* The same for a pass that the engine adds to `owner`. NULL, with the owner's error set, on failure. */
vonk_job *vonk_job_new_for(vonk_job *owner, const char *name, vonk_node *node, vonk_action action,
                           void (*finish)(vonk_job *job));
vonk_job *vonk_job_retain(vonk_job *job);
void vonk_job_release(vonk_job *job);
void vonk_jobs_destroy(vonk_ctx *ctx);

/* Both do nothing if the action has failed, and return it. `partitions` is NULL for 0 to count - 1. */
vonk_job *vonk_job_submit(vonk_job *job, const int32_t *partitions, int32_t count);
vonk_job *vonk_job_submit_all(vonk_job *job);
/* Waits for the latest job, and returns the action's status. */
vonk_status vonk_job_await(vonk_job *job);
/* Fails the action with `cause`, unless it has failed already. No job of it may be running. */
void vonk_job_fail(vonk_job *job, const vonk_error *cause);
/* These two replace the results: by one that it takes over, or by what vonk_compute_here makes of them all. */
void vonk_job_set_result(vonk_job *job, vonk_encoded result);
void vonk_job_merge(vonk_job *job, const vonk_schema *schema, vonk_node *step, const vonk_action *action);
void vonk_job_clear_results(vonk_job *job);
/* It will submit no more jobs. */
void vonk_job_let_go(vonk_job *job);

/* waiting.c. Lets a started action go on without its caller. */
vonk_job *vonk_job_async(vonk_job *job);
/* Finishes it on this thread, unless another does, and waits for that. */
void vonk_job_complete(vonk_job *job);
/* Completes it, reports its outcome and releases it. `rows` may be NULL. */
vonk_status vonk_job_sync(vonk_job *job, vonk_rows **rows, vonk_error *err);

/* results.c. For the scheduler's commands, with the lock held. */
void vonk_job_accept(vonk_job *job, int32_t position, vonk_task_report *report);
void vonk_job_drop_results(vonk_job *job);
void vonk_job_ended(vonk_job *job, const vonk_command *command);
/* After a step that may have accepted a result. */
void vonk_job_check_size(vonk_job *job);
/* For the action of a job that collects. */
size_t vonk_most_result_bytes(const vonk_ctx *ctx);

/* save.c. The two halves of starting a save to files. */
vonk_job *vonk_new_save(vonk_builder *b, vonk_node *node);
vonk_job *vonk_submit_save(vonk_job *job, vonk_output_config config);
/* Writes the node as record files, for `owner`. False, with the owner's error set, on failure. */
bool vonk_save_records_for(vonk_job *owner, vonk_node *node, const char *dir);

/* collect.c. Starts actions that others build on. */
vonk_job *vonk_new_collect(vonk_builder *b, vonk_node *node, void (*finish)(vonk_job *job));
vonk_job *vonk_start_take(vonk_builder *b, vonk_node *node, int64_t count, void (*finish)(vonk_job *job));
void vonk_finish_take(vonk_job *job);

#endif
