/* The combine kernel: one record for each key. */
#include "exec/combining.h"
#include "exec/operators.h"
#include "exec/pieces.h"

typedef struct {
    vonk_op op;
    vonk_pieces pieces;
    vonk_combining combining;
    vonk_batch ready;
} combine_op;

static bool next(vonk_op *op, vonk_batch *batch) {
    combine_op *self = (combine_op *)op;
    while (!self->ready.count) {
        if (!vonk_pieces_next(&self->pieces)) return false;
        vonk_combining_clear(&self->combining, self->pieces.at->rows);
        vonk_op *piece = vonk_open_piece(op->task, *self->pieces.at, op->partition);
        while (vonk_op_next(piece, batch)) vonk_combining_add(&self->combining, *batch);
        vonk_op_close(piece);
        vonk_pieces_held(&self->pieces, vonk_combining_bytes(&self->combining));
        self->ready = vonk_table_rows(&self->combining.table);
    }
    *batch = vonk_batch_take(&self->ready, op->task->batch_rows);
    return true;
}

static void close_combine(vonk_op *op) {
    vonk_pieces_free(&((combine_op *)op)->pieces);
    vonk_combining_free(&((combine_op *)op)->combining);
}

vonk_op *vonk_open_combine(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_combine, NULL};
    combine_op *self = vonk_op_for(task, &class, sizeof *self, node, partition);
    if (!self) return NULL;
    const vonk_shuffle *shuffle = node->deps->shuffle;
    vonk_combining_init(&self->combining, &self->op, node->key, &node->combiner, vonk_dep_schema(node->deps),
                        shuffle && shuffle->combines);
    vonk_pieces_init(&self->pieces, &self->op, VONK_HOLD_ALL);
    return &self->op;
}
