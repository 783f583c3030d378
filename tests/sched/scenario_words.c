/* Reading the words of a command. */
#include "sched/scenario.h"

void scenario_unknown(scenario *story, const char *word) { world_broke(&story->world, "what is \"%s\"?", word); }

char *scenario_maybe_word(scenario *story) { return strtok_r(story->words, " ", &story->words); }

char *scenario_word(scenario *story) {
    char *word = scenario_maybe_word(story);
    if (!word) world_broke(&story->world, "a command ends too soon");
    return word;
}

int64_t scenario_number(scenario *story) {
    char *word = scenario_word(story), *end;
    int64_t number = strtoll(word, &end, 10);
    if (*end) scenario_unknown(story, word);
    return number;
}

const int32_t *scenario_numbers(scenario *story, int32_t *count) {
    char *word = scenario_word(story);
    int32_t *numbers = test_zeroed(strlen(word), sizeof *numbers);
    TEST_PUSH(&story->lists, numbers);
    *count = 0;
    for (char *item; !is_word(word, "none") && (item = strtok_r(word, ",", &word));)
        numbers[(*count)++] = (int32_t)strtol(item, NULL, 10);
    return numbers;
}

test_node *scenario_node(scenario *story) {
    const char *name = scenario_word(story);
    for (size_t i = 0; i < story->world.nodes.len; i++)
        if (is_word(story->world.nodes.at[i]->name, name)) return story->world.nodes.at[i];
    scenario_unknown(story, name);
}

int32_t scenario_executor(scenario *story, const char *name) {
    for (size_t i = 0; i < story->world.executors.len; i++)
        if (is_word(story->world.executors.at[i].name, name)) return (int32_t)i;
    scenario_unknown(story, name);
}
