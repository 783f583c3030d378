/* The scheduler's decisions in words. */
#include <inttypes.h>
#include <stdarg.h>

#include "sched/scenario.h"

void scenario_end_line(scenario *story) {
    if (story->open_verb) fputc('\n', story->out);
    story->open_verb = NULL;
}

void scenario_print(scenario *story, const char *format, ...) {
    scenario_end_line(story);
    va_list args;
    va_start(args, format);
    fputs("    ", story->out);
    vfprintf(story->out, format, args);
    va_end(args);
    story->open_verb = "";
}

static char letter(const vonk_shuffle *shuffle) { return shuffle ? 'M' : 'R'; }

void scenario_name_task(const scenario *story, const vonk_task_info *task, char name[static 64]) {
    snprintf(name, 64, "%c%" PRId64 ".%d/%d@%s", letter(task->attempt->shuffle), task->attempt->stage_id,
             task->attempt->number, task->partition, story->world.executors.at[task->executor].name);
}

static void print_task(scenario *story, const char *verb, const vonk_task_info *task) {
    if (story->brief) return;
    if (!story->open_verb || !is_word(story->open_verb, verb)) scenario_print(story, "%s", verb);
    story->open_verb = verb;
    char name[64];
    scenario_name_task(story, task, name);
    fprintf(story->out, " %s", name);
}

static void print_launch(scenario *story, const vonk_task_info *task) {
    static const char *const places[] = {" (process-local)", " (node-local)", "", " (not local)"};
    print_task(story, task->speculative ? "launch a speculative" : "launch", task);
    if (!story->brief) fputs(places[task->locality], story->out);
}

static void note_end(scenario *story, const vonk_command *command) {
    const vonk_task_info *task = command->end_task.task;
    const vonk_attempt_info *attempt = task->attempt;
    if (command->end_task.outcome == VONK_TASK_SUCCEEDED && !command->end_task.accepted)
        print_task(story, "refuse", task);
    if (command->end_task.accepted && attempt->shuffle)
        TEST_PUSH(&story->outputs, (scenario_output){attempt->stage_id, attempt->shuffle->id, task->id, task->partition,
                                                     task->executor});
}

static void print_drop(scenario *story, const vonk_command *command) {
    const test_world *world = &story->world;
    bool output = command->kind == VONK_DO_DROP_MAP_OUTPUT || command->kind == VONK_DO_DROP_SHUFFLE;
    const test_node *node =
        world->nodes.at[output ? world->shuffles.at[command->drop.id]->shuffle.parent->id : command->drop.id];
    const char *what = output ? "map output" : "cached block";
    if (command->kind == VONK_DO_DROP_SHUFFLE || command->kind == VONK_DO_DROP_NODE)
        scenario_print(story, "drop every %s of %s", what, node->name);
    else
        scenario_print(story, "drop %s %d of %s on %s", what, command->drop.partition, node->name,
                       world->executors.at[command->drop.executor].name);
}

void scenario_on_command(test_world *world, const vonk_command *command) {
    scenario *story = (scenario *)world;
    switch (command->kind) {
    case VONK_DO_LAUNCH: print_launch(story, command->launch); break;
    case VONK_DO_KILL: print_task(story, command->kill.interrupt ? "interrupt" : "kill", command->kill.task); break;
    case VONK_DO_END_TASK: note_end(story, command); break;
    case VONK_DO_DROP_RESULTS: scenario_print(story, "drop the results of job %" PRId64, command->job.id); break;
    case VONK_DO_END_JOB:
        if (command->job.id < 0)
            scenario_print(story, "the job is refused: %s", command->job.message);
        else if (command->job.status)
            scenario_print(story, "job %" PRId64 " fails: %s", command->job.id, command->job.message);
        else
            scenario_print(story, "job %" PRId64 " succeeds", command->job.id);
        break;
    case VONK_DO_DROP_MAP_OUTPUT:
    case VONK_DO_DROP_SHUFFLE:
    case VONK_DO_DROP_CACHED:
    case VONK_DO_DROP_NODE:
        if (!story->silent) print_drop(story, command);
        break;
    default: break;
    }
}

