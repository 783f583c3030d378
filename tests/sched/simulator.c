/* One seed's story: a stormy time, then a calm in which everything must end and new jobs must succeed. */
#include "sched/simulator.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"

enum { STORM_STEPS = 300, CALM_STEPS = 5000, CALM_JOBS = 2 };

static const char *const names[] = {"a", "b", "c", NULL};

static test_node *draw_held_node(simulation *sim) {
    size_t count = sim->world.nodes.len;
    test_node *node = sim->world.nodes.at[count - 1 - sim_below(sim, 1 + sim_below(sim, count))];
    return node->holds ? node : NULL;
}

static void submit(simulation *sim, const test_node *node) {
    static const char *const tags[] = {"a", "a,b", "cc,b", NULL};
    test_world *world = &sim->world;
    vonk_job_spec spec = {.node = &node->node, .count = node->node.partitions};
    spec.group = names[sim_below(sim, VONK_LENGTH(names))];
    spec.tags = tags[sim_below(sim, VONK_LENGTH(tags))];
    spec.pool = names[sim_below(sim, VONK_LENGTH(names))];
    spec.hands_out = sim_chance(sim, 200);
    const test_job *before = world->jobs.len ? world->jobs.at[world->jobs.len - 1] : NULL;
    if (before && before->spec.node == spec.node && sim_chance(sim, 300)) spec.handed_out_at = before->mark;
    if (sim_chance(sim, 250)) {
        int32_t *partitions = sim->job_partitions[world->jobs.len];
        spec.partitions = partitions;
        spec.count = (int32_t)sim_below(sim, SIM_PARTITIONS + 1);
        for (int32_t i = 0; i < spec.count; i++)
            partitions[i] = (int32_t)sim_below(sim, node->node.partitions + sim_chance(sim, 50));
    }
    world_submit(world, spec);
}

/* Running and reporting are separate moves, so reports come late and out of order. */
static void move_task(simulation *sim) {
    test_world *world = &sim->world;
    test_task *task = world->tasks.at[sim_below(sim, world->tasks.len)];
    if (sim->dead[task->info->executor]) return;
    const test_executor *executor = &world->executors.at[task->info->executor];
    if (!task->run && executor->running > executor->slots && sim_chance(sim, 300)) {
        sim->totals->given_back++;
        world_report(world, task, (vonk_task_end){.outcome = VONK_TASK_KILLED, .unstarted = true});
        return;
    }
    if (!task->run) {
        sim_run_task(sim, task);
        if (sim_chance(sim, 500)) return;
    }
    sim_run run = *(sim_run *)task->run;
    run.end.cached = run.cached;
    run.end.partition_bytes = run.partition_bytes;
    run.end.task_id = task->info->id;
    world_report(world, task, run.end);
    if (sim_chance(sim, sim->faults.task)) world_step(world, (vonk_event){VONK_EVENT_TASK_ENDED, .task = run.end});
}

static void kill_executor(simulation *sim, int32_t id) {
    sim->dead[id] = true;
    sim_empty_store(sim, id, !sim->world.config.outputs_outlive_executors);
}

static void lose_host(simulation *sim) {
    char host[8];
    snprintf(host, sizeof host, "h%u", sim_below(sim, 3));
    for (int32_t id = 0; id < (int32_t)sim->world.executors.len; id++) {
        if (strcmp(sim->world.executors.at[id].host, host) != 0) continue;
        sim->dead[id] = true;
        sim_empty_store(sim, id, true);
    }
    world_lose_host(&sim->world, host);
}

static void report_losses(simulation *sim) {
    test_world *world = &sim->world;
    for (int32_t id = 0; id < (int32_t)world->executors.len; id++)
        if (sim->dead[id] && !world->executors.at[id].lost) world_lose_executor(world, id, sim_chance(sim, 500));
    while (sim->evicted.len)
        world_step(world, (vonk_event){VONK_EVENT_BLOCK_EVICTED, .block = sim->evicted.at[--sim->evicted.len]});
}

