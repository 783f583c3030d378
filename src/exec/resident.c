#include "exec/resident.h"

#include "record/codec.h"
#include "record/move.h"

bool vonk_resident_add(vonk_resident *resident, vonk_batch from, const uint32_t *picks) {
    vonk_task *task = resident->task;
    size_t size = resident->schema->type.size;
    if (!vonk_task_reserve(task, &resident->rows, resident->rows.len + from.count * size)) return false;
    char *added = resident->rows.at + resident->rows.len;
    vonk_gather(added, size, from, picks, size);
    resident->rows.len += from.count * size;
    return !vonk_own(resident->schema, added, size, from.count, &resident->views, task->error);
}

bool vonk_resident_drain(vonk_resident *resident, vonk_op *op) {
    for (vonk_batch batch; vonk_op_next(op, &batch);) vonk_resident_add(resident, batch, NULL);
    vonk_op_close(op);
    return !vonk_task_failed(resident->task);
}

/* Keeps the records that are there, and makes room for `count` in all. */
static bool end_after(vonk_resident *resident, size_t count) {
    size_t size = resident->schema->type.size;
    /* Kernels number these records with 32 bits. */
    if (count >= UINT32_MAX)
        return vonk_task_fail(resident->task, VONK_ELIMIT, "one key has %zu records; the limit is 4294967294", count);
    if (!vonk_task_reserve(resident->task, &resident->rows, (count + 1) * size)) return false;
    resident->rows.len = count * size;
    memset(resident->rows.at + resident->rows.len, 0, size);
    return true;
}

bool vonk_resident_end(vonk_resident *resident) { return end_after(resident, vonk_resident_rows(resident).count); }

static bool make_room(vonk_resident *resident, size_t count) {
    vonk_resident_clear(resident);
    return end_after(resident, count);
}

bool vonk_resident_decode(vonk_resident *resident, vonk_str encoded, size_t count) {
    vonk_task *task = resident->task;
    size_t decoded = count;
    if (!make_room(resident, count)) return false;
    if (vonk_decode(resident->schema, &encoded, resident->rows.at, &decoded, &resident->views, task->error))
        return false;
    return (decoded == count && !encoded.len) || vonk_task_fail(task, VONK_ECORRUPT, "a block's record count is wrong");
}

bool vonk_resident_load(vonk_resident *resident, vonk_piece piece) {
    vonk_task *task = resident->task;
    resident->schema = piece.schema;
    if (piece.schema->dense && piece.bytes == piece.rows * piece.schema->type.size)
        return make_room(resident, piece.rows) && vonk_read_slices(task, piece.slices, piece.count, resident->rows.at);
    return vonk_task_reserve(task, &resident->bytes, piece.bytes) &&
           vonk_read_slices(task, piece.slices, piece.count, resident->bytes.at) &&
           vonk_resident_decode(resident, (vonk_str){resident->bytes.at, piece.bytes}, piece.rows);
}

vonk_resident *vonk_resident_move(const vonk_resident *from, vonk_resident pair[2]) {
    vonk_resident *other = pair + (from == pair);
    vonk_resident_clear(other);
    vonk_resident_add(other, vonk_resident_rows(from), NULL);
    return other;
}

void vonk_resident_clear(vonk_resident *resident) {
    resident->rows.len = 0;
    vonk_arena_reset(&resident->views);
}

void vonk_resident_free(vonk_resident *resident) {
    vonk_buffer_free(&resident->rows);
    vonk_buffer_free(&resident->bytes);
    vonk_arena_free(&resident->views);
}
