/* One step: handle the event, then start what can start, fill the slots, free what is spent and set the timer. */
#include "sched/parts.h"

static void clean_shuffles(vonk_sched *s, sched_dataset *node) {
    sched_datasets lineage = {0};
    sched_got(s, vonk_sched_walk(s, node, WALK_LINEAGE, &lineage));
    for (size_t i = 0; i < lineage.len; i++) {
        sched_dataset *dataset = lineage.at[i];
        if (!dataset->shuffle) continue;
        /* One command for all would also drop the outputs of tasks that are about to report. */
        if (!dataset->stage || TAILQ_EMPTY(&dataset->stage->attempts)) vonk_sched_clear(s, dataset);
        for (int32_t map = 0; dataset->stored && map < dataset->partitions; map++)
            vonk_sched_lose_piece(s, dataset, map);
    }
    vonk_vec_free(&lineage);
}

static void hold(vonk_sched *s, const vonk_node *held) {
    sched_dataset *node = s->broken ? NULL : vonk_sched_mirror(s, held);
    if (node && !node->holds++) vonk_sched_pin(s, node);
}

static void on_node(vonk_sched *s, vonk_event_kind kind, sched_dataset *node) {
    if (!node) return;
    if (kind == VONK_EVENT_RELEASE) {
        if (node->holds && !--node->holds) vonk_sched_unpin(s, node);
    } else if (kind == VONK_EVENT_UNPERSIST) {
        vonk_sched_clear(s, node);
        free(node->seen);
        node->seen = NULL;
    } else if (kind == VONK_EVENT_CHECKPOINTED) {
        vonk_sched_make_deferred_stages(s);
        s->trail.len = 0;
        vonk_sched_cut_lineage(s, node);
        s->plans_stale = s->must_advance = true;
    } else {
        clean_shuffles(s, node);
    }
}

static void on_block(vonk_sched *s, const vonk_event_block *block, bool cached) {
    const sched_executor *executor = vonk_idmap_get(&s->executors_by_id, block->executor);
    if (!executor || executor->lost || s->broken) return;
    vonk_location known = vonk_sched_cached_at(s, block->block.node_id, block->block.partition);
    if (cached)
        vonk_sched_store_block(s, block, true);
    else if (known.executor == block->executor && known.task_id == block->task_id)
        vonk_sched_lose_piece(s, vonk_idmap_get(&s->nodes, block->block.node_id), block->block.partition);
}

/* Clears the deadline if it has come. */
static bool is_due(const vonk_sched *s, int64_t *deadline_ms) {
    if (*deadline_ms > s->now_ms) return false;
    *deadline_ms = VONK_NO_TIMER;
    return true;
}

static void on_timer(vonk_sched *s) {
    s->timer_ms = VONK_NO_TIMER;
    if (is_due(s, &s->retry_ms)) vonk_sched_retry_failed(s);
    if (is_due(s, &s->speculate_ms)) vonk_sched_speculate(s);
    if (is_due(s, &s->starved_ms))
        sched_log(s, (vonk_sched_record){VONK_LOG_WARNING, .message = "Jobs are waiting, but there is no executor"});
}

static void handle(vonk_sched *s, const vonk_event *event) {
    switch (event->kind) {
    case VONK_EVENT_SUBMIT: vonk_sched_submit(s, &event->job); break;
    case VONK_EVENT_TASK_ENDED: {
        sched_task *task = vonk_idmap_get(&s->tasks_by_id, event->task.task_id);
        if (task) vonk_sched_end_task(s, task, &event->task, !event->task.unstarted);
        break;
    }
    case VONK_EVENT_TIMER: on_timer(s); break;
    case VONK_EVENT_CANCEL_JOB:
    case VONK_EVENT_CANCEL_STAGE:
    case VONK_EVENT_CANCEL_GROUP:
    case VONK_EVENT_CANCEL_TAG:
    case VONK_EVENT_CANCEL_ALL:
    case VONK_EVENT_FAIL_JOB:
    case VONK_EVENT_ABORT_STAGE:
    case VONK_EVENT_STOP: vonk_sched_cancel(s, event); break;
    case VONK_EVENT_EXECUTOR_ADDED: vonk_sched_add_executor(s, &event->executor); break;
    case VONK_EVENT_EXECUTOR_LOST:
    case VONK_EVENT_HOST_LOST:
        vonk_sched_lose_executors(s, &event->executor, event->kind == VONK_EVENT_HOST_LOST);
        break;
    case VONK_EVENT_NO_MORE_EXECUTORS: vonk_sched_end_roster(s, event->executor.message); break;
    case VONK_EVENT_HOLD: hold(s, event->node); break;
    case VONK_EVENT_RELEASE:
    case VONK_EVENT_UNPERSIST:
    case VONK_EVENT_CHECKPOINTED:
    case VONK_EVENT_CLEAN_SHUFFLES: on_node(s, event->kind, vonk_idmap_get(&s->nodes, event->node->id)); break;
    case VONK_EVENT_BLOCK_CACHED:
    case VONK_EVENT_BLOCK_EVICTED: on_block(s, &event->block, event->kind == VONK_EVENT_BLOCK_CACHED); break;
    }
}

static int64_t repeat_while(const vonk_sched *s, bool condition, int64_t *deadline_ms, int64_t interval_ms) {
    if (!condition)
        *deadline_ms = VONK_NO_TIMER;
    else if (*deadline_ms == VONK_NO_TIMER)
        *deadline_ms = s->now_ms + interval_ms;
    return *deadline_ms;
}

static int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

static void set_timer(vonk_sched *s) {
    const vonk_sched_config *config = &s->config;
    bool busy = !TAILQ_EMPTY(&s->jobs);
    int64_t next_ms = earlier(
        earlier(s->retry_ms, s->locality_ms),
        earlier(repeat_while(s, busy && config->speculation.enabled, &s->speculate_ms, config->speculation.interval_ms),
                repeat_while(s, busy && !s->slots, &s->starved_ms, config->starved_warning_ms)));
    if (next_ms == s->timer_ms) return;
    s->timer_ms = next_ms;
    sched_do(s, &(vonk_command){VONK_DO_SET_TIMER, .timer_ms = next_ms});
}

void vonk_sched_step(vonk_sched *sched, int64_t now_ms, const vonk_event *event) {
    sched->now_ms = now_ms;
    handle(sched, event);
    if (sched->roster_final && !sched->slots) vonk_sched_fail_all(sched, &sched->no_executors);
    if (sched->must_advance) vonk_sched_advance(sched);
    vonk_sched_offer(sched);
    if (sched->hungry) vonk_sched_queue_ahead(sched);
    if (VONK_UNLIKELY(sched->broken)) {
        vonk_error failure;
        vonk_error_set(&failure, VONK_ENOMEM, "the scheduler ran out of memory");
        vonk_sched_fail_all(sched, &failure);
    }
    vonk_sched_sweep(sched);
    set_timer(sched);
}