static vonk_sched_stage_info describe(scenario *story, int64_t id) {
    vonk_sched_stage_info stage;
    if (!vonk_sched_describe_stage(story->world.sched, id, &stage)) world_broke(&story->world, "no such stage");
    return stage;
}

static void print_job(scenario *story, const vonk_sched_record *record) {
    scenario_print(story, "job %" PRId64 " has", record->job_id);
    if (story->silent || !record->stage_count) {
        fprintf(story->out, " %zu stage%s", record->stage_count, record->stage_count == 1 ? "" : "s");
        return;
    }
    for (size_t i = 0; i < record->stage_count; i++) {
        vonk_sched_stage_info stage = describe(story, record->stage_ids[i]);
        fprintf(story->out, "%s %c%" PRId64 " (%s)", i ? "," : "", letter(stage.shuffle), stage.id,
                ((const test_node *)stage.nodes[0])->name);
        for (size_t p = 0; p < stage.parent_count; p++)
            fprintf(story->out, "%s M%" PRId64, p ? "" : " after", stage.parent_ids[p]);
    }
}

static void print_attempt(scenario *story, const vonk_sched_record *record) {
    const vonk_attempt_info *info = record->attempt;
    scenario_print(story, "%c%" PRId64 ".%d ", letter(info->shuffle), info->stage_id, info->number);
    if (record->kind == VONK_LOG_STAGE_COMPLETED) {
        fputs(record->status ? "fails" : "succeeds", story->out);
        return;
    }
    const sched_stage *stage = vonk_idmap_get(&story->world.sched->stages_by_id, info->stage_id);
    const test_job *job = info->job;
    fputs("starts", story->out);
    for (int32_t i = 0; i < info->task_count; i++) {
        int32_t position = stage->live->entries[i].position;
        bool listed = !info->shuffle && job->spec.partitions;
        fprintf(story->out, "%s%d", i ? "," : " {", listed ? job->spec.partitions[position] : position);
    }
    fputc('}', story->out);
    if (story->world.config.fair)
        fprintf(story->out, " for job %" PRId64 " in pool %s", job->id, stage->live->pool->name);
}

void scenario_on_record(test_world *world, const vonk_sched_record *record) {
    scenario *story = (scenario *)world;
    if (record->kind == VONK_LOG_JOB_START) print_job(story, record);
    if (story->silent) return;
    if (record->kind == VONK_LOG_STAGE_SUBMITTED || record->kind == VONK_LOG_STAGE_COMPLETED)
        print_attempt(story, record);
    if (record->kind == VONK_LOG_STAGE_SKIPPED) scenario_print(story, "M%" PRId64 " was skipped", record->stage_id);
    if (record->kind == VONK_LOG_WARNING) scenario_print(story, "warning: %s", record->message);
}

static void show_stages(scenario *story) {
    static const char *const states[] = {"idle", "waiting", "running", "failed"};
    const sched_stage *stage;
    TAILQ_FOREACH (stage, &story->world.sched->stages, among_all) {
        vonk_sched_stage_info info = describe(story, stage->id);
        scenario_print(story, "%c%" PRId64 " is %s and belongs to", letter(info.shuffle), info.id, states[info.state]);
        const sched_member *member;
        TAILQ_FOREACH (member, &stage->members, in_stage) fprintf(story->out, " job %" PRId64, member->job->id);
    }
}

static void show_results(scenario *story, const test_job *job) {
    for (int32_t i = 0; i < job->spec.count; i++) {
        scenario_print(story, "partition %d ", job->spec.partitions ? job->spec.partitions[i] : i);
        if (job->receipts[i] < 0)
            fputs("has no result", story->out);
        else
            fprintf(story->out, "has the result of task %" PRId64, job->receipts[i]);
    }
}

void scenario_show(scenario *story) {
    const test_world *world = &story->world;
    const char *what = scenario_word(story);
    if (is_word(what, "stages"))
        show_stages(story);
    else if (is_word(what, "results"))
        show_results(story, world->jobs.at[world->jobs.len - 1]);
    else if (is_word(what, "accumulator"))
        scenario_print(story, "%" PRId64, world->updates);
    else if (is_word(what, "launches"))
        scenario_print(story, "%" PRId64, world->launches);
    else
        scenario_unknown(story, what);
}
