/* Operators that pair each record with something by position: zip, cartesian and zipWithIndex with its counts. */
#include "exec/operators.h"
#include "exec/resident.h"
#include "record/move.h"

typedef struct {
    vonk_op op;
    vonk_op *right_input;
    vonk_batch left, right; /* pending */
    vonk_resident held;
    vonk_buffer out;
    int64_t index;
} pairing_op;

static void close_pairing(vonk_op *op) {
    pairing_op *self = (pairing_op *)op;
    vonk_op_close(self->right_input);
    vonk_resident_free(&self->held);
    vonk_buffer_free(&self->out);
}

/* Starts a batch of pairs from their first halves. */
static bool put_left(pairing_op *self, vonk_batch left, vonk_batch *batch) {
    const vonk_schema *pair = self->op.schema;
    if (!vonk_task_reserve(self->op.task, &self->out, left.count * pair->type.size)) return false;
    vonk_gather(self->out.at, pair->type.size, left, NULL, vonk_schema_field(pair, 0)->type.size);
    *batch = (vonk_batch){self->out.at, pair->type.size, left.count};
    return true;
}

static void put_right(pairing_op *self, vonk_batch right, size_t first) {
    const vonk_schema *pair = self->op.schema;
    vonk_gather(self->out.at + first * pair->type.size + vonk_value_offset(pair), pair->type.size, right, NULL,
                vonk_value_bytes(pair));
}

static bool next_zipped(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    bool has_left = self->left.count || vonk_op_next(op->input, &self->left);
    bool has_right = self->right.count || vonk_op_next(self->right_input, &self->right);
    if (has_left != has_right)
        return vonk_task_fail(op->task, VONK_EINVAL,
                              "zip (%s:%d) needs the same number of records in each partition of its two RDDs",
                              op->node->site.file ? op->node->site.file : "?", op->node->site.line);
    size_t count = vonk_min(vonk_min(self->left.count, self->right.count), vonk_batch_rows(op->task, op->schema));
    if (!has_left || !put_left(self, vonk_batch_take(&self->left, count), batch)) return false;
    put_right(self, vonk_batch_take(&self->right, count), 0);
    return true;
}

vonk_op *vonk_open_zip(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_zipped, close_pairing, NULL};
    pairing_op *self = (pairing_op *)vonk_op_attach(vonk_op_for(task, &class, sizeof *self, node, partition));
    if (self) self->right_input = vonk_op_open_dep(&self->op, 1);
    return (vonk_op *)self;
}

static bool next_product(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    size_t most = vonk_batch_rows(op->task, op->schema), size = op->schema->type.size, count = 0;
    if (!self->left.count && !vonk_op_next(op->input, &self->left)) return false;
    if (!self->held.rows.len || !vonk_task_reserve(op->task, &self->out, most * size)) return false;
    while (count < most && self->left.count) {
        if (!self->right.count) self->right = vonk_resident_rows(&self->held);
        vonk_batch right = vonk_batch_take(&self->right, most - count), repeated = {self->left.at, 0, right.count};
        vonk_gather(self->out.at + count * size, size, repeated, NULL, op->input->schema->type.size);
        put_right(self, right, count);
        count += right.count;
        if (!self->right.count) vonk_batch_take(&self->left, 1);
    }
    *batch = (vonk_batch){self->out.at, size, count};
    return true;
}

/* Opens input 0 to stream, and holds all of input 1. */
static pairing_op *open_holding(vonk_task *task, const vonk_op_class *class, const vonk_node *node, int32_t partition) {
    pairing_op *self = vonk_op_for(task, class, sizeof *self, node, partition);
    if (!self) return NULL;
    self->held = vonk_resident_for(task, vonk_dep_schema(&node->deps[1]));
    vonk_resident_drain(&self->held, vonk_op_open_dep(&self->op, 1));
    return (pairing_op *)vonk_op_attach(&self->op);
}

vonk_op *vonk_open_cartesian(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_product, close_pairing, NULL};
    return (vonk_op *)open_holding(task, &class, node, partition);
}

static bool next_indexed(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    vonk_batch left;
    if (!vonk_op_take(op->input, &self->left, vonk_batch_rows(op->task, op->schema), &left)) return false;
    if (!put_left(self, left, batch)) return false;
    char *index = self->out.at + vonk_value_offset(op->schema);
    for (size_t i = 0; i < left.count; i++) vonk_store_u64(index + i * batch->step, (uint64_t)self->index + i);
    self->index += (int64_t)left.count;
    return true;
}

vonk_op *vonk_open_with_index(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_indexed, close_pairing, NULL};
    pairing_op *self = open_holding(task, &class, node, partition);
    if (!self) return NULL;
    const int64_t *counts = (const int64_t *)self->held.rows.at;
    for (size_t i = 0; i < vonk_min((size_t)partition, self->held.rows.len / sizeof *counts); i++)
        self->index += counts[i];
    return &self->op;
}

static bool next_count(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    if (op->input->ended) return false;
    while (vonk_op_next(op->input, batch)) self->index += (int64_t)batch->count;
    *batch = (vonk_batch){(const char *)&self->index, sizeof self->index, 1};
    return true;
}

vonk_op *vonk_open_count(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_count, NULL, NULL};
    return vonk_op_attach(vonk_op_for(task, &class, sizeof(pairing_op), node, partition));
}
