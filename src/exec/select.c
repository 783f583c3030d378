/* Operators that pass on a part of their input with no user code: one field, one key's records, or a sample. */
#include <math.h>

#include "exec/operators.h"
#include "exec/resident.h"
#include "exec/table.h"
#include "record/move.h"

static bool next_field(vonk_op *op, vonk_batch *batch) {
    if (!vonk_op_next(op->input, batch)) return false;
    *batch = vonk_batch_field(batch, vonk_schema_offset(op->input->schema, (size_t)op->node->number));
    return true;
}

vonk_op *vonk_open_field(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_field, NULL, NULL};
    return vonk_op_attach(vonk_op_for(task, &class, sizeof(vonk_op), node, partition));
}

typedef struct select_op {
    vonk_op op;
    /* Fills `picks` from the front of `pending`, and returns how many; *read is how many records that used up. */
    size_t (*pick)(struct select_op *select, uint32_t *picks, size_t most, size_t *read);
    vonk_batch pending;
    vonk_buffer picks, out;
    vonk_resident wanted;
    vonk_table table; /* of just that key */
    uint64_t random;
    double ahead; /* of the next record to sample, counted from the front of `pending` */
} select_op;

static bool next_selected(vonk_op *op, vonk_batch *batch) {
    select_op *select = (select_op *)op;
    size_t most = vonk_batch_rows(op->task, op->schema), size = op->schema->type.size;
    for (size_t read;;) {
        if (!select->pending.count && !vonk_op_next(op->input, &select->pending)) return false;
        if (!vonk_task_reserve(op->task, &select->picks, most * sizeof(uint32_t))) return false;
        uint32_t *picks = (uint32_t *)select->picks.at;
        size_t count = select->pick(select, picks, most, &read);
        vonk_batch from = {select->pending.at, select->pending.step, count};
        vonk_batch_take(&select->pending, read);
        if (!count) continue;
        if (!vonk_task_reserve(op->task, &select->out, count * size)) return false;
        vonk_gather(select->out.at, size, from, picks, size);
        *batch = (vonk_batch){select->out.at, size, count};
        return true;
    }
}

static void close_select(vonk_op *op) {
    select_op *select = (select_op *)op;
    vonk_buffer_free(&select->picks);
    vonk_buffer_free(&select->out);
    vonk_resident_free(&select->wanted);
    vonk_table_free(&select->table);
}

static const vonk_op_class select_class = {next_selected, close_select, NULL};

static size_t pick_key(select_op *select, uint32_t *picks, size_t most, size_t *read) {
    size_t count = 0;
    *read = vonk_min(select->pending.count, most);
    vonk_table_find(&select->table, (vonk_batch){select->pending.at, select->pending.step, *read}, picks);
    for (size_t i = 0; i < *read; i++) {
        bool found = picks[i] != VONK_NOT_FOUND;
        picks[count] = (uint32_t)i;
        count += found;
    }
    return count;
}

vonk_op *vonk_open_match_key(vonk_task *task, const vonk_node *node, int32_t partition) {
    select_op *select = vonk_op_for(task, &select_class, sizeof *select, node, partition);
    if (!select) return NULL;
    select->pick = pick_key;
    select->wanted = vonk_resident_for(task, vonk_schema_key(node->schema));
    select->table = vonk_table_for(task, select->wanted.schema, 0, false);
    if (vonk_resident_decode(&select->wanted, (vonk_str){node->value.at, node->value.len}, 1))
        vonk_table_insert_all(&select->table, vonk_resident_rows(&select->wanted), NULL);
    return vonk_op_attach(&select->op);
}

static size_t pick_by_coin(select_op *select, uint32_t *picks, size_t most, size_t *read) {
    uint64_t random = select->random, bar = (uint64_t)(fmin(select->op.node->fraction, 1) * 0x1p53);
    size_t count = 0;
    *read = vonk_min(select->pending.count, most);
    for (size_t i = 0, records = *read; i < records; i++) {
        picks[count] = (uint32_t)i;
        count += vonk_random(&random) >> 11 < bar;
    }
    select->random = random;
    return count;
}

/* With replacement, the jumps from one sampled place to the next are exponential, so a record's hits are a Poisson
 * count. */
static double jump(select_op *select) {
    double fraction = select->op.node->fraction;
    return fraction > 0 ? -log((double)((vonk_random(&select->random) >> 11) + 1) * 0x1p-53) / fraction : INFINITY;
}

static size_t pick_by_jumps(select_op *select, uint32_t *picks, size_t most, size_t *read) {
    size_t count = 0;
    double available = (double)select->pending.count;
    for (; count < most && select->ahead < available; select->ahead += jump(select))
        picks[count++] = (uint32_t)select->ahead;
    *read = (size_t)fmin(select->ahead, available);
    select->ahead -= (double)*read;
    return count;
}

vonk_op *vonk_open_sample(vonk_task *task, const vonk_node *node, int32_t partition) {
    select_op *select = vonk_op_for(task, &select_class, sizeof *select, node, partition);
    if (!select) return NULL;
    select->pick = node->with_replacement ? pick_by_jumps : pick_by_coin;
    select->random = vonk_mix(vonk_mix(node->seed) + (uint64_t)partition);
    select->ahead = jump(select);
    return vonk_op_attach(&select->op);
}
