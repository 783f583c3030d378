/* A stage's life between attempts: made, failed, retried, stopped, deleted. */
#include <inttypes.h>

#include "sched/parts.h"

sched_stage *vonk_sched_new_stage(vonk_sched *s, int64_t id, sched_dataset *dataset, sched_job *job) {
    sched_stage *stage = sched_zeroed(s, 1, sizeof *stage);
    if (!stage || !sched_got(s, vonk_idmap_put(&s->stages_by_id, id, stage))) {
        free(stage);
        return NULL;
    }
    stage->id = id;
    TAILQ_INIT(&stage->members);
    TAILQ_INIT(&stage->attempts);
    TAILQ_INSERT_TAIL(&s->stages, stage, among_all);
    if (job) {
        stage->job = job;
        stage->last = dataset;
        stage->positions = job->spec.count;
        vonk_sched_pin(s, dataset);
    } else {
        stage->shuffle = dataset;
        stage->last = dataset->edges[0].parent;
        stage->positions = dataset->partitions;
        dataset->stage = stage;
        dataset->refs++;
    }
    return stage;
}

void vonk_sched_set_failed(vonk_sched *s, sched_stage *stage, bool failed) {
    if (stage->failed == failed) return;
    stage->failed = failed;
    if (failed)
        TAILQ_INSERT_TAIL(&s->failed, stage, among_failed);
    else
        TAILQ_REMOVE(&s->failed, stage, among_failed);
    if (TAILQ_EMPTY(&s->failed)) s->retry_ms = VONK_NO_TIMER;
}

void vonk_sched_stop_stage(vonk_sched *s, sched_stage *stage, const vonk_error *why) {
    vonk_sched_set_failed(s, stage, false);
    if (stage->live) vonk_sched_end_attempt(s, stage->live, why);
    vonk_sched_kill_stage_tasks(s, stage, false);
}

void vonk_sched_delete_stage(vonk_sched *s, sched_stage *stage) {
    sched_attempt *attempt;
    TAILQ_FOREACH (attempt, &stage->attempts, in_stage) {
        vonk_sched_unpin_attempt(s, attempt);
        attempt->stage = NULL;
    }
    if (stage->shuffle) {
        stage->shuffle->stage = NULL;
        vonk_sched_unref(s, stage->shuffle);
    } else {
        vonk_sched_unpin(s, stage->last);
    }
    vonk_sched_set_ready(s, stage, false);
    vonk_idmap_remove(&s->stages_by_id, stage->id);
    TAILQ_REMOVE(&s->stages, stage, among_all);
    free(stage->copies);
    free(stage);
}

void vonk_sched_retry_failed(vonk_sched *s) {
    while (!TAILQ_EMPTY(&s->failed)) vonk_sched_set_failed(s, TAILQ_FIRST(&s->failed), false);
    s->plans_stale = s->must_advance = true;
}

void vonk_sched_fail_stage(vonk_sched *s, sched_stage *stage, const vonk_error *why, bool retry_at_once) {
    vonk_error reason;
    if (stage->job && stage->last->barrier) {
        vonk_error_set(&reason, why->status, "barrier result stage %" PRId64 " cannot be run again: %s", stage->id,
                       why->message);
        vonk_sched_abort(s, stage, &reason);
    } else if (++stage->strikes >= s->config.max_consecutive_attempts) {
        vonk_error_set(&reason, why->status, "stage %" PRId64 " failed %d attempts in a row, most recent failure: %s",
                       stage->id, stage->strikes, why->message);
        vonk_sched_abort(s, stage, &reason);
    } else {
        vonk_sched_end_attempt(s, stage->live, why);
        vonk_sched_set_failed(s, stage, true);
        s->plans_stale = true;
        if (retry_at_once || !s->config.retry_delay_ms)
            vonk_sched_retry_failed(s);
        else if (s->retry_ms == VONK_NO_TIMER)
            s->retry_ms = s->now_ms + s->config.retry_delay_ms;
    }
}
