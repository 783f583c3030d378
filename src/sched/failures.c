/* A task has failed: run it again, fail its attempt, or abort its stage. */
#include <inttypes.h>

#include "sched/parts.h"

static const char *message_of(const vonk_task_end *end) { return end->message ? end->message : "no reason given"; }

/* Tasks keep reading a shuffle that cached nodes should hide, so those are not all there. Unless they are forgotten,
 * the shuffle is never computed again. */
static void doubt_caches(vonk_sched *s, const sched_stage *stage, const sched_dataset *shuffle) {
    sched_datasets inputs = {0};
    if (sched_got(s, vonk_sched_walk(s, stage->last, WALK_INPUTS, &inputs))) {
        bool hidden = shuffle->walk_mark != stage->last->walk_mark;
        for (size_t i = 0; hidden && i < inputs.len; i++)
            if (!inputs.at[i]->shuffle && sched_complete(inputs.at[i])) vonk_sched_clear(s, inputs.at[i]);
    }
    vonk_vec_free(&inputs);
}

static void fetch_failed(vonk_sched *s, const sched_task *task, const vonk_task_end *end) {
    const sched_attempt *attempt = task->attempt;
    if (!attempt->stage || task->voided || attempt->info.number != attempt->stage->next_attempt - 1) return;

    int32_t map = end->fetch.map;
    sched_dataset *shuffle = vonk_idmap_get(&s->shuffles, end->fetch.shuffle_id);
    sched_executor *holder = vonk_idmap_get(&s->executors_by_id, end->fetch.executor);
    if (holder && shuffle && map >= 0 && map < shuffle->partitions && sched_stored(shuffle, map) &&
        shuffle->at[map].task_id == end->fetch.task_id)
        vonk_sched_lose_piece(s, shuffle, map);
    if (holder && !s->config.local && task->info.epoch >= holder->trusted_from) vonk_sched_wipe(s, holder, true);
    if (!attempt->live) return;

    if (attempt->stage->strikes && shuffle && !sched_complete(shuffle)) doubt_caches(s, attempt->stage, shuffle);
    vonk_error why;
    vonk_error_set(&why, VONK_EFETCH, "Task %d could not fetch map output %d of shuffle %" PRId64 ": %s",
                   task->info.partition, map, end->fetch.shuffle_id, message_of(end));
    /* The delay is for losses still to be found. If no executor is named, the tracker knew of this one already. */
    vonk_sched_fail_stage(s, attempt->stage, &why, holder ? holder->lost : end->fetch.executor < 0);
}

static void remember_failure(vonk_sched *s, sched_entry *entry, sched_executor *executor) {
    for (const sched_failure *known = entry->failed_on; known; known = known->next)
        if (known->executor == executor) return;
    sched_failure *failure = sched_zeroed(s, 1, sizeof *failure);
    if (!failure) return;
    *failure = (sched_failure){executor, entry->failed_on};
    entry->failed_on = failure;
}

void vonk_sched_failed(vonk_sched *s, sched_task *task, const vonk_task_end *end, bool counts) {
    if (end->outcome == VONK_TASK_FETCH_FAILED) {
        fetch_failed(s, task, end);
        return;
    }
    sched_attempt *attempt = task->attempt;
    if (!attempt->live || task->killed) return;

    sched_entry *entry = &attempt->entries[task->info.index];
    entry->failures += counts;
    bool fatal = end->outcome == VONK_TASK_FATAL;
    if (!fatal && !attempt->info.barrier && entry->failures < s->config.max_task_failures) {
        if (counts) remember_failure(s, entry, task->executor);
        vonk_sched_requeue(s, attempt, entry);
        return;
    }
    vonk_error reason;
    vonk_error_set(&reason, end->status ? end->status : VONK_ETASK,
                   "Task %d in stage %" PRId64 ".%d failed %d times, most recent failure: %s", task->info.partition,
                   attempt->info.stage_id, attempt->info.number, entry->failures + !counts, message_of(end));
    if (attempt->info.barrier && !fatal)
        vonk_sched_fail_stage(s, attempt->stage, &reason, false);
    else
        vonk_sched_abort(s, attempt->stage, &reason);
}
