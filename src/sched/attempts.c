/* An attempt's life: started with the partitions not done, ended, and closed when its last task has reported. */
#include <inttypes.h>

#include "sched/parts.h"

static void free_queue(void *queue) {
    vonk_vec_free(&((sched_queue *)queue)->entries);
    free(queue);
}

void vonk_sched_free_attempt(sched_attempt *attempt) {
    for (int32_t i = 0; i < attempt->info.task_count; i++) {
        for (sched_failure *failure = attempt->entries[i].failed_on, *next; failure; failure = next) {
            next = failure->next;
            free(failure);
        }
    }
    vonk_idmap_free_with(&attempt->places, free_queue);
    vonk_vec_free(&attempt->anywhere.entries);
    vonk_vec_free(&attempt->no_preference.entries);
    vonk_vec_free(&attempt->entry_queues);
    for (size_t i = 0; i < VONK_LENGTH(attempt->backlogs); i++) vonk_vec_free(&attempt->backlogs[i].entries);
    vonk_vec_free(&attempt->durations_ms);
    vonk_vec_free(&attempt->pins);
    free(attempt->entries);
    free(attempt);
}

void vonk_sched_unpin_attempt(vonk_sched *s, sched_attempt *attempt) {
    while (attempt->pins.len) vonk_sched_unpin(s, attempt->pins.at[--attempt->pins.len]);
}

void vonk_sched_close_if_over(vonk_sched *s, sched_attempt *attempt) {
    if (attempt->live || attempt->open_tasks) return;
    vonk_sched_unpin_attempt(s, attempt);
    if (attempt->stage) TAILQ_REMOVE(&attempt->stage->attempts, attempt, in_stage);
    TAILQ_REMOVE(&s->attempts, attempt, among_all);
    if (attempt->opened) sched_do(s, &(vonk_command){VONK_DO_CLOSE_ATTEMPT, .open.attempt = &attempt->info});
    vonk_sched_free_attempt(attempt);
}

void vonk_sched_end_attempt(vonk_sched *s, sched_attempt *attempt, const vonk_error *failure) {
    sched_stage *stage = attempt->stage;
    attempt->live = false;
    stage->live = NULL;
    vonk_sched_rerank(s, attempt);
    sched_log(s, (vonk_sched_record){VONK_LOG_STAGE_COMPLETED, .job_id = attempt->info.job_id, .stage_id = stage->id,
                                     .attempt = &attempt->info, .status = failure ? failure->status : VONK_OK,
                                     .message = failure ? failure->message : NULL});
    if (failure && attempt->info.barrier) {
        vonk_sched_kill_stage_tasks(s, stage, true);
        if (stage->shuffle) vonk_sched_clear(s, stage->shuffle);
    }
    vonk_sched_close_if_over(s, attempt);
}

