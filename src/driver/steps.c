/* Stepping the scheduler under the context's lock, and what follows once that is released. */
#include "base/log.h"
#include "driver/event_log.h"
#include "driver/job.h"
#include "driver/listener.h"
#include "driver/progress_bar.h"
#include "driver/tasks.h"

typedef struct {
    vonk_chore chore;
    vonk_store_family *blocks;
} dropped;

static void free_dropped(vonk_chore *chore) {
    vonk_store_family_free(((dropped *)chore)->blocks);
    free(chore);
}

/* Freeing all the blocks of a shuffle or a node in this process takes too long for under the lock. */
static void drop_all(vonk_ctx *ctx, const vonk_command *command) {
    dropped *later = vonk_has_fleet(ctx) ? NULL : malloc(sizeof *later);
    if (!later) {
        ctx->backend->class->drop(ctx->backend, command);
        return;
    }
    bool is_shuffle = command->kind == VONK_DO_DROP_SHUFFLE;
    *later = (dropped){{.run = free_dropped}, vonk_store_detach(ctx->host.store, is_shuffle, command->drop.id)};
    vonk_after_unlock(ctx, &later->chore);
}

static void act(void *owner, const vonk_command *command) {
    vonk_ctx *ctx = owner;
    switch (command->kind) {
    case VONK_DO_OPEN_ATTEMPT: vonk_attempt_open(ctx, command->open.attempt, command->open.error); break;
    case VONK_DO_CLOSE_ATTEMPT: vonk_attempt_close(ctx, command->open.attempt); break;
    case VONK_DO_LAUNCH: vonk_task_launch(ctx, command->launch); break;
    case VONK_DO_KILL: vonk_task_kill(ctx, command); break;
    case VONK_DO_END_TASK: vonk_task_retire(ctx, command); break;
    case VONK_DO_DROP_RESULTS: vonk_job_drop_results(command->job.data); break;
    case VONK_DO_END_JOB: vonk_job_ended(command->job.data, command); break;
    case VONK_DO_DROP_MAP_OUTPUT:
    case VONK_DO_DROP_CACHED: ctx->backend->class->drop(ctx->backend, command); break;
    case VONK_DO_DROP_SHUFFLE:
    case VONK_DO_DROP_NODE: drop_all(ctx, command); break;
    case VONK_DO_SET_TIMER: vonk_timer_set(ctx, command->timer_ms); break;
    }
}

static void listen(void *owner, const vonk_sched_record *record) {
    vonk_ctx *ctx = owner;
    if (record->kind == VONK_LOG_WARNING) vonk_log(VONK_LOG_WARN, "%s", record->message);
    vonk_event_log_record(ctx->event_log, record);
    if (ctx->progress_bar) vonk_progress_bar_record(ctx->progress_bar, record);
    if (ctx->listener.hear) vonk_listener_post(ctx, record);
}

static vonk_sched_config scheduler_config(const vonk_settings *settings) {
    vonk_sched_config config = vonk_sched_defaults();
    config.most_slots = settings->master.executors * (settings->master.cores / settings->task_cpus);
    config.task_cpus = (int32_t)settings->task_cpus;
    config.max_task_failures = (int32_t)settings->task_max_failures;
    config.max_consecutive_attempts = (int32_t)settings->stage_max_consecutive_attempts;
    config.max_attempts = (int32_t)settings->stage_max_attempts;
    config.max_result_bytes = (uint64_t)settings->max_result_bytes;
    config.reduce_locality = settings->reduce_locality;
    config.process_wait_ms = settings->process_wait_ms;
    config.node_wait_ms = settings->node_wait_ms;
    config.fair = settings->fair;
    config.speculation.enabled = settings->speculation && settings->master.kind != VONK_MASTER_LOCAL;
    config.speculation.quantile = settings->speculation_quantile;
    config.speculation.multiplier = settings->speculation_multiplier;
    config.speculation.interval_ms = settings->speculation_interval_ms;
    config.speculation.min_runtime_ms = settings->speculation_min_runtime_ms;
    if (settings->speculation_threshold_ms > 0)
        config.speculation.duration_threshold_ms = settings->speculation_threshold_ms;
    return config;
}

