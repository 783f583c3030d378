#include "exec/sampler.h"

#include "exec/files.h"
#include "exec/operators.h"
#include "record/move.h"
#include "record/sorter.h"

/* A bound need not be a real key, and every map task reads every bound. */
#define MOST_BOUND_BYTES VONK_KIB

static void drop_every_other(vonk_resident *keys) {
    vonk_resident kept = vonk_resident_for(keys->task, keys->schema);
    vonk_batch all = vonk_resident_rows(keys);
    vonk_resident_add(&kept, (vonk_batch){all.at, 2 * all.step, all.count / 2}, NULL);
    vonk_resident_free(keys);
    *keys = kept;
}

static uint64_t sample(vonk_op *input, size_t target, size_t most_str_bytes, vonk_resident *keys) {
    uint64_t seen = 0, wanted = 0, stride = 1, random = 0;
    for (vonk_batch batch;;) {
        uint64_t weight = input && input->can_thin ? (input->one_in = vonk_max(stride / 2, 1)) : 1, first = seen;
        if (!vonk_op_next(input, &batch)) break;
        seen += batch.count * weight;
        /* The gaps are random, with a mean of the stride, so that periodic data does not fool them. */
        for (; wanted < seen; wanted += 1 + vonk_scale(vonk_random(&random), 2 * stride - 1)) {
            vonk_batch key = {vonk_batch_row(&batch, (wanted - first) / weight), batch.step, 1};
            vonk_str front;
            if (keys->schema->key_form == VONK_KEY_STR) {
                front = *(const vonk_str *)key.at;
                front.len = vonk_min(front.len, most_str_bytes);
                key.at = (const char *)&front;
            }
            if (!vonk_resident_add(keys, key, NULL) || vonk_resident_rows(keys).count < 2 * target) continue;
            drop_every_other(keys);
            stride *= 2;
        }
    }
    vonk_op_close(input);
    return seen;
}

uint64_t vonk_sample_keys(vonk_op *input, size_t target, vonk_resident *keys) {
    return sample(input, target, SIZE_MAX, keys);
}

static double weight_of(vonk_batch samples, size_t i, size_t weight_offset) {
    return weight_offset ? *(const double *)(vonk_batch_row(&samples, i) + weight_offset) : 1;
}

bool vonk_choose_bounds(vonk_batch samples, size_t weight_offset, bool descending, size_t ranges,
                        vonk_resident *bounds) {
    vonk_task *task = bounds->task;
    vonk_arena scratch = {.memory = task->memory};
    vonk_ordered_keys keys;
    const uint32_t *order = NULL;
    if (samples.count && !vonk_task_failed(task) &&
        !vonk_ordered_keys_of(bounds->schema, descending, samples, &scratch, &keys, task->error))
        order = vonk_sort(&keys, &scratch, task->error);
    double total = 0, passed = 0;
    for (size_t i = 0; i < samples.count; i++) total += weight_of(samples, i, weight_offset);
    for (size_t i = 0, cut = 1; order && i < samples.count; i++) {
        passed += weight_of(samples, order[i], weight_offset);
        for (; cut < ranges && passed * (double)ranges >= total * (double)cut; cut++)
            vonk_resident_add(bounds, (vonk_batch){samples.at, samples.step, 1}, &order[i]);
    }
    vonk_arena_free(&scratch);
    return !vonk_task_failed(task);
}

/* KEY_SAMPLE and BOUNDS work out all their records when they are opened. */
typedef struct {
    vonk_op op;
    vonk_resident keys;
    vonk_buffer pairs;
    vonk_batch ready;
} summary_op;

static bool next_summary(vonk_op *op, vonk_batch *batch) {
    *batch = vonk_batch_take(&((summary_op *)op)->ready, op->task->batch_rows);
    return batch->count;
}

static void close_summary(vonk_op *op) {
    vonk_resident_free(&((summary_op *)op)->keys);
    vonk_buffer_free(&((summary_op *)op)->pairs);
}

static summary_op *open_summary(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_summary, close_summary, NULL};
    summary_op *self = vonk_op_for(task, &class, sizeof *self, node, partition);
    if (self) self->keys = vonk_resident_for(task, node->key);
    return self;
}

/* The source under a chain of steps that treat each record alone, so that skipping records changes no other. */
static vonk_op *source_under(vonk_op *op) {
    while (op && op->node && op->input &&
           (op->per_record ||
            (op->node->op != VONK_OP_PARTITIONS && op->node->op >= VONK_OP_MAP && op->node->op <= VONK_OP_FIELD)))
        op = op->input;
    return op;
}

vonk_op *vonk_open_key_sample(vonk_task *task, const vonk_node *node, int32_t partition) {
    summary_op *self = open_summary(task, node, partition);
    if (!self || node->number < 2) return (vonk_op *)self;
    size_t target = vonk_max((size_t)node->number * VONK_SAMPLES_PER_RANGE / (size_t)node->partitions, 16);
    double share = 1;
    vonk_op *input = vonk_op_open_dep(&self->op, 0), *source = source_under(input);
    bool skimmed = source && vonk_files_skim(source, 2 * target, &share);
    uint64_t seen = sample(input, target, MOST_BOUND_BYTES, &self->keys);
    if (skimmed && share < 1 && seen < target / 8) { /* a filter let too few through */
        vonk_resident_clear(&self->keys);
        seen = sample(vonk_op_open_dep(&self->op, 0), target, MOST_BOUND_BYTES, &self->keys);
        share = 1;
    }
    vonk_batch keys = vonk_resident_rows(&self->keys);
    size_t size = node->schema->type.size;
    if (!keys.count || !vonk_task_reserve(task, &self->pairs, keys.count * size)) return &self->op;
    double weight = (double)seen / share / (double)keys.count;
    vonk_gather(self->pairs.at, size, keys, NULL, keys.step);
    vonk_gather(self->pairs.at + vonk_value_offset(node->schema), size, (vonk_batch){(char *)&weight, 0, keys.count},
                NULL, sizeof weight);
    self->ready = (vonk_batch){self->pairs.at, size, keys.count};
    return &self->op;
}

vonk_op *vonk_open_bounds(vonk_task *task, const vonk_node *node, int32_t partition) {
    summary_op *self = open_summary(task, node, partition);
    if (!self) return NULL;
    vonk_resident samples = vonk_resident_for(task, vonk_dep_schema(node->deps));
    if (vonk_resident_drain(&samples, vonk_op_open_dep(&self->op, 0)))
        vonk_choose_bounds(vonk_resident_rows(&samples), vonk_value_offset(samples.schema), node->descending,
                           (size_t)node->number, &self->keys);
    vonk_resident_free(&samples);
    self->ready = vonk_resident_rows(&self->keys);
    return &self->op;
}
