/* The other executors: which are lost, and the channels to them that no task is using. */
#include "base/thread.h"
#include "cluster/worker.h"

/* Kept for good, as tasks point to it. */
typedef struct {
    atomic_bool lost;
    VONK_VEC(vonk_channel *) idle;
} peer_state;

/* With the lock held. NULL when out of memory. */
static peer_state *peer_named(vonk_worker *worker, int32_t id) {
    peer_state *peer = vonk_idmap_get(&worker->peers, (uint64_t)id);
    if (peer || !(peer = calloc(1, sizeof *peer)) || vonk_idmap_put(&worker->peers, (uint64_t)id, peer)) return peer;
    free(peer);
    return NULL;
}

vonk_channel *vonk_borrow_channel(vonk_worker *worker, const vonk_holder *holder, const atomic_bool *given_up,
                                  vonk_error *err) {
    pthread_mutex_lock(&worker->lock);
    peer_state *peer = peer_named(worker, holder->executor);
    vonk_channel *channel = peer && peer->idle.len ? peer->idle.at[--peer->idle.len] : NULL;
    pthread_mutex_unlock(&worker->lock);
    if (!peer) return vonk_error_nomem(err), NULL;
    vonk_patience patience = {worker->server.patience.silence_ms, given_up, &peer->lost};
    if (channel) return channel->socket.patience = patience, channel;
    if (vonk_patience_check(&patience, &(int64_t){-VONK_SLICE_MS}, err)) return NULL;
    return vonk_channel_connect(holder->address, worker->server.key, patience, err);
}

void vonk_return_channel(vonk_worker *worker, int32_t id, vonk_channel *channel) {
    vonk_channel_rest(channel);
    pthread_mutex_lock(&worker->lock);
    peer_state *peer = peer_named(worker, id);
    bool kept = peer && !peer->lost && vonk_vec_push(&peer->idle, channel);
    pthread_mutex_unlock(&worker->lock);
    if (!kept) vonk_channel_close(channel);
}

static void close_idle(peer_state *peer) {
    while (peer->idle.len) vonk_channel_close(peer->idle.at[--peer->idle.len]);
    vonk_vec_free(&peer->idle);
}

bool vonk_await_retry(vonk_worker_task *task, int32_t id, const atomic_bool *given_up) {
    vonk_worker *worker = task->worker;
    int64_t deadline_ms = vonk_now_ms() + worker->terms.fetch_retry_wait_ms;
    pthread_mutex_lock(&worker->lock);
    peer_state *peer = peer_named(worker, id);
    if (peer) close_idle(peer); /* what broke one may have broken them all */
    while (peer && !peer->lost && !*given_up && vonk_wait_until(&task->stirred, &worker->lock, deadline_ms)) continue;
    pthread_mutex_unlock(&worker->lock);
    return peer && !peer->lost && !*given_up;
}

vonk_status vonk_on_peer_lost(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    int32_t id = (int32_t)vonk_wire_get_bounded(&message->body, INT32_MAX);
    if (vonk_body_check(&message->body, err)) return err->status;
    pthread_mutex_lock(&worker->lock);
    peer_state *peer = peer_named(worker, id);
    if (peer) {
        peer->lost = true;
        close_idle(peer);
    }
    worker->losses++;
    vonk_stir_tasks(worker);
    pthread_mutex_unlock(&worker->lock);
    return peer ? VONK_OK : vonk_error_nomem(err);
}
