/* Sizes at which anything quadratic would not finish, and loops that must run in flat space. */
#include <stdio.h>

#include "sched/world.h"
#include "support/testing.h"

enum { EXECUTORS = 1000, TASKS = 100000, ROUNDS = 1000, OUTPUT_BYTES = 1 << 20 };

static void start(test_world *world, int executors) {
    world->unchecked = true;
    assert_true(world_start(world));
    for (int i = 0; i < executors; i++) {
        char name[16];
        snprintf(name, sizeof name, "h%d", i);
        world_add_executor(world, name, name, 2);
    }
}

static test_job *submit(test_world *world, const test_node *node) {
    return world_submit(world, (vonk_job_spec){.node = &node->node, .count = node->node.partitions});
}

static void succeed(test_world *world, test_task *task) {
    world_report(world, task, (vonk_task_end){.bytes = task->info->attempt->shuffle ? OUTPUT_BYTES : 0});
}

static void finish(test_world *world) {
    while (world->tasks.len) succeed(world, world->tasks.at[0]);
    for (size_t i = 0; i < world->jobs.len; i++) assert_int_equal(world->jobs.at[i]->status, VONK_OK);
    check_nothing_left(world);
    world_free(world);
}

/* Half of the executors stay free and are refused, again and again. */
static void tasks_find_their_hosts_in_a_large_cluster(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    start(&world, EXECUTORS);
    test_node *files = graph_node(&world, "files", TASKS);
    files->node.hosts = test_zeroed(TASKS, sizeof *files->node.hosts);
    for (int i = 0; i < TASKS; i++) assert_true(asprintf(&files->node.hosts[i], "h%d", i % (EXECUTORS / 2)) > 0);
    submit(&world, files);
    while (world.tasks.len) {
        const vonk_task_info *task = world.tasks.at[0]->info;
        assert_string_equal(task->host, files->node.hosts[task->partition]);
        succeed(&world, world.tasks.at[0]);
    }
    assert_int_equal(world.launches, TASKS);
    finish(&world);
}

static void a_shuffle_does_not_cost_maps_times_reducers(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    start(&world, EXECUTORS);
    test_node *reduced = graph_node(&world, "reduced", TASKS);
    graph_read(reduced, graph_shuffle(&world, graph_node(&world, "mapped", TASKS), TASKS));
    submit(&world, reduced);
    finish(&world);
}

/* Every task fails on one executor while the other is busy, so all pile up waiting for that one. */
static void retries_pile_up_behind_a_bad_host(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    start(&world, 2);
    submit(&world, graph_node(&world, "lines", TASKS));
    for (size_t i = 0; i < world.tasks.len;) {
        test_task *task = world.tasks.at[i];
        if (task->info->executor)
            i++;
        else
            world_report(&world, task, (vonk_task_end){.outcome = VONK_TASK_FAILED});
    }
    assert_int_equal(world.launches, TASKS);
    finish(&world);
}

static void many_jobs_share_a_stage(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    start(&world, 1);
    test_node *reduced = graph_node(&world, "reduced", 1);
    graph_read(reduced, graph_shuffle(&world, graph_node(&world, "mapped", 1), 1));
    for (int i = 0; i < TASKS / 5; i++) submit(&world, reduced);
    while (world.tasks.len) succeed(&world, world.tasks.at[0]);
    assert_int_equal(world.launches, TASKS / 5 + 1);
    finish(&world);
}

static void a_stage_has_many_parents(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    start(&world, 1);
    test_node *all = graph_node(&world, "all", 1);
    for (int i = 0; i < TASKS / 5; i++) {
        test_node *next = graph_node(&world, "all", 1);
        graph_narrow(next, VONK_DEP_ONE_TO_ONE, all);
        graph_read(next, graph_shuffle(&world, graph_node(&world, "part", 1), 1));
        all = next;
    }
    submit(&world, all);
    finish(&world);
}

/* Returns the most shuffles that had outputs after any round. */
static int most_shuffles_in_a_loop(bool local) {
    test_world world = {.config = vonk_sched_defaults()};
    world.config.local = local;
    world.config.spent_shuffle_bytes = (uint64_t)OUTPUT_BYTES * 7 / 2;
    start(&world, 1);
    test_node *ranks = graph_node(&world, "ranks", 1);
    world_hold(&world, ranks, true);
    int most = 0;
    for (int round = 0; round < ROUNDS; round++) {
        test_node *next = graph_node(&world, "ranks", 1);
        graph_read(next, graph_shuffle(&world, ranks, 1));
        world_hold(&world, next, true);
        world_hold(&world, ranks, false);
        submit(&world, ranks = next);
        while (world.tasks.len) succeed(&world, world.tasks.at[0]);
        int stored = 0;
        for (int id = 0; id <= round; id++) stored += vonk_sched_map_outputs(world.sched, id).at != NULL;
        if (stored > most) most = stored;
    }
    assert_int_equal(world.launches, 2 * ROUNDS);
    finish(&world);
    return most;
}

static void a_loop_with_an_action_in_each_round_runs_in_flat_space(void **state) {
    (void)state;
    assert_int_equal(most_shuffles_in_a_loop(true), 1);
    assert_int_equal(most_shuffles_in_a_loop(false), 1 + 3);
}

/* Each round joins the links, fresh input and the round before, and its action has a shuffle of its own. */
static void the_rounds_of_a_loop_do_not_pay_for_earlier_ones(void **state) {
    (void)state;
    test_world world = {.config = vonk_sched_defaults()};
    world.config.recent_stages = 2;
    start(&world, 1);
    test_node *links = graph_node(&world, "links", 1), *ranks = graph_node(&world, "ranks", 1);
    graph_read(links, graph_shuffle(&world, graph_node(&world, "lines", 1), 1));
    world_hold(&world, links, true);
    world_hold(&world, ranks, true);
    int64_t stages = 0;
    for (int round = 1; round <= TASKS / 10; round++) {
        test_node *joined = graph_node(&world, "joined", 1), *next = graph_node(&world, "ranks", 1);
        graph_narrow(joined, VONK_DEP_ONE_TO_ONE, graph_node(&world, "fresh", 1));
        graph_narrow(joined, VONK_DEP_ONE_TO_ONE, links);
        graph_narrow(joined, VONK_DEP_ONE_TO_ONE, ranks);
        graph_read(next, graph_shuffle(&world, joined, 1));
        world_hold(&world, next, true);
        world_hold(&world, ranks, false);
        test_node *change = graph_node(&world, "change", 1);
        graph_read(change, graph_shuffle(&world, ranks = next, 1));
        submit(&world, change);
        while (world.tasks.len) succeed(&world, world.tasks.at[0]);
        stages += round + 3;
    }
    assert_int_equal(world.sched->next_stage, stages);
    assert_int_equal(world.launches, 3 * (TASKS / 10) + 1);
    finish(&world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_find_their_hosts_in_a_large_cluster),
        cmocka_unit_test(a_shuffle_does_not_cost_maps_times_reducers),
        cmocka_unit_test(retries_pile_up_behind_a_bad_host),
        cmocka_unit_test(many_jobs_share_a_stage),
        cmocka_unit_test(a_stage_has_many_parents),
        cmocka_unit_test(a_loop_with_an_action_in_each_round_runs_in_flat_space),
        cmocka_unit_test(the_rounds_of_a_loop_do_not_pay_for_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
