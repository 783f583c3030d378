/* A map task that ran again wrote different data: nothing derived from the old version may meet the new one. */
#include <inttypes.h>

#include "sched/parts.h"

void vonk_sched_fail_changed_job(vonk_sched *s, sched_job *job, const sched_change *change) {
    vonk_error failure;
    vonk_error_set(&failure, VONK_ETASK,
                   "Job %" PRId64 " cannot go on: map partition %d of shuffle %" PRId64
                   " changed when it was computed again, and results from the old data were already handed out. The "
                   "computation is not deterministic; a checkpoint before the shuffle cures this",
                   job->id, change->map, change->shuffle_id);
    vonk_sched_end_job(s, job, &failure);
}

static bool is_downstream(const vonk_sched *s, const sched_dataset *dataset) {
    return dataset->change.at == s->changes;
}

static void mark_downstream(sched_dataset *shuffle, sched_change change) {
    shuffle->walk_from = NULL;
    for (sched_dataset *pending = shuffle; pending;) {
        const sched_edge *edge = LIST_FIRST(&pending->readers);
        for (pending = pending->walk_from; edge; edge = LIST_NEXT(edge, among_readers)) {
            if (edge->child->change.at == change.at) continue;
            edge->child->change = change;
            edge->child->walk_from = pending;
            pending = edge->child;
        }
    }
}

/* Tasks that were launched before a checkpoint finished may still read what lies behind it. */
static bool reads_changed_data(const vonk_sched *s, const sched_stage *stage, const sched_dataset *changed) {
    if (is_downstream(s, stage->last)) return true;
    const sched_attempt *attempt;
    TAILQ_FOREACH (attempt, &stage->attempts, in_stage) {
        for (size_t i = 0; i < attempt->pins.len; i++) {
            const sched_dataset *pin = attempt->pins.at[i];
            if (pin != stage->shuffle && (pin == changed || is_downstream(s, pin))) return true;
        }
    }
    return false;
}

static void roll_back_job(vonk_sched *s, sched_job *job, const sched_change *change) {
    if (job->spec.handed_out_at || (job->spec.hands_out && job->held)) {
        vonk_sched_fail_changed_job(s, job, change);
    } else if (job->held) {
        for (int32_t i = 0; i < job->spec.count; i++) job->results[i] &= ~RESULT_HELD;
        job->held = 0;
        sched_do(s, &(vonk_command){VONK_DO_DROP_RESULTS, .job = {.id = job->id, .data = job->spec.data}});
    }
}

void vonk_sched_roll_back(vonk_sched *s, sched_dataset *shuffle, int32_t map) {
    sched_change change = {++s->changes, shuffle->id, map};
    mark_downstream(shuffle, change);
    vonk_error why;
    vonk_error_set(&why, VONK_ECANCELLED, "Rolled back: map partition %d of shuffle %" PRId64 " changed", map,
                   shuffle->id);
    sched_log(s, (vonk_sched_record){VONK_LOG_WARNING, .message = why.message});

    sched_stage *stage;
    TAILQ_FOREACH (stage, &s->stages, among_all) {
        if (!reads_changed_data(s, stage, shuffle)) continue;
        if (stage->live) vonk_sched_end_attempt(s, stage->live, &why);
        vonk_sched_kill_stage_tasks(s, stage, true);
    }
    sched_dataset *dataset;
    TAILQ_FOREACH (dataset, &s->datasets, among_all) {
        if (!is_downstream(s, dataset)) continue;
        vonk_sched_clear(s, dataset);
        for (int32_t i = 0; dataset->seen && i < dataset->partitions; i++) dataset->seen[i] &= ~SEEN_CHECKSUM;
    }
    s->plans_stale = s->must_advance = true;
    for (sched_job *job = TAILQ_FIRST(&s->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, among_all);
        if (is_downstream(s, job->result->stage->last)) roll_back_job(s, job, &change);
    }
}
