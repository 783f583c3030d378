/* The scheduler's timer. Only recovery, locality and speculation set it, so its thread starts on first need. */
#include "base/log.h"
#include "driver/context.h"

static void *keep_time(void *argument) {
    vonk_ctx *ctx = argument;
    vonk_lock(ctx);
    while (!ctx->stopping) {
        if (vonk_now_ms() < ctx->timer.due_ms) {
            vonk_wait_until(&ctx->timer.moved, &ctx->lock, ctx->timer.due_ms);
            continue;
        }
        ctx->timer.due_ms = VONK_NO_TIMER;
        vonk_tell_locked(ctx, &(vonk_event){.kind = VONK_EVENT_TIMER});
        vonk_unlock(ctx);
        vonk_lock(ctx);
    }
    vonk_unlock(ctx);
    return NULL;
}

void vonk_timer_set(vonk_ctx *ctx, int64_t due_ms) {
    ctx->timer.due_ms = due_ms;
    if (due_ms == VONK_NO_TIMER || ctx->stopping) return;
    vonk_error error;
    if (ctx->timer.started) {
        pthread_cond_signal(&ctx->timer.moved);
    } else if (vonk_thread_start(&ctx->timer.thread, 0, keep_time, ctx, &error)) {
        vonk_log(VONK_LOG_ERROR, "cancelling all jobs, which would wait for ever without a timer: %s", error.message);
        ctx->timer.broken = true;
    } else {
        ctx->timer.started = true;
    }
}

void vonk_timer_stop(vonk_ctx *ctx) {
    if (!ctx->timer.started) return;
    pthread_cond_signal(&ctx->timer.moved);
    pthread_join(ctx->timer.thread, NULL);
}
