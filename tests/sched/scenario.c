/* Running a scenario's commands. */
#include "sched/scenario.h"

#include <inttypes.h>

#include "base/util.h"

enum { AMPLE_CORES = 16 };

static void add_executor(scenario *story) {
    const char *name = scenario_word(story), *host = name;
    int cores = AMPLE_CORES;
    for (const char *word; (word = scenario_maybe_word(story));) {
        if (is_word(word, "host"))
            host = scenario_word(story);
        else if (is_word(word, "cores"))
            cores = (int)scenario_number(story);
        else
            scenario_unknown(story, word);
    }
    world_add_executor(&story->world, name, host, cores);
}

static void add_executors(scenario *story) {
    for (const char *name; (name = scenario_maybe_word(story));)
        world_add_executor(&story->world, name, name, AMPLE_CORES);
}

static void submit(scenario *story) {
    const vonk_node *node = &scenario_node(story)->node;
    vonk_job_spec spec = {.node = node, .count = node->partitions};
    for (const char *word; (word = scenario_maybe_word(story));) {
        if (is_word(word, "partitions"))
            spec.partitions = scenario_numbers(story, &spec.count);
        else if (is_word(word, "group"))
            spec.group = scenario_word(story);
        else if (is_word(word, "tags"))
            spec.tags = scenario_word(story);
        else if (is_word(word, "pool"))
            spec.pool = scenario_word(story);
        else if (is_word(word, "handing-out"))
            spec.hands_out = true;
        else if (is_word(word, "interruptible"))
            spec.interrupt_on_cancel = true;
        else if (is_word(word, "continuing"))
            spec.handed_out_at = story->world.jobs.at[scenario_number(story)]->mark;
        else
            scenario_unknown(story, word);
    }
    world_submit(&story->world, spec);
}

static void cancel(scenario *story) {
    const char *what = scenario_word(story);
    vonk_event event = {.kind = VONK_EVENT_CANCEL_ALL};
    if (is_word(what, "job"))
        event = (vonk_event){VONK_EVENT_CANCEL_JOB, .target.id = scenario_number(story)};
    else if (is_word(what, "stage"))
        event = (vonk_event){VONK_EVENT_CANCEL_STAGE, .target.id = scenario_number(story)};
    else if (is_word(what, "group"))
        event = (vonk_event){VONK_EVENT_CANCEL_GROUP, .target.name = scenario_word(story)};
    else if (is_word(what, "tag"))
        event = (vonk_event){VONK_EVENT_CANCEL_TAG, .target.name = scenario_word(story)};
    else if (!is_word(what, "all"))
        scenario_unknown(story, what);
    world_step(&story->world, event);
}

static void fail(scenario *story) {
    bool stage = is_word(scenario_word(story), "stage");
    vonk_event_target target = {.id = scenario_number(story), .status = VONK_EIO, .message = "the disk is full"};
    world_step(&story->world, (vonk_event){stage ? VONK_EVENT_ABORT_STAGE : VONK_EVENT_FAIL_JOB, .target = target});
}

/* RDD PARTITIONS on EXECUTOR */
static void send_blocks(scenario *story, vonk_event_kind kind) {
    int64_t id = scenario_node(story)->node.id;
    int32_t count;
    const int32_t *partitions = scenario_numbers(story, &count);
    scenario_word(story);
    int32_t executor = scenario_executor(story, scenario_word(story));
    for (int32_t i = 0; i < count; i++) {
        int64_t known = vonk_sched_cached_at(story->world.sched, id, partitions[i]).task_id;
        vonk_event_block block = {{id, partitions[i], 0}, executor, known < 0 ? story->world.launches : known};
        world_step(&story->world, (vonk_event){kind, .block = block});
    }
}

static void wait_until(scenario *story, int64_t end_ms) {
    while (story->world.timer_ms <= end_ms) world_tick(&story->world);
    story->world.now_ms = end_ms;
}

static void tick(scenario *story) {
    test_world *world = &story->world;
    if (world->timer_ms == VONK_NO_TIMER)
        scenario_print(story, "no timer is set");
    else
        scenario_print(story, "%" PRId64 " ms pass", world->timer_ms - world->now_ms);
    world_tick(world);
}

