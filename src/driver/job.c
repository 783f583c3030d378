/* Making and freeing actions, and submitting their jobs. */
#include "driver/job.h"

#include "io/output.h"

static vonk_job no_memory_job = {.error = {VONK_ENOMEM, "out of memory"}, .first_id = -1};
static vonk_job null_job = {.error = {VONK_EINVAL, "the context or the RDD is NULL"}, .first_id = -1};

static vonk_job *create(vonk_ctx *ctx, vonk_site site, vonk_node *node, vonk_action action, vonk_job *owner) {
    vonk_job *job = calloc(1, sizeof *job);
    if (!job) {
        vonk_buffer_free(&action.zero);
        return NULL;
    }
    job->ctx = ctx;
    job->refs = 1;
    job->site = site;
    job->node = vonk_node_retain(node);
    job->owner = owner;
    job->engine_pass = owner;
    job->action = action;
    vonk_capture_retain(action.function.env);
    job->first_id = job->id = job->active_id = -1;
    pthread_cond_init(&job->changed, NULL);

    vonk_lock(ctx);
    LIST_INSERT_HEAD(&ctx->jobs, job, link);
    const vonk_caller *caller = vonk_this_caller(ctx, false);
    const vonk_properties *properties = owner ? &owner->properties : caller ? &caller->properties : NULL;
    if (properties && !vonk_properties_set_all(&job->properties, properties)) vonk_error_nomem(&job->error);
    job->held = node;
    if (node) vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_HOLD, .node = node});
    vonk_unlock(ctx);
    return job;
}

vonk_job *vonk_job_new(vonk_builder *b, vonk_node *node, vonk_action action, void (*finish)(vonk_job *job)) {
    if (vonk_build_failed(b)) {
        vonk_buffer_free(&action.zero);
        action = (vonk_action){0};
        node = NULL;
    }
    vonk_job *job = b->graph ? create(vonk_ctx_of(b->graph), b->site, node, action, NULL) : NULL;
    vonk_builder_end(b, NULL);
    if (!job) return b->graph || b->error.status == VONK_ENOMEM ? &no_memory_job : &null_job;
    if (!node) job->error = b->error;
    if (!job->error.status) job->finish = finish;
    return job;
}

vonk_job *vonk_job_new_for(vonk_job *owner, const char *name, vonk_node *node, vonk_action action,
                           void (*finish)(vonk_job *job)) {
    vonk_job *job = create(owner->ctx, (vonk_site){name, owner->site.file, owner->site.line}, node, action, owner);
    if (!job)
        vonk_job_fail(owner, &vonk_no_memory);
    else if (!job->error.status)
        job->finish = finish;
    return job;
}

vonk_job *vonk_job_retain(vonk_job *job) {
    job->refs++;
    return job;
}

void vonk_job_let_go(vonk_job *job) {
    vonk_lock(job->ctx);
    if (job->held) vonk_tell_locked(job->ctx, &(vonk_event){VONK_EVENT_RELEASE, .node = job->node});
    job->held = false;
    vonk_unlock(job->ctx);
}

static void destroy(vonk_job *job) {
    vonk_job_let_go(job);
    vonk_lock(job->ctx);
    LIST_REMOVE(job, link);
    vonk_unlock(job->ctx);
    vonk_result_rows_free(&job->rows);
    vonk_job_clear_results(job);
    vonk_vec_free(&job->results);
    vonk_capture_release(job->action.function.env);
    vonk_capture_release(job->merge.env);
    vonk_buffer_free(&job->action.zero);
    vonk_output_free((vonk_output *)job->action.output);
    vonk_properties_free(&job->properties);
    vonk_node_release(job->node);
    pthread_cond_destroy(&job->changed);
    free(job);
}

void vonk_job_release(vonk_job *job) {
    if (job->ctx && !--job->refs) destroy(job);
}

void vonk_jobs_destroy(vonk_ctx *ctx) {
    for (vonk_job *job = LIST_FIRST(&ctx->jobs), *next = NULL; job; job = next) {
        next = LIST_NEXT(job, link);
        vonk_job_complete(job); /* a save may have to abort */
        destroy(job);
    }
}

static bool has_results(vonk_action_kind kind) {
    return kind != VONK_ACTION_COUNT && kind != VONK_ACTION_FOREACH && kind != VONK_ACTION_FOREACH_PARTITION;
}

static bool make_room_for_results(vonk_job *job, size_t count) {
    job->earlier_results = job->results.len;
    job->earlier_records = job->records;
    if (!count || !has_results(job->action.kind)) return true;
    if (!vonk_vec_reserve(&job->results, job->results.len + count)) return false;
    memset(job->results.at + job->results.len, 0, count * sizeof *job->results.at);
    job->results.len += count;
    return true;
}

static vonk_job_spec describe(vonk_job *job, const int32_t *partitions, int32_t count) {
    const char *interrupts = vonk_properties_get(&job->properties, "spark.job.interruptOnCancel");
    vonk_action_kind kind = job->action.kind;
    return (vonk_job_spec){.data = job,
                           .node = job->node,
                           .partitions = partitions,
                           .count = count,
                           .group = vonk_properties_get(&job->properties, "spark.jobGroup.id"),
                           .tags = vonk_properties_get(&job->properties, "spark.job.tags"),
                           .pool = vonk_properties_get(&job->properties, "spark.scheduler.pool"),
                           .interrupt_on_cancel = interrupts && strcmp(interrupts, "true") == 0,
                           .hands_out = kind == VONK_ACTION_FOREACH || kind == VONK_ACTION_FOREACH_PARTITION,
                           .handed_out_at = job->mark,
                           .id = &job->id};
}

vonk_job *vonk_job_submit(vonk_job *job, const int32_t *partitions, int32_t count) {
    if (job->error.status) return job;
    if (!make_room_for_results(job, (size_t)count)) {
        vonk_job_fail(job, &vonk_no_memory);
        return job;
    }
    vonk_ctx *ctx = job->ctx;
    vonk_job *whole = job->owner ? job->owner : job;
    vonk_lock(ctx);
    if (whole->cancelled) {
        vonk_job_fail(job, &(vonk_error){VONK_ECANCELLED, "cancelled between its jobs"});
    } else {
        job->running = true;
        vonk_reader_enter(ctx, &job->reader);
        vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_SUBMIT, .job = describe(job, partitions, count)});
        whole->active_id = job->id;
        if (whole->first_id < 0) whole->first_id = job->id;
    }
    vonk_unlock(ctx);
    return job;
}

vonk_job *vonk_job_submit_all(vonk_job *job) {
    return vonk_job_submit(job, NULL, job->node ? job->node->partitions : 0);
}

void vonk_job_fail(vonk_job *job, const vonk_error *cause) {
    if (!job->error.status)
        vonk_error_set(&job->error, cause->status, "%s: %s", vonk_site_describe(job->site).text, cause->message);
}