sched_entry *vonk_sched_live_entry(const sched_stage *stage, int32_t position) {
    if (!stage->live) return NULL;
    sched_entry *entries = stage->live->entries;
    int32_t low = 0, high = stage->live->info.task_count;
    if (high == stage->positions) return &entries[position];
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (entries[middle].position == position) return &entries[middle];
        if (entries[middle].position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

bool vonk_sched_check_barrier(vonk_sched *s, sched_attempt *attempt) {
    int64_t most = s->roster_final || s->config.local ? s->slots : s->config.most_slots;
    if (!attempt->live || !attempt->info.barrier || !most || attempt->info.task_count <= most) return true;
    vonk_error reason;
    vonk_error_set(&reason, VONK_ELIMIT,
                   "barrier stage %" PRId64 " must run %d tasks at once, but there can be only %" PRId64 " slots",
                   attempt->info.stage_id, attempt->info.task_count, most);
    vonk_sched_abort(s, attempt->stage, &reason);
    return false;
}

static void pin(vonk_sched *s, sched_attempt *attempt, sched_dataset *dataset) {
    if (sched_got(s, vonk_vec_push(&attempt->pins, dataset))) vonk_sched_pin(s, dataset);
}

/* A task may be about to read data that nothing else wants any more, or to add to the shuffle it writes. */
static void pin_data(vonk_sched *s, sched_attempt *attempt) {
    for (size_t i = 0; i < s->walked.len; i++) {
        sched_dataset *input = s->walked.at[i];
        if (input->shuffle || input->stored || input->node->keep) pin(s, attempt, input);
    }
    if (attempt->stage->shuffle) pin(s, attempt, attempt->stage->shuffle);
}

static void queue_undone(vonk_sched *s, sched_attempt *attempt) {
    const sched_stage *stage = attempt->stage;
    bool may_prefer = vonk_sched_may_prefer(s, &s->walked);
    for (int32_t position = 0; position < stage->positions && !s->broken; position++) {
        if (sched_done(stage, position)) continue;
        sched_entry *entry = &attempt->entries[attempt->info.task_count++];
        entry->position = position;
        entry->first_queue = attempt->entry_queues.len;
        if (may_prefer) vonk_sched_join_preferred(s, attempt, entry);
        vonk_sched_join_queue(s, attempt, entry, entry->queue_count ? &attempt->anywhere : &attempt->no_preference);
        vonk_sched_set_wait(s, attempt, entry, WAIT_PLACE);
    }
}

static sched_attempt *new_attempt(vonk_sched *s, sched_stage *stage, const sched_job *job) {
    if (!stage->copies && !(stage->copies = sched_zeroed(s, stage->positions, sizeof *stage->copies))) return NULL;
    sched_attempt *attempt = sched_zeroed(s, 1, sizeof *attempt);
    if (!attempt) return NULL;
    attempt->info = (vonk_attempt_info){.stage_id = stage->id,
                                        .number = stage->next_attempt,
                                        .node = stage->last->node,
                                        .shuffle = stage->shuffle ? stage->shuffle->shuffle : NULL,
                                        .job_id = job->id,
                                        .job = job->spec.data,
                                        .submitted_ms = s->now_ms,
                                        .barrier = stage->last->barrier};
    attempt->stage = stage;
    attempt->shuffle_id = stage->shuffle ? stage->shuffle->id : -1;
    attempt->interrupt = job->spec.interrupt_on_cancel;
    attempt->anywhere = (sched_queue){.level = VONK_ANY_LOCALITY, .alive = true};
    attempt->no_preference = (sched_queue){.level = VONK_NO_PREF, .alive = true};
    attempt->level_since_ms = s->now_ms;
    TAILQ_INIT(&attempt->tasks);
    TAILQ_INSERT_TAIL(&stage->attempts, attempt, in_stage);
    TAILQ_INSERT_TAIL(&s->attempts, attempt, among_all);

    attempt->pool = vonk_sched_pool_named(s, job->spec.pool);
    attempt->undone = stage->positions - (stage->job ? stage->job->held : stage->shuffle->stored);
    attempt->entries = sched_zeroed(s, attempt->undone, sizeof *attempt->entries);
    if (!s->broken && sched_got(s, vonk_sched_walk(s, stage->last, WALK_INPUTS, &s->walked))) {
        pin_data(s, attempt);
        queue_undone(s, attempt);
    }
    if (!s->broken) return attempt;
    vonk_sched_close_if_over(s, attempt);
    return NULL;
}

void vonk_sched_start_attempt(vonk_sched *s, sched_stage *stage, const sched_job *job) {
    vonk_error refusal;
    if (stage->attempts_started >= s->config.max_attempts &&
        stage->attempts_started >= s->config.max_consecutive_attempts) {
        vonk_error_set(&refusal, VONK_EFETCH, "stage %" PRId64 " has had %d attempts, the most allowed", stage->id,
                       stage->attempts_started);
        vonk_sched_abort(s, stage, &refusal);
        return;
    }
    sched_attempt *attempt = new_attempt(s, stage, job);
    if (!attempt) return;
    stage->next_attempt++;
    stage->attempts_started++;
    stage->live = attempt;
    attempt->live = true;

    refusal.status = VONK_OK;
    sched_do(s, &(vonk_command){VONK_DO_OPEN_ATTEMPT, .open = {&attempt->info, &refusal}});
    attempt->opened = !refusal.status;
    sched_log(s, (vonk_sched_record){VONK_LOG_STAGE_SUBMITTED, .job_id = job->id, .job = job->spec.data,
                                     .stage_id = stage->id, .attempt = &attempt->info});
    if (refusal.status) {
        vonk_error_prefix(&refusal, "Task creation failed");
        vonk_sched_abort(s, stage, &refusal);
        return;
    }
    vonk_sched_rerank(s, attempt);
    vonk_sched_check_barrier(s, attempt);
}
