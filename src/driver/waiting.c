/* Waiting for actions, finishing them and cancelling them. */
#include "driver/accumulators.h"
#include "driver/checkpoint.h"
#include "driver/event_log.h"
#include "driver/job.h"
#include "driver/listener.h"
#include "driver/progress_bar.h"

/* User code runs on these threads, and may want what a main thread has. */
#define FINISHER_STACK_BYTES (8 * VONK_MIB)

static int64_t sooner(int64_t a_ms, int64_t b_ms) { return a_ms < b_ms ? a_ms : b_ms; }

/* Like vonk_wait_until on the job's condition. A waiting thread keeps the progress bar fresh, so that
 * it needs none of its own. */
static bool wait_for_change(vonk_job *job, int64_t deadline_ms) {
    vonk_ctx *ctx = job->ctx;
    int64_t wake_ms = deadline_ms;
    if (ctx->progress_bar) {
        int64_t now_ms = vonk_now_ms();
        if (now_ms >= vonk_progress_bar_due_ms(ctx->progress_bar)) vonk_progress_bar_draw(ctx->progress_bar, now_ms);
        wake_ms = sooner(wake_ms, vonk_progress_bar_due_ms(ctx->progress_bar));
    }
    return vonk_wait_until(&job->changed, &ctx->lock, wake_ms) || wake_ms < deadline_ms;
}

vonk_status vonk_job_await(vonk_job *job) {
    vonk_ctx *ctx = job->ctx;
    vonk_lock(ctx);
    while (job->running) wait_for_change(job, VONK_NO_DEADLINE);
    while (ctx->listener.heard < job->last_notice && !vonk_in_listener()) pthread_cond_wait(&ctx->changed, &ctx->lock);
    vonk_unlock(ctx);
    vonk_event_log_catch_up(ctx->event_log);
    return job->error.status;
}

static void finish(vonk_job *job) {
    if (job->finish) job->finish(job);
    bool succeeded = job->node && !vonk_job_await(job);
    if (job->node && !job->engine_pass) {
        if (succeeded) vonk_checkpoint_marked(job);
        vonk_accumulators_settle(job->ctx);
    }
    if (job->error.status) vonk_job_clear_results(job);
    vonk_job_let_go(job);
    vonk_lock(job->ctx);
    job->finished = true;
    pthread_cond_broadcast(&job->changed);
    vonk_unlock(job->ctx);
}

/* False if the deadline came first. */
static bool complete_by(vonk_job *job, int64_t deadline_ms) {
    vonk_ctx *ctx = job->ctx;
    if (!ctx) return true;
    vonk_lock(ctx);
    bool ready = false;
    for (bool in_time = true; !(ready = job->finishing ? job->finished : !job->running) && in_time;)
        in_time = wait_for_change(job, deadline_ms);
    bool ours = ready && !job->finishing;
    if (ours) job->finishing = true;
    vonk_unlock(ctx);
    if (ours) finish(job);
    return ready;
}

void vonk_job_complete(vonk_job *job) { complete_by(job, VONK_NO_DEADLINE); }

static void *finish_alone(void *argument) {
    vonk_job *job = argument;
    vonk_ctx *ctx = job->ctx;
    finish(job);
    vonk_job_release(job);
    pthread_mutex_lock(&ctx->lock);
    ctx->finishers--;
    pthread_cond_broadcast(&ctx->changed);
    pthread_mutex_unlock(&ctx->lock); /* from here on the context may be gone */
    return NULL;
}

vonk_job *vonk_job_async(vonk_job *job) {
    if (!job->node || !(job->eager || job->ctx->graph.marked_nodes)) return job;
    pthread_t thread;
    vonk_error error;
    vonk_lock(job->ctx);
    /* If there is no thread to be had, whoever waits for the action or frees it finishes it. */
    if (!vonk_thread_start(&thread, FINISHER_STACK_BYTES, finish_alone, job, &error)) {
        pthread_detach(thread);
        vonk_job_retain(job)->finishing = true;
        job->ctx->finishers++;
    }
    vonk_unlock(job->ctx);
    return job;
}

vonk_status vonk_job_sync(vonk_job *job, vonk_rows **rows, vonk_error *err) {
    vonk_job_complete(job);
    if (rows) *rows = vonk_job_rows(job);
    vonk_status status = vonk_report(&job->error, err);
    vonk_job_release(job);
    return status;
}

vonk_status vonk_job_wait(vonk_job *job, int64_t timeout_ms, vonk_error *err) {
    static const vonk_error timeout = {VONK_ETIMEOUT, "the job is still running"};
    static const vonk_error in_task = {VONK_EINVAL, "a task cannot wait for a job"};
    if (!job) return vonk_report(&vonk_null_argument, err);
    if (vonk_in_task()) return vonk_report(&in_task, err);
    int64_t now_ms = vonk_now_ms();
    if (complete_by(job, timeout_ms < 0 || timeout_ms > INT64_MAX / 2 ? VONK_NO_DEADLINE : now_ms + timeout_ms))
        return vonk_report(&job->error, err);
    return err ? vonk_report(&timeout, err) : VONK_ETIMEOUT;
}

vonk_rows *vonk_job_rows(vonk_job *job) {
    if (!job || !job->ctx || vonk_in_task()) return NULL;
    vonk_job_complete(job);
    vonk_lock(job->ctx);
    bool ours = !job->error.status && !job->rows_taken;
    job->rows_taken = true;
    vonk_unlock(job->ctx);
    return ours ? vonk_result_rows_open(vonk_job_retain(job)) : NULL;
}

int64_t vonk_job_id(vonk_job *job) {
    if (!job || !job->ctx) return -1;
    vonk_lock(job->ctx);
    int64_t id = job->first_id;
    vonk_unlock(job->ctx);
    return id;
}

void vonk_job_cancel(vonk_job *job) {
    if (!job || !job->ctx) return;
    vonk_lock(job->ctx);
    job->cancelled = true;
    if (job->active_id >= 0)
        vonk_tell_locked(job->ctx, &(vonk_event){VONK_EVENT_CANCEL_JOB, .target = {.id = job->active_id}});
    vonk_unlock(job->ctx);
}

void vonk_job_free(vonk_job *job) {
    if (!job) return;
    vonk_job_cancel(job);
    /* A listener that waited for a finisher, which has its own reference, would wait for itself. */
    complete_by(job, vonk_in_listener() ? 0 : VONK_NO_DEADLINE);
    vonk_job_release(job);
}

static void cancel(vonk_ctx *ctx, vonk_event_kind kind, int64_t id, const char *name) {
    if (vonk_usable(ctx) && name) vonk_tell(ctx, &(vonk_event){kind, .target = {.id = id, .name = name}});
}

void vonk_cancel_job_group(vonk_ctx *ctx, const char *group) { cancel(ctx, VONK_EVENT_CANCEL_GROUP, -1, group); }
void vonk_cancel_jobs_with_tag(vonk_ctx *ctx, const char *tag) { cancel(ctx, VONK_EVENT_CANCEL_TAG, -1, tag); }
void vonk_cancel_stage(vonk_ctx *ctx, int64_t stage_id) { cancel(ctx, VONK_EVENT_CANCEL_STAGE, stage_id, ""); }
void vonk_cancel_all_jobs(vonk_ctx *ctx) { cancel(ctx, VONK_EVENT_CANCEL_ALL, -1, ""); }
