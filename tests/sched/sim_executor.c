/* The pretend executors: running tasks against their stores, and checking what the data derives from. */
#include "base/util.h"
#include "sched/simulator.h"

static uint64_t blend(uint64_t content, uint64_t more) { return vonk_mix(content * 31 + more + 1); }

uint64_t sim_expected(const simulation *sim, const vonk_node *node, int32_t partition) {
    if (node->checkpoint) return sim->checkpoints[node->id][partition];
    uint64_t content = blend(node->id, partition);
    for (const vonk_dep *dep = node->deps; dep && dep < node->deps + node->dep_count; dep++) {
        bool wide = dep->kind == VONK_DEP_SHUFFLE;
        const vonk_node *parent = wide ? dep->shuffle->parent : dep->parent;
        vonk_partition_range range =
            wide ? (vonk_partition_range){0, parent->partitions} : vonk_dep_partitions(node, dep, partition);
        for (int32_t i = 0; i < range.count; i++) content = blend(content, sim_expected(sim, parent, range.first + i));
    }
    return content;
}

/* A bit for each shuffle behind the node. What lies behind a checkpoint is free to change. */
static unsigned shuffles_behind(const vonk_node *node) {
    unsigned bits = 0;
    for (size_t i = 0; !node->checkpoint && i < node->dep_count; i++) {
        const vonk_shuffle *shuffle = node->deps[i].shuffle;
        bits |= shuffle ? 1U << shuffle->id | shuffles_behind(shuffle->parent) : shuffles_behind(node->deps[i].parent);
    }
    return bits;
}

static unsigned shuffles_in(const simulation *sim, const sim_stored *stored) {
    if (!stored->is_output) return shuffles_behind(&sim->world.nodes.at[stored->id]->node);
    return 1U << stored->id | shuffles_behind(sim->world.shuffles.at[stored->id]->shuffle.parent);
}

static void add_versions(simulation *sim, sim_value *to, const sim_value *from, unsigned shuffles) {
    for (int shuffle = 0; shuffle < SIM_SHUFFLES; shuffle++) {
        for (int map = 0; shuffles >> shuffle & 1 && map < SIM_PARTITIONS; map++) {
            uint16_t version = from->versions[shuffle][map], *known = &to->versions[shuffle][map];
            WORLD_EXPECT(&sim->world, "I8", !version || !*known || *known == version);
            if (version) *known = version;
        }
    }
}

static bool is_reachable(const simulation *sim, const sim_stored *stored) {
    return !sim->dead[stored->executor] || (stored->is_output && sim->world.config.outputs_outlive_executors);
}

static const sim_stored *find(const simulation *sim, bool is_output, int64_t id, int32_t partition, vonk_location at) {
    for (const sim_stored *stored = sim->store.at; stored && stored < sim->store.at + sim->store.len; stored++)
        if (stored->is_output == is_output && stored->id == id && stored->partition == partition &&
            stored->executor == at.executor && (at.task_id < 0 || stored->task_id == at.task_id))
            return stored;
    return NULL;
}

static bool is_registered(const simulation *sim, const sim_stored *stored) {
    if (stored->is_output)
        return sim->world.shuffles.at[stored->id]->last[stored->partition].task_id == stored->task_id;
    return vonk_sched_cached_at(sim->world.sched, stored->id, stored->partition).task_id == stored->task_id;
}

static void read_stored(simulation *sim, const sim_stored *stored, sim_value *into) {
    if (sim->any_fickle) add_versions(sim, into, &stored->value, shuffles_in(sim, stored));
}

static bool fetch(simulation *sim, const vonk_shuffle *shuffle, sim_run *run, uint64_t *content) {
    vonk_sched_outputs outputs = vonk_sched_map_outputs(sim->world.sched, shuffle->id);
    for (int32_t map = 0; map < shuffle->parent->partitions; map++) {
        vonk_location at = outputs.at ? outputs.at[map] : (vonk_location){-1, -1};
        const sim_stored *stored = find(sim, true, shuffle->id, map, at);
        if (!stored || !is_reachable(sim, stored) || sim_chance(sim, sim->faults.fetch)) {
            run->end.outcome = VONK_TASK_FETCH_FAILED;
            run->end.fetch.shuffle_id = shuffle->id;
            run->end.fetch.map = map;
            run->end.fetch.task_id = at.task_id;
            run->end.fetch.executor = at.executor;
            return false;
        }
        read_stored(sim, stored, &run->value);
        *content = blend(*content, stored->value.content);
    }
    return true;
}

