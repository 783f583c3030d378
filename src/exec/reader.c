/* Streams encoded records: a piece, a stash, or a node's inline data. */
#include "exec/operators.h"
#include "exec/stash.h"
#include "record/codec.h"
#include "record/text.h"

/* A slice of this size is read where it lies. Smaller ones are copied together, so that batches stay full. */
#define IN_PLACE_BYTES (4 * VONK_KIB)
#define GATHERED_BYTES (16 * VONK_KIB)

typedef struct {
    vonk_op op;
    vonk_stash stash;
    vonk_piece rest;
    vonk_block *pinned;
    vonk_str pending;
    vonk_buffer bytes, rows;
    vonk_arena lists;
} reader;

bool vonk_read_slices(vonk_task *task, const vonk_slice *slices, size_t count, char *out) {
    if (!vonk_task_alive(task)) return false;
    for (size_t i = 0; i < count; out += slices[i++].entry.bytes) {
        const vonk_block *later = i + VONK_BLOCKS_AHEAD < count ? slices[i + VONK_BLOCKS_AHEAD].block : NULL;
        if (later) vonk_block_prefetch(later);
        if (!slices[i].block && !vonk_await_slice(task, &slices[i])) return false;
        if (vonk_block_read(slices[i].block, slices[i].offset, slices[i].entry.bytes, out, task->error)) return false;
    }
    return true;
}

static void unpin(reader *self) {
    if (self->op.schema->has_views) vonk_text_window_close();
    if (self->pinned) vonk_block_unpin(self->pinned);
    self->pinned = NULL;
}

static bool read_in_place(reader *self, const vonk_slice *slice) {
    const char *bytes = vonk_block_pin(slice->block);
    if (!bytes) return false;
    self->pinned = slice->block;
    self->pending = (vonk_str){bytes + slice->offset, slice->entry.bytes};
    return !self->op.schema->dense || !((uintptr_t)self->pending.at & (self->op.schema->align - 1));
}

/* Which slices are read together does not depend on where they lie, so neither do the batches. */
static bool refill(reader *self) {
    const vonk_slice *slices = self->rest.slices;
    size_t count = 1, bytes = slices[0].entry.bytes;
    if (bytes < IN_PLACE_BYTES)
        while (count < self->rest.count && bytes < GATHERED_BYTES && slices[count].entry.bytes < IN_PLACE_BYTES)
            bytes += slices[count++].entry.bytes;
    self->rest.slices += count;
    self->rest.count -= count;
    if (!vonk_await_slice(self->op.task, slices)) return false;
    if (count == 1 && read_in_place(self, slices)) return true;
    if (!vonk_task_reserve(self->op.task, &self->bytes, bytes)) return false;
    self->pending = (vonk_str){self->bytes.at, bytes};
    return vonk_read_slices(self->op.task, slices, count, self->bytes.at);
}

static bool next(vonk_op *op, vonk_batch *batch) {
    reader *self = (reader *)op;
    const vonk_schema *schema = op->schema;
    while (!self->pending.len) {
        unpin(self);
        if (!self->rest.count || !refill(self)) return false;
    }
    size_t size = schema->type.size, count = vonk_batch_rows(op->task, schema);
    if (schema->dense && self->pending.len >= size) {
        *batch = (vonk_batch){self->pending.at, size, vonk_min(count, self->pending.len / size)};
        self->pending = (vonk_str){batch->at + batch->count * size, self->pending.len - batch->count * size};
        return true;
    }
    count = vonk_clamp(self->pending.len / schema->least_bytes, 1, count);
    vonk_arena_reset(&self->lists);
    if (!vonk_task_reserve(op->task, &self->rows, count * size)) return false;
    vonk_str encoded = self->pending;
    if (vonk_decode(schema, &self->pending, self->rows.at, &count, &self->lists, op->task->error)) return false;
    if (schema->has_views) vonk_op_open_text_window(op, encoded);
    *batch = (vonk_batch){self->rows.at, size, count};
    return true;
}

static void close_reader(vonk_op *op) {
    reader *self = (reader *)op;
    unpin(self);
    vonk_stash_free(&self->stash);
    vonk_buffer_free(&self->bytes);
    vonk_buffer_free(&self->rows);
    vonk_arena_free(&self->lists);
}

vonk_op *vonk_open_piece(vonk_task *task, vonk_piece piece, int32_t partition) {
    static const vonk_op_class class = {next, close_reader, NULL};
    reader *self = vonk_op_new(task, &class, sizeof *self, piece.schema, partition);
    if (!self) return NULL;
    self->rest = piece;
    self->lists.memory = task->memory;
    return &self->op;
}

vonk_op *vonk_open_stash(vonk_task *task, vonk_stash *stash, int32_t partition) {
    reader *self = (reader *)vonk_open_piece(task, stash->rest, partition);
    if (self) {
        self->stash = *stash;
        *stash = (vonk_stash){0};
    }
    vonk_stash_free(stash);
    return (vonk_op *)self;
}

vonk_op *vonk_open_inline(vonk_task *task, const vonk_node *node, int32_t partition) {
    reader *self = (reader *)vonk_open_piece(task, (vonk_piece){.schema = node->schema}, partition);
    if (!node->inline_ends) {
        if (self && !task->host->fetch_inline(task->spec, node, partition, &self->bytes, task->error))
            self->pending = (vonk_str){self->bytes.at, self->bytes.len};
        return (vonk_op *)self;
    }
    size_t start = partition ? node->inline_ends[partition - 1] : 0, end = node->inline_ends[partition];
    if (self && end > start) self->pending = (vonk_str){node->inline_data.at + start, end - start};
    return (vonk_op *)self;
}
