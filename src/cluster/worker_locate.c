/* What an executor remembers of where each shuffle's outputs are. */
#include "cluster/worker.h"

vonk_status vonk_on_locations(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_wire_in *in = &message->body;
    uint64_t shuffle_id = vonk_wire_get_u64(in), epoch = vonk_wire_get_u64(in), version = vonk_wire_get_u64(in);
    if (vonk_body_check(in, err)) return err->status;
    vonk_locations *new = NULL;
    if (in->rest.len && !(new = vonk_locations_read(in, err))) return err->status;
    pthread_mutex_lock(&worker->lock);
    vonk_locations *known = vonk_idmap_get(&worker->locations, shuffle_id), *unused = new;
    bool replaces = new && (!known || known->version != version);
    bool stored = replaces && vonk_idmap_put(&worker->locations, shuffle_id, new);
    if (stored) {
        unused = known;
        known = new;
    }
    if (known && known->version == version && epoch > known->epoch) known->epoch = epoch;
    pthread_mutex_unlock(&worker->lock);
    vonk_locations_release(unused);
    return stored == replaces ? VONK_OK : vonk_error_nomem(err);
}

void vonk_forget_locations(vonk_worker *worker, int64_t shuffle_id) {
    pthread_mutex_lock(&worker->lock);
    vonk_locations *old = vonk_idmap_remove(&worker->locations, (uint64_t)shuffle_id);
    pthread_mutex_unlock(&worker->lock);
    vonk_locations_release(old);
}

vonk_locations *vonk_worker_locate(vonk_worker_task *task, int64_t shuffle_id, vonk_fetch_failure *failure,
                                   vonk_error *err) {
    vonk_worker *worker = task->worker;
    for (vonk_status status = VONK_OK; !status;) {
        pthread_mutex_lock(&worker->lock);
        vonk_locations *known = vonk_idmap_get(&worker->locations, (uint64_t)shuffle_id);
        uint64_t version = known ? known->version : UINT64_MAX;
        bool current = known && known->epoch >= task->epoch;
        if (current) known->refs++;
        pthread_mutex_unlock(&worker->lock);
        if (current) return known;

        vonk_wire_out request = vonk_begin_request(task, VONK_MSG_LOCATE_OUTPUTS);
        vonk_wire_put_u64(&request, (uint64_t)shuffle_id);
        vonk_wire_put_u64(&request, task->epoch);
        vonk_wire_put_u64(&request, version);
        vonk_message *reply = NULL;
        status = vonk_call_driver(task, &request, &reply, err);
        if (status == VONK_EFETCH) vonk_pass_fetch_failure(&(vonk_wire){.in = &reply->body}, failure);
        vonk_message_free(reply);
    }
    return NULL;
}
