/* An executor's messages to the driver, and the replies that its tasks wait for. */
#include "cluster/worker.h"

bool vonk_tell_driver(vonk_worker *worker, vonk_wire_out *message) {
    pthread_mutex_lock(&worker->sending);
    bool sent = vonk_message_send(&worker->driver, worker->terms.id, message);
    pthread_mutex_unlock(&worker->sending);
    return sent;
}

vonk_wire_out vonk_begin_request(vonk_worker_task *task, vonk_message_kind kind) {
    pthread_mutex_lock(&task->worker->lock);
    task->call++;
    vonk_message_free(task->reply); /* to a call that a kill cut short */
    task->reply = NULL;
    pthread_mutex_unlock(&task->worker->lock);
    return vonk_message_begin(kind, task->launch.spec.id, task->call);
}

vonk_status vonk_call_driver(vonk_worker_task *task, vonk_wire_out *request, vonk_message **reply, vonk_error *err) {
    vonk_worker *worker = task->worker;
    *reply = NULL;
    if (!vonk_tell_driver(worker, request)) {
        vonk_error_set(err, VONK_EIO, "the driver cannot be reached");
        return VONK_EIO;
    }
    pthread_mutex_lock(&worker->lock);
    while (!task->reply && !task->launch.killed) pthread_cond_wait(&task->stirred, &worker->lock);
    *reply = task->reply;
    task->reply = NULL;
    pthread_mutex_unlock(&worker->lock);
    if (*reply) return vonk_reply_open(&(*reply)->body, err);
    vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
    return VONK_ECANCELLED;
}

vonk_status vonk_on_reply(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_get(&worker->tasks, (uint64_t)message->head.task_id);
    bool wanted = task && task->call == message->head.call && !task->reply;
    bool delivered = wanted && (task->reply = vonk_message_keep(message));
    if (delivered) pthread_cond_broadcast(&task->stirred);
    pthread_mutex_unlock(&worker->lock);
    return wanted == delivered ? VONK_OK : vonk_error_nomem(err);
}
