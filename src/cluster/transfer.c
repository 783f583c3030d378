#include "cluster/transfer.h"

#include "base/util.h"
#include "graph/node.h"

/* Far above any real segment, and low enough that sums of sizes cannot overflow. */
#define MOST_SEGMENT_BYTES ((uint64_t)1 << 38)

static size_t padded(const vonk_segment *segment) { return vonk_round_up(segment->bytes, 8); }

void vonk_pass_fetch_request(vonk_wire *wire, vonk_fetch_request *request, int32_t executor) {
    vonk_pass_text(wire, &request->reply_to);
    VONK_PASS(wire, request->cached, 1);
    VONK_PASS_ANY(wire, request->id);
    VONK_PASS(wire, request->partition, VONK_MAX_PARTITIONS);
    VONK_PASS_ANY(wire, request->version);
    size_t count = vonk_pass_count(wire, request->outputs.len);
    for (size_t i = 0; i < count && !vonk_wire_failed(wire); i++) {
        uint64_t task_id = vonk_pass_number(wire, wire->out ? (uint64_t)request->outputs.at[i].task_id : 0, INT64_MAX);
        if (wire->in && !vonk_vec_push(&request->outputs, (vonk_map_location){(int64_t)task_id, executor}))
            wire->in->failed = true;
    }
    if (wire->in && !request->reply_to) wire->in->failed = true;
}

/* Writes the table, if this is the first chunk, and returns how many bytes the chunk will hold. */
static size_t begin_chunk(const vonk_sender *sender, size_t most_bytes, vonk_wire_out *out) {
    const vonk_segments *segments = &sender->segments;
    vonk_wire_put_u64(out, sender->offset);
    if (!sender->offset) vonk_wire_put_u64(out, segments->len);
    for (size_t i = 0; !sender->offset && i < segments->len; i++) {
        vonk_wire_put_u64(out, (uint64_t)segments->at[i].map);
        vonk_wire_put_u64(out, segments->at[i].bytes);
    }
    size_t bytes = 0;
    for (size_t i = sender->next; i < segments->len && bytes < sender->done_bytes + most_bytes; i++)
        bytes += padded(&segments->at[i]);
    return vonk_min(bytes - sender->done_bytes, most_bytes);
}

vonk_status vonk_send_chunk(vonk_sender *sender, size_t most_bytes, vonk_wire_out *out, vonk_error *err) {
    size_t left = begin_chunk(sender, most_bytes, out);
    if (out->failed || !vonk_vec_reserve(out, out->len + left)) return vonk_error_nomem(err);
    sender->offset += left;
    while (left) {
        const vonk_segment *segment = &sender->segments.at[sender->next];
        size_t done = sender->done_bytes, len = vonk_min(left, padded(segment) - done);
        size_t real = done < segment->bytes ? vonk_min(len, segment->bytes - done) : 0;
        if (real && vonk_block_read(segment->block, segment->offset + done, real, out->at + out->len, err))
            return err->status;
        memset(out->at + out->len + real, 0, len - real);
        out->len += len;
        left -= len;
        sender->done_bytes = done + len < padded(segment) ? done + len : 0;
        sender->next += !sender->done_bytes;
    }
    return VONK_OK;
}

static vonk_status damaged(vonk_error *err) { return vonk_error_set(err, VONK_ECORRUPT, "a chunk is malformed"); }

static vonk_status read_table(vonk_receiver *receiver, vonk_wire_in *in, vonk_error *err) {
    size_t count = vonk_wire_get_bounded(in, in->rest.len);
    if (!vonk_vec_reserve(&receiver->table, count)) return vonk_error_nomem(err);
    for (size_t i = 0; i < count; i++) {
        vonk_segment segment = {.map = (int32_t)vonk_wire_get_bounded(in, VONK_MAX_PARTITIONS)};
        segment.bytes = vonk_wire_get_bounded(in, MOST_SEGMENT_BYTES);
        segment.partition = receiver->partition;
        in->failed |= !segment.bytes;
        receiver->table.at[receiver->table.len++] = segment;
    }
    receiver->started = true;
    return in->failed ? damaged(err) : VONK_OK;
}

static vonk_status begin_block(vonk_receiver *receiver, vonk_error *err) {
    size_t end = receiver->segments.len, bytes = 0;
    do {
        receiver->table.at[end].offset = bytes;
        bytes += padded(&receiver->table.at[end++]);
    } while (end < receiver->table.len && bytes + receiver->table.at[end].bytes <= receiver->block_bytes);
    receiver->filling_end = end;
    receiver->filling_bytes = bytes;
    /* For one huge segment it grows as the bytes come, so that a false size cannot fill the disk. */
    return vonk_buffer_reserve(&receiver->filling, receiver->memory, vonk_min(bytes, 16 * receiver->block_bytes), err);
}

static vonk_status end_block(vonk_receiver *receiver, vonk_error *err) {
    vonk_block *block = vonk_block_adopt(receiver->blocks, &receiver->filling, err);
    vonk_status status = block ? VONK_OK : err->status;
    while (!status && receiver->segments.len < receiver->filling_end) {
        vonk_segment segment = receiver->table.at[receiver->segments.len];
        segment.block = block;
        if (!vonk_segments_add(&receiver->segments, segment)) status = vonk_error_nomem(err);
    }
    vonk_block_release(block);
    return status;
}

vonk_status vonk_receive_chunk(vonk_receiver *receiver, vonk_wire_in *in, vonk_error *err) {
    if (vonk_wire_get_u64(in) != receiver->offset || in->failed) return damaged(err);
    if (!receiver->started && read_table(receiver, in, err)) return err->status;
    if (!in->rest.len && receiver->table.len) return damaged(err);
    receiver->offset += in->rest.len;
    while (in->rest.len) {
        if (vonk_receiver_is_done(receiver)) return damaged(err);
        if (!receiver->filling.at && begin_block(receiver, err)) return err->status;
        vonk_str part = vonk_wire_get_raw(in, vonk_min(in->rest.len, receiver->filling_bytes - receiver->filling.len));
        if (vonk_buffer_append(&receiver->filling, receiver->memory, part.at, part.len, err)) return err->status;
        if (receiver->filling.len == receiver->filling_bytes && end_block(receiver, err)) return err->status;
    }
    return VONK_OK;
}

void vonk_receiver_free(vonk_receiver *receiver) {
    vonk_segments_free(&receiver->segments);
    vonk_vec_free(&receiver->table);
    vonk_buffer_free(&receiver->filling);
}
