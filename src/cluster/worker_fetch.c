/* Fetching shuffle output and cached partitions from other executors, on a task's thread. */
#include <inttypes.h>

#include "base/thread.h"
#include "base/util.h"
#include "cluster/worker.h"

typedef struct {
    vonk_holder *holder;
    vonk_channel *channel;
    bool answered;
    vonk_receiver receiver;
} source;

typedef struct {
    vonk_worker_task *task;
    vonk_fetch_request request;
    source sources[VONK_MOST_AWAITED]; /* the one that has waited longest for its turn is first */
    size_t open;
    vonk_segments segments; /* of the sources that are done */
    /* After VONK_EFETCH: whose fault it is, and which of its outputs. */
    const vonk_holder *culprit;
    int32_t at_fault;
    bool refused; /* so trying again is of no use */
    vonk_error *err;
} fetch;

static vonk_status ask(fetch *self, const source *from, bool with_list) {
    vonk_wire_out frame = {0};
    self->request.outputs = with_list ? from->holder->outputs : (vonk_output_list){0};
    vonk_pass_fetch_request(&(vonk_wire){.out = &frame}, &self->request, from->holder->executor);
    if (vonk_channel_write_frame(from->channel, &frame, self->err)) return self->err->status;
    return vonk_channel_flush(from->channel, self->err);
}

static vonk_status open_source(fetch *self, vonk_holder *holder) {
    const vonk_host *host = &self->task->worker->host;
    self->culprit = holder;
    vonk_channel *channel = vonk_borrow_channel(self->task, holder, self->err);
    if (!channel) return self->err->status;
    /* Just under a whole number of pages. */
    size_t block_bytes = vonk_min(host->working_bytes / 16, VONK_MIB - VONK_KIB);
    source *place = &self->sources[self->open++];
    *place =
        (source){holder, channel, .receiver = {.memory = host->memory, vonk_store_blocks(host->store), block_bytes}};
    return ask(self, place, !atomic_exchange(&holder->told, true));
}

static vonk_status take_answer(fetch *self, source *from, vonk_wire_in *in) {
    vonk_fetch_answer answer = vonk_wire_get_bounded(in, VONK_FETCHED_REFUSAL);
    if (answer == VONK_FETCHED_NEEDS_LIST) return ask(self, from, true);
    from->answered = true;
    if (answer == VONK_FETCHED_SEGMENTS) {
        vonk_status status = vonk_receive_table(&from->receiver, in, self->err);
        /* A partition is of use only if every holder has sent it. */
        if (!status) self->request.count = vonk_min(self->request.count, from->receiver.partitions);
        return status;
    }
    self->refused = true;
    vonk_pass_error(&(vonk_wire){.in = in}, self->err);
    self->at_fault = (int32_t)vonk_wire_get_bounded(in, vonk_max(from->holder->maps.len, 1) - 1);
    return self->err->status = VONK_EFETCH;
}

static vonk_status read_from(fetch *self, source *from) {
    if (from->answered) return vonk_receive_some(&from->receiver, from->channel, self->err);
    vonk_wire_out frame = {0};
    vonk_status status = vonk_channel_read_frame(from->channel, &frame, self->err);
    if (!status) status = take_answer(self, from, &(vonk_wire_in){.rest = {frame.at, frame.len}});
    vonk_vec_free(&frame);
    return status;
}

/* Reads from one source that has something, and then closes it or puts it last. */
static vonk_status take_turn(fetch *self) {
    vonk_channel *channels[VONK_MOST_AWAITED];
    for (size_t i = 0; i < self->open; i++) channels[i] = self->sources[i].channel;
    size_t which = 0;
    vonk_status status = vonk_channel_await_any(channels, self->open, &which, self->err);
    self->culprit = self->sources[which].holder;
    if (status || read_from(self, &self->sources[which])) return self->err->status;
    source served = self->sources[which];
    memmove(&self->sources[which], &self->sources[which + 1], (--self->open - which) * sizeof served);
    if (!served.answered || !vonk_receiver_is_done(&served.receiver)) {
        self->sources[self->open++] = served;
        return VONK_OK;
    }
    vonk_return_channel(self->task->worker, served.holder->executor, served.channel);
    bool added = vonk_segments_add_all(&self->segments, &served.receiver.segments);
    vonk_receiver_free(&served.receiver);
    return added ? VONK_OK : vonk_error_nomem(self->err);
}

/* Fetches from every holder but this executor. Each reducer starts at another one, which spreads the load. */
static vonk_status fetch_all(fetch *self, vonk_holder *const *holders, size_t count) {
    vonk_status status = VONK_OK;
    for (size_t next = 0; !status && (next < count || self->open);) {
        if (self->task->launch.killed) {
            status = vonk_error_set(self->err, VONK_ECANCELLED, "the task was killed");
        } else if (next < count && self->open < VONK_MOST_AWAITED) {
            vonk_holder *holder = holders[(next++ + (size_t)*self->request.partitions) % count];
            if (holder->executor != self->task->worker->terms.id) status = open_source(self, holder);
        } else {
            status = take_turn(self);
        }
    }
    while (self->open) {
        vonk_channel_close(self->sources[--self->open].channel);
        vonk_receiver_free(&self->sources[self->open].receiver);
    }
    return status;
}

