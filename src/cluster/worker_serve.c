/* Serving blocks to other executors. What goes wrong here fails the reader's fetch, and not this executor. */
#include "base/util.h"
#include "cluster/transfer.h"
#include "cluster/worker.h"

/* Small enough to stay in the processor's cache while it is gathered, summed and sent. */
#define MOST_CHUNK_BYTES (256 * VONK_KIB)

typedef struct {
    vonk_message_head request;
    vonk_sender sender;
} stream;

typedef struct {
    uint64_t version;
    vonk_output_list outputs;
} output_list;

static void free_list(output_list *old) {
    if (old) vonk_vec_free(&old->outputs);
    free(old);
}

static void close_stream(vonk_worker *worker, int64_t task_id) {
    stream *old = vonk_idmap_remove(&worker->streams, (uint64_t)task_id);
    if (old) vonk_segments_free(&old->sender.segments);
    free(old);
}

void vonk_close_streams_to(vonk_worker *worker, int32_t peer) {
    /* Removing one may move another into its slot. */
    for (size_t i = 0; i < worker->streams.capacity;) {
        const stream *open = worker->streams.slots[i].value;
        if (open && open->request.sender == peer)
            close_stream(worker, open->request.task_id);
        else
            i++;
    }
}

static bool send_reply(vonk_worker *worker, const vonk_message_head *request, const char *address,
                       vonk_wire_out *reply) {
    vonk_error unheard;
    return !vonk_tell_peer(worker, request->sender, address, reply, &unheard);
}

static void refuse(vonk_worker *worker, const vonk_message_head *request, const char *address, const vonk_error *cause,
                   int32_t at_fault) {
    vonk_wire_out reply = vonk_reply_begin(request, cause);
    vonk_wire_put_u64(&reply, (uint64_t)at_fault);
    send_reply(worker, request, address, &reply);
}

/* Closes the stream if that is the end of it. */
static void send_chunks(vonk_worker *worker, stream *open, const char *address, int count) {
    size_t chunk_bytes = vonk_clamp(worker->host.working_bytes / 64, 4 * VONK_KIB, MOST_CHUNK_BYTES);
    bool goes_on = true;
    for (; goes_on && count; count--) {
        vonk_error cause;
        vonk_wire_out reply = vonk_reply_begin(&open->request, NULL);
        vonk_wire_put_u64(&reply, VONK_FETCHED_CHUNK);
        goes_on = !vonk_send_chunk(&open->sender, chunk_bytes, &reply, &cause);
        if (goes_on)
            goes_on = send_reply(worker, &open->request, address, &reply) && !vonk_sender_is_done(&open->sender);
        else
            refuse(worker, &open->request, address, &cause, 0);
        vonk_vec_free(&reply);
    }
    if (!goes_on) close_stream(worker, open->request.task_id);
}

/* A list is kept only while it names outputs that are here, so it goes with the shuffle. */
static void keep_list(vonk_worker *worker, vonk_fetch_request *request) {
    free_list(vonk_idmap_remove(&worker->output_lists, (uint64_t)request->id));
    output_list *kept = malloc(sizeof *kept);
    if (!kept || !vonk_idmap_put(&worker->output_lists, (uint64_t)request->id, kept)) {
        free(kept); /* the next reader is asked for it again */
        return;
    }
    *kept = (output_list){request->version, request->outputs};
    request->outputs = (vonk_output_list){0};
}

static vonk_status gather(vonk_worker *worker, vonk_fetch_request *request, const vonk_output_list *outputs,
                          vonk_segments *segments, int32_t *at_fault, vonk_error *err) {
    vonk_store *store = worker->host.store;
    if (request->cached) {
        bool found = false;
        if (vonk_store_get_cached(store, request->id, request->partition, segments, &found, err)) return err->status;
        return found ? VONK_OK : vonk_error_set(err, VONK_EFETCH, "the partition is no longer cached");
    }
    vonk_map_locations locations = {request->id, request->version, outputs->at, outputs->len};
    vonk_status status =
        vonk_store_read_shuffle(store, &locations, worker->terms.id, request->partition, segments, at_fault, err);
    if (!status && request->outputs.len) keep_list(worker, request);
    return status;
}

static void serve(vonk_worker *worker, const vonk_message_head *head, vonk_fetch_request *request) {
    const output_list *known = vonk_idmap_get(&worker->output_lists, (uint64_t)request->id);
    const vonk_output_list *outputs = known && known->version == request->version ? &known->outputs : &request->outputs;
    if (!request->cached && !outputs->len) {
        vonk_wire_out reply = vonk_reply_begin(head, NULL);
        vonk_wire_put_u64(&reply, VONK_FETCHED_NEEDS_LIST);
        send_reply(worker, head, request->reply_to, &reply);
        return;
    }
    vonk_error cause;
    int32_t at_fault = 0;
    stream *open = calloc(1, sizeof *open);
    if (!open || !vonk_idmap_put(&worker->streams, (uint64_t)head->task_id, open)) {
        free(open);
        vonk_error_nomem(&cause);
    } else if (!gather(worker, request, outputs, &open->sender.segments, &at_fault, &cause)) {
        open->request = *head;
        send_chunks(worker, open, request->reply_to, VONK_TRANSFER_WINDOW);
        return;
    }
    close_stream(worker, head->task_id);
    refuse(worker, head, request->reply_to, &cause, at_fault);
}

vonk_status vonk_on_fetch(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_fetch_request request = {0};
    vonk_pass_fetch_request(&(vonk_wire){.in = &message->body}, &request, worker->terms.id);
    close_stream(worker, message->head.task_id);
    if (!message->body.failed) serve(worker, &message->head, &request);
    vonk_vec_free(&request.outputs);
    return vonk_body_check(&message->body, err);
}

vonk_status vonk_on_more(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    (void)err;
    stream *open = vonk_idmap_get(&worker->streams, (uint64_t)message->head.task_id);
    if (open && open->request.call == message->head.call) send_chunks(worker, open, NULL, 1);
    return VONK_OK;
}

vonk_status vonk_on_hang_up(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    (void)err;
    close_stream(worker, message->head.task_id);
    return VONK_OK;
}

vonk_status vonk_on_drop(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_command command = {0};
    vonk_pass_drop(&(vonk_wire){.in = &message->body}, &command);
    if (vonk_body_check(&message->body, err)) return err->status;
    vonk_drop_blocks(worker->host.store, &command);
    if (command.kind == VONK_DO_DROP_SHUFFLE) {
        free_list(vonk_idmap_remove(&worker->output_lists, (uint64_t)command.drop.id));
        vonk_forget_locations(worker, command.drop.id);
    }
    return VONK_OK;
}
