/* Making and freeing a scheduler. */
#include "sched/parts.h"

vonk_sched_config vonk_sched_defaults(void) {
    return (vonk_sched_config){
        .spent_shuffle_bytes = VONK_GIB,
        .recent_stages = 100,
        .queue_ahead = {.least_tasks = 128, .least_run = 8, .share = 4},
        .retry_delay_ms = 200,
        .starved_warning_ms = 15000,
        .task_cpus = 1,
        .max_task_failures = 4,
        .max_consecutive_attempts = 4,
        .max_attempts = INT32_MAX,
        .max_result_bytes = VONK_GIB,
        .reference_tracking = true,
        .reduce_locality = true,
        .process_wait_ms = 3000,
        .node_wait_ms = 3000,
        .speculation = {.quantile = 0.9, .multiplier = 3, .interval_ms = 100, .min_runtime_ms = 100},
    };
}

/* Far enough for any use, and safe to add to a clock. */
static void clamp_ms(int64_t *duration_ms, int64_t least) {
    if (*duration_ms < least) *duration_ms = least;
    if (*duration_ms > INT64_MAX / 4) *duration_ms = INT64_MAX / 4;
}

static void configure(vonk_sched *s, const vonk_sched_config *config) {
    s->config = *config;
    s->config.pools = NULL;
    s->config.speculation.enabled &= !config->local;
    if (config->local) s->config.retry_delay_ms = 0;
    if (config->task_cpus < 1) s->config.task_cpus = 1;
    clamp_ms(&s->config.retry_delay_ms, 0);
    clamp_ms(&s->config.process_wait_ms, 0);
    clamp_ms(&s->config.node_wait_ms, 0);
    clamp_ms(&s->config.starved_warning_ms, 1);
    clamp_ms(&s->config.speculation.interval_ms, 1);
    for (size_t i = 0; config->fair && i < config->pool_count; i++) {
        const vonk_sched_pool *given = &config->pools[i];
        sched_pool *pool = vonk_sched_pool_named(s, given->name);
        if (!pool) return;
        pool->fair = given->fair;
        pool->weight = given->weight > 0 ? given->weight : 1;
        pool->min_share = given->min_share;
    }
}

vonk_sched *vonk_sched_create(const vonk_sched_config *config) {
    vonk_sched *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    TAILQ_INIT(&s->datasets);
    TAILQ_INIT(&s->spent);
    TAILQ_INIT(&s->jobs);
    TAILQ_INIT(&s->stages);
    TAILQ_INIT(&s->ready);
    TAILQ_INIT(&s->failed);
    TAILQ_INIT(&s->attempts);
    TAILQ_INIT(&s->free_executors);
    s->changes = 1;
    s->timer_ms = s->retry_ms = s->locality_ms = s->speculate_ms = s->starved_ms = VONK_NO_TIMER;
    configure(s, config);
    if (!s->broken) return s;
    vonk_sched_destroy(s);
    return NULL;
}

static void free_stage(void *stage) {
    free(((sched_stage *)stage)->copies);
    free(stage);
}

static void free_pool(void *pool) {
    vonk_vec_free(&((sched_pool *)pool)->attempts);
    free(pool);
}

static void free_job(void *job) { vonk_sched_free_job(job); }
static void free_dataset(void *dataset) { vonk_sched_free_dataset(dataset); }

void vonk_sched_destroy(vonk_sched *sched) {
    if (!sched) return;
    for (sched_attempt *attempt = TAILQ_FIRST(&sched->attempts), *next; attempt; attempt = next) {
        next = TAILQ_NEXT(attempt, among_all);
        vonk_sched_free_attempt(attempt);
    }
    vonk_idmap_free_with(&sched->tasks_by_id, free);
    vonk_idmap_free_with(&sched->stages_by_id, free_stage);
    vonk_idmap_free_with(&sched->jobs_by_id, free_job);
    vonk_idmap_free_with(&sched->nodes, free_dataset);
    vonk_idmap_free_with(&sched->shuffles, free_dataset);
    vonk_idmap_free_with(&sched->pools, free_pool);
    vonk_idmap_free_with(&sched->hosts, free);
    for (size_t i = 0; i < sched->executors.len; i++) free(sched->executors.at[i]);
    vonk_idmap_free(&sched->executors_by_id);
    vonk_vec_free(&sched->executors);
    vonk_vec_free(&sched->busy_pools);
    vonk_vec_free(&sched->trail);
    vonk_vec_free(&sched->walked);
    vonk_vec_free(&sched->to_plan);
    vonk_vec_free(&sched->held_back);
    vonk_vec_free(&sched->to_locate);
    vonk_vec_free(&sched->described);
    vonk_vec_free(&sched->described_nodes);
    vonk_vec_free(&sched->described_parents);
    free(sched);
}
