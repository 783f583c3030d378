#include "exec/in_step.h"

#include "record/key.h"

vonk_in_step vonk_in_step_open(vonk_op *kernel, size_t dep_index, size_t fan_out) {
    const vonk_partitioning *placed = &kernel->node->partitioning;
    return (vonk_in_step){.input = vonk_op_open_dep(kernel, dep_index),
                          .key = kernel->node->key,
                          .scale = placed->placement == VONK_PLACE_HASH ? fan_out * (size_t)placed->count : fan_out};
}

static size_t sub_of(const vonk_in_step *reader, size_t record) {
    return vonk_scale(vonk_key_hash(reader->key, vonk_batch_row(&reader->pending, record)), reader->scale);
}

size_t vonk_in_step_peek(vonk_in_step *reader) {
    return reader->pending.count || vonk_op_next(reader->input, &reader->pending) ? sub_of(reader, 0) : SIZE_MAX;
}

bool vonk_in_step_take(vonk_in_step *reader, size_t end, vonk_batch *batch) {
    if (vonk_in_step_peek(reader) >= end) return false;
    size_t high = reader->pending.count, low = sub_of(reader, high - 1) < end ? high : 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sub_of(reader, middle) < end)
            low = middle + 1;
        else
            high = middle;
    }
    *batch = vonk_batch_take(&reader->pending, low);
    return true;
}
