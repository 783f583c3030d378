/* Saving: set up the output, run the job that writes it, and commit or abort. */
#include "driver/job.h"
#include "io/output.h"

/* How long killed tasks get to end before a user's format, or S3, is told to remove what they wrote. */
enum { STRAGGLER_MS = 400, REMOTE_STRAGGLER_MS = 2000 };

/* An interrupted program waits for the saves that are open. */
static void count_save(vonk_ctx *ctx, bool opens) {
    if (opens) vonk_signals_watch(ctx);
    vonk_lock(ctx);
    ctx->open_saves += opens ? 1 : SIZE_MAX;
    pthread_cond_broadcast(&ctx->changed);
    vonk_unlock(ctx);
}

static void end_save(vonk_job *job) {
    vonk_job_clear_results(job);
    count_save(job->ctx, false);
}

/* Waits for the job. NULL if it has failed. */
static vonk_str *await_receipts(vonk_job *job) {
    if (vonk_job_await(job)) return NULL;
    vonk_str *receipts = calloc(job->results.len + 1, sizeof *receipts);
    if (!receipts) vonk_job_fail(job, &vonk_no_memory);
    for (size_t i = 0; receipts && i < job->results.len; i++)
        receipts[i] = (vonk_str){job->results.at[i].at ? job->results.at[i].at : "", job->results.at[i].len};
    return receipts;
}

static void await_stragglers(vonk_job *job, int64_t wait_ms) {
    int64_t deadline_ms = vonk_now_ms() + wait_ms;
    vonk_lock(job->ctx);
    while (job->open_attempts && vonk_wait_until(&job->changed, &job->ctx->lock, deadline_ms)) {
    }
    vonk_unlock(job->ctx);
}

static void finish_files(vonk_job *job) {
    vonk_output *output = (vonk_output *)job->action.output;
    vonk_str *receipts = await_receipts(job);
    /* One that started its upload after the last look for them would leave it open. */
    if (vonk_output_is_remote(output)) await_stragglers(job, REMOTE_STRAGGLER_MS);
    vonk_error error;
    if (receipts && vonk_output_commit(output, receipts, job->results.len, &error)) vonk_job_fail(job, &error);
    if (output) vonk_output_abort(output);
    free(receipts);
    end_save(job);
}

vonk_job *vonk_submit_save(vonk_job *job, vonk_output_config config) {
    if (job->error.status) return job;
    count_save(job->ctx, true);
    job->eager = true;
    config.sync = job->ctx->settings.sync_output;
    config.settings = job->ctx->graph.settings;
    config.partitions = job->node->partitions;
    vonk_error error;
    if (!(job->action.output = vonk_output_set_up(&config, &error))) vonk_job_fail(job, &error);
    if (vonk_output_is_remote(job->action.output)) job->ctx->saves_remotely = true;
    return vonk_job_submit_all(job);
}

static const vonk_action write_file = {.kind = VONK_ACTION_WRITE_FILE};

vonk_job *vonk_new_save(vonk_builder *b, vonk_node *node) { return vonk_job_new(b, node, write_file, finish_files); }

static vonk_job *start_files(vonk_file_format format, vonk_rdd *rdd, const char *dir,
                             const vonk_save_options *options) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, format == VONK_FORMAT_TEXT ? "saveAsTextFile" : "saveAsObjectFile", rdd);
    vonk_output_config config = {dir, format, .text = options ? *options : (vonk_save_options){0}};
    return vonk_submit_save(vonk_new_save(&b, node), config);
}

vonk_job *vonk_save_as_text_file_async(vonk_rdd *rdd, const char *dir, const vonk_save_options *options) {
    return vonk_job_async(start_files(VONK_FORMAT_TEXT, rdd, dir, options));
}

vonk_status vonk_save_as_text_file_with(vonk_rdd *rdd, const char *dir, const vonk_save_options *options,
                                        vonk_error *err) {
    return vonk_job_sync(start_files(VONK_FORMAT_TEXT, rdd, dir, options), NULL, err);
}

