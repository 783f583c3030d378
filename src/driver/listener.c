#include "driver/listener.h"

#include "base/log.h"
#include "driver/tasks.h"

typedef struct vonk_notice {
    STAILQ_ENTRY(vonk_notice) link;
    vonk_progress event; /* it owns all that this points to */
    vonk_progress_stage stages[];
} notice;

static _Thread_local int listener_depth;

bool vonk_in_listener(void) { return listener_depth > 0; }

static void free_notice(notice *n) {
    for (size_t i = 0; i < n->event.stage_count; i++) {
        free((void *)n->stages[i].name);
        free((void *)n->stages[i].parents);
    }
    free((void *)n->event.failure);
    free(n);
}

static bool describe_stage(vonk_ctx *ctx, int64_t id, vonk_progress_stage *stage) {
    vonk_sched_stage_info info;
    if (!vonk_sched_describe_stage(ctx->sched, id, &info)) return false;
    int64_t *parents = calloc(info.parent_count + 1, sizeof *parents);
    for (size_t i = 0; parents && i < info.parent_count; i++) parents[i] = info.parent_ids[i];
    *stage = (vonk_progress_stage){.id = id,
                                   .name = strdup(vonk_site_describe(vonk_stage_site(info.shuffle, info.job)).text),
                                   .is_map = info.shuffle,
                                   .tasks = info.partitions,
                                   .parents = parents,
                                   .parent_count = info.parent_count};
    return parents && stage->name;
}

static bool fill(vonk_ctx *ctx, const vonk_sched_record *record, notice *n) {
    vonk_progress *event = &n->event;
    const char *failure = record->status ? record->message : NULL;
    bool good = true;
    if (event->kind == VONK_JOB_STARTED || event->kind == VONK_JOB_ENDED) {
        event->job_id = record->job_id;
        for (size_t i = 0; good && i < event->stage_count; i++)
            good = describe_stage(ctx, record->stage_ids[i], &n->stages[i]);
    } else if (event->kind == VONK_TASK_STARTED || event->kind == VONK_TASK_ENDED) {
        n->stages[0] = (vonk_progress_stage){.id = record->stage_id, .attempt = record->attempt->number};
        event->task_id = record->task->id;
        event->partition = record->task->partition;
        if (event->kind == VONK_TASK_ENDED && record->end->outcome != VONK_TASK_SUCCEEDED)
            failure = record->end->message ? record->end->message : "the task failed";
    } else {
        good = describe_stage(ctx, record->stage_id, n->stages);
        n->stages[0].attempt = record->attempt->number;
        n->stages[0].tasks = record->attempt->task_count;
    }
    return good && (!failure || (event->failure = strdup(failure)));
}

void vonk_listener_post(vonk_ctx *ctx, const vonk_sched_record *record) {
    vonk_progress event = {.job_id = -1, .stage_count = 1, .task_id = -1, .partition = -1};
    switch (record->kind) {
    case VONK_LOG_JOB_START: event.kind = VONK_JOB_STARTED, event.stage_count = record->stage_count; break;
    case VONK_LOG_STAGE_SUBMITTED: event.kind = VONK_STAGE_SUBMITTED; break;
    case VONK_LOG_TASK_START: event.kind = VONK_TASK_STARTED; break;
    case VONK_LOG_TASK_END: event.kind = VONK_TASK_ENDED; break;
    case VONK_LOG_STAGE_COMPLETED: event.kind = VONK_STAGE_COMPLETED; break;
    case VONK_LOG_JOB_END: event.kind = VONK_JOB_ENDED, event.stage_count = 0; break;
    default: return;
    }
    notice *n = calloc(1, sizeof *n + event.stage_count * sizeof *n->stages);
    if (n) {
        n->event = event;
        n->event.stages = n->stages;
    }
    if (n && fill(ctx, record, n)) {
        STAILQ_INSERT_TAIL(&ctx->listener.queue, n, link);
        ctx->listener.posted++;
        return;
    }
    if (n) free_notice(n);
    vonk_log(VONK_LOG_WARN, "the listener misses an event: out of memory");
}

void vonk_listener_deliver(vonk_ctx *ctx) {
    if (ctx->listener.delivering) return;
    ctx->listener.delivering = true;
    listener_depth++;
    for (notice *n; (n = STAILQ_FIRST(&ctx->listener.queue));) {
        STAILQ_REMOVE_HEAD(&ctx->listener.queue, link);
        void (*hear)(const vonk_progress *, void *) = ctx->listener.hear;
        void *argument = ctx->listener.argument;
        pthread_mutex_unlock(&ctx->lock);
        if (hear) hear(&n->event, argument);
        free_notice(n);
        pthread_mutex_lock(&ctx->lock);
        ctx->listener.heard++;
        pthread_cond_broadcast(&ctx->changed);
    }
    listener_depth--;
    ctx->listener.delivering = false;
}

void vonk_listen(vonk_ctx *ctx, void (*listener)(const vonk_progress *event, void *argument), void *argument) {
    if (!vonk_usable(ctx)) return;
    vonk_lock(ctx);
    ctx->listener.hear = listener;
    ctx->listener.argument = argument;
    /* Once this returns, the old listener's argument may go. */
    uint64_t heard = ctx->listener.heard;
    while (ctx->listener.delivering && ctx->listener.heard == heard && !vonk_in_listener())
        pthread_cond_wait(&ctx->changed, &ctx->lock);
    vonk_unlock(ctx);
}
