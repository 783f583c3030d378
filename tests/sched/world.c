/* The events that the pretend driver sends, and what it expects of each. */
#include "sched/world.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

void world_broke(const test_world *world, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s: ", world->label);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}

void *test_zeroed(size_t count, size_t item_bytes) {
    void *at = calloc(vonk_max(count, 1), item_bytes);
    if (!at) abort();
    return at;
}

bool world_start(test_world *world) {
    world->config.owner = world;
    world->config.act = world_act;
    world->config.listen = world_listen;
    world->timer_ms = VONK_NO_TIMER;
    world->last_changes = 1;
    allocation_faults.armed = true;
    world->sched = vonk_sched_create(&world->config);
    allocation_faults.armed = false;
    return world->sched;
}

static bool lists(const char *list, const char *name) {
    char padded_list[64], padded_name[64];
    snprintf(padded_list, sizeof padded_list, ",%s,", list ? list : "");
    snprintf(padded_name, sizeof padded_name, ",%s,", name);
    return strstr(padded_list, padded_name);
}

static bool is_chosen(test_world *world, const test_job *job, const vonk_event *event) {
    switch (event->kind) {
    case VONK_EVENT_CANCEL_JOB:
    case VONK_EVENT_FAIL_JOB: return job->id == event->target.id;
    case VONK_EVENT_CANCEL_STAGE:
    case VONK_EVENT_ABORT_STAGE: return world->unchecked || reference_job_needs(world, job, event->target.id, true);
    case VONK_EVENT_CANCEL_GROUP: return lists(job->spec.group, event->target.name);
    case VONK_EVENT_CANCEL_TAG: return lists(job->spec.tags, event->target.name);
    default: return event->kind == VONK_EVENT_CANCEL_ALL || event->kind == VONK_EVENT_STOP;
    }
}

void world_step(test_world *world, vonk_event event) {
    for (size_t i = 0; !world->unchecked && i < world->jobs.len; i++) {
        test_job *job = world->jobs.at[i];
        job->may_fail = job->must_fail = job->logged && !job->ended && is_chosen(world, job, &event);
    }
    world->advanced = false;
    allocation_faults.armed = true;
    vonk_sched_step(world->sched, world->now_ms, &event);
    allocation_faults.armed = false;
    if (!world->unchecked) check_after_step(world);
}

void world_free(test_world *world) {
    vonk_sched_destroy(world->sched);
    graph_free(world);
    for (size_t i = 0; i < world->jobs.len; i++) {
        free(world->jobs.at[i]->receipts);
        free(world->jobs.at[i]->updates);
        free(world->jobs.at[i]);
    }
    vonk_vec_free(&world->executors);
    vonk_vec_free(&world->jobs);
    vonk_vec_free(&world->attempts);
    vonk_vec_free(&world->tasks);
}

void world_add_executor(test_world *world, const char *name, const char *host, int cores) {
    test_executor executor = {.slots = cores / world->config.task_cpus, .queue_slots = world->queue_slots};
    snprintf(executor.name, sizeof executor.name, "%s", name);
    snprintf(executor.host, sizeof executor.host, "%s", host);
    TEST_PUSH(&world->executors, executor);
    int32_t id = (int32_t)world->executors.len - 1;
    world_step(world, (vonk_event){VONK_EVENT_EXECUTOR_ADDED,
                                   .executor = {id, cores, .host = host, .queue_slots = world->queue_slots}});
}

void world_lose_executor(test_world *world, int32_t id, bool crashed) {
    world->executors.at[id].lost = true;
    world_step(world, (vonk_event){VONK_EVENT_EXECUTOR_LOST, .executor = {.id = id, .crashed = crashed}});
}

void world_lose_host(test_world *world, const char *host) {
    for (size_t i = 0; i < world->executors.len; i++)
        if (!strcmp(world->executors.at[i].host, host)) world->executors.at[i].lost = true;
    world_step(world, (vonk_event){VONK_EVENT_HOST_LOST, .executor.host = host});
}

test_job *world_submit(test_world *world, vonk_job_spec spec) {
    test_job *job = test_zeroed(1, sizeof *job);
    job->receipts = test_zeroed(spec.count, sizeof *job->receipts);
    job->updates = test_zeroed(spec.count, sizeof *job->updates);
    for (int32_t i = 0; i < spec.count; i++) job->receipts[i] = -1;
    spec.data = job;
    spec.id = &job->id;
    job->spec = spec;
    TEST_PUSH(&world->jobs, job);
    world->active_jobs++;
    world_step(world, (vonk_event){VONK_EVENT_SUBMIT, .job = spec});
    return job;
}

/* A fetch failure wipes the executor it names if it is from a stage's latest attempt and newer than the last wipe. */
static void expect_wipe(test_world *world, const vonk_task_info *task, int32_t named) {
    const sched_task *known = vonk_idmap_get(&world->sched->tasks_by_id, task->id);
    const sched_stage *stage = vonk_idmap_get(&world->sched->stages_by_id, task->attempt->stage_id);
    if (named < 0 || world->config.local || known->voided || !stage) return;
    test_executor *executor = &world->executors.at[named];
    if (task->attempt->number + 1 == stage->next_attempt && task->id >= executor->first_trusted_task)
        executor->first_trusted_task = world->launches;
}

void world_report(test_world *world, test_task *task, vonk_task_end end) {
    end.task_id = task->info->id;
    end.report = task;
    if (end.outcome == VONK_TASK_FETCH_FAILED) expect_wipe(world, task->info, end.fetch.executor);
    world_step(world, (vonk_event){VONK_EVENT_TASK_ENDED, .task = end});
}

void world_tick(test_world *world) {
    if (world->timer_ms != VONK_NO_TIMER && world->timer_ms > world->now_ms) world->now_ms = world->timer_ms;
    world->timer_ms = VONK_NO_TIMER;
    world_step(world, (vonk_event){.kind = VONK_EVENT_TIMER});
}

void world_hold(test_world *world, test_node *node, bool held) {
    node->holds += held ? 1 : -1;
    world_step(world, (vonk_event){held ? VONK_EVENT_HOLD : VONK_EVENT_RELEASE, .node = &node->node});
}

void world_unpersist(test_world *world, test_node *node) {
    node->node.keep = VONK_KEEP_NOTHING;
    world_step(world, (vonk_event){VONK_EVENT_UNPERSIST, .node = &node->node});
}

void world_checkpoint(test_world *world, test_node *node) {
    node->node.checkpoint = (struct vonk_input *)node;
    world_step(world, (vonk_event){VONK_EVENT_CHECKPOINTED, .node = &node->node});
}
