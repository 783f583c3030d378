/* Opening and stopping a context. */
#include "driver/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cluster/allocation.h"
#include "driver/accumulators.h"
#include "driver/checkpoint.h"
#include "driver/event_log.h"
#include "driver/handles.h"
#include "driver/job.h"
#include "driver/progress_bar.h"
#include "driver/tasks.h"

static vonk_ctx missing = {.error = {VONK_ENOMEM, "out of memory"}};

bool vonk_ctx_is_missing(const vonk_ctx *ctx) { return !ctx || ctx == &missing; }

vonk_status vonk_report(const vonk_error *outcome, vonk_error *err) {
    if (err) {
        err->status = outcome->status;
        (void)snprintf(err->message, sizeof err->message, "%s", outcome->status ? outcome->message : "");
    } else if (outcome->status) {
        vonk_log_failure(outcome->message);
    }
    return outcome->status;
}

vonk_ctx *vonk_ctx_new(void) {
    vonk_ctx *ctx = calloc(1, sizeof *ctx);
    if (!ctx) return NULL;
    pthread_mutex_init(&ctx->lock, NULL);
    pthread_cond_init(&ctx->changed, NULL);
    pthread_cond_init(&ctx->timer.moved, NULL);
    TAILQ_INIT(&ctx->readers);
    STAILQ_INIT(&ctx->chores);
    STAILQ_INIT(&ctx->waiting_chores);
    STAILQ_INIT(&ctx->listener.queue);
    return ctx;
}

static void name_application(vonk_ctx *ctx) {
    static atomic_uint contexts;
    const char *prefix = ctx->settings.master.kind == VONK_MASTER_LOCAL ? "local" : "vonk"; /* "local" as in Spark */
    (void)snprintf(ctx->app_id, sizeof ctx->app_id, "%s-%" PRId64 "-%d-%u", prefix, vonk_wall_clock_ms(), (int)getpid(),
                   contexts++);
}

static vonk_status create_memory(vonk_ctx *ctx, vonk_error *err) {
    const vonk_settings *settings = &ctx->settings;
    vonk_memory_config config = {(size_t)settings->memory_bytes, settings->local_dir, settings->huge_pages};
    if (vonk_has_fleet(ctx)) {
        config.budget_bytes = vonk_fleet_driver_bytes(settings);
        config.huge_pages &= config.budget_bytes >= VONK_LEAST_BYTES_FOR_HUGE_PAGES;
    }
    ctx->host = (vonk_host){.memory = vonk_memory_create(&config),
                            .working_bytes = vonk_working_bytes((size_t)settings->memory_bytes),
                            .find_accumulator = vonk_accumulators_find,
                            .accumulators = ctx};
    if (!ctx->host.memory || !(ctx->host.store = vonk_store_create(ctx->host.memory))) return vonk_error_nomem(err);
    ctx->graph.settings = settings;
    ctx->graph.memory = ctx->host.memory;
    ctx->graph.working_bytes = ctx->host.working_bytes;
    ctx->graph.cores = (int32_t)(settings->master.executors * settings->master.cores);
    ctx->graph.default_parallelism = settings->default_parallelism > 0 ? (int32_t)settings->default_parallelism : 0;
    ctx->graph.fan_out = vonk_fan_out;
    return vonk_graph_init(&ctx->graph, err);
}

static void forget_broadcast(void *owner, int64_t id) {
    vonk_backend *backend = ((vonk_ctx *)owner)->backend;
    if (backend && backend->class->forget_broadcast) backend->class->forget_broadcast(backend, id);
}

static vonk_status create_backend(vonk_ctx *ctx, vonk_error *err) {
    const vonk_settings *settings = &ctx->settings;
    vonk_backend_events events = vonk_task_events(ctx);
    if (!vonk_has_fleet(ctx)) {
        vonk_threads_config config = {settings->master.cores, .task_cpus = settings->task_cpus, .wakes_later = true};
        ctx->backend = vonk_threads_create(&config, &ctx->host, &events);
        return ctx->backend ? VONK_OK : vonk_error_nomem(err);
    }
    if (!ctx->owns_process && !ctx->executors.launcher)
        return vonk_error_set(err, VONK_EINVAL, "the master %s runs the program again, so it needs vonk_start",
                              settings->master_text);
    ctx->graph.broadcasts.on_free = forget_broadcast;
    ctx->graph.broadcasts.owner = ctx;
    ctx->backend = vonk_fleet_create(settings, &ctx->executors, &ctx->host, ctx->graph.schemas, &events, err);
    return ctx->backend ? VONK_OK : err->status;
}

static vonk_status start_parts(vonk_ctx *ctx, vonk_error *err) {
    const vonk_settings *settings = &ctx->settings;
    if (vonk_settings_resolve(&ctx->settings, err) || vonk_allocation_size_master(&ctx->settings, err))
        return err->status;
    if (vonk_properties_get(&settings->given, "spark.log.level")) vonk_log_set_level(settings->log_level);
    name_application(ctx);
    if (create_memory(ctx, err) || vonk_create_scheduler(ctx, err) || create_backend(ctx, err)) return err->status;
    if (settings->checkpoint_dir && vonk_set_checkpoint_dir(ctx, settings->checkpoint_dir, err)) return err->status;
    if (settings->console_progress) ctx->progress_bar = vonk_progress_bar_create();
    if (settings->event_log) {
        if (!(ctx->event_log = vonk_event_log_open(ctx, err))) return err->status;
        vonk_signals_watch(ctx);
    }
    return ctx->backend->class->start(ctx->backend, err);
}

