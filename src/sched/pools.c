/* The order in which attempts are offered slots. In FIFO mode all are in one pool. */
#include "sched/names.h"
#include "sched/parts.h"

sched_pool *vonk_sched_pool_named(vonk_sched *s, const char *name) {
    if (!name || !s->config.fair) name = "default";
    sched_pool *pool =
        vonk_sched_named(&s->pools, (vonk_str){name, strlen(name)}, sizeof *pool, offsetof(sched_pool, name));
    if (!pool)
        s->broken = true;
    else if (!pool->weight)
        pool->weight = 1;
    return pool;
}

static bool oldest_first(const void *a, const void *b) {
    const vonk_attempt_info *x = &((const sched_attempt *)a)->info, *y = &((const sched_attempt *)b)->info;
    return x->job_id != y->job_id ? x->job_id < y->job_id : x->stage_id < y->stage_id;
}

static bool fewest_tasks_first(const void *a, const void *b) {
    const sched_attempt *x = a, *y = b;
    return x->running != y->running ? x->running < y->running : oldest_first(a, b);
}

static bool neediest_first(const void *a, const void *b) {
    const sched_pool *x = a, *y = b;
    bool x_short = x->running < x->min_share, y_short = y->running < y->min_share;
    if (x_short != y_short) return x_short;
    int64_t x_load = x->running * (x_short ? y->min_share : y->weight);
    int64_t y_load = y->running * (x_short ? x->min_share : x->weight);
    return x_load != y_load ? x_load < y_load : strcmp(x->name, y->name) < 0;
}

void vonk_sched_rerank(vonk_sched *s, sched_attempt *attempt) {
    sched_pool *pool = attempt->pool;
    const int64_t *work = attempt->work;
    bool asks = attempt->live && !attempt->declined &&
                (work[VONK_NO_PREF] || work[VONK_ANY_LOCALITY] || work[WORK_RETRY] || work[WORK_COPY]);
    sched_got(s,
              vonk_heap_update(&pool->attempts, &attempt->rank, asks, pool->fair ? fewest_tasks_first : oldest_first));
    sched_got(s, vonk_heap_update(&s->busy_pools, &pool->rank, pool->attempts.len, neediest_first));
}