static vonk_status fetch_with_retries(fetch *self, const vonk_locations *locations) {
    for (int64_t retries = self->task->worker->terms.fetch_retries;; retries--) {
        vonk_status status = fetch_all(self, locations->holders.at, locations->holders.len);
        if (status != VONK_EFETCH || self->refused || !retries ||
            !vonk_await_retry(self->task, self->culprit->executor))
            return status;
        vonk_segments_free(&self->segments);
        self->segments = (vonk_segments){0};
        self->err->status = VONK_OK; /* it may be the task's own, and would then fail it */
    }
}

/* Leaves the task's own segments, and hands out the others. */
static vonk_status share_out(fetch *self, const vonk_locations *locations, const int64_t *task_ids) {
    vonk_segments shares[VONK_MOST_PARTITIONS_AT_ONCE] = {0};
    bool sorted = true;
    for (size_t i = 0; sorted && i < self->segments.len; i++) {
        vonk_segment segment = self->segments.at[i];
        sorted =
            (size_t)segment.partition >= self->request.count || vonk_segments_add(&shares[segment.partition], segment);
    }
    vonk_segments_free(&self->segments);
    self->segments = shares[0];
    for (size_t i = 1; i < self->request.count; i++) {
        if (sorted) vonk_give_advance(self->task->worker, task_ids[i], locations, &shares[i]);
        vonk_segments_free(&shares[i]);
    }
    return sorted ? VONK_OK : vonk_error_nomem(self->err);
}

static vonk_status read_others(fetch *self, const vonk_locations *locations) {
    vonk_worker_task *task = self->task;
    if (*self->request.partitions != task->launch.spec.partition) return fetch_with_retries(self, locations);
    if (vonk_take_advance(task, locations, &self->segments)) return VONK_OK;
    int64_t task_ids[VONK_MOST_PARTITIONS_AT_ONCE];
    vonk_add_companions(task, &self->request, task_ids);
    bool alone = self->request.count == 1;
    vonk_status status = fetch_with_retries(self, locations);
    return status || alone ? status : share_out(self, locations, task_ids);
}

static vonk_status read_own(fetch *self, const vonk_locations *locations) {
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

static int by_map(const void *left, const void *right) {
    const vonk_segment *a = left, *b = right;
    return a->map != b->map ? a->map - b->map : a->partition - b->partition;
}

/* The segments of one map keep their order: meanwhile `partition` holds each one's position. */
static void sort_by_map(vonk_segments *segments, int32_t partition) {
    for (size_t i = 0; i < segments->len; i++) segments->at[i].partition = (int32_t)i;
    if (segments->len) qsort(segments->at, segments->len, sizeof *segments->at, by_map);
    for (size_t i = 0; i < segments->len; i++) segments->at[i].partition = partition;
}

vonk_status vonk_worker_read_shuffle(const vonk_host *host, const vonk_task_spec *spec, const vonk_shuffle *shuffle,
                                     int32_t partition, vonk_segments *out, vonk_fetch_failure *failure,
                                     vonk_error *err) {
    (void)host;
    vonk_worker_task *task = vonk_worker_task_of(spec);
    vonk_locations *locations = vonk_worker_locate(task, shuffle->id, failure, err);
    if (!locations) return err->status;
    fetch self = {
        task, {.id = shuffle->id, .count = 1, .partitions = {partition}, .version = locations->version}, .err = err};
    int64_t start_ms = vonk_now_ms();
    vonk_status status = read_others(&self, locations);
    if (!status) vonk_count_remote_read(&self.segments, vonk_now_ms() - start_ms);
    if (!status) status = read_own(&self, locations);
    if (!status) sort_by_map(&self.segments, partition);
    if (!status && !vonk_segments_add_all(out, &self.segments)) status = vonk_error_nomem(err);
    if (status == VONK_EFETCH && self.culprit) {
        const vonk_holder *holder = self.culprit;
        *failure = (vonk_fetch_failure){shuffle->id, holder->outputs.at[self.at_fault].task_id,
                                        holder->maps.at[self.at_fault], holder->executor};
        vonk_error_prefix(err, "reading shuffle %" PRId64 " map %d from executor %d", shuffle->id, failure->map,
                          holder->executor);
    }
    vonk_segments_free(&self.segments);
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
    fetch self = {task, {.cached = true, .id = node->id, .count = 1, .partitions = {partition}}, .err = &cause};
    vonk_status status = vonk_call_driver(task, &request, &reply, &cause);
    *found = false;
    if (!status) {
        vonk_holder holder = {.executor = (int32_t)vonk_wire_get_u64(&reply->body)};
        const char *address = NULL;
        vonk_pass_text(&(vonk_wire){.in = &reply->body}, &address);
        holder.address = (char *)address;
        if (address && holder.executor != task->worker->terms.id)
            *found = !(status = fetch_all(&self, (vonk_holder *[]){&holder}, 1));
    }
    if (*found && !vonk_segments_add_all(out, &self.segments)) status = vonk_error_nomem(&cause);
    vonk_segments_free(&self.segments);
    vonk_message_free(reply);
    /* What cannot be fetched can be computed again. */
    return !status || status == VONK_EFETCH ? VONK_OK : (*err = cause).status;
}