static void cache(simulation *sim, const vonk_task_info *task, sim_run *run, vonk_cached_partition block,
                  uint64_t content) {
    if (find(sim, false, block.node_id, block.partition, (vonk_location){-1, task->executor})) return;
    sim_stored stored = {false, block.node_id, task->id, block.partition, task->executor, run->value};
    stored.value.content = content;
    TEST_PUSH(&sim->store, stored);
    run->cached[run->end.cached_count++] = block;
}

static uint64_t block_bit(int64_t node_id, int32_t partition) {
    return (uint64_t)1 << (node_id * SIM_PARTITIONS + partition);
}

/* A real task takes time: it may look for a block before that is there, and read the parents much later. */
static void overlook_later_blocks(simulation *sim, test_task *task) {
    task->overlooked = UINT64_MAX;
    for (size_t i = 0; i < sim->store.len; i++)
        if (!sim->store.at[i].is_output && is_registered(sim, &sim->store.at[i]))
            task->overlooked &= ~block_bit(sim->store.at[i].id, sim->store.at[i].partition);
}

static bool compute(simulation *sim, const vonk_task_info *task, sim_run *run, const vonk_node *node, int32_t partition,
                    uint64_t *content) {
    const sim_stored *cached =
        find(sim, false, node->id, partition, vonk_sched_cached_at(sim->world.sched, node->id, partition));
    bool overlooked = ((const test_task *)task->data)->overlooked & block_bit(node->id, partition);
    if (cached && !overlooked && is_reachable(sim, cached)) {
        read_stored(sim, cached, &run->value);
        *content = cached->value.content;
        return true;
    }
    *content = node->checkpoint ? sim->checkpoints[node->id][partition] : blend(node->id, partition);
    for (size_t d = 0; !node->checkpoint && d < node->dep_count; d++) {
        const vonk_dep *dep = &node->deps[d];
        if (dep->shuffle && !fetch(sim, dep->shuffle, run, content)) return false;
        vonk_partition_range range = vonk_dep_partitions(node, dep, partition);
        for (int32_t i = 0; dep->parent && i < range.count; i++) {
            uint64_t input;
            if (!compute(sim, task, run, dep->parent, range.first + i, &input)) return false;
            *content = blend(*content, input);
        }
    }
    if (node->keep) cache(sim, task, run, (vonk_cached_partition){node->id, partition, 10}, *content);
    return true;
}

static void write_output(simulation *sim, const vonk_task_info *task, sim_run *run) {
    int64_t id = task->attempt->shuffle->id;
    sim_value *value = &run->value;
    if (sim->fickle[id]) value->content = blend(value->content, sim_below(sim, 2));
    value->versions[id][task->partition] = (uint16_t)value->content | 1;
    run->end.checksum = value->content;
    for (int i = 0; i < SIM_PARTITIONS; i++) run->partition_bytes[i] = value->content >> 8 * i & 0xFF;
    run->end.partition_bytes = run->partition_bytes;
    TEST_PUSH(&sim->store, (sim_stored){true, id, task->id, task->partition, task->executor, *value});
}

void sim_run_task(simulation *sim, test_task *task) {
    static const vonk_task_outcome failures[] = {VONK_TASK_FAILED, VONK_TASK_FAILED, VONK_TASK_RESULT_LOST};
    const vonk_task_info *info = task->info;
    sim_run *run = task->run = test_zeroed(1, sizeof *run);
    run->end.cached = run->cached;
    run->end.bytes = sim_chance(sim, sim->faults.task / 20) ? 2000 : 100;
    size_t stored_before = sim->store.len;
    if (task->killed && sim_chance(sim, 500))
        run->end.outcome = VONK_TASK_KILLED;
    else if (sim_chance(sim, sim->faults.task / 20))
        run->end.outcome = VONK_TASK_FATAL;
    else if (sim_chance(sim, sim->faults.task))
        run->end.outcome = failures[sim_below(sim, VONK_LENGTH(failures))];
    else
        compute(sim, info, run, info->attempt->node, info->partition, &run->value.content);

    run->end.brief = sim->world.queue_slots && run->end.outcome == VONK_TASK_SUCCEEDED && sim_chance(sim, 900);
    if (run->end.outcome != VONK_TASK_SUCCEEDED)
        sim->store.len = stored_before;
    else if (info->attempt->shuffle)
        write_output(sim, info, run);
    if (run->end.outcome != VONK_TASK_FETCH_FAILED) return;
    sim->totals->fetch_failures++;
    WORLD_EXPECT(&sim->world, "I7", sim->disturbed || task->killed);
}