static bool is_running(const simulation *sim, int64_t task_id) {
    return vonk_idmap_get(&sim->world.sched->tasks_by_id, task_id);
}

static void evict(simulation *sim) {
    sim_stored *stored = sim->store.len ? &sim->store.at[sim_below(sim, sim->store.len)] : NULL;
    if (!stored || stored->is_output || is_running(sim, stored->task_id)) return;
    TEST_PUSH(&sim->evicted, (vonk_event_block){{stored->id, stored->partition, 0}, stored->executor, stored->task_id});
    *stored = sim->store.at[--sim->store.len];
}

static void upset_cluster(simulation *sim) {
    test_world *world = &sim->world;
    unsigned choice = sim_below(sim, 10);
    sim->disturbed = true;
    if (choice < 2)
        evict(sim);
    else if (world->config.local)
        return;
    else if (choice < 6)
        kill_executor(sim, (int32_t)sim_below(sim, world->executors.len));
    else if (choice < 7)
        lose_host(sim);
    if (sim_chance(sim, 600)) report_losses(sim);
    if (!world->config.local && world->executors.len < SIM_EXECUTORS - 1) sim_add_executor(sim, sim_chance(sim, 950));
}

static void cancel(simulation *sim) {
    static const vonk_event_kind kinds[] = {VONK_EVENT_CANCEL_JOB,   VONK_EVENT_FAIL_JOB,    VONK_EVENT_CANCEL_STAGE,
                                            VONK_EVENT_ABORT_STAGE,  VONK_EVENT_ABORT_STAGE, VONK_EVENT_CANCEL_TAG,
                                            VONK_EVENT_CANCEL_GROUP, VONK_EVENT_CANCEL_ALL};
    vonk_event event = {.kind = kinds[sim_below(sim, VONK_LENGTH(kinds))]};
    bool of_stage = event.kind == VONK_EVENT_CANCEL_STAGE || event.kind == VONK_EVENT_ABORT_STAGE;
    event.target.id = (of_stage ? sim->world.sched->next_stage : sim->world.sched->next_job) - sim_below(sim, 6);
    event.target.name = names[sim_below(sim, 3)];
    world_step(&sim->world, event);
}

static void checkpoint(simulation *sim, test_node *node) {
    for (int32_t i = 0; i < node->node.partitions; i++)
        sim->checkpoints[node->node.id][i] = sim_expected(sim, &node->node, i);
    world_checkpoint(&sim->world, node);
}

static void discard_data(simulation *sim, test_node *node) {
    sim->disturbed = true;
    if (sim_chance(sim, 600))
        world_unpersist(&sim->world, node);
    else
        world_step(&sim->world, (vonk_event){VONK_EVENT_CLEAN_SHUFFLES, .node = &node->node});
}

static void act_on_node(simulation *sim, test_node *node) {
    unsigned choice = sim_below(sim, 13);
    if (choice < 4)
        node->node.keep = VONK_KEEP_IN_MEMORY;
    else if (choice < 8)
        world_hold(&sim->world, node, false);
    else if (choice < 12)
        discard_data(sim, node);
    else
        checkpoint(sim, node);
}

static void act_as_user(simulation *sim) {
    test_world *world = &sim->world;
    test_node *node = world->nodes.at[sim_below(sim, world->nodes.len)];
    unsigned choice = sim_below(sim, 20);
    if (choice < 2)
        cancel(sim);
    else if (choice < 3)
        world->refuses_tasks = sim_chance(sim, 300);
    else if (choice < 7 && world->nodes.len < SIM_NODES)
        sim_add_node(sim);
    else if (node->holds)
        act_on_node(sim, node);
}

static void pass_time(simulation *sim) {
    test_world *world = &sim->world;
    world->now_ms += sim_below(sim, 40);
    bool skips_ahead = !world->tasks.len && world->timer_ms != VONK_NO_TIMER && sim_chance(sim, 300);
    if (world->timer_ms <= world->now_ms || skips_ahead)
        world_tick(world);
    else if (world->tasks.len)
        move_task(sim);
}

