/* Serving blocks to other executors, on the server's threads. What goes wrong here fails the reader's fetch, and not
 * this executor. */
#include "base/log.h"
#include "base/util.h"
#include "cluster/worker.h"

/* Past this, sending takes longer than another round trip would. */
#define BATCH_BYTES (256 * VONK_KIB)

typedef struct {
    uint64_t version;
    vonk_output_list outputs;
} output_list;

static void forget_list(vonk_worker *worker, int64_t shuffle_id) {
    output_list *old = vonk_idmap_remove(&worker->output_lists, (uint64_t)shuffle_id);
    if (old) vonk_vec_free(&old->outputs);
    free(old);
}

/* A list is kept only while it names outputs that are here, so it goes with the shuffle. */
static void keep_list(vonk_worker *worker, vonk_fetch_request *request) {
    forget_list(worker, request->id);
    output_list *kept = malloc(sizeof *kept);
    if (!kept || !vonk_idmap_put(&worker->output_lists, (uint64_t)request->id, kept)) {
        free(kept); /* the next reader is asked for it again */
        return;
    }
    *kept = (output_list){request->version, request->outputs};
    request->outputs = (vonk_output_list){0};
}

/* Lowers the request's count to the partitions that it has taken. */
static vonk_status read_partitions(const vonk_worker *worker, const vonk_map_locations *locations,
                                   vonk_fetch_request *request, vonk_segments *segments, int32_t *at_fault,
                                   vonk_error *err) {
    size_t taken = 0;
    for (size_t bytes = 0; taken < request->count; taken++) {
        size_t first = segments->len;
        if (vonk_store_read_shuffle(worker->host.store, locations, worker->terms.id, request->partitions[taken],
                                    segments, at_fault, err))
            return err->status;
        for (size_t i = first; i < segments->len; i++) {
            segments->at[i].partition = (int32_t)taken;
            bytes += segments->at[i].bytes;
        }
        if (!taken || bytes <= BATCH_BYTES) continue;
        while (segments->len > first) vonk_block_release(segments->at[--segments->len].block);
        break;
    }
    request->count = taken;
    return VONK_OK;
}

static vonk_fetch_answer gather_shuffle(vonk_worker *worker, vonk_fetch_request *request, vonk_segments *segments,
                                        int32_t *at_fault, vonk_error *err) {
    vonk_fetch_answer answer = VONK_FETCHED_SEGMENTS;
    pthread_mutex_lock(&worker->serving);
    const output_list *known = vonk_idmap_get(&worker->output_lists, (uint64_t)request->id);
    const vonk_output_list *outputs = known && known->version == request->version ? &known->outputs : &request->outputs;
    vonk_map_locations locations = {request->id, request->version, outputs->at, outputs->len};
    if (!outputs->len)
        answer = VONK_FETCHED_NEEDS_LIST;
    else if (read_partitions(worker, &locations, request, segments, at_fault, err))
        answer = VONK_FETCHED_REFUSAL;
    else if (request->outputs.len)
        keep_list(worker, request);
    pthread_mutex_unlock(&worker->serving);
    return answer;
}

/* A large partition comes alone, so if the segments are large they are all the first one's. */
static vonk_fetch_answer cut_down(const vonk_fetch_request *request, vonk_segments *segments, vonk_error *err) {
    const vonk_wave *wave = request->wave.to ? &request->wave : NULL;
    size_t bytes = 0;
    for (size_t i = 0; i < segments->len; i++) bytes += segments->at[i].bytes;
    if (!wave && (!request->takes_outlines || bytes / 2 < VONK_LEAST_WAVE_BYTES)) return VONK_FETCHED_SEGMENTS;
    if (vonk_cut_segments(segments, request->fan_out, wave, err)) return VONK_FETCHED_REFUSAL;
    return wave ? VONK_FETCHED_SEGMENTS : VONK_FETCHED_OUTLINES;
}

static vonk_fetch_answer gather_cached(vonk_worker *worker, const vonk_fetch_request *request, vonk_segments *segments,
                                       vonk_error *err) {
    bool found = false;
    if (vonk_store_get_cached(worker->host.store, request->id, *request->partitions, segments, &found, err))
        return VONK_FETCHED_REFUSAL;
    if (!found) vonk_error_set(err, VONK_EFETCH, "the partition is no longer cached");
    return found ? VONK_FETCHED_SEGMENTS : VONK_FETCHED_REFUSAL;
}

static vonk_status send_answer(vonk_worker *worker, vonk_fetch_request *request, vonk_channel *channel,
                               vonk_error *err) {
    vonk_segments segments = {0};
    int32_t at_fault = 0;
    vonk_fetch_answer answer = request->cached ? gather_cached(worker, request, &segments, err)
                                               : gather_shuffle(worker, request, &segments, &at_fault, err);
    if (answer == VONK_FETCHED_SEGMENTS) answer = cut_down(request, &segments, err);
    bool has_segments = answer == VONK_FETCHED_SEGMENTS || answer == VONK_FETCHED_OUTLINES;
    vonk_wire_out frame = {0};
    if (!has_segments) vonk_wire_put_u64(&frame, answer);
    if (answer == VONK_FETCHED_REFUSAL) {
        vonk_pass_error(&(vonk_wire){.out = &frame}, err);
        vonk_wire_put_u64(&frame, (uint64_t)at_fault);
    }
    vonk_status status = has_segments ? vonk_send_segments(channel, answer, request->count, &segments, err)
                                      : vonk_channel_write_frame(channel, &frame, err);
    vonk_segments_free(&segments);
    /* The reader sees only that the connection was closed. */
    if (status && status != VONK_EFETCH)
        vonk_log(VONK_LOG_WARN, "executor %d could not send a block: %s", worker->terms.id, err->message);
    return status ? status : vonk_channel_flush(channel, err);
}

vonk_status vonk_worker_answer_fetch(void *owner, vonk_channel *channel, vonk_error *err) {
    vonk_worker *worker = owner;
    vonk_wire_out frame = {0};
    vonk_fetch_request request = {0};
    vonk_status status = vonk_channel_read_frame(channel, &frame, err);
    vonk_wire_in in = {.rest = {frame.at, frame.len}};
    if (!status) vonk_pass_fetch_request(&(vonk_wire){.in = &in}, &request, worker->terms.id);
    if (!status) status = vonk_body_check(&in, err);
    if (!status) status = send_answer(worker, &request, channel, err);
    vonk_vec_free(&request.outputs);
    vonk_vec_free(&frame);
    return status;
}

vonk_status vonk_on_drop(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_command command = {0};
    vonk_pass_drop(&(vonk_wire){.in = &message->body}, &command);
    if (vonk_body_check(&message->body, err)) return err->status;
    vonk_drop_blocks(worker->host.store, &command);
    if (command.kind != VONK_DO_DROP_SHUFFLE) return VONK_OK;
    pthread_mutex_lock(&worker->serving);
    forget_list(worker, command.drop.id);
    pthread_mutex_unlock(&worker->serving);
    vonk_forget_locations(worker, command.drop.id);
    return VONK_OK;
}
