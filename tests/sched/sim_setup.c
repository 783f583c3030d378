/* Drawing settings, executors and graphs. */
#include <stdio.h>

#include "base/util.h"
#include "sched/simulator.h"

unsigned sim_below(simulation *sim, size_t bound) { return (unsigned)vonk_scale(vonk_random(&sim->random), bound); }
bool sim_chance(simulation *sim, unsigned thousandths) { return sim_below(sim, 1000) < thousandths; }

void sim_draw_config(simulation *sim) {
    static const vonk_sched_pool pools[] = {{"a", true, 2, 0}, {"b", false, 1, 2}};
    static const unsigned rates[] = {0, 20, 60, 150};
    vonk_sched_config *config = &sim->world.config;
    *config = vonk_sched_defaults();
    config->local = sim_chance(sim, 150);
    config->spent_shuffle_bytes = sim_chance(sim, 500) ? sim_below(sim, 2000) : VONK_GIB;
    config->most_slots = SIM_PARTITIONS;
    config->retry_delay_ms = sim_chance(sim, 100) ? 0 : 200;
    config->task_cpus = 1 + sim_chance(sim, 100);
    config->max_task_failures = 1 + (int32_t)sim_below(sim, 5);
    config->max_consecutive_attempts = 2 + (int32_t)sim_below(sim, 4);
    if (sim_chance(sim, 50)) config->max_attempts = 3;
    config->max_result_bytes = 1000;
    config->outputs_outlive_executors = sim_chance(sim, 150);
    config->process_wait_ms = sim_below(sim, 3) * 150;
    config->node_wait_ms = sim_below(sim, 3) * 150;
    config->fair = sim_chance(sim, 400);
    config->pools = pools;
    config->pool_count = VONK_LENGTH(pools);
    config->speculation.enabled = sim_chance(sim, 400);
    config->speculation.quantile = 0.4;
    config->speculation.multiplier = 1.2;
    config->speculation.duration_threshold_ms = sim_below(sim, 2) * 200;
    config->recent_stages = sim_chance(sim, 300) ? SIM_SHUFFLES : sim_below(sim, 3);
    config->queue_ahead.least_tasks = config->queue_ahead.least_run = config->queue_ahead.share = 1;
    sim->world.queue_slots = config->local || sim_chance(sim, 500) ? 0 : 1 + (int)sim_below(sim, 3);
    sim->faults.task = rates[sim_below(sim, VONK_LENGTH(rates))];
    sim->faults.fetch = config->local ? 0 : rates[sim_below(sim, VONK_LENGTH(rates))] / 3;
    sim->faults.other = rates[sim_below(sim, VONK_LENGTH(rates))];
    sim->disturbed = sim->faults.fetch;
    sim->any_fickle = !config->local && sim_chance(sim, 500);
}

void sim_add_executor(simulation *sim, int least_slots) {
    char host[8];
    snprintf(host, sizeof host, "h%u", sim_below(sim, 3));
    /* Stages are tiny here, so tasks queue only where slots are scarce. */
    int slots = least_slots + (sim->world.queue_slots ? 0 : (int)sim_below(sim, 3));
    world_add_executor(&sim->world, host, host, slots * sim->world.config.task_cpus);
}

/* Recent nodes are likelier, which makes long lineages. NULL if the one drawn was released. */
static test_node *draw_parent(simulation *sim) {
    size_t count = sim->world.nodes.len - 1;
    test_node *node = sim->world.nodes.at[count - 1 - sim_below(sim, 1 + sim_below(sim, count))];
    return node->holds ? node : NULL;
}

static void add_shuffle_dep(simulation *sim, test_node *node, test_node *parent) {
    for (size_t i = 0; i < parent->node.dep_count && !parent->node.checkpoint; i++) {
        vonk_shuffle *shared = parent->node.deps[i].shuffle;
        if (!shared || shared->partitioning.count != node->node.partitions || !sim_chance(sim, 300)) continue;
        graph_read(node, (test_shuffle *)shared);
        return;
    }
    if (sim->world.shuffles.len == SIM_SHUFFLES) return;
    test_shuffle *shuffle = graph_shuffle(&sim->world, parent, sim_chance(sim, 150) ? 1 : node->node.partitions);
    shuffle->shuffle.engine_pass = sim_chance(sim, 100);
    sim->fickle[shuffle->shuffle.id] = sim->any_fickle && sim_chance(sim, 500);
    graph_read(node, shuffle);
}

static void add_narrow_dep(simulation *sim, test_node *node, test_node *parent) {
    static const vonk_dep_kind kinds[] = {VONK_DEP_RANGE, VONK_DEP_PRUNED, VONK_DEP_GROUPED, VONK_DEP_CARTESIAN};
    if (parent->node.partitions == node->node.partitions)
        graph_narrow(node, VONK_DEP_ONE_TO_ONE, parent);
    else if (!parent->node.partitions)
        graph_narrow(node, VONK_DEP_RANGE, parent);
    else
        graph_narrow(node, kinds[sim_below(sim, VONK_LENGTH(kinds))], parent);
}

void sim_add_node(simulation *sim) {
    static const char *const preferred[] = {"h0", "h1", "h1,h2", "elsewhere"};
    test_world *world = &sim->world;
    int32_t partitions = sim_chance(sim, 20) ? 0 : 1 + (int32_t)sim_below(sim, SIM_PARTITIONS);
    test_node *node = graph_node(world, "", partitions);
    node->node.barrier = sim_chance(sim, 25);
    node->node.keep = sim_chance(sim, 250) ? VONK_KEEP_IN_MEMORY : VONK_KEEP_NOTHING;
    if (sim_chance(sim, 100)) {
        node->node.hosts = test_zeroed(partitions, sizeof *node->node.hosts);
        for (int32_t i = 0; i < partitions; i++)
            if (sim_chance(sim, 800)) node->node.hosts[i] = strdup(preferred[sim_below(sim, VONK_LENGTH(preferred))]);
    }
    for (unsigned deps = world->nodes.len > 1 ? 1 + sim_below(sim, 2) : 0; deps--;) {
        test_node *parent = draw_parent(sim);
        if (parent && sim_chance(sim, 550))
            add_shuffle_dep(sim, node, parent);
        else if (parent)
            add_narrow_dep(sim, node, parent);
    }
    world_hold(world, node, true);
}
