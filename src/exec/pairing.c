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
static bool put_left(pairing_op *self, vonk_batch left, const uint32_t *picks, vonk_batch *batch) {
    const vonk_schema *pair = self->op.schema;
    if (!vonk_task_reserve(self->op.task, &self->out, left.count * pair->type.size)) return false;
    vonk_gather(self->out.at, pair->type.size, left, picks, vonk_schema_field(pair, 0)->type.size);
    *batch = (vonk_batch){self->out.at, pair->type.size, left.count};
    return true;
}

static void put_right(pairing_op *self, vonk_batch right, const uint32_t *picks) {
    const vonk_schema *pair = self->op.schema;
    vonk_gather(self->out.at + vonk_value_offset(pair), pair->type.size, right, picks, vonk_value_bytes(pair));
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
    if (!has_left || !put_left(self, vonk_batch_take(&self->left, count), NULL, batch)) return false;
    put_right(self, vonk_batch_take(&self->right, count), NULL);
    return true;
}

vonk_op *vonk_open_zip(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_zipped, close_pairing, NULL};
    pairing_op *self = (pairing_op *)vonk_op_attach(vonk_op_for(task, &class, sizeof *self, node, partition));
    if (self) self->right_input = vonk_op_open_dep(&self->op, 1);
    return (vonk_op *)self;
}

__attribute__((noinline)) static bool put_product(pairing_op *self, vonk_batch *batch) {
    vonk_op *op = &self->op;
    vonk_batch right = vonk_resident_rows(&self->held), left = self->left;
    if (!right.count) return false;
    /* Right picks count from where this batch starts, so that they fit 32 bits. */
    size_t start = (size_t)self->index, most = vonk_batch_rows(op->task, op->schema), count = 0, done = 0, next = start;
    size_t base = right.count > most ? start : 0;
    uint32_t left_picks[VONK_BATCH_ROWS], right_picks[VONK_BATCH_ROWS];
    for (; count < most && done < left.count && !(done && base); count++) {
        left_picks[count] = (uint32_t)done;
        right_picks[count] = (uint32_t)(next - base);
        done += ++next == right.count;
        next = next == right.count ? 0 : next;
    }
    self->index = (int64_t)next;
    vonk_batch_take(&self->left, done);
    if (!put_left(self, (vonk_batch){left.at, left.step, count}, left_picks, batch)) return false;
    put_right(self, (vonk_batch){vonk_batch_row(&right, base), right.step, count}, right_picks);
    return true;
}

static bool next_product(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    return (self->left.count || vonk_op_next(op->input, &self->left)) && put_product(self, batch);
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
    if (!put_left(self, left, NULL, batch)) return false;
    char *index = self->out.at + vonk_value_offset(op->schema);
    for (size_t i = 0; i < left.count; i++) vonk_store_u64(index + i * batch->step, (uint64_t)self->index + i);
    self->index += (int64_t)left.count;
    return true;
}

vonk_op *vonk_open_with_index(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_indexed, close_pairing, NULL};
    pairing_op *self = open_holding(task, &class, node, partition);
    if (!self) return NULL;
    if (self->held.rows.len) self->index = (int64_t)vonk_load_u64(self->held.rows.at);
    return &self->op;
}

static bool next_offsets(vonk_op *op, vonk_batch *batch) {
    pairing_op *self = (pairing_op *)op;
    vonk_batch counts;
    if (!vonk_op_next(op->input, &counts) || !vonk_task_reserve(op->task, &self->out, counts.count * sizeof(int64_t)))
        return false;
    for (size_t i = 0; i < counts.count; i++) {
        ((int64_t *)self->out.at)[i] = self->index;
        self->index += (int64_t)vonk_load_u64(vonk_batch_row(&counts, i));
    }
    *batch = (vonk_batch){self->out.at, sizeof(int64_t), counts.count};
    return true;
}

vonk_op *vonk_open_offsets(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_offsets, close_pairing, NULL};
    return vonk_op_attach(vonk_op_for(task, &class, sizeof(pairing_op), node, partition));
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
    vonk_op *op = vonk_op_attach(vonk_op_for(task, &class, sizeof(pairing_op), node, partition));
    if (op && op->input) op->input->only_counted = true;
    return op;
}