vonk_ctx *vonk_ctx_start(vonk_ctx *ctx) {
    if (!ctx) return &missing;
    vonk_error error;
    if (!ctx->error.status && start_parts(ctx, &error)) ctx->error = error;
    return ctx;
}

vonk_ctx *vonk_open(const vonk_setting *settings, size_t count) {
    vonk_ctx *ctx = vonk_ctx_new();
    if (ctx && !vonk_properties_set(&ctx->settings.given, "spark.ui.showConsoleProgress", "false"))
        vonk_error_nomem(&ctx->error); /* the terminal is the host's */
    for (size_t i = 0; vonk_usable(ctx) && i < count; i++) {
        if (!settings || !settings[i].key || !settings[i].value)
            vonk_error_set(&ctx->error, VONK_EINVAL, "setting %zu has a NULL key or value", i);
        else if (!vonk_properties_set(&ctx->settings.given, settings[i].key, settings[i].value))
            vonk_error_nomem(&ctx->error);
    }
    return vonk_ctx_start(ctx);
}

static void destroy_settings(vonk_settings *settings) {
    if (settings) vonk_settings_free(settings);
    free(settings);
}

vonk_status vonk_set_s3_setting(vonk_ctx *ctx, const char *key, const char *value, vonk_error *err) {
    vonk_settings *changed = calloc(1, sizeof *changed);
    vonk_lock(ctx);
    bool copied = changed && vonk_properties_set_all(&changed->given, &ctx->graph.settings->given) &&
                  vonk_properties_set(&changed->given, key, value);
    vonk_status status = copied ? vonk_settings_resolve(changed, err) : vonk_error_nomem(err);
    if (!status && !vonk_vec_push(&ctx->later_settings, changed)) status = vonk_error_nomem(err);
    if (!status) ctx->graph.settings = changed;
    vonk_unlock(ctx);
    if (status) destroy_settings(changed);
    return status;
}

/* Afterwards no other thread is left. */
static void stop_work(vonk_ctx *ctx) {
    vonk_lock(ctx);
    ctx->stopping = true;
    vonk_tell_locked(ctx, &(vonk_event){.kind = VONK_EVENT_STOP});
    vonk_unlock(ctx);
    vonk_lock(ctx);
    while (ctx->finishers) pthread_cond_wait(&ctx->changed, &ctx->lock);
    vonk_unlock(ctx);
    /* Before waiting for tasks, so that a signal can end a program with one that is stuck. */
    vonk_signals_stop(ctx);
    vonk_timer_stop(ctx);
    ctx->backend->class->stop(ctx->backend);
}

void vonk_stop(vonk_ctx *ctx) {
    if (vonk_ctx_is_missing(ctx)) return;
    if (vonk_in_task()) {
        vonk_fail("a task cannot call vonk_stop");
        return;
    }
    if (ctx->backend) stop_work(ctx);
    vonk_jobs_destroy(ctx);
    vonk_event_log_close(ctx->event_log);
    vonk_progress_bar_destroy(ctx->progress_bar);
    vonk_sched_destroy(ctx->sched);
    if (ctx->backend) ctx->backend->class->destroy(ctx->backend);
    ctx->backend = NULL;
    vonk_tasks_destroy(ctx);
    vonk_handles_destroy(ctx);
    vonk_accumulators_destroy(ctx);
    vonk_checkpoints_destroy(ctx);
    vonk_graph_destroy(&ctx->graph);
    if (ctx->host.store) vonk_store_destroy(ctx->host.store);
    vonk_memory_destroy(ctx->host.memory);
    vonk_settings_free(&ctx->settings);
    for (size_t i = 0; i < ctx->later_settings.len; i++) destroy_settings(ctx->later_settings.at[i]);
    vonk_vec_free(&ctx->later_settings);
    pthread_cond_destroy(&ctx->timer.moved);
    pthread_cond_destroy(&ctx->changed);
    pthread_mutex_destroy(&ctx->lock);
    free(ctx);
}

vonk_status vonk_check_context(vonk_ctx *ctx, vonk_error *err) {
    return vonk_report(ctx ? &ctx->error : &vonk_null_argument, err);
}

const char *vonk_get_setting(vonk_ctx *ctx, const char *key) {
    if (!ctx || !key) return NULL;
    return vonk_usable(ctx) && strcmp(key, "spark.app.id") == 0 ? ctx->app_id : vonk_settings_get(&ctx->settings, key);
}

int64_t vonk_default_parallelism(vonk_ctx *ctx) { return vonk_usable(ctx) ? vonk_graph_parallelism(&ctx->graph) : 1; }
