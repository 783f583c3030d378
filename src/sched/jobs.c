/* A job's start and its end. */
#include <inttypes.h>

#include "sched/parts.h"

static void release_caller(vonk_sched *s, int64_t id, void *data, const vonk_error *failure) {
    vonk_status status = failure ? failure->status : VONK_OK;
    const char *message = failure ? failure->message : NULL;
    if (id >= 0)
        sched_log(
            s, (vonk_sched_record){VONK_LOG_JOB_END, .job_id = id, .job = data, .status = status, .message = message});
    sched_do(s, &(vonk_command){VONK_DO_END_JOB, .job = {id, data, status, message, s->changes}});
}

static vonk_status check(const vonk_sched *s, const vonk_job_spec *spec, vonk_error *err) {
    if (s->broken) return vonk_error_nomem(err);
    if (s->stopped) return vonk_error_set(err, VONK_ECANCELLED, "the context was stopped, so it runs no more jobs");
    if (spec->count < 0) return vonk_error_set(err, VONK_EINVAL, "a job cannot have %d partitions", spec->count);
    for (int32_t i = 0; i < spec->count; i++) {
        int32_t partition = spec->partitions ? spec->partitions[i] : i;
        if (partition < 0 || partition >= spec->node->partitions)
            return vonk_error_set(err, VONK_EINVAL, "there is no partition %d in an RDD of %d partitions", partition,
                                  spec->node->partitions);
    }
    return VONK_OK;
}

void vonk_sched_free_job(sched_job *job) {
    for (size_t i = 0; i < job->member_count; i++) vonk_vec_free(&job->members[i].waiters);
    free(job->members);
    free(job->results);
    free((void *)job->spec.partitions);
    free(job);
}

static sched_job *new_job(vonk_sched *s, const vonk_job_spec *spec) {
    sched_job *job = sched_zeroed(s, 1, sizeof *job);
    if (!job) return NULL;
    job->id = s->next_job;
    job->spec = *spec;
    if (spec->partitions) {
        int32_t *copy = sched_zeroed(s, spec->count, sizeof *copy);
        job->spec.partitions = copy ? memcpy(copy, spec->partitions, spec->count * sizeof *copy) : NULL;
    }
    job->results = sched_zeroed(s, spec->count, 1);
    if (s->broken || !sched_got(s, (!spec->count || vonk_sched_join_stages(s, job)) &&
                                       vonk_idmap_put(&s->jobs_by_id, job->id, job))) {
        vonk_sched_leave_stages(s, job);
        vonk_sched_free_job(job);
        return NULL;
    }
    s->next_job++;
    if (TAILQ_EMPTY(&s->jobs)) s->plans_stale = false;
    TAILQ_INSERT_TAIL(&s->jobs, job, among_all);
    return job;
}

static void log_start(vonk_sched *s, const sched_job *job) {
    if (!s->config.listen) return;
    int64_t *ids = sched_zeroed(s, job->member_count, sizeof *ids);
    size_t count = ids ? job->member_count : 0;
    for (size_t i = 0; i < count; i++) ids[i] = job->members[i].stage->id;
    if (ids) qsort(ids, count, sizeof *ids, sched_ascending);
    sched_log(s, (vonk_sched_record){VONK_LOG_JOB_START, .job_id = job->id, .job = job->spec.data, .stage_ids = ids,
                                     .stage_count = count});
    free(ids);
}

void vonk_sched_submit(vonk_sched *s, const vonk_job_spec *spec) {
    vonk_error refusal;
    sched_job *job = NULL;
    if (!check(s, spec, &refusal) && !(job = new_job(s, spec))) vonk_error_nomem(&refusal);
    if (spec->id) *spec->id = job ? job->id : -1;
    if (!job) {
        release_caller(s, -1, spec->data, &refusal);
        return;
    }
    const sched_change *change = spec->count ? &job->result->stage->last->change : NULL;
    bool changed = change && spec->handed_out_at && change->at > spec->handed_out_at;
    /* First, so that the log lists the deferred stages that it needs. */
    if (change && !changed && !s->plans_stale) vonk_sched_plan(s, job);
    log_start(s, job);
    if (changed)
        vonk_sched_fail_changed_job(s, job, change);
    else if (!spec->count)
        vonk_sched_end_job(s, job, NULL);
    s->must_advance = true;
}

static void stop_unneeded_stages(vonk_sched *s, const sched_job *job, const vonk_error *failure) {
    vonk_error unneeded;
    unneeded.status = VONK_OK;
    for (size_t i = 0; i < job->member_count; i++) {
        sched_stage *stage = job->members[i].stage;
        if (!failure && !stage->attempts_started)
            sched_log(s, (vonk_sched_record){VONK_LOG_STAGE_SKIPPED, .job_id = job->id, .job = job->spec.data,
                                             .stage_id = stage->id});
        if (stage->needed_by) continue;
        if (!failure && stage->live)
            vonk_error_set(&unneeded, VONK_ECANCELLED, "Job %" PRId64 " ended and no other needs this stage", job->id);
        vonk_sched_stop_stage(s, stage, failure ? failure : &unneeded);
    }
}

void vonk_sched_end_job(vonk_sched *s, sched_job *job, const vonk_error *failure) {
    TAILQ_REMOVE(&s->jobs, job, among_all);
    vonk_idmap_remove(&s->jobs_by_id, job->id);
    vonk_sched_unplan(job);
    vonk_sched_refresh_plans(s);
    stop_unneeded_stages(s, job, failure);
    vonk_sched_leave_stages(s, job);
    release_caller(s, job->id, job->spec.data, failure);
    vonk_sched_free_job(job);
    s->must_advance = true;
}