vonk_status vonk_save_as_text_file(vonk_rdd *rdd, const char *dir, vonk_error *err) {
    return vonk_save_as_text_file_with(rdd, dir, NULL, err);
}

vonk_job *vonk_save_as_record_file_async(vonk_rdd *rdd, const char *dir) {
    return vonk_job_async(start_files(VONK_FORMAT_RECORDS, rdd, dir, NULL));
}

vonk_status vonk_save_as_record_file(vonk_rdd *rdd, const char *dir, vonk_error *err) {
    return vonk_job_sync(start_files(VONK_FORMAT_RECORDS, rdd, dir, NULL), NULL, err);
}

bool vonk_save_records_for(vonk_job *owner, vonk_node *node, const char *dir) {
    vonk_job *job = vonk_job_new_for(owner, "checkpoint", node, write_file, finish_files);
    vonk_output_config config = {.path = dir, .format = VONK_FORMAT_RECORDS};
    return job && !vonk_job_sync(vonk_submit_save(job, config), NULL, &owner->error);
}

typedef struct {
    const vonk_job *job;
    void (*simple)(const void *env); /* NULL for the commit */
    const vonk_str *receipts;
} format_call;

static void call_format(void *argument) {
    const format_call *call = argument;
    const void *env = call->job->action.function.env;
    if (call->simple)
        call->simple(env);
    else if (call->receipts && call->job->format.commit_job)
        call->job->format.commit_job(env, call->receipts, call->job->results.len);
}

static void run_format(vonk_job *job, void (*simple)(const void *env), const vonk_str *receipts) {
    vonk_error error;
    if (!vonk_call_as_task(&job->ctx->host, call_format, &(format_call){job, simple, receipts}, &error)) return;
    if (job->error.status)
        vonk_error_set(&job->error, job->error.status, "%s; aborting failed too: %s", job->error.message,
                       error.message);
    else
        vonk_job_fail(job, &error);
}

static void finish_custom(vonk_job *job) {
    vonk_str *receipts = await_receipts(job);
    await_stragglers(job, STRAGGLER_MS);
    if (receipts) run_format(job, NULL, receipts);
    if (job->error.status) run_format(job, job->format.abort_job, NULL);
    free(receipts);
    end_save(job);
}

static vonk_action custom_action(vonk_builder *b, const vonk_node *node, const vonk_output_format *format,
                                 vonk_ref env) {
    vonk_action action = {.kind = VONK_ACTION_WRITE_CUSTOM};
    if (!format || !format->write_task) vonk_build_fail(b, VONK_EINVAL, "the output format has no write_task");
    if (!format || vonk_build_failed(b)) return action;
    vonk_expect_same(b, "the output format takes", vonk_build_schema(b, format->record), "the RDD holds", node->schema);
    if (format->env) {
        const vonk_schema *schema = vonk_build_schema(b, format->env);
        vonk_expect_same(b, "the output format's env is", schema, "it was given", vonk_ref_schema(b, env));
        action.function.env = vonk_build_capture(b, schema, env.at);
    }
    action.write_task = format->write_task;
    return action;
}

static vonk_job *start_custom(vonk_rdd *rdd, const vonk_output_format *format, vonk_ref env) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "save", rdd);
    vonk_job *job = vonk_job_new(&b, node, custom_action(&b, node, format, env), finish_custom);
    if (!format || job->error.status) return job;
    count_save(job->ctx, true);
    job->eager = true;
    job->format = *format;
    run_format(job, format->setup_job, NULL);
    if (job->error.status) job->finish = end_save;
    return vonk_job_submit_all(job);
}

vonk_job *vonk_save_async(vonk_rdd *rdd, const vonk_output_format *format, vonk_ref env) {
    return vonk_job_async(start_custom(rdd, format, env));
}

vonk_status vonk_save(vonk_rdd *rdd, const vonk_output_format *format, vonk_ref env, vonk_error *err) {
    return vonk_job_sync(start_custom(rdd, format, env), NULL, err);
}