/* Keeping spent shuffles shortens a recovery, but every run then pays for fresh pages. */
static size_t spent_shuffle_bytes(const vonk_settings *settings) {
    if (settings->master.kind == VONK_MASTER_LOCAL) return 0;
    return vonk_min((size_t)settings->master.executors * 128 * VONK_MIB, (size_t)settings->memory_bytes / 8);
}

vonk_status vonk_create_scheduler(vonk_ctx *ctx, vonk_error *err) {
    vonk_sched_config config = scheduler_config(&ctx->settings);
    vonk_pools pools = {0};
    vonk_status status =
        config.fair && ctx->settings.allocation_file ? vonk_pools_read(&ctx->settings, &pools, err) : VONK_OK;
    config.local = !vonk_has_fleet(ctx);
    config.spent_shuffle_bytes = spent_shuffle_bytes(&ctx->settings);
    config.owner = ctx;
    config.act = act;
    config.listen = listen;
    config.pools = pools.at;
    config.pool_count = pools.len;
    if (!status && !(ctx->sched = vonk_sched_create(&config))) status = vonk_error_nomem(err);
    vonk_pools_free(&pools);
    return status;
}

void vonk_tell_locked(vonk_ctx *ctx, const vonk_event *event) {
    int64_t now_ms = vonk_now_ms();
    vonk_sched_step(ctx->sched, now_ms, event);
    /* Commands that could not be carried out come back as events. */
    do {
        if (ctx->timer.broken) {
            ctx->timer.broken = false;
            vonk_sched_step(ctx->sched, now_ms, &(vonk_event){.kind = VONK_EVENT_CANCEL_ALL});
        }
    } while (vonk_tasks_fail_unlaunched(ctx, now_ms));
}

void vonk_tell(vonk_ctx *ctx, const vonk_event *event) {
    vonk_lock(ctx);
    vonk_tell_locked(ctx, event);
    vonk_unlock(ctx);
}

void vonk_unlock(vonk_ctx *ctx) {
    vonk_chore *chore = STAILQ_FIRST(&ctx->chores);
    STAILQ_INIT(&ctx->chores);
    if (!STAILQ_EMPTY(&ctx->listener.queue)) {
        vonk_threads_wake(); /* tasks must not wait for the listener */
        vonk_listener_deliver(ctx);
    }
    pthread_mutex_unlock(&ctx->lock);
    vonk_threads_wake();
    for (vonk_chore *next = NULL; chore; chore = next) {
        next = STAILQ_NEXT(chore, link);
        chore->run(chore);
    }
}

void vonk_after_unlock(vonk_ctx *ctx, vonk_chore *chore) { STAILQ_INSERT_TAIL(&ctx->chores, chore, link); }

static void free_waiting_chores(vonk_ctx *ctx) {
    const vonk_reader *oldest = TAILQ_FIRST(&ctx->readers);
    for (vonk_chore *chore; (chore = STAILQ_FIRST(&ctx->waiting_chores));) {
        if (oldest && oldest->serial <= chore->serial) break;
        STAILQ_REMOVE_HEAD(&ctx->waiting_chores, link);
        vonk_after_unlock(ctx, chore);
    }
}

void vonk_after_readers(vonk_ctx *ctx, vonk_chore *chore) {
    chore->serial = ctx->serial;
    STAILQ_INSERT_TAIL(&ctx->waiting_chores, chore, link);
    free_waiting_chores(ctx);
}

void vonk_reader_enter(vonk_ctx *ctx, vonk_reader *reader) {
    reader->serial = ++ctx->serial;
    TAILQ_INSERT_TAIL(&ctx->readers, reader, link);
}

void vonk_reader_leave(vonk_ctx *ctx, vonk_reader *reader) {
    TAILQ_REMOVE(&ctx->readers, reader, link);
    free_waiting_chores(ctx);
}
