/* Scheduler scenarios as text. scenarios/README.md describes the language. */
#ifndef TESTS_SCHED_SCENARIO_H
#define TESTS_SCHED_SCENARIO_H

#include <stdio.h>
#include <string.h>

#include "sched/world.h"

/* Runs a scenario's commands and returns its text, to free, with what the scheduler decided under each. */
char *scenario_replay(const char *name, const char *text);

/* ---- Shared by the scenario runner's own files ---- */

/* A map output that was accepted at some time. */
typedef struct {
    int64_t stage_id, shuffle_id, task_id;
    int32_t map, executor;
} scenario_output;

typedef struct {
    test_world world;
    FILE *out;
    const char *open_verb; /* of the line being printed, which more of the same joins */
    bool brief;            /* tasks are not shown */
    bool silent;           /* nor are stages */
    char *words;           /* the rest of the command */
    VONK_VEC(scenario_output) outputs;
    VONK_VEC(vonk_sched_pool) pools;
    VONK_VEC(int32_t *) lists;
} scenario;

/* scenario_words.c. These stop the program on a mistake in the scenario. */
/* NULL at the end of the command. */
char *scenario_maybe_word(scenario *story);
char *scenario_word(scenario *story);
int64_t scenario_number(scenario *story);
/* A comma-separated list, or "none". It lasts as long as the scenario. */
const int32_t *scenario_numbers(scenario *story, int32_t *count);
test_node *scenario_node(scenario *story);
int32_t scenario_executor(scenario *story, const char *name);
_Noreturn void scenario_unknown(scenario *story, const char *word);
static inline bool is_word(const char *word, const char *wanted) { return !strcmp(word, wanted); }

/* scenario_setup.c */
void scenario_set(scenario *story);
void scenario_pool(scenario *story);
void scenario_rdd(scenario *story);
void scenario_chain(scenario *story);

/* scenario_tasks.c: `verb` is how the named tasks end. False if it is no such verb. */
bool scenario_end_tasks(scenario *story, const char *verb);
void scenario_finish(scenario *story);

/* scenario_print.c */
void scenario_print(scenario *story, const char *format, ...) __attribute__((format(printf, 2, 3)));
void scenario_end_line(scenario *story);
void scenario_on_command(test_world *world, const vonk_command *command);
void scenario_on_record(test_world *world, const vonk_sched_record *record);
void scenario_show(scenario *story);
/* As in M0.1/2@A. */
void scenario_name_task(const scenario *story, const vonk_task_info *task, char name[static 64]);

#endif
