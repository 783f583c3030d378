#include "exec/stash.h"

#include "exec/delivery.h"

vonk_status vonk_read_entries(const vonk_segment *segment, size_t fan_out, vonk_segment_entry *entries, size_t *count,
                              vonk_error *err) {
    size_t room = vonk_min(segment->bytes / sizeof *entries, fan_out), found = 0;
    if (vonk_block_read(segment->block, segment->offset, room * sizeof *entries, entries, err)) return err->status;
    for (size_t left = segment->bytes, here; left >= 8; left -= sizeof *entries + here, found++) {
        here = found == room || segment->partition == VONK_OUTLINE ? 0 : entries[found].bytes;
        if (found == room || left < sizeof *entries || here > left - sizeof *entries || entries[found].sub >= fan_out ||
            entries[found].rows > entries[found].bytes)
            return vonk_error_set(err, VONK_ECORRUPT, "a shuffle block's index is damaged");
    }
    *count = found;
    return VONK_OK;
}

/* Appends the slices of the segment at `place` to `slices`. */
static bool read_header(vonk_task *task, const vonk_stash *stash, size_t place, size_t fan_out,
                        vonk_segment_entry *entries, vonk_buffer *slices) {
    const vonk_segment *segment = &stash->segments.at[place];
    bool is_outline = segment->partition == VONK_OUTLINE;
    size_t count = 0;
    if (vonk_read_entries(segment, fan_out, entries, &count, task->error) ||
        !vonk_task_reserve(task, slices, slices->len + count * sizeof(vonk_slice)))
        return false;
    size_t start = segment->offset + count * sizeof *entries, offset = start;
    for (size_t i = 0; i < count; offset += entries[i++].bytes) {
        *(vonk_slice *)(slices->at + slices->len) =
            is_outline ? (vonk_slice){NULL, {place}, entries[i]} : (vonk_slice){segment->block, {offset}, entries[i]};
        slices->len += sizeof(vonk_slice);
    }
    if (is_outline) {
        task->report->shuffle_read_bytes += vonk_round_up(offset - start, 8);
        task->report->remote.bytes += vonk_round_up(offset - start, 8);
    }
    return true;
}

static void offer_all(vonk_stash *stash, const vonk_schema *schema) {
    vonk_piece all = {schema, (const vonk_slice *)stash->slices.at, stash->slices.len / sizeof(vonk_slice), 0, 0};
    for (size_t i = 0; i < all.count; i++) {
        all.bytes += all.slices[i].entry.bytes;
        all.rows += all.slices[i].entry.rows;
    }
    stash->rest = all;
}

static void order_by_sub(const vonk_buffer *unordered, size_t *starts, size_t fan_out, vonk_buffer *ordered) {
    const vonk_slice *slices = (const vonk_slice *)unordered->at;
    size_t count = unordered->len / sizeof *slices;
    memset(starts, 0, (fan_out + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[slices[i].entry.sub + 1]++;
    for (size_t sub = 1; sub < fan_out; sub++) starts[sub] += starts[sub - 1];
    for (size_t i = 0; i < count; i++) ((vonk_slice *)ordered->at)[starts[slices[i].entry.sub]++] = slices[i];
    ordered->len = unordered->len;
}

bool vonk_stash_index(vonk_task *task, vonk_stash *stash, const vonk_schema *schema, size_t fan_out) {
    vonk_buffer room = {0}, unordered = {0};
    size_t count = stash->segments.len;
    bool done = !count || (vonk_task_reserve(task, &room, fan_out * sizeof(vonk_segment_entry)) &&
                           vonk_task_reserve(task, &unordered, count * sizeof(vonk_slice)));
    for (size_t i = 0; done && i < count; i++) {
        vonk_segments_look_ahead(&stash->segments, i);
        done = read_header(task, stash, i, fan_out, (vonk_segment_entry *)room.at, &unordered);
    }
    if (done && unordered.len && (done = vonk_task_reserve(task, &stash->slices, unordered.len)))
        order_by_sub(&unordered, (size_t *)room.at, fan_out, &stash->slices);
    vonk_buffer_free(&room);
    vonk_buffer_free(&unordered);
    offer_all(stash, schema);
    return done;
}

bool vonk_stash_index_cached(vonk_task *task, vonk_stash *stash, const vonk_schema *schema) {
    if (!vonk_task_reserve(task, &stash->slices, stash->segments.len * sizeof(vonk_slice))) return false;
    for (size_t i = 0; i < stash->segments.len; i++) {
        const vonk_segment *segment = &stash->segments.at[i];
        ((vonk_slice *)stash->slices.at)[i] =
            (vonk_slice){segment->block, {segment->offset}, {.bytes = segment->bytes}};
    }
    stash->slices.len = stash->segments.len * sizeof(vonk_slice);
    offer_all(stash, schema);
    return true;
}

bool vonk_stash_fetch(vonk_op *op, const vonk_dep *dep, vonk_stash *stash) {
    vonk_task *task = op->task;
    int32_t partition = vonk_dep_partitions(op->node, dep, op->partition).first;
    vonk_delivery *rest = NULL;
    if (!vonk_task_alive(task) || task->host->read_shuffle(task->host, task->spec, dep->shuffle, partition,
                                                           &stash->segments, &rest, &task->report->fetch, task->error))
        return false;
    bool indexed = vonk_stash_index(task, stash, dep->shuffle->schema, (size_t)dep->shuffle->fan_out);
    if (rest ? !vonk_stash_expect(task, stash, rest) : !indexed) return false;
    for (size_t i = 0; i < stash->segments.len; i++) task->report->shuffle_read_bytes += stash->segments.at[i].bytes;
    task->report->shuffle_read_segments += stash->segments.len;
    return true;
}

void vonk_count_remote_read(const vonk_segments *segments, int64_t wait_ms) {
    vonk_task_report *report = vonk_this_task()->report;
    for (size_t i = 0; i < segments->len; i++) report->remote.bytes += segments->at[i].bytes;
    report->remote.segments += segments->len;
    report->remote.wait_ms += (uint64_t)wait_ms;
}

void vonk_stash_free(vonk_stash *stash) {
    vonk_awaited_free(stash->awaited);
    stash->awaited = NULL;
    vonk_segments_free(&stash->segments);
    vonk_buffer_free(&stash->slices);
    stash->rest = (vonk_piece){0};
}
