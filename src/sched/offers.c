/* Giving free slots to attempts, with delay scheduling. */
#include "sched/parts.h"

static int64_t wait_at(const vonk_sched *s, vonk_locality level) {
    return level == VONK_PROCESS_LOCAL ? s->config.process_wait_ms : s->config.node_wait_ms;
}

/* Drops through the levels that have nothing to run, or that it has waited at for long enough. */
static void relax_level(const vonk_sched *s, sched_attempt *attempt) {
    while (attempt->level < VONK_NO_PREF) {
        int64_t wait_ms = wait_at(s, attempt->level);
        if (!attempt->work[attempt->level])
            attempt->level_since_ms = s->now_ms;
        else if (s->now_ms - attempt->level_since_ms >= wait_ms)
            attempt->level_since_ms += wait_ms;
        else
            return;
        attempt->level++;
    }
    attempt->level = VONK_ANY_LOCALITY;
}

/* Executors join the free list at its tail, so those not yet refused are all at that end. */
static sched_executor *first_not_refused(vonk_sched *s, const sched_refusal *refusal) {
    sched_executor *first = TAILQ_FIRST(&s->free_executors);
    if (!first || first->turn > refusal->turn) return first;
    if (refusal->executor->turn == refusal->turn) return TAILQ_NEXT(refusal->executor, among_free);
    first = NULL;
    for (sched_executor *at = TAILQ_LAST(&s->free_executors, sched_free_list); at->turn > refusal->turn;
         at = TAILQ_PREV(at, sched_free_list, among_free))
        first = at;
    return first;
}

static bool launch_kind(vonk_sched *s, sched_attempt *attempt, int kind) {
    sched_refusal *refusal = &attempt->refusals[kind];
    for (sched_executor *at = first_not_refused(s, refusal); at; at = TAILQ_NEXT(at, among_free)) {
        sched_entry *entry = vonk_sched_pick(s, attempt, kind, at);
        if (entry) {
            vonk_sched_launch(s, attempt, entry, at);
            return true;
        }
        *refusal = (sched_refusal){at, at->turn};
    }
    return false;
}

static bool launch_one(vonk_sched *s, sched_attempt *attempt, vonk_locality worst) {
    static const int kinds[] = {WORK_RETRY,   VONK_PROCESS_LOCAL, VONK_NODE_LOCAL,
                                VONK_NO_PREF, VONK_ANY_LOCALITY,  WORK_COPY};
    for (size_t i = 0; i < VONK_LENGTH(kinds); i++) {
        int kind = kinds[i];
        bool placed = kind <= VONK_ANY_LOCALITY && kind != VONK_NO_PREF;
        if (!attempt->work[kind] || (placed && kind > (int)worst) || !launch_kind(s, attempt, kind)) continue;
        if (placed && kind < attempt->best_launch) attempt->best_launch = kind;
        return true;
    }
    return false;
}

/* False if it has no use for any free slot now. */
static bool offer_to(vonk_sched *s, sched_attempt *attempt) {
    if (attempt->info.barrier) {
        if (s->free_slots < attempt->info.task_count) return false;
        while (!s->broken && launch_one(s, attempt, VONK_ANY_LOCALITY)) continue;
        return true;
    }
    relax_level(s, attempt);
    if (launch_one(s, attempt, attempt->level)) return true;
    if (attempt->work[VONK_ANY_LOCALITY]) {
        /* It refused a slot for locality, so its clock runs on whatever it launched. */
        attempt->best_launch = WORK_KINDS;
        int64_t until_ms = attempt->level_since_ms + wait_at(s, attempt->level);
        if (until_ms < s->locality_ms) s->locality_ms = until_ms;
    }
    return false;
}

void vonk_sched_offer(vonk_sched *s) {
    sched_attempt *offered = NULL;
    s->locality_ms = VONK_NO_TIMER;
    while (s->free_slots && s->busy_pools.len && !s->broken) {
        const sched_pool *pool = vonk_heap_first(&s->busy_pools);
        sched_attempt *attempt = vonk_heap_first(&pool->attempts);
        if (!attempt->offered) {
            attempt->offered = true;
            attempt->best_launch = WORK_KINDS;
            attempt->next_offered = offered;
            offered = attempt;
        }
        if (offer_to(s, attempt)) continue;
        attempt->declined = true;
        vonk_sched_rerank(s, attempt);
    }
    for (sched_attempt *attempt = offered; attempt; attempt = attempt->next_offered) {
        attempt->offered = false;
        if (attempt->best_launch != WORK_KINDS) {
            attempt->level = attempt->best_launch;
            attempt->level_since_ms = s->now_ms;
        }
        if (!attempt->declined) continue;
        attempt->declined = false;
        vonk_sched_rerank(s, attempt);
    }
}

/* How deep a queue the attempt has earned. It shrinks towards the end, so that executors finish together. */
static int64_t queue_depth(const vonk_sched *s, const sched_attempt *attempt, const sched_executor *executor) {
    if (attempt->info.barrier || attempt->info.task_count < s->config.queue_ahead.least_tasks ||
        attempt->brief_run < s->config.queue_ahead.least_run)
        return 0;
    if (attempt->work[WORK_RETRY]) return 0; /* that needs a free slot */
    size_t fair_share = (size_t)(attempt->undone / (s->config.queue_ahead.share * s->usable_executors));
    return (int64_t)vonk_min(vonk_min((size_t)attempt->brief_run, fair_share), (size_t)executor->queue_slots);
}

void vonk_sched_queue_ahead(vonk_sched *s) {
    sched_executor *executor = s->hungry;
    s->hungry = NULL;
    /* Speculation would take time in a queue for slowness. */
    if (!executor->queue_slots || s->free_slots || !s->busy_pools.len || s->config.speculation.enabled) return;
    sched_attempt *attempt = vonk_heap_first(&((sched_pool *)vonk_heap_first(&s->busy_pools))->attempts);
    int64_t depth = queue_depth(s, attempt, executor);
    if (-executor->free_slots > depth / 2) return;
    for (int level = VONK_PROCESS_LOCAL; level <= VONK_NO_PREF && executor->free_slots > -depth && !s->broken;) {
        sched_entry *entry = vonk_sched_pick(s, attempt, level, executor);
        if (entry)
            vonk_sched_launch(s, attempt, entry, executor);
        else
            level++;
    }
}
