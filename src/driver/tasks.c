#include "driver/tasks.h"

#include <assert.h>
#include <inttypes.h>

#include "driver/accumulators.h"
#include "driver/event_log.h"
#include "driver/job.h"

/* What an attempt's tasks share. It keeps all that they read alive, as they may outlast their job. */
typedef struct {
    vonk_chore chore;
    vonk_reader reader;
    vonk_node *node;
    vonk_shuffle *shuffle;
    vonk_job *job;              /* NULL in a map stage */
    vonk_action action;         /* the job's, as it was then */
    vonk_properties properties; /* those of the oldest job that needs it */
} attempt;

/* There is one for each slot, so a launch allocates nothing. */
typedef struct vonk_running_task {
    vonk_launch launch;
    bool refused;
    SLIST_ENTRY(vonk_running_task) link;
    vonk_error refusal;
} running_task;

vonk_site vonk_stage_site(const vonk_shuffle *shuffle, const vonk_job *job) {
    return shuffle ? shuffle->parent->site : job->site;
}

static void free_attempt(vonk_chore *chore) {
    attempt *closed = (attempt *)chore;
    vonk_node_release(closed->node);
    vonk_shuffle_release(closed->shuffle);
    if (closed->job) vonk_job_release(closed->job);
    vonk_properties_free(&closed->properties);
    free(closed);
}

void vonk_attempt_open(vonk_ctx *ctx, vonk_attempt_info *info, vonk_error *err) {
    attempt *opened = info->data = calloc(1, sizeof *opened);
    if (!opened || !vonk_properties_set_all(&opened->properties, &((vonk_job *)info->job)->properties)) {
        if (opened) free_attempt(&opened->chore);
        vonk_error_nomem(err);
        return;
    }
    opened->chore.run = free_attempt;
    opened->node = vonk_node_retain(info->node);
    opened->shuffle = vonk_shuffle_retain(info->shuffle);
    vonk_reader_enter(ctx, &opened->reader);
    if (info->shuffle) return;
    opened->job = vonk_job_retain(info->job);
    opened->job->open_attempts++;
    opened->action = opened->job->action;
}

void vonk_attempt_close(vonk_ctx *ctx, const vonk_attempt_info *info) {
    attempt *closed = info->data;
    if (closed->job && !--closed->job->open_attempts) pthread_cond_broadcast(&closed->job->changed);
    if (ctx->backend->class->forget_attempt) ctx->backend->class->forget_attempt(ctx->backend, info);
    vonk_reader_leave(ctx, &closed->reader);
    vonk_after_unlock(ctx, &closed->chore);
}

void vonk_task_launch(vonk_ctx *ctx, vonk_task_info *info) {
    const attempt *shared = info->attempt->data;
    running_task *task = info->data = SLIST_FIRST(&ctx->tasks.spare);
    assert(task);
    SLIST_REMOVE_HEAD(&ctx->tasks.spare, link);
    task->launch.info = info;
    task->launch.spec = (vonk_task_spec){.id = info->id,
                                         .partition = info->partition,
                                         .attempt = info->number,
                                         .node = shared->node,
                                         .shuffle = shared->shuffle,
                                         .action = shared->job ? &shared->action : NULL,
                                         .stage_id = info->attempt->stage_id,
                                         .stage_attempt = info->attempt->number,
                                         .task_count = info->attempt->task_count,
                                         .properties = &shared->properties};
    if (vonk_idmap_put(&ctx->tasks.running, (uint64_t)info->id, task))
        task->refused = ctx->backend->class->launch(ctx->backend, &task->launch, &task->refusal);
    else
        task->refused = vonk_error_nomem(&task->refusal);
    if (task->refused) SLIST_INSERT_HEAD(&ctx->tasks.unlaunched, task, link);
}

void vonk_task_kill(vonk_ctx *ctx, const vonk_command *command) {
    running_task *task = command->kill.task->data;
    if (!task->refused) ctx->backend->class->kill(ctx->backend, &task->launch, command->kill.interrupt);
}

void vonk_task_retire(vonk_ctx *ctx, const vonk_command *command) {
    const vonk_task_info *info = command->end_task.task;
    running_task *task = info->data;
    vonk_job *job = ((const attempt *)info->attempt->data)->job;
    if (command->end_task.accepted) {
        vonk_task_report *report = command->end_task.report;
        if (job) vonk_job_accept(job, info->position, report);
        vonk_accumulators_accept(ctx, &report->updates, command->end_task.apply_updates && !(job && job->engine_pass));
    }
    if (task->refused) SLIST_REMOVE(&ctx->tasks.unlaunched, task, vonk_running_task, link);
    vonk_idmap_remove(&ctx->tasks.running, (uint64_t)info->id);
    SLIST_INSERT_HEAD(&ctx->tasks.spare, task, link);
}

bool vonk_tasks_fail_unlaunched(vonk_ctx *ctx, int64_t now_ms) {
    const running_task *task = SLIST_FIRST(&ctx->tasks.unlaunched);
    if (!task) return false;
    vonk_error cause = task->refusal; /* the step may use the task's record again */
    vonk_task_end end = {task->launch.spec.id, VONK_TASK_FAILED, .status = cause.status, .message = cause.message};
    vonk_sched_step(ctx->sched, now_ms, &(vonk_event){VONK_EVENT_TASK_ENDED, .task = end});
    return true;
}

