/* The invariants that are about state, checked after every step. world.h lists them. */
#include "base/util.h"
#include "sched/world.h"

void check_attempt_start(test_world *world, const vonk_attempt_info *attempt) {
    const sched_stage *stage = vonk_idmap_get(&world->sched->stages_by_id, attempt->stage_id);
    const test_job *oldest = NULL;
    bool submitted = false;
    for (size_t i = world->jobs.len; i--;) {
        const test_job *job = world->jobs.at[i];
        if (job->ended || !reference_job_needs(world, job, stage->id, true)) continue;
        oldest = job;
        submitted |= reference_job_needs(world, job, stage->id, false);
    }
    WORLD_EXPECT(world, "I3", submitted && attempt->job == oldest && reference_can_start(world, stage));
    int32_t count = 0;
    for (int32_t position = 0; position < stage->positions; position++)
        if (!reference_done(world, attempt, position))
            WORLD_EXPECT(world, "I3",
                         count < attempt->task_count && stage->live->entries[count++].position == position);
    WORLD_EXPECT(world, "I3", count && count == attempt->task_count);
}

static bool belongs(const sched_stage *stage, const sched_job *job) {
    for (size_t i = 0; i < job->member_count; i++)
        if (job->members[i].stage == stage) return true;
    return false;
}

static void check_stage(test_world *world, const sched_stage *stage) {
    WORLD_EXPECT(world, "I1", !TAILQ_EMPTY(&stage->members) && (!stage->shuffle || stage->shuffle->stage == stage));
    if (stage->shuffle) WORLD_EXPECT(world, "I1", stage->id == world->shuffles.at[stage->shuffle->id]->stage_id);
    test_stages parents = reference_parents(world, stage, false);
    const sched_member *member;
    TAILQ_FOREACH (member, &stage->members, in_stage) {
        WORLD_EXPECT(world, "I1", !((test_job *)member->job->spec.data)->ended && belongs(stage, member->job));
        for (size_t i = 0; i < parents.len; i++)
            WORLD_EXPECT(world, "I1",
                         !parents.at[i] || (parents.at[i]->id < stage->id && belongs(parents.at[i], member->job)));
    }
    vonk_vec_free(&parents);

    int live = 0;
    for (size_t i = 0; i < world->attempts.len; i++)
        live += world->attempts.at[i]->info->stage_id == stage->id && !world->attempts.at[i]->completed;
    WORLD_EXPECT(world, "I2", live == (stage->live != NULL) && !(live && stage->failed));
    WORLD_EXPECT(world, "I5", !stage->failed || world->timer_ms != VONK_NO_TIMER);
    WORLD_EXPECT(world, "I10", stage->strikes < world->config.max_consecutive_attempts);
}

static void check_job(test_world *world, const test_job *job) {
    WORLD_EXPECT(world, "I12", !job->must_fail);
    test_stages reached = reference_needs(world, job, false);
    bool moving = false;
    for (size_t i = 0; i < reached.len; i++) {
        const sched_stage *stage = reached.at[i];
        moving |= stage->live || stage->failed;
        if (world->advanced) WORLD_EXPECT(world, "I5", stage->live || !reference_can_start(world, stage));
    }
    WORLD_EXPECT(world, "I5", moving);
    vonk_vec_free(&reached);
}

/* Whether a waiting entry could certainly run on the executor now. */
static bool may_use(const sched_attempt *attempt, const sched_entry *entry, const sched_executor *executor) {
    if (entry->wait == WAIT_RETRY) {
        for (const sched_failure *failure = entry->failed_on; failure; failure = failure->next)
            if (failure->executor->host == executor->host) return false;
        return true;
    }
    for (size_t i = 0; i < entry->queue_count; i++) {
        const sched_queue *queue = attempt->entry_queues.at[entry->first_queue + i];
        bool here = queue == &attempt->anywhere || queue == vonk_idmap_get(&attempt->places, executor->place) ||
                    queue == vonk_idmap_get(&attempt->places, executor->host->place);
        if (queue == &attempt->no_preference || (here && queue->level <= attempt->level)) return true;
    }
    return false;
}

static void check_waiting(test_world *world, const sched_attempt *attempt, const sched_entry *entry) {
    int free_slots = 0, slots = 0;
    for (size_t i = 0; i < world->executors.len; i++) {
        const test_executor *executor = &world->executors.at[i];
        if (executor->lost) continue;
        slots += executor->slots;
        if (executor->running < executor->slots) free_slots += executor->slots - executor->running;
        if (!attempt->info.barrier && executor->running < executor->slots)
            WORLD_EXPECT(world, "I6", !may_use(attempt, entry, world->sched->executors.at[i]));
    }
    if (attempt->info.barrier)
        WORLD_EXPECT(world, "I6", !attempt->running && free_slots < attempt->info.task_count);
    else if (entry->wait == WAIT_RETRY)
        WORLD_EXPECT(world, "I6", !slots || free_slots < slots);
    else
        WORLD_EXPECT(world, "I6", !free_slots || world->timer_ms != VONK_NO_TIMER);
}

