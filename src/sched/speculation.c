/* Second copies of tasks that take much longer than the others. */
#include "sched/parts.h"

static bool fits_one_executor(const sched_attempt *attempt) {
    const sched_task *task = TAILQ_FIRST(&attempt->tasks);
    return attempt->info.task_count <= task->executor->slots;
}

/* How long a task may run before it gets a copy; negative if there is no limit yet. */
static double patience_ms(const vonk_sched *s, sched_attempt *attempt) {
    sched_numbers *durations = &attempt->durations_ms;
    size_t enough = vonk_max(1, (size_t)(s->config.speculation.quantile * attempt->info.task_count));
    if (durations->len < enough) {
        int64_t threshold_ms = s->config.speculation.duration_threshold_ms;
        return threshold_ms && fits_one_executor(attempt) ? (double)threshold_ms : -1;
    }
    qsort(durations->at, durations->len, sizeof *durations->at, sched_ascending);
    int64_t middle_two = durations->at[(durations->len - 1) / 2] + durations->at[durations->len / 2];
    double scaled_ms = s->config.speculation.multiplier * (double)middle_two / 2;
    double least_ms = (double)s->config.speculation.min_runtime_ms;
    return scaled_ms > least_ms ? scaled_ms : least_ms;
}

void vonk_sched_speculate(vonk_sched *s) {
    sched_attempt *attempt;
    TAILQ_FOREACH (attempt, &s->attempts, among_all) {
        if (!attempt->live || !attempt->running || attempt->info.barrier) continue;
        double limit_ms = patience_ms(s, attempt);
        if (limit_ms < 0) continue;
        const sched_task *task;
        TAILQ_FOREACH (task, &attempt->tasks, in_attempt) {
            sched_entry *entry = &attempt->entries[task->info.index];
            if (task->killed || entry->speculated || (double)(s->now_ms - task->info.launched_ms) <= limit_ms) continue;
            entry->speculated = true;
            vonk_sched_set_wait(s, attempt, entry, WAIT_COPY);
        }
        vonk_sched_rerank(s, attempt);
    }
}