static vonk_task_outcome outcome_of(vonk_status status) {
    switch (status) {
    case VONK_OK: return VONK_TASK_SUCCEEDED;
    case VONK_ECANCELLED: return VONK_TASK_KILLED;
    case VONK_EFETCH: return VONK_TASK_FETCH_FAILED;
    case VONK_ELIMIT: return VONK_TASK_FATAL;
    default: return VONK_TASK_FAILED;
    }
}

static vonk_task_end describe_end(const vonk_task_spec *spec, vonk_task_report *report) {
    vonk_task_end end = {spec->id, outcome_of(report->error.status), report, .status = report->error.status};
    end.brief = report->brief;
    end.unstarted = report->unstarted;
    if (end.status) {
        end.message = report->error.message;
        end.fetch.shuffle_id = report->fetch.shuffle_id;
        end.fetch.task_id = report->fetch.task_id;
        end.fetch.map = report->fetch.map;
        end.fetch.executor = report->fetch.executor;
    } else {
        end.bytes = spec->shuffle ? report->shuffle_bytes : report->result.len;
        end.checksum = report->checksum;
        end.partition_bytes = report->partition_bytes.len ? report->partition_bytes.at : NULL;
        end.cached = report->cached.at;
        end.cached_count = report->cached.len;
    }
    return end;
}

static void task_ended(void *owner, int64_t task_id, vonk_task_report *report) {
    vonk_ctx *ctx = owner;
    vonk_lock(ctx);
    const running_task *task = vonk_idmap_get(&ctx->tasks.running, (uint64_t)task_id);
    if (task) {
        const vonk_task_info *info = task->launch.info;
        const attempt *shared = info->attempt->data;
        vonk_task_failure failure = {&report->error, vonk_stage_site(shared->shuffle, shared->job),
                                     info->attempt->stage_id, info->partition, info->number + 1};
        if (report->error.status)
            ctx->tasks.failure = &failure;
        else
            vonk_accumulators_drop_repeats(ctx, &report->updates);
        vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_TASK_ENDED, .task = describe_end(&task->launch.spec, report)});
        ctx->tasks.failure = NULL;
        if (shared->job) vonk_job_check_size(shared->job);
    }
    vonk_unlock(ctx);
    if (vonk_has_fleet(ctx)) vonk_event_log_catch_up(ctx->event_log);
}

static void task_starting(void *owner) { vonk_event_log_catch_up(((vonk_ctx *)owner)->event_log); }

static vonk_status executor_added(void *owner, const vonk_event_executor *executor, vonk_error *err) {
    vonk_ctx *ctx = owner;
    int64_t lacking = executor->cores / ctx->settings.task_cpus + executor->queue_slots;
    vonk_lock(ctx);
    for (running_task *task; lacking && (task = malloc(sizeof *task)); lacking--)
        SLIST_INSERT_HEAD(&ctx->tasks.spare, task, link);
    if (!lacking) {
        vonk_event_log_executor(ctx->event_log, executor, true);
        vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_EXECUTOR_ADDED, .executor = *executor});
    }
    vonk_unlock(ctx);
    return lacking ? vonk_error_nomem(err) : VONK_OK;
}

static void executor_lost(void *owner, const vonk_event_executor *executor) {
    vonk_ctx *ctx = owner;
    vonk_lock(ctx);
    vonk_event_log_executor(ctx->event_log, executor, false);
    vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_EXECUTOR_LOST, .executor = *executor});
    vonk_unlock(ctx);
}

static vonk_status locate_outputs(void *owner, int64_t shuffle_id,
                                  vonk_status (*use)(const vonk_map_locations *locations, void *argument),
                                  void *argument, vonk_fetch_failure *failure, vonk_error *err) {
    vonk_ctx *ctx = owner;
    vonk_status status = VONK_OK;
    vonk_lock(ctx);
    vonk_sched_outputs outputs = vonk_sched_map_outputs(ctx->sched, shuffle_id);
    if (outputs.missing) {
        int32_t map = 0;
        while (outputs.at && outputs.at[map].executor >= 0) map++;
        *failure = (vonk_fetch_failure){shuffle_id, -1, map, -1};
        status = vonk_error_set(err, VONK_EFETCH, "shuffle %" PRId64 " has no output of map %d", shuffle_id, map);
    } else {
        status = use(&(vonk_map_locations){shuffle_id, outputs.version, outputs.at, (size_t)outputs.count}, argument);
    }
    pthread_mutex_unlock(&ctx->lock); /* no step was taken, and a task is no place for the listener */
    return status;
}

static int32_t locate_cached(void *owner, int64_t node_id, int32_t partition) {
    vonk_ctx *ctx = owner;
    vonk_lock(ctx);
    int32_t executor = vonk_sched_cached_at(ctx->sched, node_id, partition).executor;
    vonk_unlock(ctx);
    return executor;
}

static void no_more_executors(void *owner, const char *why) {
    vonk_tell(owner, &(vonk_event){VONK_EVENT_NO_MORE_EXECUTORS, .executor = {.message = why}});
}

vonk_backend_events vonk_task_events(vonk_ctx *ctx) {
    return (vonk_backend_events){.owner = ctx,
                                 .executor_added = executor_added,
                                 .executor_lost = executor_lost,
                                 .task_starting = task_starting,
                                 .task_ended = task_ended,
                                 .locate_outputs = locate_outputs,
                                 .locate_cached = locate_cached,
                                 .no_more_executors = no_more_executors};
}

void vonk_tasks_destroy(vonk_ctx *ctx) {
    for (running_task *task; (task = SLIST_FIRST(&ctx->tasks.spare)); free(task))
        SLIST_REMOVE_HEAD(&ctx->tasks.spare, link);
    vonk_idmap_free(&ctx->tasks.running);
}