void sim_empty_store(simulation *sim, int32_t executor, bool outputs_too) {
    for (size_t i = sim->store.len; i--;)
        if (sim->store.at[i].executor == executor && (outputs_too || !sim->store.at[i].is_output))
            sim->store.at[i] = sim->store.at[--sim->store.len];
}

static void drop(simulation *sim, const vonk_command *command, bool outputs, bool all) {
    for (size_t i = sim->store.len; i--;) {
        const sim_stored *stored = &sim->store.at[i];
        if (stored->is_output != outputs || stored->id != command->drop.id) continue;
        if (all || (stored->task_id == command->drop.task_id && stored->partition == command->drop.partition &&
                    stored->executor == command->drop.executor))
            sim->store.at[i] = sim->store.at[--sim->store.len];
    }
}

static void check_results(simulation *sim, const test_job *job) {
    for (int32_t i = 0; !sim->any_fickle && i < job->spec.count; i++) {
        uint64_t expected = sim_expected(sim, job->spec.node, job->spec.partitions ? job->spec.partitions[i] : i);
        WORLD_EXPECT(&sim->world, "I9", sim->results[job->id][i].content == expected);
    }
}

void sim_on_command(test_world *world, const vonk_command *command) {
    simulation *sim = (simulation *)world;
    switch (command->kind) {
    case VONK_DO_LAUNCH: {
        const test_executor *executor = &world->executors.at[command->launch->executor];
        sim->totals->queued_ahead += executor->running > executor->slots;
        if (sim_chance(sim, 500)) overlook_later_blocks(sim, command->launch->data);
        sim->totals->tasks++;
        sim->totals->copies += command->launch->speculative;
        break;
    }
    case VONK_DO_END_TASK: {
        const vonk_task_info *task = command->end_task.task;
        if (command->end_task.accepted && !task->attempt->shuffle)
            sim->results[task->attempt->job_id][task->position] = ((sim_run *)((test_task *)task->data)->run)->value;
        break;
    }
    case VONK_DO_END_JOB:
        ++*(command->job.status ? &sim->totals->jobs_failed : &sim->totals->jobs_succeeded);
        if (!command->job.status) check_results(sim, command->job.data);
        break;
    case VONK_DO_DROP_MAP_OUTPUT: drop(sim, command, true, false); break;
    case VONK_DO_DROP_SHUFFLE: drop(sim, command, true, true); break;
    case VONK_DO_DROP_CACHED: drop(sim, command, false, false); break;
    case VONK_DO_DROP_NODE: drop(sim, command, false, true); break;
    default: break;
    }
}

void sim_check_data(simulation *sim) {
    test_world *world = &sim->world;
    if (world->sched->broken) return;
    sim->totals->deferring_steps += world->sched->deferring != NULL;
    for (size_t id = 0; id < world->shuffles.len; id++) {
        const test_shuffle *shuffle = world->shuffles.at[id];
        for (int32_t map = 0; map < shuffle->shuffle.parent->partitions; map++) {
            vonk_location at = shuffle->last[map];
            WORLD_EXPECT(world, "I7", at.executor < 0 || sim->dead[at.executor] || find(sim, true, id, map, at));
        }
    }
    WORLD_EXPECT(world, "I10", sim->any_fickle || world->sched->changes == 1);
    if (!sim->any_fickle) return;
    sim_value all = {0};
    for (size_t i = 0; i < sim->store.len; i++)
        if (is_registered(sim, &sim->store.at[i])) read_stored(sim, &sim->store.at[i], &all);
    for (size_t j = 0; j < world->jobs.len; j++) {
        const test_job *job = world->jobs.at[j];
        for (int32_t i = 0; !job->ended && i < job->spec.count; i++)
            if (job->receipts[i] >= 0)
                add_versions(sim, &all, &sim->results[job->id][i], shuffles_behind(job->spec.node));
    }
}
