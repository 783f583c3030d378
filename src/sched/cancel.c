/* Choosing the jobs that fail: by cancellation, or because a stage they need is aborted. */
#include <inttypes.h>

#include "sched/names.h"
#include "sched/parts.h"

static void cancel_job(vonk_sched *s, sched_job *job, const char *why, const char *name) {
    vonk_error failure;
    vonk_error_set(&failure, VONK_ECANCELLED, "Job %" PRId64 " cancelled%s%s%s", job->id, why ? " " : "",
                   why ? why : "", name);
    vonk_sched_end_job(s, job, &failure);
}

/* They are listed first, because ending one changes the stage and may delete it. */
static sched_job *jobs_that_need(vonk_sched *s, const sched_stage *stage) {
    vonk_sched_refresh_plans(s);
    sched_job *first = NULL, **end = &first;
    const sched_member *member;
    TAILQ_FOREACH (member, &stage->members, in_stage) {
        if (!member->needed) continue;
        *end = member->job;
        end = &member->job->next_to_fail;
    }
    *end = NULL;
    return first;
}

void vonk_sched_abort(vonk_sched *s, sched_stage *stage, const vonk_error *reason) {
    vonk_error failure;
    vonk_error_set(&failure, reason->status, "Job aborted due to stage failure: %s", reason->message);
    sched_job *job = jobs_that_need(s, stage);
    vonk_sched_stop_stage(s, stage, reason);
    stage->strikes = 0;
    for (sched_job *next; job; job = next) {
        next = job->next_to_fail;
        vonk_sched_end_job(s, job, &failure);
    }
    s->must_advance = true;
}

void vonk_sched_fail_all(vonk_sched *s, const vonk_error *failure) {
    while (!TAILQ_EMPTY(&s->jobs)) vonk_sched_end_job(s, TAILQ_FIRST(&s->jobs), failure);
}

static void cancel_stage(vonk_sched *s, const sched_stage *stage, const char *why) {
    vonk_error usual;
    vonk_error_set(&usual, VONK_ECANCELLED, "because Stage %" PRId64 " was cancelled", stage->id);
    for (sched_job *job = jobs_that_need(s, stage), *next; job; job = next) {
        next = job->next_to_fail;
        cancel_job(s, job, why ? why : usual.message, "");
    }
}

static bool has_tag(const char *tags, const char *wanted) {
    size_t len = strlen(wanted);
    for (vonk_str tag; vonk_sched_next_name(&tags, &tag);)
        if (tag.len == len && !memcmp(tag.at, wanted, len)) return true;
    return false;
}

static void cancel_if_chosen(vonk_sched *s, sched_job *job, const vonk_event *event) {
    const char *name = event->target.name;
    if (event->kind == VONK_EVENT_CANCEL_ALL) {
        cancel_job(s, job, "as part of cancellation of all jobs", "");
    } else if (event->kind == VONK_EVENT_STOP) {
        cancel_job(s, job, "because the context was stopped", "");
    } else if (event->kind == VONK_EVENT_CANCEL_GROUP) {
        if (name && job->spec.group && !strcmp(job->spec.group, name))
            cancel_job(s, job, "part of cancelled job group ", name);
    } else if (name && has_tag(job->spec.tags, name)) {
        cancel_job(s, job, "part of cancelled job tags ", name);
    }
}

static const vonk_error *stated_failure(const vonk_event_target *target, vonk_error *failure) {
    vonk_error_set(failure, target->status ? target->status : VONK_ETASK, "%s",
                   target->message ? target->message : "no reason given");
    return failure;
}

void vonk_sched_cancel(vonk_sched *s, const vonk_event *event) {
    const vonk_event_target *target = &event->target;
    vonk_error failure;
    if (event->kind == VONK_EVENT_CANCEL_JOB || event->kind == VONK_EVENT_FAIL_JOB) {
        sched_job *job = vonk_idmap_get(&s->jobs_by_id, target->id);
        if (!job) return;
        if (event->kind == VONK_EVENT_CANCEL_JOB)
            cancel_job(s, job, target->message, "");
        else
            vonk_sched_end_job(s, job, stated_failure(target, &failure));
    } else if (event->kind == VONK_EVENT_CANCEL_STAGE || event->kind == VONK_EVENT_ABORT_STAGE) {
        sched_stage *stage = vonk_idmap_get(&s->stages_by_id, target->id);
        if (!stage) return;
        if (event->kind == VONK_EVENT_CANCEL_STAGE)
            cancel_stage(s, stage, target->message);
        else
            vonk_sched_abort(s, stage, stated_failure(target, &failure));
    } else {
        s->stopped |= event->kind == VONK_EVENT_STOP;
        for (sched_job *job = TAILQ_FIRST(&s->jobs), *next; job; job = next) {
            next = TAILQ_NEXT(job, among_all);
            cancel_if_chosen(s, job, event);
        }
    }
}
