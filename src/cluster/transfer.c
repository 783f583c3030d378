#include "cluster/transfer.h"

#include "base/util.h"
#include "graph/node.h"

/* Far above any real segment, and low enough that sums of sizes cannot overflow. */
#define MOST_SEGMENT_BYTES ((uint64_t)1 << 38)
enum { MOST_FAN_OUT = 1 << 20 };

void vonk_pass_fetch_request(vonk_wire *wire, vonk_fetch_request *request, int32_t executor) {
    VONK_PASS(wire, request->cached, 1);
    VONK_PASS_ANY(wire, request->id);
    VONK_PASS(wire, request->count, VONK_MOST_PARTITIONS_AT_ONCE);
    if (wire->in && !request->count) wire->in->failed = true;
    for (size_t i = 0; i < request->count; i++) VONK_PASS(wire, request->partitions[i], VONK_MAX_PARTITIONS);
    VONK_PASS_ANY(wire, request->version);
    VONK_PASS(wire, request->fan_out, MOST_FAN_OUT);
    VONK_PASS(wire, request->takes_outlines, 1);
    VONK_PASS_ANY(wire, request->wave.from);
    VONK_PASS_ANY(wire, request->wave.to);
    size_t count = vonk_pass_count(wire, request->outputs.len);
    for (size_t i = 0; i < count && !vonk_wire_failed(wire); i++) {
        uint64_t task_id = vonk_pass_number(wire, wire->out ? (uint64_t)request->outputs.at[i].task_id : 0, INT64_MAX);
        if (wire->in && !vonk_vec_push(&request->outputs, (vonk_location){(int64_t)task_id, executor}))
            wire->in->failed = true;
    }
}

static vonk_status send_spilled(vonk_channel *channel, const vonk_segment *segment, vonk_error *err) {
    char part[63 * VONK_KIB];
    for (size_t done = 0, len; done < segment->bytes; done += len) {
        len = vonk_min(segment->bytes - done, sizeof part);
        if (vonk_block_read(segment->block, segment->offset + done, len, part, err) ||
            vonk_channel_write(channel, part, len, err))
            return err->status;
    }
    return VONK_OK;
}

vonk_status vonk_send_segments(vonk_channel *channel, vonk_fetch_answer answer, size_t partitions,
                               const vonk_segments *segments, vonk_error *err) {
    vonk_wire_out table = {0};
    vonk_wire_put_u64(&table, answer);
    vonk_wire_put_u64(&table, partitions);
    vonk_wire_put_u64(&table, segments->len);
    for (size_t i = 0; i < segments->len; i++) {
        vonk_wire_put_u64(&table, (uint64_t)segments->at[i].map);
        vonk_wire_put_u64(&table, (uint64_t)segments->at[i].partition);
        vonk_wire_put_u64(&table, segments->at[i].bytes);
    }
    vonk_status status = vonk_channel_write_frame(channel, &table, err);
    for (size_t i = 0; !status && i < segments->len; i++) {
        const vonk_segment *segment = &segments->at[i];
        const char *bytes = vonk_block_pin(segment->block);
        status = bytes ? vonk_channel_write(channel, bytes + segment->offset, segment->bytes, err)
                       : send_spilled(channel, segment, err);
        if (bytes) vonk_block_unpin(segment->block);
    }
    return status;
}

vonk_status vonk_receive_table(vonk_receiver *receiver, vonk_wire_in *in, vonk_error *err) {
    receiver->partitions = vonk_wire_get_bounded(in, VONK_MOST_PARTITIONS_AT_ONCE);
    in->failed |= !receiver->partitions;
    size_t count = vonk_wire_get_bounded(in, in->rest.len);
    if (!vonk_vec_reserve(&receiver->table, count)) return vonk_error_nomem(err);
    for (size_t i = 0; i < count; i++) {
        vonk_segment segment = {.map = (int32_t)vonk_wire_get_bounded(in, VONK_MAX_PARTITIONS)};
        segment.partition = (int32_t)vonk_wire_get_bounded(in, receiver->partitions - 1);
        segment.bytes = vonk_wire_get_bounded(in, MOST_SEGMENT_BYTES);
        in->failed |= !segment.bytes;
        receiver->table.at[receiver->table.len++] = segment;
    }
    return in->failed ? vonk_error_set(err, VONK_EFETCH, "a list of segments is malformed") : VONK_OK;
}

/* Makes a block of what has been read, which is the segments up to `end`. */
static vonk_status end_block(vonk_receiver *receiver, size_t end, vonk_error *err) {
    vonk_block *block = vonk_block_adopt(receiver->blocks, &receiver->filling, err);
    vonk_status status = block ? VONK_OK : err->status;
    while (!status && receiver->segments.len < end) {
        vonk_segment segment = receiver->table.at[receiver->segments.len];
        segment.block = block;
        if (!vonk_segments_add(&receiver->segments, segment)) status = vonk_error_nomem(err);
    }
    vonk_block_release(block);
    return status;
}

/* For a huge one the room grows as the bytes come, so that a false size cannot fill the disk. */
static vonk_status receive_large(vonk_receiver *receiver, vonk_channel *channel, size_t bytes, vonk_error *err) {
    vonk_buffer *filling = &receiver->filling;
    size_t len = vonk_min(bytes - filling->len, 16 * receiver->block_bytes);
    if (vonk_buffer_reserve(filling, receiver->memory, filling->len + len, err) ||
        vonk_channel_read(channel, filling->at + filling->len, len, err))
        return err->status;
    return (filling->len += len) < bytes ? VONK_OK : end_block(receiver, receiver->segments.len + 1, err);
}

vonk_status vonk_receive_some(vonk_receiver *receiver, vonk_channel *channel, vonk_error *err) {
    vonk_segment *table = receiver->table.at;
    size_t first = receiver->segments.len, end = first, bytes = 0;
    if (table[first].bytes > receiver->block_bytes) return receive_large(receiver, channel, table[first].bytes, err);
    for (; end < receiver->table.len && bytes + table[end].bytes <= receiver->block_bytes; end++) {
        table[end].offset = bytes;
        bytes += vonk_round_up(table[end].bytes, 8);
    }
    if (vonk_buffer_reserve(&receiver->filling, receiver->memory, bytes, err)) return err->status;
    for (size_t i = first; i < end; i++)
        if (vonk_channel_read(channel, receiver->filling.at + table[i].offset, table[i].bytes, err)) return err->status;
    receiver->filling.len = bytes;
    return end_block(receiver, end, err);
}

void vonk_receiver_free(vonk_receiver *receiver) {
    vonk_segments_free(&receiver->segments);
    vonk_vec_free(&receiver->table);
    vonk_buffer_free(&receiver->filling);
}
