/* intersection and subtract: the records of the first input, sifted by whether the second has their key. */
#include "exec/operators.h"
#include "exec/pieces.h"
#include "exec/table.h"
#include "record/move.h"

typedef struct {
    vonk_op op; /* its input is the first input's current piece */
    vonk_pieces pieces;
    vonk_table table;
    vonk_buffer given, out; /* `given` marks the keys that an intersection has let through */
    uint32_t picks[VONK_BATCH_ROWS];
} sift_op;

static bool start_step(sift_op *self) {
    vonk_op *op = &self->op;
    vonk_op_close(op->input);
    op->input = NULL;
    if (!vonk_pieces_next(&self->pieces)) return false;
    vonk_table_clear(&self->table, self->pieces.at[1].rows);
    vonk_op *second = vonk_open_piece(op->task, self->pieces.at[1], op->partition);
    for (vonk_batch batch; vonk_op_next(second, &batch);) vonk_table_insert_all(&self->table, batch, NULL);
    vonk_op_close(second);
    if (!vonk_task_reserve(op->task, &self->given, self->table.count)) return false;
    memset(self->given.at, false, self->table.count);
    op->input = vonk_open_piece(op->task, self->pieces.at[0], op->partition);
    return op->input;
}

static size_t pick(sift_op *self, vonk_batch batch) {
    uint32_t *ids = self->picks;
    bool subtracts = self->op.node->op == VONK_OP_SUBTRACT;
    size_t count = 0;
    vonk_table_find(&self->table, batch, ids);
    for (size_t i = 0; i < batch.count; i++) {
        uint32_t id = ids[i];
        self->picks[count] = (uint32_t)i;
        if (subtracts) {
            count += id == VONK_NOT_FOUND;
        } else if (id != VONK_NOT_FOUND) {
            count += !self->given.at[id];
            self->given.at[id] = true;
        }
    }
    return count;
}

static bool next(vonk_op *op, vonk_batch *batch) {
    sift_op *self = (sift_op *)op;
    size_t size = op->schema->type.size;
    do {
        while (!vonk_op_next(op->input, batch))
            if (!start_step(self)) return false;
        batch->count = pick(self, *batch);
    } while (!batch->count);
    if (!vonk_task_reserve(op->task, &self->out, batch->count * size)) return false;
    vonk_gather(self->out.at, size, *batch, self->picks, size);
    *batch = (vonk_batch){self->out.at, size, batch->count};
    return true;
}

static void close_sift(vonk_op *op) {
    sift_op *self = (sift_op *)op;
    vonk_op_close(op->input); /* before the blocks that it has pinned */
    op->input = NULL;
    vonk_pieces_free(&self->pieces);
    vonk_table_free(&self->table);
    vonk_buffer_free(&self->given);
    vonk_buffer_free(&self->out);
}

vonk_op *vonk_open_sift(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_sift, NULL};
    sift_op *self = vonk_op_for(task, &class, sizeof *self, node, partition);
    if (!self) return NULL;
    self->table = vonk_table_for(task, node->key, 0, true);
    vonk_pieces_init(&self->pieces, &self->op, VONK_HOLD_LAST);
    return &self->op;
}