static void check_live_attempt(test_world *world, const sched_attempt *attempt) {
    bool all_done = true;
    for (int32_t index = 0; index < attempt->info.task_count; index++) {
        const sched_entry *entry = &attempt->entries[index];
        int copies = 0;
        for (size_t i = 0; i < world->tasks.len; i++) {
            const test_task *task = world->tasks.at[i];
            copies += task->info->attempt == &attempt->info && task->info->index == index && !task->killed;
        }
        bool done = reference_done(world, &attempt->info, entry->position);
        bool queued = entry->wait == WAIT_PLACE || entry->wait == WAIT_RETRY;
        WORLD_EXPECT(world, "I4", done + queued + (copies > 0) == 1 && copies <= 2);
        WORLD_EXPECT(world, "I10", entry->failures < world->config.max_task_failures);
        if (queued) check_waiting(world, attempt, entry);
        all_done &= done;
    }
    WORLD_EXPECT(world, "I4", !all_done);
}

static void check_tracker(test_world *world) {
    uint64_t epoch = world->sched->epoch;
    WORLD_EXPECT(world, "I7", epoch >= world->last_epoch);
    for (size_t id = 0; id < world->shuffles.len; id++) {
        test_shuffle *shuffle = world->shuffles.at[id];
        vonk_sched_outputs outputs = vonk_sched_map_outputs(world->sched, (int64_t)id);
        for (int32_t map = 0; map < shuffle->shuffle.parent->partitions; map++) {
            vonk_location at = outputs.at ? outputs.at[map] : (vonk_location){-1, -1};
            if (shuffle->last[map].executor >= 0 && at.task_id != shuffle->last[map].task_id)
                WORLD_EXPECT(world, "I7", at.executor < 0 && (epoch > world->last_epoch));
            shuffle->last[map] = at;
            if (at.executor < 0) continue;
            const test_executor *holder = &world->executors.at[at.executor];
            WORLD_EXPECT(world, "I7", at.task_id >= holder->first_trusted_task);
            WORLD_EXPECT(world, "I7", !holder->lost || world->config.outputs_outlive_executors);
        }
    }
    for (size_t id = 0; id < world->nodes.len; id++) {
        if (!vonk_sched_cached_size(world->sched, (int64_t)id).partitions) continue;
        for (int32_t partition = 0; partition < world->nodes.at[id]->node.partitions; partition++) {
            int32_t holder = vonk_sched_cached_at(world->sched, (int64_t)id, partition).executor;
            WORLD_EXPECT(world, "I7", holder < 0 || !world->executors.at[holder].lost);
        }
    }
    world->last_epoch = epoch;
}

void check_after_step(test_world *world) {
    world->last_changes = world->sched->changes;
    if (world->sched->broken) {
        WORLD_EXPECT(world, "I14", !world->active_jobs);
        for (size_t i = 0; i < world->tasks.len; i++) WORLD_EXPECT(world, "I14", world->tasks.at[i]->killed);
        return;
    }
    const sched_stage *stage;
    TAILQ_FOREACH (stage, &world->sched->stages, among_all) {
        check_stage(world, stage);
        if (stage->live) check_live_attempt(world, stage->live);
    }
    for (size_t i = 0; i < world->jobs.len; i++)
        if (!world->jobs.at[i]->ended) check_job(world, world->jobs.at[i]);
    check_tracker(world);
}

void check_nothing_left(test_world *world) {
    const vonk_sched *s = world->sched;
    WORLD_EXPECT(world, "I14", !world->active_jobs && !world->tasks.len && !world->attempts.len);
    WORLD_EXPECT(world, "I14", !s->jobs_by_id.count && !s->stages_by_id.count && !s->tasks_by_id.count);
    WORLD_EXPECT(world, "I14", TAILQ_EMPTY(&s->attempts) && TAILQ_EMPTY(&s->ready) && TAILQ_EMPTY(&s->failed));
    WORLD_EXPECT(world, "I14", !s->busy_pools.len && s->free_slots == s->slots && world->timer_ms == VONK_NO_TIMER);
    for (size_t i = 0; i < world->nodes.len; i++)
        while (world->nodes.at[i]->holds) world_hold(world, world->nodes.at[i], false);
    WORLD_EXPECT(world, "I14", s->broken || (!s->nodes.count && !s->shuffles.count && !s->spent_bytes));
}
