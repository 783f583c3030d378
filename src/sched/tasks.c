/* A task's life: launched, perhaps killed, ended. What its end means is decided in successes.c and failures.c. */
#include "sched/parts.h"

static void log_task(vonk_sched *s, vonk_sched_record_kind kind, const sched_task *task, const vonk_task_end *end) {
    if (!s->config.listen) return;
    const vonk_attempt_info *attempt = task->info.attempt;
    sched_log(s, (vonk_sched_record){kind, .job_id = attempt->job_id, .stage_id = attempt->stage_id, .attempt = attempt,
                                     .task = &task->info, .end = end});
}

static void count_running(vonk_sched *s, sched_attempt *attempt, int change) {
    attempt->running += change;
    attempt->pool->running += change;
    vonk_sched_rerank(s, attempt);
}

void vonk_sched_launch(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_executor *executor) {
    sched_task *task = malloc(sizeof *task);
    if (!task || !vonk_idmap_put(&s->tasks_by_id, s->next_task, task)) {
        s->broken = true;
        free(task);
        return;
    }
    task->info = (vonk_task_info){.id = s->next_task++,
                                  .attempt = &attempt->info,
                                  .partition = sched_partition_at(attempt->stage, entry->position),
                                  .position = entry->position,
                                  .index = (int32_t)(entry - attempt->entries),
                                  .number = entry->runs++,
                                  .executor = executor->id,
                                  .host = executor->host->name,
                                  .epoch = s->epoch,
                                  .launched_ms = s->now_ms,
                                  .locality = vonk_sched_locality_on(attempt, entry, executor),
                                  .speculative = entry->wait == WAIT_COPY};
    task->attempt = attempt;
    task->executor = executor;
    task->killed = task->voided = false;
    TAILQ_INSERT_TAIL(&attempt->tasks, task, in_attempt);
    TAILQ_INSERT_TAIL(&executor->tasks, task, on_executor);
    LIST_INSERT_HEAD(&attempt->stage->copies[entry->position], task, among_copies);
    entry->copies++;
    attempt->open_tasks++;
    vonk_sched_set_wait(s, attempt, entry, WAIT_NONE);
    vonk_sched_take_slot(s, executor);
    count_running(s, attempt, 1);
    sched_do(s, &(vonk_command){VONK_DO_LAUNCH, .launch = &task->info});
    log_task(s, VONK_LOG_TASK_START, task, NULL);
}

void vonk_sched_kill(vonk_sched *s, sched_task *task) {
    if (task->killed) return;
    task->killed = true;
    task->attempt->entries[task->info.index].copies--;
    sched_do(s, &(vonk_command){VONK_DO_KILL, .kill = {&task->info, task->attempt->interrupt}});
}

void vonk_sched_kill_stage_tasks(vonk_sched *s, sched_stage *stage, bool void_them) {
    sched_attempt *attempt;
    TAILQ_FOREACH (attempt, &stage->attempts, in_stage) {
        sched_task *task;
        TAILQ_FOREACH (task, &attempt->tasks, in_attempt) {
            task->voided |= void_them;
            vonk_sched_kill(s, task);
        }
    }
}

static void detach(vonk_sched *s, sched_task *task) {
    sched_attempt *attempt = task->attempt;
    vonk_idmap_remove(&s->tasks_by_id, task->info.id);
    TAILQ_REMOVE(&attempt->tasks, task, in_attempt);
    TAILQ_REMOVE(&task->executor->tasks, task, on_executor);
    if (attempt->stage) LIST_REMOVE(task, among_copies);
    if (!task->killed) attempt->entries[task->info.index].copies--;
    vonk_sched_free_slot(s, task->executor);
    count_running(s, attempt, -1);
}

void vonk_sched_end_task(vonk_sched *s, sched_task *task, const vonk_task_end *end, bool counts) {
    sched_attempt *attempt = task->attempt;
    detach(s, task);
    attempt->brief_run = end->brief ? attempt->brief_run + 1 : 0;
    if (end->brief) s->hungry = task->executor;
    attempt->entries[task->info.index].runs -= end->unstarted;
    bool succeeded = end->outcome == VONK_TASK_SUCCEEDED;
    sched_verdict verdict = succeeded ? vonk_sched_judge(s, task, end) : VERDICT_REFUSED;
    const vonk_shuffle *shuffle = attempt->info.shuffle;
    log_task(s, VONK_LOG_TASK_END, task, end);
    sched_do(s, &(vonk_command){VONK_DO_END_TASK,
                                .end_task = {&task->info, end->outcome, end->report, verdict >= VERDICT_ACCEPTED,
                                             verdict == VERDICT_ACCEPTED && !(shuffle && shuffle->engine_pass)}});
    if (succeeded)
        vonk_sched_succeeded(s, task, end, verdict);
    else
        vonk_sched_failed(s, task, end, counts);
    free(task);
    attempt->open_tasks--;
    vonk_sched_close_if_over(s, attempt);
}
