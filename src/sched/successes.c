/* A task has succeeded: whether that is accepted, and what it completes. */
#include <inttypes.h>

#include "sched/parts.h"

sched_verdict vonk_sched_judge(vonk_sched *s, const sched_task *task, const vonk_task_end *end) {
    const sched_stage *stage = task->attempt->stage;
    int32_t position = task->info.position;
    if (!stage || task->voided || sched_done(stage, position)) return VERDICT_REFUSED;
    if (stage->job) {
        uint64_t most = s->config.max_result_bytes;
        if (most && end->bytes > most - task->attempt->result_bytes) return VERDICT_TOO_LARGE;
        return stage->job->results[position] & RESULT_COUNTED ? VERDICT_ACCEPTED_AGAIN : VERDICT_ACCEPTED;
    }
    if (task->info.epoch < task->executor->trusted_from || !vonk_sched_make_room(s, stage->shuffle))
        return VERDICT_REFUSED;
    return stage->shuffle->seen[position] & SEEN_BEFORE ? VERDICT_ACCEPTED_AGAIN : VERDICT_ACCEPTED;
}

/* No attempt needs this position any more. True if that finished the live one. */
static bool mark_done(vonk_sched *s, sched_stage *stage, int32_t position) {
    sched_task *copy;
    LIST_FOREACH (copy, &stage->copies[position], among_copies) vonk_sched_kill(s, copy);
    sched_entry *entry = vonk_sched_live_entry(stage, position);
    if (!entry) return false;
    if (entry->wait) {
        vonk_sched_set_wait(s, stage->live, entry, WAIT_NONE);
        vonk_sched_rerank(s, stage->live);
    }
    if (--stage->live->undone) return false;
    vonk_sched_end_attempt(s, stage->live, NULL);
    stage->strikes = 0;
    s->must_advance = true;
    return true;
}

static void accept_result(vonk_sched *s, const sched_task *task, const vonk_task_end *end) {
    sched_stage *stage = task->attempt->stage;
    sched_job *job = stage->job;
    task->attempt->result_bytes += end->bytes;
    job->results[task->info.position] = RESULT_HELD | RESULT_COUNTED;
    job->held++;
    mark_done(s, stage, task->info.position);
    if (job->held == job->spec.count) vonk_sched_end_job(s, job, NULL);
}

static void accept_output(vonk_sched *s, const sched_task *task, const vonk_task_end *end) {
    sched_stage *stage = task->attempt->stage;
    bool changed = vonk_sched_store_output(s, stage->shuffle, task, end);
    bool finished = mark_done(s, stage, task->info.position), available = sched_complete(stage->shuffle);
    if (finished && available) {
        vonk_sched_parent_ready(s, stage);
    } else if (finished || available) {
        /* Another output was lost meanwhile, or stragglers completed a stage that was not running. */
        s->plans_stale = s->must_advance = true;
        if (available) vonk_sched_set_failed(s, stage, false);
    }
    if (changed) vonk_sched_roll_back(s, stage->shuffle, task->info.partition);
}

static void refuse(vonk_sched *s, const sched_task *task) {
    sched_attempt *attempt = task->attempt;
    const vonk_task_info *info = &task->info;
    if (attempt->info.shuffle)
        sched_do(s, &(vonk_command){VONK_DO_DROP_MAP_OUTPUT,
                                    .drop = {attempt->shuffle_id, info->id, info->partition, info->executor}});
    if (!attempt->live || sched_done(attempt->stage, info->position)) return;
    if (attempt->info.barrier) {
        vonk_error why;
        vonk_error_set(&why, VONK_EFETCH, "the output of barrier task %d was lost", info->partition);
        vonk_sched_fail_stage(s, attempt->stage, &why, false);
    } else {
        vonk_sched_requeue(s, attempt, &attempt->entries[info->index]);
    }
}

void vonk_sched_succeeded(vonk_sched *s, sched_task *task, const vonk_task_end *end, sched_verdict verdict) {
    sched_attempt *attempt = task->attempt;
    bool accepted = verdict >= VERDICT_ACCEPTED;
    for (size_t i = 0; i < end->cached_count; i++)
        vonk_sched_store_block(s, &(vonk_event_block){end->cached[i], task->info.executor, task->info.id}, accepted);

    if (accepted) {
        if (s->config.speculation.enabled && attempt->live)
            sched_got(s, vonk_vec_push(&attempt->durations_ms, s->now_ms - task->info.launched_ms));
        if (attempt->stage->job)
            accept_result(s, task, end);
        else
            accept_output(s, task, end);
    } else if (verdict == VERDICT_TOO_LARGE) {
        vonk_error reason;
        vonk_error_set(&reason, VONK_ELIMIT,
                       "the results of stage %" PRId64 " (%" PRIu64
                       " bytes so far) are bigger than spark.driver.maxResultSize (%" PRIu64 " bytes)",
                       attempt->info.stage_id, attempt->result_bytes + end->bytes, s->config.max_result_bytes);
        vonk_sched_abort(s, attempt->stage, &reason);
    } else {
        refuse(s, task);
    }
}
