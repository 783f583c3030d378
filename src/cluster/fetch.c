#include "cluster/fetch.h"

#include <inttypes.h>

#include "base/util.h"

typedef struct {
    vonk_holder *holder;
    vonk_channel *channel;
    bool answered, outlines;
    vonk_receiver receiver;
} source;

typedef struct {
    source at[VONK_MOST_AWAITED]; /* the one that has waited longest for its turn is first */
    size_t len;
} sources;

static bool is_on_this_host(const vonk_worker *worker, const vonk_holder *holder) {
    const char *own = worker->server.address.text;
    return !worker->server.key || !strncmp(own, holder->address, (size_t)(strrchr(own, ':') + 1 - own));
}

static vonk_status ask(vonk_fetch *self, const source *from, bool with_list) {
    vonk_wire_out frame = {0};
    self->request.outputs = with_list ? from->holder->outputs : (vonk_output_list){0};
    /* Within a host, fetching is all work for the processors, and there is no wait to fill. */
    self->request.takes_outlines = self->request.fan_out && !is_on_this_host(self->task->worker, from->holder);
    vonk_pass_fetch_request(&(vonk_wire){.out = &frame}, &self->request, from->holder->executor);
    if (vonk_channel_write_frame(from->channel, &frame, self->err)) return self->err->status;
    return vonk_channel_flush(from->channel, self->err);
}

static vonk_status open_source(vonk_fetch *self, sources *open, vonk_holder *holder) {
    const vonk_host *host = &self->task->worker->host;
    self->culprit = holder;
    vonk_channel *channel = vonk_borrow_channel(self->task->worker, holder, self->given_up, self->err);
    if (!channel) return self->err->status;
    /* Just under a whole number of pages. */
    size_t block_bytes = vonk_min(host->working_bytes / 16, VONK_MIB - VONK_KIB);
    source *place = &open->at[open->len++];
    *place =
        (source){holder, channel, .receiver = {.memory = host->memory, vonk_store_blocks(host->store), block_bytes}};
    return ask(self, place, !atomic_exchange(&holder->told, true));
}

static vonk_status take_answer(vonk_fetch *self, source *from, vonk_wire_in *in) {
    vonk_fetch_answer answer = vonk_wire_get_bounded(in, VONK_FETCHED_REFUSAL);
    if (answer == VONK_FETCHED_NEEDS_LIST) return ask(self, from, true);
    from->answered = true;
    from->outlines = answer == VONK_FETCHED_OUTLINES;
    if (answer != VONK_FETCHED_REFUSAL) {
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

static vonk_status read_from(vonk_fetch *self, source *from) {
    if (from->answered) return vonk_receive_some(&from->receiver, from->channel, self->err);
    vonk_wire_out frame = {0};
    vonk_status status = vonk_channel_read_frame(from->channel, &frame, self->err);
    if (!status) status = take_answer(self, from, &(vonk_wire_in){.rest = {frame.at, frame.len}});
    vonk_vec_free(&frame);
    return status;
}

/* Reads from one source that has something, and then closes it or puts it last. */
static vonk_status take_turn(vonk_fetch *self, sources *open) {
    vonk_channel *channels[VONK_MOST_AWAITED];
    for (size_t i = 0; i < open->len; i++) channels[i] = open->at[i].channel;
    size_t which = 0;
    vonk_status status = vonk_channel_await_any(channels, open->len, &which, self->err);
    self->culprit = open->at[which].holder;
    if (status || read_from(self, &open->at[which])) return self->err->status;
    source served = open->at[which];
    memmove(&open->at[which], &open->at[which + 1], (--open->len - which) * sizeof served);
    if (!served.answered || !vonk_receiver_is_done(&served.receiver)) {
        open->at[open->len++] = served;
        return VONK_OK;
    }
    vonk_return_channel(self->task->worker, served.holder->executor, served.channel);
    vonk_segments *segments = &served.receiver.segments;
    for (size_t i = 0; served.outlines && i < segments->len; i++) segments->at[i].partition = VONK_OUTLINE;
    bool added = vonk_segments_add_all(&self->segments, segments) &&
                 (!served.outlines || vonk_vec_push(&self->outliners, served.holder));
    vonk_receiver_free(&served.receiver);
    return added ? VONK_OK : vonk_error_nomem(self->err);
}

/* Each reducer starts at another holder, which spreads the load. */
vonk_status vonk_fetch_once(vonk_fetch *self, vonk_holder *const *holders, size_t count) {
    sources *open = &(sources){0};
    vonk_status status = VONK_OK;
    for (size_t next = 0; !status && (next < count || open->len);) {
        if (*self->given_up) {
            status = vonk_error_set(self->err, VONK_ECANCELLED, "the task was killed");
        } else if (next < count && open->len < VONK_MOST_AWAITED) {
            vonk_holder *holder = holders[(next++ + (size_t)*self->request.partitions) % count];
            if (holder->executor != self->task->worker->terms.id) status = open_source(self, open, holder);
        } else {
            status = take_turn(self, open);
        }
    }
    while (open->len) {
        vonk_channel_close(open->at[--open->len].channel);
        vonk_receiver_free(&open->at[open->len].receiver);
    }
    return status;
}

vonk_status vonk_fetch_with_retries(vonk_fetch *self, vonk_holder *const *holders, size_t count) {
    for (int64_t retries = self->task->worker->terms.fetch_retries;; retries--) {
        vonk_status status = vonk_fetch_once(self, holders, count);
        if (status != VONK_EFETCH || self->refused || !retries ||
            !vonk_await_retry(self->task, self->culprit->executor, self->given_up))
            return status;
        vonk_fetch_free(self);
        self->err->status = VONK_OK; /* it may be the task's own, and would then fail it */
    }
}

static int by_map(const void *left, const void *right) {
    const vonk_segment *a = left, *b = right;
    return a->map != b->map ? a->map - b->map : a->partition - b->partition;
}

/* Meanwhile `partition` holds each one's position, and in its lowest bit whether it is an outline. */
void vonk_fetch_sort_by_map(vonk_fetch *self) {
    vonk_segment *all = self->segments.at;
    size_t count = self->segments.len;
    for (size_t i = 0; i < count; i++) all[i].partition = (int32_t)(2 * i) + (all[i].partition == VONK_OUTLINE);
    if (count) qsort(all, count, sizeof *all, by_map);
    for (size_t i = 0; i < count; i++)
        all[i].partition = all[i].partition % 2 ? VONK_OUTLINE : *self->request.partitions;
}

void vonk_fetch_blame(const vonk_fetch *self, vonk_fetch_failure *failure) {
    const vonk_holder *holder = self->culprit;
    *failure = (vonk_fetch_failure){self->request.id, holder->outputs.at[self->at_fault].task_id,
                                    holder->maps.at[self->at_fault], holder->executor};
    vonk_error_prefix(self->err, "reading shuffle %" PRId64 " map %d from executor %d", self->request.id, failure->map,
                      holder->executor);
}

void vonk_fetch_free(vonk_fetch *self) {
    vonk_segments_free(&self->segments);
    vonk_vec_free(&self->outliners);
    self->segments = (vonk_segments){0};
    self->outliners = (vonk_holders){0};
}
