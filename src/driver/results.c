/* What a job's tasks return, and how the job ends. */
#include <inttypes.h>
#include <stdio.h>

#include "driver/job.h"
#include "driver/local.h"
#include "driver/tasks.h"

/* Collected records cannot be spilled, so they must leave room for the tasks. */
static size_t collectable_bytes(const vonk_ctx *ctx) { return (size_t)ctx->settings.memory_bytes / 2; }

size_t vonk_most_result_bytes(const vonk_ctx *ctx) {
    size_t setting = (size_t)ctx->settings.max_result_bytes;
    return vonk_min(collectable_bytes(ctx), setting ? setting : SIZE_MAX);
}

void vonk_job_accept(vonk_job *job, int32_t position, vonk_task_report *report) {
    job->records += report->records;
    if (job->results.len == job->earlier_results) return;
    job->result_bytes += report->result.len;
    job->results.at[job->earlier_results + (size_t)position] = report->result;
    report->result = (vonk_encoded){0};
    if (job->action.kind == VONK_ACTION_COLLECT && job->result_bytes > collectable_bytes(job->ctx))
        job->too_large = true;
}

void vonk_job_check_size(vonk_job *job) {
    /* A killed task may end after its job has, when the rest of the job is no longer under the lock. */
    if (job->running && job->too_large)
        vonk_tell_locked(job->ctx, &(vonk_event){VONK_EVENT_FAIL_JOB,
                                                 .target = {job->id, NULL, VONK_ELIMIT, "the result is too large"}});
}

static void free_results_from(vonk_job *job, size_t first) {
    for (size_t i = first; i < job->results.len; i++) {
        job->result_bytes -= job->results.at[i].len;
        vonk_buffer_free(&job->results.at[i]);
    }
}

void vonk_job_drop_results(vonk_job *job) {
    free_results_from(job, job->earlier_results);
    job->records = job->earlier_records;
}

void vonk_job_clear_results(vonk_job *job) {
    free_results_from(job, 0);
    job->results.len = 0;
}

void vonk_job_set_result(vonk_job *job, vonk_encoded result) {
    vonk_job_clear_results(job);
    job->result_bytes = result.len;
    if (vonk_vec_push(&job->results, result)) return;
    vonk_buffer_free(&result);
    vonk_job_fail(job, &vonk_no_memory);
}

void vonk_job_merge(vonk_job *job, const vonk_schema *schema, vonk_node *step, const vonk_action *action) {
    vonk_memory *memory = job->ctx->host.memory;
    vonk_encoded all = {0}, merged = {0};
    vonk_error error;
    vonk_status status = vonk_buffer_reserve(&all, memory, job->result_bytes, &error);
    for (size_t i = 0; !status && i < job->results.len; i++)
        status = vonk_buffer_append(&all, memory, job->results.at[i].at, job->results.at[i].len, &error);
    vonk_job_clear_results(job);
    if (status || vonk_compute_here(job->ctx, schema, all, step, action, &merged, &error))
        vonk_job_fail(job, &error);
    else
        vonk_job_set_result(job, merged);
    vonk_buffer_free(&all);
}

/* The cause comes first. The scheduler's own wording, which is Spark's, goes to the event log and the listener. */
static void blame_task(vonk_job *job, const vonk_task_failure *task) {
    char tries[40] = "";
    if (task->tries > 1) (void)snprintf(tries, sizeof tries, ", tried %d times", task->tries);
    vonk_site_text stage = vonk_site_describe(task->stage_site), action = vonk_site_describe(job->site);
    bool same = strcmp(stage.text, action.text) == 0;
    vonk_error_set(&job->error, task->cause->status, "%.1500s (partition %d of stage %" PRId64 "%s: %s%s%s)",
                   task->cause->message, task->partition, task->stage_id, tries, stage.text, same ? "" : ", for ",
                   same ? "" : action.text);
}

void vonk_job_ended(vonk_job *job, const vonk_command *command) {
    vonk_ctx *ctx = job->ctx;
    const vonk_task_failure *task = ctx->tasks.failure;
    vonk_status status = command->job.status;
    if (job->too_large)
        vonk_error_set(&job->error, VONK_ELIMIT,
                       "%s: the result is larger than half of vonk.memory (%zu bytes); save it, or read it with "
                       "toLocalIterator",
                       vonk_site_describe(job->site).text, collectable_bytes(ctx));
    else if (status && task && task->cause->status == status)
        blame_task(job, task);
    else if (status)
        vonk_error_set(&job->error, status, "%s: %s", vonk_site_describe(job->site).text, command->job.message);
    if (!job->mark) job->mark = command->job.mark;
    job->running = false;
    job->last_notice = ctx->listener.posted;
    vonk_reader_leave(ctx, &job->reader);
    pthread_cond_broadcast(&job->changed);
}
