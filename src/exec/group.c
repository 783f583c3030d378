/* The group kernel, for one input or many: each key's values become one array, in the order they came. */
#include "exec/operators.h"
#include "exec/pieces.h"
#include "exec/resident.h"
#include "exec/table.h"
#include "record/move.h"

typedef struct {
    vonk_resident records;
    uint32_t *ids;
} side;

typedef struct {
    vonk_op op;
    vonk_pieces pieces;
    vonk_table table; /* its rows are the output */
    vonk_arena scratch;
    vonk_batch ready;
    side sides[];
} group_op;

static bool number_keys(group_op *self, side *input, vonk_piece piece) {
    input->ids = vonk_task_alloc(self->op.task, &self->scratch, piece.rows * sizeof *input->ids);
    return input->ids && vonk_resident_load(&input->records, piece) &&
           vonk_table_insert_all(&self->table, vonk_resident_rows(&input->records), input->ids);
}

/* A counting sort of the values by their key's id. */
static bool make_lists(group_op *self, const side *input, size_t list_offset) {
    vonk_batch records = vonk_resident_rows(&input->records);
    size_t keys = self->table.count, size = vonk_value_bytes(input->records.schema);
    uint64_t *cursors = vonk_task_alloc(self->op.task, &self->scratch, keys * sizeof *cursors);
    char *values = vonk_task_alloc(self->op.task, &self->scratch, records.count * size);
    if (!values) return false;
    memset(cursors, 0, keys * sizeof *cursors);
    for (size_t i = 0; i < records.count; i++) cursors[input->ids[i]]++;
    for (size_t id = 0, start = 0; id < keys; id++) {
        size_t len = cursors[id];
        *(vonk_list *)(self->table.rows.at + id * self->table.row_bytes + list_offset) =
            (vonk_list){values + start, len};
        cursors[id] = start;
        start += len * size;
    }
    vonk_scatter(values, cursors, vonk_batch_field(&records, vonk_value_offset(input->records.schema)), input->ids,
                 size);
    return true;
}

static bool group_step(group_op *self) {
    size_t inputs = self->op.node->dep_count, rows = 0;
    for (size_t i = 0; i < inputs; i++) rows += self->pieces.at[i].rows;
    vonk_table_clear(&self->table, rows);
    vonk_arena_reset(&self->scratch);
    for (size_t i = 0; i < inputs; i++)
        if (!number_keys(self, &self->sides[i], self->pieces.at[i])) return false;
    for (size_t i = 0; i < inputs; i++)
        if (!make_lists(self, &self->sides[i], vonk_value_offset(self->op.schema) + i * sizeof(vonk_list)))
            return false;
    self->ready = vonk_table_rows(&self->table);
    return true;
}

static bool next(vonk_op *op, vonk_batch *batch) {
    group_op *self = (group_op *)op;
    while (!self->ready.count)
        if (!vonk_pieces_next(&self->pieces) || !group_step(self)) return false;
    *batch = vonk_batch_take(&self->ready, op->task->batch_rows);
    return true;
}

static void close_group(vonk_op *op) {
    group_op *self = (group_op *)op;
    for (size_t i = 0; i < op->node->dep_count; i++) vonk_resident_free(&self->sides[i].records);
    vonk_pieces_free(&self->pieces);
    vonk_table_free(&self->table);
    vonk_arena_free(&self->scratch);
}

vonk_op *vonk_open_group(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_group, NULL};
    group_op *self = vonk_op_for(task, &class, sizeof *self + node->dep_count * sizeof(side), node, partition);
    if (!self) return NULL;
    self->table = vonk_table_for(task, node->key, node->schema->type.size, false);
    self->scratch.memory = task->memory;
    for (size_t i = 0; i < node->dep_count; i++)
        self->sides[i].records = vonk_resident_for(task, vonk_dep_schema(&node->deps[i]));
    vonk_pieces_init(&self->pieces, &self->op, VONK_HOLD_ALL);
    return &self->op;
}
