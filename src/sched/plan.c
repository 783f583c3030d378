/* Which stages each job needs, and which of them can start.
 *
 * A job is planned by one walk from its result stage through missing parents. After that, progress only counts down:
 * a finished parent tells its waiters. Anything rarer that could change a plan (a loss, a failed attempt, an unpersist)
 * marks the plans stale, and they are all made again when next asked for. */
#include "sched/parts.h"

void vonk_sched_set_ready(vonk_sched *s, sched_stage *stage, bool ready) {
    if (stage->ready == ready) return;
    stage->ready = ready;
    if (ready)
        TAILQ_INSERT_TAIL(&s->ready, stage, among_ready);
    else
        TAILQ_REMOVE(&s->ready, stage, among_ready);
}

static bool can_start(const sched_member *member) {
    return member->needed && member->urged && !member->missing && !member->stage->live && !member->stage->failed;
}

static void set_needed(sched_member *member, bool needed) {
    member->stage->needed_by += needed - member->needed;
    member->needed = needed;
}

void vonk_sched_unplan(sched_job *job) {
    for (size_t i = 0; i < job->member_count; i++) {
        sched_member *member = &job->members[i];
        set_needed(member, false);
        member->missing = member->waiters.len = 0;
    }
}

static int higher_stage_first(const void *a, const void *b) {
    return sched_ascending(&(*(sched_member *const *)b)->stage->id, &(*(sched_member *const *)a)->stage->id);
}

/* They go on the stack so that the lowest id comes off first. */
static void push_missing_parents(vonk_sched *s, sched_member *member) {
    if (!sched_got(s, vonk_sched_walk(s, member->stage->last, WALK_INPUTS, &s->walked))) return;
    size_t first = s->to_plan.len;
    for (size_t i = 0; i < s->walked.len; i++) {
        sched_dataset *input = s->walked.at[i];
        if (!input->shuffle) continue;
        if (!vonk_sched_stage_for(s, input)) return;
        if (sched_complete(input)) {
            /* As in Spark, so that a log shows the stage as skipped and any later run as a retry. */
            if (!input->stage->next_attempt) input->stage->next_attempt = 1;
            continue;
        }
        sched_member *parent = input->stage->planned;
        if (!sched_got(s, vonk_vec_push(&parent->waiters, member) && vonk_vec_push(&s->to_plan, parent))) return;
        member->missing++;
    }
    if (member->missing > 1) qsort(s->to_plan.at + first, member->missing, sizeof *s->to_plan.at, higher_stage_first);
}

static void plan_pushed(vonk_sched *s, bool urged) {
    while (s->to_plan.len && !s->broken) {
        sched_member *member = s->to_plan.at[--s->to_plan.len];
        if (member->needed) continue;
        /* What only a failed stage needs must not start before the retry timer, so it is planned last. */
        if (urged && member->stage->failed) {
            sched_got(s, vonk_vec_push(&s->held_back, member));
            continue;
        }
        set_needed(member, true);
        member->urged = urged;
        if (!member->stage->live) push_missing_parents(s, member);
        if (can_start(member)) vonk_sched_set_ready(s, member->stage, true);
    }
}

void vonk_sched_plan(vonk_sched *s, sched_job *job) {
    for (size_t i = 0; i < job->member_count; i++) job->members[i].stage->planned = &job->members[i];
    s->to_plan.len = s->held_back.len = 0;
    if (!sched_got(s, vonk_vec_push(&s->to_plan, job->result))) return;
    plan_pushed(s, true);
    for (size_t i = 0; i < s->held_back.len; i++) sched_got(s, vonk_vec_push(&s->to_plan, s->held_back.at[i]));
    plan_pushed(s, false);
}

void vonk_sched_refresh_plans(vonk_sched *s) {
    if (!s->plans_stale || s->broken) return;
    s->plans_stale = false;
    while (!TAILQ_EMPTY(&s->ready)) vonk_sched_set_ready(s, TAILQ_FIRST(&s->ready), false);
    sched_job *job;
    TAILQ_FOREACH (job, &s->jobs, among_all) {
        vonk_sched_unplan(job);
        vonk_sched_plan(s, job);
    }
}

void vonk_sched_parent_ready(vonk_sched *s, sched_stage *parent) {
    sched_member *member;
    TAILQ_FOREACH (member, &parent->members, in_stage) {
        set_needed(member, false);
        for (size_t i = 0; i < member->waiters.len; i++) {
            sched_member *waiter = member->waiters.at[i];
            waiter->missing--;
            if (can_start(waiter)) vonk_sched_set_ready(s, waiter->stage, true);
        }
        member->waiters.len = 0;
    }
}

static void start_if_urged(vonk_sched *s, sched_stage *stage) {
    const sched_job *oldest = NULL;
    const sched_member *member;
    TAILQ_FOREACH (member, &stage->members, in_stage) {
        if (!oldest && member->needed) oldest = member->job;
        if (!can_start(member)) continue;
        vonk_sched_start_attempt(s, stage, oldest);
        return;
    }
}

void vonk_sched_advance(vonk_sched *s) {
    for (;;) {
        vonk_sched_refresh_plans(s);
        sched_stage *stage = TAILQ_FIRST(&s->ready);
        if (!stage || s->broken) break;
        vonk_sched_set_ready(s, stage, false);
        start_if_urged(s, stage);
    }
    s->must_advance = false;
}
