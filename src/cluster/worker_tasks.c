/* An executor process's tasks, from launch to report. */
#include <stdio.h>

#include "base/thread.h"
#include "cluster/worker.h"

void vonk_stir_tasks(vonk_worker *worker) {
    for (size_t i = 0; i < worker->tasks.capacity; i++) {
        vonk_worker_task *task = worker->tasks.slots[i].value;
        if (task) pthread_cond_broadcast(&task->stirred);
    }
}

static void forget_task(vonk_worker *worker, int64_t id) {
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_remove(&worker->tasks, (uint64_t)id);
    worker->ended++;
    pthread_mutex_unlock(&worker->lock);
    if (!task) return;
    vonk_message_free(task->reply);
    vonk_free_advances(task);
    pthread_cond_destroy(&task->stirred);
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

static vonk_status start_task(vonk_worker *worker, const vonk_worker_task *described, vonk_error *err) {
    vonk_worker_task *task = malloc(sizeof *task);
    if (!task) return vonk_error_nomem(err);
    memcpy(task, described, sizeof *task);
    pthread_mutex_lock(&worker->lock);
    bool listed = vonk_idmap_put(&worker->tasks, (uint64_t)task->launch.spec.id, task);
    pthread_mutex_unlock(&worker->lock);
    if (listed) return worker->slots->class->launch(worker->slots, &task->launch, err);
    free(task);
    return vonk_error_nomem(err);
}

vonk_status vonk_on_launch(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_wire_in *in = &message->body;
    vonk_worker_task task = {.worker = worker, .stirred = PTHREAD_COND_INITIALIZER};
    if (!(task.stage = vonk_idmap_get(&worker->stages, vonk_wire_get_u64(in))))
        return vonk_error_set(err, VONK_ECORRUPT, "a task came without its stage");
    task.launch.spec = vonk_worker_stage_facts(task.stage);
    task.launch.spec.id = message->head.task_id;
    task.launch.spec.partition = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    task.launch.spec.attempt = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    task.epoch = vonk_wire_get_u64(in);
    if (vonk_body_check(in, err)) return err->status;
    if (start_task(worker, &task, err))
        vonk_worker_report(worker, task.launch.spec.id, &(vonk_task_report){.error = *err});
    return VONK_OK;
}

vonk_status vonk_on_kill(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    bool interrupt = vonk_wire_get_bounded(&message->body, 1);
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_get(&worker->tasks, (uint64_t)message->head.task_id);
    if (task) {
        worker->slots->class->kill(worker->slots, &task->launch, interrupt);
        pthread_cond_broadcast(&task->stirred);
        if (worker->config.on_kill) worker->config.on_kill(worker->config.owner, message->head.task_id, interrupt);
    }
    pthread_mutex_unlock(&worker->lock);
    return vonk_body_check(&message->body, err);
}
