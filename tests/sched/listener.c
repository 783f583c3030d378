/* The pretend driver's callbacks: each command and record is checked as it comes. */
#include "base/util.h"
#include "sched/world.h"

static void remember(test_world *world, uint64_t value) { world->history = vonk_mix(world->history + value + 1); }

static bool checks_graph(const test_world *world) { return !world->unchecked && !world->sched->broken; }

static void open_attempt(test_world *world, vonk_attempt_info *info, vonk_error *error) {
    if (checks_graph(world)) check_attempt_start(world, info);
    if (world->refuses_tasks) {
        world->refuses_tasks = false;
        vonk_error_set(error, VONK_EINVAL, "the function cannot be serialised");
        return;
    }
    test_attempt *attempt = info->data = test_zeroed(1, sizeof *attempt);
    attempt->info = info;
    attempt->at = world->attempts.len;
    TEST_PUSH(&world->attempts, attempt);
}

static void close_attempt(test_world *world, test_attempt *attempt) {
    WORLD_EXPECT(world, "I13", attempt->completed && !attempt->open_tasks);
    test_attempt *last = world->attempts.at[--world->attempts.len];
    world->attempts.at[attempt->at] = last;
    last->at = attempt->at;
    free(attempt);
}

static void launch(test_world *world, vonk_task_info *info) {
    test_executor *executor = &world->executors.at[info->executor];
    WORLD_EXPECT(world, "I6", !executor->lost && executor->running < executor->slots + executor->queue_slots);
    if (executor->running >= executor->slots)
        WORLD_EXPECT(world, "I6", executor->slots && !info->attempt->barrier && !info->speculative);
    WORLD_EXPECT(world, "I4", !reference_done(world, info->attempt, info->position));
    WORLD_EXPECT(world, "I13", info->id == world->launches);
    world->launches++;
    executor->running++;
    ((test_attempt *)info->attempt->data)->open_tasks++;
    test_task *task = info->data = test_zeroed(1, sizeof *task);
    task->info = info;
    task->at = world->tasks.len;
    TEST_PUSH(&world->tasks, task);
    remember(world, (uint64_t)info->attempt->stage_id << 40 | (uint64_t)info->partition << 16 | info->executor);
}

static void kill_task(test_world *world, const vonk_task_info *info) {
    test_task *task = info->data;
    WORLD_EXPECT(world, "I12", !task->killed);
    task->killed = true;
    remember(world, info->id);
    bool rolled_back = world->sched->changes != world->last_changes;
    if (!checks_graph(world) || rolled_back || info->attempt->barrier ||
        reference_done(world, info->attempt, info->position))
        return;
    for (size_t i = 0; i < world->jobs.len; i++) {
        test_job *job = world->jobs.at[i];
        if (!job->ended && reference_job_needs(world, job, info->attempt->stage_id, true)) job->must_fail = true;
    }
}

static void accept_task(test_world *world, const vonk_task_info *info, bool apply_updates) {
    const vonk_shuffle *shuffle = info->attempt->shuffle;
    test_job *job = info->attempt->job;
    WORLD_EXPECT(world, "I11", !reference_done(world, info->attempt, info->position));
    if (shuffle) {
        WORLD_EXPECT(world, "I7", info->id >= world->executors.at[info->executor].first_trusted_task);
    } else {
        WORLD_EXPECT(world, "I9", !job->ended);
        job->receipts[info->position] = info->id;
    }
    int *updates = shuffle ? ((const test_shuffle *)shuffle)->updates : job->updates;
    updates[info->position] += apply_updates;
    world->updates += apply_updates;
    WORLD_EXPECT(world, "I11", updates[info->position] == !(shuffle && shuffle->engine_pass));
}

static void forget_task(test_world *world, test_task *task) {
    WORLD_EXPECT(world, "I13", !task->logged);
    world->executors.at[task->info->executor].running--;
    ((test_attempt *)task->info->attempt->data)->open_tasks--;
    test_task *last = world->tasks.at[--world->tasks.len];
    world->tasks.at[task->at] = last;
    last->at = task->at;
    free(task->run);
    free(task);
}

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static bool may_fail(const test_world *world, const test_job *job, const char *message) {
    if (job->may_fail || !job->logged || !checks_graph(world)) return true;
    if (strstr(message, "not deterministic")) return job->spec.hands_out || job->spec.handed_out_at;
    if (starts_with(message, "Job aborted: no executor")) return !world->sched->slots;
    /* These two can abort a stage that has no live attempt to log. */
    return strstr(message, "the most allowed") || strstr(message, "maxResultSize");
}

