/* An executor's outgoing messages, and the replies that its tasks wait for. */
#include <inttypes.h>

#include "base/thread.h"
#include "cluster/worker.h"

typedef struct {
    vonk_link link;
    bool lost;
} peer_state;

bool vonk_tell_driver(vonk_worker *worker, vonk_wire_out *message) {
    pthread_mutex_lock(&worker->sending);
    bool sent = vonk_message_send(&worker->driver, worker->terms.id, message);
    pthread_mutex_unlock(&worker->sending);
    return sent;
}

/* NULL when out of memory. */
static peer_state *peer_named(vonk_worker *worker, int32_t id) {
    peer_state *peer = vonk_idmap_get(&worker->peers, (uint64_t)id);
    if (peer || !(peer = calloc(1, sizeof *peer)) || vonk_idmap_put(&worker->peers, (uint64_t)id, peer)) return peer;
    free(peer);
    return NULL;
}

vonk_status vonk_tell_peer(vonk_worker *worker, int32_t id, const char *address, vonk_wire_out *message,
                           vonk_error *err) {
    pthread_mutex_lock(&worker->sending);
    peer_state *peer = peer_named(worker, id);
    vonk_status status = peer && !message->failed ? VONK_OK : vonk_error_nomem(err);
    if (!status && !peer->lost && !peer->link.socket && address)
        status = vonk_link_open(&peer->link, worker->net, address, err);
    if (!status && !vonk_message_send(&peer->link, worker->terms.id, message)) {
        vonk_link_close(&peer->link, 0);
        status = vonk_error_set(err, VONK_EFETCH, peer->lost ? "it was lost" : "the connection is broken");
    }
    pthread_mutex_unlock(&worker->sending);
    vonk_vec_free(message);
    return status;
}

void vonk_begin_call(vonk_worker_task *task) {
    pthread_mutex_lock(&task->worker->lock);
    task->call++;
    vonk_message *stale = STAILQ_FIRST(&task->mail);
    STAILQ_INIT(&task->mail);
    pthread_mutex_unlock(&task->worker->lock);
    for (vonk_message *next = NULL; stale; stale = next) {
        next = STAILQ_NEXT(stale, queued);
        vonk_message_free(stale);
    }
}

vonk_wire_out vonk_begin_request(vonk_worker_task *task, vonk_message_kind kind) {
    vonk_begin_call(task);
    return vonk_message_begin(kind, task->launch.spec.id, task->call);
}

vonk_status vonk_await_mail(vonk_worker_task *task, bool patient, vonk_message **mail, vonk_error *err) {
    vonk_worker *worker = task->worker;
    /* Longer than the driver takes to find a frozen peer. Counted in beats, so time spent stopped is only one. */
    int64_t beat_ms = worker->terms.heartbeat_ms, left_ms = 2 * worker->terms.timeout_ms;
    pthread_mutex_lock(&worker->lock);
    while (STAILQ_EMPTY(&task->mail) && !task->launch.killed && left_ms > 0)
        if (!vonk_wait_until(&task->mail_came, &worker->lock, patient ? VONK_NO_DEADLINE : vonk_now_ms() + beat_ms))
            left_ms -= beat_ms;
    *mail = task->launch.killed ? NULL : STAILQ_FIRST(&task->mail);
    if (*mail) STAILQ_REMOVE_HEAD(&task->mail, queued);
    pthread_mutex_unlock(&worker->lock);
    if (*mail) return VONK_OK;
    if (left_ms > 0)
        vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
    else
        vonk_error_set(err, VONK_EFETCH, "no answer came in %" PRId64 " ms", 2 * worker->terms.timeout_ms);
    return left_ms > 0 ? VONK_ECANCELLED : VONK_EFETCH;
}

bool vonk_await_retry(vonk_worker_task *task, int32_t id) {
    vonk_worker *worker = task->worker;
    int64_t deadline_ms = vonk_now_ms() + worker->terms.fetch_retry_wait_ms;
    for (bool waiting = true;;) {
        vonk_begin_call(task);
        pthread_mutex_lock(&worker->sending);
        const peer_state *peer = vonk_idmap_get(&worker->peers, (uint64_t)id);
        bool lost = peer && peer->lost;
        pthread_mutex_unlock(&worker->sending);
        if (lost || task->launch.killed || !waiting) return !lost && !task->launch.killed;
        pthread_mutex_lock(&worker->lock);
        if (STAILQ_EMPTY(&task->mail) && !task->launch.killed)
            waiting = vonk_wait_until(&task->mail_came, &worker->lock, deadline_ms);
        pthread_mutex_unlock(&worker->lock);
    }
}

vonk_status vonk_call_driver(vonk_worker_task *task, vonk_wire_out *request, vonk_message **reply, vonk_error *err) {
    *reply = NULL;
    if (!vonk_tell_driver(task->worker, request)) {
        vonk_error_set(err, VONK_EIO, "the driver cannot be reached");
        return VONK_EIO;
    }
    do {
        vonk_message_free(*reply);
        vonk_status status = vonk_await_mail(task, true, reply, err);
        if (status) return status;
    } while ((*reply)->head.kind != VONK_MSG_REPLY);
    return vonk_reply_open(&(*reply)->body, err);
}

/* With the lock held. False when out of memory. */
static bool deliver(vonk_worker_task *task, vonk_message *message) {
    vonk_message *kept = vonk_message_keep(message);
    if (!kept) return false;
    STAILQ_INSERT_TAIL(&task->mail, kept, queued);
    pthread_cond_signal(&task->mail_came);
    return true;
}

vonk_status vonk_on_reply(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    pthread_mutex_lock(&worker->lock);
    vonk_worker_task *task = vonk_idmap_get(&worker->tasks, (uint64_t)message->head.task_id);
    bool done = !task || task->call != message->head.call || deliver(task, message);
    pthread_mutex_unlock(&worker->lock);
    return done ? VONK_OK : vonk_error_nomem(err);
}

vonk_status vonk_on_peer_lost(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    int32_t id = (int32_t)vonk_wire_get_bounded(&message->body, INT32_MAX);
    if (vonk_body_check(&message->body, err)) return err->status;
    vonk_close_streams_to(worker, id);
    pthread_mutex_lock(&worker->sending);
    peer_state *peer = peer_named(worker, id);
    if (peer) {
        vonk_link_close(&peer->link, 0);
        peer->lost = true;
    }
    pthread_mutex_unlock(&worker->sending);

    bool done = peer;
    vonk_message news = {.head = {.kind = VONK_MSG_PEER_LOST, .sender = id}};
    vonk_packet_init(&news.packet);
    pthread_mutex_lock(&worker->lock);
    for (size_t i = 0; i < worker->tasks.capacity; i++)
        if (worker->tasks.slots[i].value) done &= deliver(worker->tasks.slots[i].value, &news);
    pthread_mutex_unlock(&worker->lock);
    return done ? VONK_OK : vonk_error_nomem(err);
}
