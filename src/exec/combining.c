#include "exec/combining.h"

#include "record/codec.h"
#include "record/move.h"

void vonk_combining_init(vonk_combining *combining, vonk_op *op, const vonk_schema *key, const vonk_combiner *combiner,
                         const vonk_schema *input, bool merging) {
    vonk_arena empty = {.memory = op->task->memory};
    *combining = (vonk_combining){.op = op,
                                  .table = vonk_table_for(op->task, key, op->schema->type.size, true),
                                  .scratch = empty,
                                  .views = empty};
    if (key->type.size == op->schema->type.size) return;
    combining->accumulator = vonk_schema_field(op->schema, 1);
    combining->value_offset = vonk_value_offset(input);
    combining->add = merging ? &combiner->merge : &combiner->add;
    if (!merging && combiner->create.code) combining->create = &combiner->create;
    combining->zero = vonk_resident_for(op->task, combining->accumulator);
    if (!merging && combiner->zero.len)
        vonk_resident_decode(&combining->zero, (vonk_str){combiner->zero.at, combiner->zero.len}, 1);
}

static void fold(vonk_combining *self, vonk_batch values, const uint32_t *picks, char *accumulators,
                 const uint32_t *slots) {
    if (!self->add->code || !values.count) return;
    vonk_call call = {.in = values.at,
                      .in_step = values.step,
                      .count = values.count,
                      .out = accumulators,
                      .out_step = self->table.row_bytes,
                      .picks = picks,
                      .slots = slots};
    vonk_op_call(self->op, self->add, &call, &self->scratch);
}

/* Makes consecutive accumulators from their first values, picked as vonk_gather does. */
static void start(vonk_combining *self, vonk_batch values, const uint32_t *picks, char *accumulators) {
    size_t step = self->table.row_bytes;
    if (self->zero.rows.len) {
        uint32_t in_turn[VONK_BATCH_ROWS];
        for (size_t i = 0; i < values.count; i++) in_turn[i] = (uint32_t)i;
        vonk_gather(accumulators, step, (vonk_batch){self->zero.rows.at, 0, values.count}, NULL, self->zero.rows.len);
        fold(self, values, picks ? picks : in_turn, accumulators, in_turn);
    } else if (self->create) {
        size_t size = self->create->code->in->size;
        if (picks && !vonk_task_reserve(self->op->task, &self->values, values.count * size)) return;
        if (picks) {
            vonk_gather(self->values.at, size, values, picks, size);
            values = (vonk_batch){self->values.at, size, values.count};
        }
        vonk_call call = {
            .in = values.at, .in_step = values.step, .count = values.count, .out = accumulators, .out_step = step};
        vonk_op_call(self->op, self->create, &call, &self->scratch);
    } else {
        vonk_gather(accumulators, step, values, picks, self->accumulator->type.size);
    }
}

/* An accumulator may point into the batch, so each that the batch touched is copied, once. The older copies are
 * garbage, and are dropped when there is more of that than of the rest. */
static void own_accumulators(vonk_combining *self, char *accumulators, const uint32_t *ids, size_t count) {
    vonk_task *task = self->op->task;
    size_t step = self->table.row_bytes, keys = self->table.count;
    if (!vonk_task_reserve(task, &self->touched, keys)) return;
    char *touched = self->touched.at;
    for (size_t i = 0; i < count; i++) touched[ids[i]] = true;
    for (size_t i = 0; i < count; touched[ids[i++]] = false)
        if (touched[ids[i]] &&
            vonk_own(self->accumulator, accumulators + ids[i] * step, 0, 1, &self->views, task->error))
            return;

    if (vonk_arena_used(&self->views) < 2 * self->live_view_bytes + keys * 8 + task->working_bytes / 64) return;
    vonk_arena old = self->views;
    self->views = (vonk_arena){.memory = task->memory};
    vonk_own(self->accumulator, accumulators, step, keys, &self->views, task->error);
    vonk_arena_free(&old);
    self->live_view_bytes = vonk_arena_used(&self->views);
}

bool vonk_combining_add(vonk_combining *self, vonk_batch batch) {
    vonk_inserted result;
    while (batch.count) {
        self->pace = vonk_next_pace(self->pace, VONK_BATCH_ROWS, &self->scratch);
        vonk_arena_reset(&self->scratch);
        vonk_batch part = vonk_batch_take(&batch, self->pace);
        if (!vonk_table_insert(&self->table, part, &result)) return false;
        if (!self->accumulator) continue;
        char *accumulators = self->table.rows.at + vonk_value_offset(self->op->schema);
        const char *values = part.at + self->value_offset;
        size_t first_new = self->table.count - result.new_count;
        if (result.new_count)
            start(self, (vonk_batch){values, part.step, result.new_count}, result.firsts,
                  accumulators + first_new * self->table.row_bytes);
        fold(self, (vonk_batch){values, part.step, part.count - result.new_count}, result.repeats, accumulators,
             result.repeat_ids);
        if (self->accumulator->has_views) own_accumulators(self, accumulators, result.ids, part.count);
    }
    return !vonk_task_failed(self->op->task);
}

bool vonk_combining_convert(vonk_combining *self, vonk_batch *batch) {
    size_t step = self->table.row_bytes;
    if (!self->create && !self->zero.rows.len) return true;
    if (!vonk_task_reserve(self->op->task, &self->converted, batch->count * step)) return false;
    vonk_arena_reset(&self->scratch);
    vonk_gather(self->converted.at, step, *batch, NULL, self->table.key->type.size);
    start(self, vonk_batch_field(batch, self->value_offset), NULL,
          self->converted.at + vonk_value_offset(self->op->schema));
    *batch = (vonk_batch){self->converted.at, step, batch->count};
    return true;
}

size_t vonk_combining_bytes(const vonk_combining *self) {
    return vonk_table_bytes(&self->table) + vonk_arena_used(&self->views);
}

void vonk_combining_clear(vonk_combining *self, size_t most_keys) {
    vonk_table_clear(&self->table, most_keys);
    vonk_arena_reset(&self->views);
    self->live_view_bytes = 0;
}

void vonk_combining_free(vonk_combining *self) {
    vonk_table_free(&self->table);
    vonk_resident_free(&self->zero);
    vonk_buffer_free(&self->values);
    vonk_buffer_free(&self->converted);
    vonk_buffer_free(&self->touched);
    vonk_arena_free(&self->scratch);
    vonk_arena_free(&self->views);
}