static void end_job(test_world *world, const vonk_command *command) {
    test_job *job = command->job.data;
    WORLD_EXPECT(world, "I9", !job->ended && job->id == command->job.id);
    WORLD_EXPECT(world, "I13", job->logged == job->end_logged);
    WORLD_EXPECT(world, "I10", !command->job.status || may_fail(world, job, command->job.message));
    for (int32_t i = 0; !command->job.status && i < job->spec.count; i++)
        WORLD_EXPECT(world, "I9", job->receipts[i] >= 0);
    job->ended = true;
    job->status = command->job.status;
    job->mark = command->job.mark;
    world->active_jobs--;
    world->advanced |= job->logged && job->spec.count;
}

static void drop_results(test_world *world, test_job *job) {
    WORLD_EXPECT(world, "I9", !job->ended && !job->spec.hands_out);
    for (int32_t i = 0; i < job->spec.count; i++) job->receipts[i] = -1;
}

void world_act(void *owner, const vonk_command *command) {
    test_world *world = owner;
    allocation_faults.armed = false;
    remember(world, command->kind);
    switch (command->kind) {
    case VONK_DO_OPEN_ATTEMPT: open_attempt(world, command->open.attempt, command->open.error); break;
    case VONK_DO_CLOSE_ATTEMPT: close_attempt(world, command->open.attempt->data); break;
    case VONK_DO_LAUNCH: launch(world, command->launch); break;
    case VONK_DO_KILL: kill_task(world, command->kill.task); break;
    case VONK_DO_END_TASK:
        WORLD_EXPECT(world, "I11", command->end_task.accepted || !command->end_task.apply_updates);
        if (command->end_task.accepted) accept_task(world, command->end_task.task, command->end_task.apply_updates);
        break;
    case VONK_DO_DROP_RESULTS: drop_results(world, command->job.data); break;
    case VONK_DO_END_JOB: end_job(world, command); break;
    case VONK_DO_SET_TIMER:
        world->timer_ms = command->timer_ms;
        remember(world, command->timer_ms);
        break;
    default: remember(world, command->drop.id << 32 ^ command->drop.task_id);
    }
    if (world->on_command) world->on_command(world, command);
    if (command->kind == VONK_DO_END_TASK) forget_task(world, command->end_task.task->data);
    allocation_faults.armed = true;
}

static void stage_completed(test_world *world, const vonk_sched_record *record) {
    test_attempt *attempt = record->attempt->data;
    if (attempt) {
        WORLD_EXPECT(world, "I13", attempt->submitted && !attempt->completed);
        attempt->completed = true;
    }
    world->advanced |= !record->status;
    /* If this is an abort, these are the jobs that it may fail. */
    for (size_t i = 0; record->status && checks_graph(world) && i < world->jobs.len; i++) {
        test_job *job = world->jobs.at[i];
        if (!job->ended && reference_job_needs(world, job, record->stage_id, true)) job->may_fail = true;
    }
}

static void log_task(test_world *world, const vonk_sched_record *record, bool starts) {
    test_task *task = record->task->data;
    const test_attempt *attempt = record->attempt->data;
    WORLD_EXPECT(world, "I13", task->logged != starts && (!starts || (attempt->submitted && !attempt->completed)));
    task->logged = starts;
}

void world_listen(void *owner, const vonk_sched_record *record) {
    test_world *world = owner;
    test_job *job = record->job;
    allocation_faults.armed = false;
    remember(world, record->kind + (record->stage_id << 8) + (record->job_id << 24) + (record->time_ms << 36));
    for (const char *at = record->message; at && *at; at++) remember(world, *at);
    switch (record->kind) {
    case VONK_LOG_JOB_START:
        WORLD_EXPECT(world, "I13", !job->logged && job->id == record->job_id);
        job->logged = true;
        world->advanced |= job->spec.count > 0;
        if (job->spec.count && checks_graph(world))
            WORLD_EXPECT(world, "I1",
                         record->stage_ids[record->stage_count - 1] == reference_number_stages(world, job));
        break;
    case VONK_LOG_JOB_END:
        WORLD_EXPECT(world, "I13", job->logged && !job->end_logged);
        job->end_logged = true;
        break;
    case VONK_LOG_STAGE_SUBMITTED:
        if (record->attempt->data) ((test_attempt *)record->attempt->data)->submitted = true;
        break;
    case VONK_LOG_STAGE_COMPLETED: stage_completed(world, record); break;
    case VONK_LOG_TASK_START:
    case VONK_LOG_TASK_END: log_task(world, record, record->kind == VONK_LOG_TASK_START); break;
    default: break;
    }
    if (world->on_record) world->on_record(world, record);
    allocation_faults.armed = true;
}
