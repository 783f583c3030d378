/* Which stages belong to a job: one for each shuffle in its lineage, and its result stage.
 *
 * In a loop with an action in each round, nearly all of them are history that never runs again. So a job that is alone
 * takes the ids of them all, but makes the older ones only when its plan reaches them. */
#include "sched/parts.h"

static sched_member *join(sched_job *job, sched_stage *stage) {
    if (!stage) return NULL;
    sched_member *member = &job->members[job->member_count++];
    *member = (sched_member){.job = job, .stage = stage};
    TAILQ_INSERT_TAIL(&stage->members, member, in_stage);
    return stage->planned = member;
}

bool vonk_sched_join_stages(vonk_sched *s, sched_job *job) {
    vonk_sched_make_deferred_stages(s);
    sched_dataset *root = s->broken ? NULL : vonk_sched_mirror(s, job->spec.node);
    if (!root || !vonk_sched_lay_trail(s, root)) return false;
    size_t count = s->trail.len;
    if (!(job->members = malloc((count + 1) * sizeof *job->members))) return false;
    size_t deferred = TAILQ_EMPTY(&s->stages) ? count - vonk_min(count, s->config.recent_stages) : 0;
    job->first_stage_id = s->next_stage;
    s->next_stage += (int64_t)deferred;
    for (size_t i = deferred; i < count; i++) {
        sched_dataset *shuffle = s->trail.at[i].shuffle;
        if (!join(job, shuffle->stage ? shuffle->stage : vonk_sched_new_stage(s, s->next_stage++, shuffle, NULL)))
            return false;
    }
    if (!(job->result = join(job, vonk_sched_new_stage(s, s->next_stage++, root, job)))) return false;
    if (deferred) s->deferring = job;
    return true;
}

sched_stage *vonk_sched_stage_for(vonk_sched *s, sched_dataset *shuffle) {
    if (shuffle->stage) return shuffle->stage;
    int64_t id = s->deferring->first_stage_id + (int64_t)sched_place_on_trail(shuffle);
    join(s->deferring, vonk_sched_new_stage(s, id, shuffle, NULL));
    return shuffle->stage;
}

void vonk_sched_make_deferred_stages(vonk_sched *s) {
    for (size_t i = 0; s->deferring && i < s->trail.len && !s->broken; i++)
        vonk_sched_stage_for(s, s->trail.at[i].shuffle);
    s->deferring = NULL;
}

void vonk_sched_leave_stages(vonk_sched *s, sched_job *job) {
    if (s->deferring == job) s->deferring = NULL;
    for (size_t i = 0; i < job->member_count; i++) {
        sched_stage *stage = job->members[i].stage;
        TAILQ_REMOVE(&stage->members, &job->members[i], in_stage);
        if (TAILQ_EMPTY(&stage->members)) vonk_sched_delete_stage(s, stage);
    }
}
