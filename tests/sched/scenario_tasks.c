/* The commands that end tasks. */
#include "base/util.h"
#include "sched/scenario.h"

/* The oldest running task whose name, as in M0.1/2@A, starts with those parts, of those launched before an id. */
static test_task *find_task(const scenario *story, const char *start, int64_t before_id) {
    test_task *oldest = NULL;
    for (size_t i = 0; i < story->world.tasks.len; i++) {
        test_task *task = story->world.tasks.at[i];
        char name[64];
        scenario_name_task(story, task->info, name);
        if (strncmp(name, start, strlen(start)) != 0 || !strchr("/@", name[strlen(start)])) continue;
        if (task->info->id < before_id && (!oldest || task->info->id < oldest->info->id)) oldest = task;
    }
    return oldest;
}

/* As in M0/1@A: the first output that stage's partition had on that executor. M0/1 alone names no executor. */
static void name_output(scenario *story, vonk_task_end *end) {
    char *word = scenario_word(story), *rest;
    int64_t stage_id = strtoll(word + 1, &rest, 10);
    end->fetch.map = (int32_t)strtol(rest + 1, &rest, 10);
    end->fetch.executor = *rest ? scenario_executor(story, rest + 1) : -1;
    for (size_t i = 0; i < story->outputs.len; i++) {
        const scenario_output *output = &story->outputs.at[i];
        if (output->stage_id != stage_id || output->map != end->fetch.map) continue;
        if (*rest && output->executor != end->fetch.executor) continue;
        end->fetch.shuffle_id = output->shuffle_id;
        end->fetch.task_id = output->task_id;
        return;
    }
    scenario_unknown(story, word);
}

static void read_details(scenario *story, vonk_task_end *end, vonk_cached_partition *cached, uint64_t sizes[static 8]) {
    for (const char *word; (word = scenario_maybe_word(story));) {
        if (is_word(word, "checksum")) {
            end->checksum = scenario_number(story);
        } else if (is_word(word, "bytes")) {
            end->bytes = scenario_number(story);
        } else if (is_word(word, "reading")) {
            name_output(story, end);
        } else if (is_word(word, "caching")) {
            cached->node_id = scenario_node(story)->node.id;
            end->cached = cached;
            end->cached_count = 1;
        } else if (is_word(word, "sizes")) {
            int32_t count;
            const int32_t *numbers = scenario_numbers(story, &count);
            for (int32_t i = 0; i < count && i < 8; i++) sizes[i] = numbers[i];
            end->partition_bytes = sizes;
        } else {
            scenario_unknown(story, word);
        }
    }
}

bool scenario_end_tasks(scenario *story, const char *verb) {
    static const struct {
        const char *verb, *message;
    } endings[] = {[VONK_TASK_SUCCEEDED] = {"ok", NULL},
                   [VONK_TASK_FAILED] = {"throw", "division by zero"},
                   [VONK_TASK_RESULT_LOST] = {"result-lost", "the result was lost"},
                   [VONK_TASK_FATAL] = {"fatal", "the result cannot be serialised"},
                   [VONK_TASK_FETCH_FAILED] = {"fetch-failed", "it is gone"},
                   [VONK_TASK_KILLED] = {"killed", "killed"}};
    size_t outcome = 0;
    while (outcome < VONK_LENGTH(endings) && !is_word(verb, endings[outcome].verb)) outcome++;
    if (outcome == VONK_LENGTH(endings)) return false;

    const char *name = scenario_word(story);
    vonk_task_end end = {.outcome = (vonk_task_outcome)outcome, .message = endings[outcome].message};
    vonk_cached_partition cached = {0};
    uint64_t sizes[8] = {0};
    read_details(story, &end, &cached, sizes);
    int64_t launched = story->world.launches;
    test_task *task = find_task(story, name, launched);
    if (!task) scenario_unknown(story, name);
    for (; task; task = strchr(name, '/') ? NULL : find_task(story, name, launched)) {
        cached.partition = task->info->partition;
        world_report(&story->world, task, end);
    }
    return true;
}

void scenario_finish(scenario *story) {
    test_world *world = &story->world;
    bool was_brief = story->brief;
    story->brief = true;
    for (int idle_ticks = 0; world->active_jobs || world->tasks.len;) {
        test_task *oldest = NULL;
        for (size_t i = 0; i < world->tasks.len; i++)
            if (!oldest || world->tasks.at[i]->info->id < oldest->info->id) oldest = world->tasks.at[i];
        WORLD_EXPECT(world, "I14", oldest || ++idle_ticks < 100);
        if (!oldest)
            world_tick(world);
        else
            world_report(world, oldest,
                         (vonk_task_end){.outcome = oldest->killed ? VONK_TASK_KILLED : VONK_TASK_SUCCEEDED});
    }
    story->brief = was_brief;
}