static bool run_on_node(scenario *story, const char *verb) {
    test_world *world = &story->world;
    if (is_word(verb, "rdd"))
        scenario_rdd(story);
    else if (is_word(verb, "chain"))
        scenario_chain(story);
    else if (is_word(verb, "submit"))
        submit(story);
    else if (is_word(verb, "cached"))
        send_blocks(story, VONK_EVENT_BLOCK_CACHED);
    else if (is_word(verb, "evicted"))
        send_blocks(story, VONK_EVENT_BLOCK_EVICTED);
    else if (is_word(verb, "release"))
        world_hold(world, scenario_node(story), false);
    else if (is_word(verb, "unpersist"))
        world_unpersist(world, scenario_node(story));
    else if (is_word(verb, "checkpointed"))
        world_checkpoint(world, scenario_node(story));
    else if (is_word(verb, "clean-shuffles"))
        world_step(world, (vonk_event){VONK_EVENT_CLEAN_SHUFFLES, .node = &scenario_node(story)->node});
    else
        return false;
    return true;
}

static bool run_on_cluster(scenario *story, const char *verb) {
    test_world *world = &story->world;
    if (is_word(verb, "executor"))
        add_executor(story);
    else if (is_word(verb, "executors"))
        add_executors(story);
    else if (is_word(verb, "crash") || is_word(verb, "lose"))
        world_lose_executor(world, scenario_executor(story, scenario_word(story)), is_word(verb, "crash"));
    else if (is_word(verb, "lose-host"))
        world_lose_host(world, scenario_word(story));
    else if (is_word(verb, "no-more-executors"))
        world_step(world, (vonk_event){.kind = VONK_EVENT_NO_MORE_EXECUTORS});
    else
        return false;
    return true;
}

static void run_command(scenario *story, const char *verb) {
    test_world *world = &story->world;
    if (is_word(verb, "set"))
        scenario_set(story);
    else if (is_word(verb, "pool"))
        scenario_pool(story);
    else if (!world->sched && !world_start(world))
        abort();
    else if (is_word(verb, "cancel"))
        cancel(story);
    else if (is_word(verb, "fail"))
        fail(story);
    else if (is_word(verb, "stop"))
        world_step(world, (vonk_event){.kind = VONK_EVENT_STOP});
    else if (is_word(verb, "unserialisable"))
        world->refuses_tasks = true;
    else if (is_word(verb, "tick"))
        tick(story);
    else if (is_word(verb, "wait"))
        wait_until(story, world->now_ms + scenario_number(story));
    else if (is_word(verb, "finish"))
        scenario_finish(story);
    else if (is_word(verb, "show"))
        scenario_show(story);
    else if (!run_on_node(story, verb) && !run_on_cluster(story, verb) && !scenario_end_tasks(story, verb))
        scenario_unknown(story, verb);
    const char *extra = scenario_maybe_word(story);
    if (extra) scenario_unknown(story, extra);
    scenario_end_line(story);
}

char *scenario_replay(const char *name, const char *text) {
    scenario story = {
        .world = {vonk_sched_defaults(), .on_command = scenario_on_command, .on_record = scenario_on_record}};
    char *replayed = NULL, *copy = strdup(text), *rest = copy;
    size_t len;
    if (!copy || !(story.out = open_memstream(&replayed, &len))) abort();
    for (int number = 1; rest && *rest; number++) {
        char *line = strsep(&rest, "\n");
        if (line[0] == ' ') continue;
        snprintf(story.world.label, sizeof story.world.label, "%s:%d", name, number);
        fprintf(story.out, "%s\n", line);
        story.words = line;
        if (line[0] && line[0] != '#') run_command(&story, scenario_word(&story));
    }
    story.world.on_command = NULL;
    story.world.on_record = NULL;
    if (!story.world.sched) world_broke(&story.world, "it has no commands");
    scenario_finish(&story);
    check_nothing_left(&story.world);

    fclose(story.out);
    world_free(&story.world);
    for (size_t i = 0; i < story.lists.len; i++) free(story.lists.at[i]);
    vonk_vec_free(&story.lists);
    vonk_vec_free(&story.outputs);
    vonk_vec_free(&story.pools);
    free(copy);
    return replayed;
}
