/* Stages and tasks in an executor process. The driver forgets a stage only after all its tasks have reported. */
#include <stdio.h>

#include "base/thread.h"
#include "cluster/worker.h"
#include "graph/wire.h"

typedef struct {
    vonk_task_spec shared; /* by its tasks */
    vonk_properties properties;
    vonk_parcel parcel;
    vonk_error failure; /* to unpack it, which its tasks report */
} stage;

static void free_stage(stage *old) {
    if (!old) return;
    vonk_parcel_free(&old->parcel);
    vonk_properties_free(&old->properties);
    free(old);
}

vonk_status vonk_on_stage(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    uint64_t serial = vonk_wire_get_u64(&message->body);
    stage *new = calloc(1, sizeof *new);
    if (!new || !vonk_idmap_put(&worker->stages, serial, new)) {
        free(new);
        return vonk_error_nomem(err);
    }
    new->parcel = (vonk_parcel){
        {.in = &message->body}, worker->schemas, {.memory = worker->host.memory}, .broadcasts = &worker->broadcasts};
    vonk_pass_stage_facts(&new->parcel.wire, &new->shared, &new->properties);
    vonk_stage_plan plan = {0};
    vonk_pass_stage(&new->parcel, &plan);
    if (vonk_parcel_finish(&new->parcel, &new->failure))
        vonk_error_prefix(&new->failure, "executor %d could not take the stage", worker->terms.id);
    new->shared.in_executor = true;
    new->shared.node = plan.node;
    new->shared.shuffle = plan.shuffle;
    new->shared.action = plan.action;
    return VONK_OK;
}

vonk_status vonk_on_forget_stage(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    uint64_t serial = vonk_wire_get_u64(&message->body);
    if (vonk_body_check(&message->body, err)) return err->status;
    free_stage(vonk_idmap_remove(&worker->stages, serial));
    return VONK_OK;
}

static void forget_task(vonk_worker *worker, int64_t id) {
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_remove(&worker->tasks, (uint64_t)id);
    worker->ended++;
    pthread_mutex_unlock(&worker->lock);
    if (!task) return;
    if (!STAILQ_EMPTY(&task->mail)) vonk_begin_call(task);
    pthread_cond_destroy(&task->mail_came);
    free(task);
}

static bool send_report(vonk_worker *worker, int64_t task_id, const vonk_task_report *report) {
    vonk_wire_out message = vonk_message_begin(VONK_MSG_REPORT, task_id, 0);
    vonk_write_report(&message, report);
    return vonk_tell_driver(worker, &message);
}

void vonk_worker_report(void *owner, int64_t task_id, vonk_task_report *report) {
    vonk_worker *worker = owner;
    /* What a task printed appears before its job returns. */
    (void)fflush(stdout);
    forget_task(worker, task_id);
    if (send_report(worker, task_id, report)) return;
    vonk_error_set(&report->error, VONK_ENOMEM, "out of memory for sending the task's result");
    /* The driver would wait for ever. */
    if (!send_report(worker, task_id, report)) _Exit(EXIT_FAILURE);
}

int64_t vonk_worker_give_back(vonk_worker *worker, int64_t now_ms) {
    enum { PATIENCE_MS = 25 };
    pthread_mutex_lock(&worker->lock);
    int64_t surplus = (int64_t)worker->tasks.count - worker->terms.slots;
    bool moved = worker->ended != worker->ended_seen;
    worker->ended_seen = worker->ended;
    pthread_mutex_unlock(&worker->lock);
    if (surplus > 0 && (moved || !worker->give_back_ms)) worker->give_back_ms = now_ms + PATIENCE_MS;
    if (surplus > 0 && now_ms < worker->give_back_ms) return worker->give_back_ms;
    for (const vonk_launch *launch; surplus-- > 0 && (launch = vonk_threads_take_back(worker->slots));) {
        vonk_task_report report = {{VONK_ECANCELLED, "it was queued behind a slow task"}, .unstarted = true};
        vonk_worker_report(worker, launch->spec.id, &report);
    }
    worker->give_back_ms = 0;
    return VONK_NO_DEADLINE;
}

static vonk_status start_task(vonk_worker *worker, const vonk_task_spec *spec, uint64_t epoch, vonk_error *err) {
    vonk_worker_task *task = malloc(sizeof *task);
    if (!task) return vonk_error_nomem(err);
    *task = (vonk_worker_task){{.spec = *spec}, worker, epoch, .mail_came = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&task->mail);
    pthread_mutex_lock(&worker->lock);
    bool listed = vonk_idmap_put(&worker->tasks, (uint64_t)spec->id, task);
    pthread_mutex_unlock(&worker->lock);
    if (listed) return worker->slots->class->launch(worker->slots, &task->launch, err);
    free(task);
    return vonk_error_nomem(err);
}

vonk_status vonk_on_launch(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_wire_in *in = &message->body;
    const stage *of = vonk_idmap_get(&worker->stages, vonk_wire_get_u64(in));
    if (!of) return vonk_error_set(err, VONK_ECORRUPT, "a task came without its stage");
    vonk_task_spec spec = of->shared;
    spec.id = message->head.task_id;
    spec.partition = (int32_t)vonk_wire_get_bounded(in, of->failure.status ? INT32_MAX : spec.node->partitions - 1);
    spec.attempt = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    uint64_t epoch = vonk_wire_get_u64(in);
    if (vonk_body_check(in, err)) return err->status;
    if (of->failure.status || start_task(worker, &spec, epoch, err))
        vonk_worker_report(worker, spec.id, &(vonk_task_report){.error = of->failure.status ? of->failure : *err});
    return VONK_OK;
}

vonk_status vonk_on_kill(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    bool interrupt = vonk_wire_get_bounded(&message->body, 1);
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_get(&worker->tasks, (uint64_t)message->head.task_id);
    if (task) {
        worker->slots->class->kill(worker->slots, &task->launch, interrupt);
        pthread_cond_signal(&task->mail_came);
        if (worker->config.on_kill) worker->config.on_kill(worker->config.owner, message->head.task_id, interrupt);
    }
    pthread_mutex_unlock(&worker->lock);
    return vonk_body_check(&message->body, err);
}
