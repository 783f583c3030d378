/* The commands that give settings and build graphs. */
#include "base/util.h"
#include "sched/scenario.h"

void scenario_set(scenario *story) {
    vonk_sched_config *config = &story->world.config;
    const char *key = scenario_word(story);
    if (story->world.sched) world_broke(&story->world, "settings come first");
    if (is_word(key, "local"))
        config->local = true, config->max_task_failures = 1;
    else if (is_word(key, "spark.scheduler.mode"))
        config->fair = is_word(scenario_word(story), "FAIR");
    else if (is_word(key, "spark.speculation"))
        config->speculation.enabled = is_word(scenario_word(story), "true");
    else if (is_word(key, "spark.shuffle.service.enabled"))
        config->outputs_outlive_executors = is_word(scenario_word(story), "true");
    else if (is_word(key, "spark.speculation.task.duration.threshold"))
        config->speculation.duration_threshold_ms = scenario_number(story);
    else if (is_word(key, "spark.driver.maxResultSize"))
        config->max_result_bytes = scenario_number(story);
    else if (is_word(key, "spark.stage.maxAttempts"))
        config->max_attempts = (int32_t)scenario_number(story);
    else if (is_word(key, "spark.stage.maxConsecutiveAttempts"))
        config->max_consecutive_attempts = (int32_t)scenario_number(story);
    else if (is_word(key, "spark.task.cpus"))
        config->task_cpus = (int32_t)scenario_number(story);
    else if (is_word(key, "spent-shuffle-bytes"))
        config->spent_shuffle_bytes = scenario_number(story);
    else
        scenario_unknown(story, key);
}

void scenario_pool(scenario *story) {
    vonk_sched_pool pool = {.name = scenario_word(story), .weight = 1};
    for (const char *word; (word = scenario_maybe_word(story));) {
        if (is_word(word, "weight"))
            pool.weight = (int32_t)scenario_number(story);
        else if (is_word(word, "minShare"))
            pool.min_share = (int32_t)scenario_number(story);
        else if (is_word(word, "FAIR"))
            pool.fair = true;
        else
            scenario_unknown(story, word);
    }
    TEST_PUSH(&story->pools, pool);
    story->world.config.pools = story->pools.at;
    story->world.config.pool_count = story->pools.len;
}

static void read_shuffle_of(scenario *story, test_node *node, const test_node *other) {
    for (size_t i = 0; i < other->node.dep_count; i++) {
        if (!other->node.deps[i].shuffle) continue;
        graph_read(node, (test_shuffle *)other->node.deps[i].shuffle);
        return;
    }
    world_broke(&story->world, "%s reads no shuffle", other->name);
}

static void add_property(scenario *story, test_node *node, const char *word) {
    static const char *const narrow[] = {[VONK_DEP_ONE_TO_ONE] = "narrow",
                                         [VONK_DEP_RANGE] = "union",
                                         [VONK_DEP_PRUNED] = "prune",
                                         [VONK_DEP_GROUPED] = "coalesce",
                                         [VONK_DEP_CARTESIAN] = "cartesian"};
    for (size_t kind = 0; kind < VONK_LENGTH(narrow); kind++) {
        if (!is_word(word, narrow[kind])) continue;
        graph_narrow(node, (vonk_dep_kind)kind, scenario_node(story));
        return;
    }
    if (is_word(word, "shuffle") || is_word(word, "summary")) {
        bool summary = is_word(word, "summary");
        test_shuffle *shuffle = graph_shuffle(&story->world, scenario_node(story), summary ? 1 : node->node.partitions);
        shuffle->shuffle.engine_pass = summary;
        graph_read(node, shuffle);
    } else if (is_word(word, "same-shuffle-as")) {
        read_shuffle_of(story, node, scenario_node(story));
    } else if (is_word(word, "persisted")) {
        node->node.keep = VONK_KEEP_IN_MEMORY;
    } else if (is_word(word, "barrier")) {
        node->node.barrier = true;
    } else if (is_word(word, "prefers") && !node->node.hosts) {
        node->node.hosts = test_zeroed(node->node.partitions, sizeof *node->node.hosts);
        for (int32_t i = 0; i < node->node.partitions; i++) node->node.hosts[i] = strdup(scenario_word(story));
    } else {
        scenario_unknown(story, word);
    }
}

void scenario_rdd(scenario *story) {
    const char *name = scenario_word(story);
    test_node *node = graph_node(&story->world, name, (int32_t)scenario_number(story));
    for (const char *word; (word = scenario_maybe_word(story));) add_property(story, node, word);
    world_hold(&story->world, node, true);
}

void scenario_chain(scenario *story) {
    test_world *world = &story->world;
    const char *name = scenario_word(story);
    int64_t length = scenario_number(story);
    const char *link = scenario_word(story);
    test_node *last = scenario_node(story);
    world->unchecked = story->silent = story->brief = true;
    while (length--) {
        test_node *node = graph_node(world, length ? "" : name, last->node.partitions);
        if (is_word(link, "shuffle"))
            graph_read(node, graph_shuffle(world, last, last->node.partitions));
        else
            graph_narrow(node, VONK_DEP_ONE_TO_ONE, last);
        if (is_word(link, "zip")) graph_narrow(node, VONK_DEP_ONE_TO_ONE, last);
        last = node;
    }
    world_hold(world, last, true);
}