static void storm(simulation *sim) {
    test_world *world = &sim->world;
    for (unsigned steps = 20 + sim_below(sim, STORM_STEPS); steps--;) {
        test_node *node = draw_held_node(sim);
        if (sim_chance(sim, world->active_jobs ? 25 : 400)) {
            if (node && world->jobs.len < SIM_JOBS - CALM_JOBS) submit(sim, node);
        } else if (sim_chance(sim, sim->faults.other / 2)) {
            upset_cluster(sim);
        } else if (sim_chance(sim, 50)) {
            act_as_user(sim);
        } else {
            pass_time(sim);
        }
        sim_check_data(sim);
    }
}

static void run_out(simulation *sim) {
    for (int steps = 0; sim->world.active_jobs || sim->world.tasks.len; steps++) {
        WORLD_EXPECT(&sim->world, "I14", steps < CALM_STEPS);
        pass_time(sim);
        sim_check_data(sim);
    }
}

static void calm(simulation *sim) {
    test_world *world = &sim->world;
    sim->faults.task = sim->faults.fetch = sim->faults.other = 0;
    world->refuses_tasks = false;
    report_losses(sim);
    if (!world->config.local) sim_add_executor(sim, SIM_PARTITIONS);
    run_out(sim);
    /* Outputs left on dead executors would be found only by failing, and rollbacks use up a stage's attempts. */
    bool must_succeed = !world->config.outputs_outlive_executors && world->config.max_attempts == INT32_MAX;
    for (int i = 0; i < CALM_JOBS; i++) {
        const test_node *node = draw_held_node(sim);
        if (!node) continue;
        test_job *job = world_submit(world, (vonk_job_spec){.node = &node->node, .count = node->node.partitions});
        run_out(sim);
        WORLD_EXPECT(world, "I14",
                     !job->status || !must_succeed || (world->sched->broken && job->status == VONK_ENOMEM));
    }
    check_nothing_left(world);
    for (size_t i = 0; !world->sched->broken && i < sim->store.len; i++)
        WORLD_EXPECT(world, "I14", sim->dead[sim->store.at[i].executor]);
}

uint64_t simulate_seed(uint64_t seed, sim_totals *totals) {
    simulation *sim = test_zeroed(1, sizeof *sim);
    test_world *world = &sim->world;
    sim->random = vonk_mix(seed);
    sim->totals = totals;
    world->on_command = sim_on_command;
    snprintf(world->label, sizeof world->label, "seed %" PRIu64, seed);
    sim_draw_config(sim);
    if (world_start(world)) {
        if (world->config.local) sim_add_executor(sim, SIM_PARTITIONS);
        unsigned executors = world->config.local ? 0 : 1 + sim_below(sim, world->queue_slots ? 2 : 4);
        while (executors--) sim_add_executor(sim, 1);
        for (unsigned count = 2 + sim_below(sim, 8); count--;) sim_add_node(sim);
        /* Like a program that keeps only its last few RDDs. */
        for (size_t i = sim_chance(sim, 500) ? 0 : SIM_NODES; i + 2 < world->nodes.len; i++)
            if (sim_chance(sim, 800)) world_hold(world, world->nodes.at[i], false);
        storm(sim);
        calm(sim);
        totals->rollbacks += world->sched->changes - 1;
    }
    uint64_t history = world->history;
    world_free(world);
    vonk_vec_free(&sim->store);
    vonk_vec_free(&sim->evicted);
    free(sim);
    return history;
}

sim_totals simulate_seeds(uint64_t first, uint64_t count) {
    sim_totals totals = {0}, again = {0};
    for (uint64_t seed = first; seed < first + count; seed++) {
        uint64_t history = simulate_seed(seed, &totals);
        if ((seed % 8 && count > 1) || simulate_seed(seed, &again) == history) continue;
        fprintf(stderr, "seed %" PRIu64 ": I15 does not hold\n", seed);
        abort();
    }
    return totals;
}
