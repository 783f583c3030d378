/* What a task reads of other executors: its shuffle input, and cached partitions. */
#include "base/thread.h"
#include "base/util.h"
#include "cluster/fetch.h"

/* Leaves the task's own segments, and hands out the others. */
static vonk_status share_out(vonk_fetch *self, const vonk_locations *locations, const int64_t *task_ids) {
    vonk_segments shares[VONK_MOST_PARTITIONS_AT_ONCE] = {0};
    bool sorted = true;
    for (size_t i = 0; sorted && i < self->segments.len; i++) {
        vonk_segment segment = self->segments.at[i];
        size_t place = segment.partition == VONK_OUTLINE ? 0 : (size_t)segment.partition;
        sorted = place >= self->request.count || vonk_segments_add(&shares[place], segment);
    }
    vonk_segments_free(&self->segments);
    self->segments = shares[0];
    for (size_t i = 1; i < self->request.count; i++) {
        if (sorted) vonk_give_advance(self->task->worker, task_ids[i], locations, &shares[i]);
        vonk_segments_free(&shares[i]);
    }
    return sorted ? VONK_OK : vonk_error_nomem(self->err);
}

static vonk_status read_others(vonk_fetch *self, const vonk_locations *locations) {
    vonk_worker_task *task = self->task;
    if (*self->request.partitions != task->launch.spec.partition)
        return vonk_fetch_with_retries(self, locations->holders.at, locations->holders.len);
    if (vonk_take_advance(task, locations, &self->segments)) return VONK_OK;
    int64_t task_ids[VONK_MOST_PARTITIONS_AT_ONCE];
    vonk_add_companions(task, &self->request, task_ids);
    bool alone = self->request.count == 1;
    vonk_status status = vonk_fetch_with_retries(self, locations->holders.at, locations->holders.len);
    return status || alone ? status : share_out(self, locations, task_ids);
}

static vonk_status read_own(vonk_fetch *self, const vonk_locations *locations) {
    const vonk_worker *worker = self->task->worker;
    for (size_t i = 0; i < locations->holders.len; i++) {
        const vonk_holder *holder = self->culprit = locations->holders.at[i];
        if (holder->executor != worker->terms.id) continue;
        vonk_map_locations own = {locations->shuffle_id, locations->version, holder->outputs.at, holder->outputs.len};
        return vonk_store_read_shuffle(worker->host.store, &own, holder->executor, *self->request.partitions,
                                       &self->segments, &self->at_fault, self->err);
    }
    return VONK_OK;
}

vonk_status vonk_worker_read_shuffle(const vonk_host *host, const vonk_task_spec *spec, const vonk_shuffle *shuffle,
                                     int32_t partition, vonk_segments *out, vonk_delivery **rest,
                                     vonk_fetch_failure *failure, vonk_error *err) {
    (void)host;
    vonk_worker_task *task = vonk_worker_task_of(spec);
    vonk_locations *locations = vonk_worker_locate(task, shuffle->id, failure, err);
    if (!locations) return err->status;
    vonk_fetch self = {task,
                       &task->launch.killed,
                       {.id = shuffle->id,
                        .count = 1,
                        .partitions = {partition},
                        .version = locations->version,
                        .fan_out = (size_t)shuffle->fan_out},
                       .err = err};
    int64_t start_ms = vonk_now_ms();
    vonk_status status = read_others(&self, locations);
    if (!status) vonk_count_remote_read(&self.segments, vonk_now_ms() - start_ms);
    if (!status) status = read_own(&self, locations);
    if (!status) vonk_fetch_sort_by_map(&self);
    if (!status && !vonk_segments_add_all(out, &self.segments)) status = vonk_error_nomem(err);
    if (!status && self.outliners.len && !(*rest = vonk_deliver_rest(&self, locations))) status = vonk_error_nomem(err);
    if (status == VONK_EFETCH && self.culprit) vonk_fetch_blame(&self, failure);
    vonk_fetch_free(&self);
    vonk_locations_release(locations);
    return status;
}

vonk_status vonk_worker_fetch_cached(const vonk_host *host, const vonk_task_spec *spec, const vonk_node *node,
                                     int32_t partition, vonk_segments *out, bool *found, vonk_error *err) {
    (void)host;
    vonk_worker_task *task = vonk_worker_task_of(spec);
    vonk_wire_out request = vonk_begin_request(task, VONK_MSG_LOCATE_CACHED);
    vonk_wire_put_u64(&request, (uint64_t)node->id);
    vonk_wire_put_u64(&request, (uint64_t)partition);
    vonk_message *reply = NULL;
    vonk_error cause;
    vonk_fetch self = {task,
                       &task->launch.killed,
                       {.cached = true, .id = node->id, .count = 1, .partitions = {partition}},
                       .err = &cause};
    vonk_status status = vonk_call_driver(task, &request, &reply, &cause);
    *found = false;
    if (!status) {
        vonk_holder holder = {.executor = (int32_t)vonk_wire_get_u64(&reply->body)};
        const char *address = NULL;
        vonk_pass_text(&(vonk_wire){.in = &reply->body}, &address);
        holder.address = (char *)address;
        if (address && holder.executor != task->worker->terms.id)
            *found = !(status = vonk_fetch_once(&self, (vonk_holder *[]){&holder}, 1));
    }
    if (*found && !vonk_segments_add_all(out, &self.segments)) status = vonk_error_nomem(&cause);
    vonk_fetch_free(&self);
    vonk_message_free(reply);
    /* What cannot be fetched can be computed again. */
    return !status || status == VONK_EFETCH ? VONK_OK : (*err = cause).status;
}
