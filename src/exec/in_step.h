/* Reading an input a few sub-partitions at a time, where its records come in their order anyway: from a shuffle, or
 * from a combine or group of one, cached or not. Two such inputs can be joined as they come, with neither set aside. */
#ifndef VONK_EXEC_IN_STEP_H
#define VONK_EXEC_IN_STEP_H

#include "exec/op.h"

/* How many sub-partitions the records that come through `dep` are ordered by, or 0 if they are not. */
static inline size_t vonk_ordered_fan_out(const vonk_dep *dep) {
    return (size_t)(dep->shuffle ? dep->shuffle->fan_out : dep->parent->ordered_fan_out);
}

typedef struct {
    vonk_op *input;
    vonk_batch pending;
    const vonk_schema *key;
    size_t scale; /* from a hash to a number that rises with the sub-partition */
} vonk_in_step;

/* `fan_out` is a power of two, no more than the dependency's own. */
vonk_in_step vonk_in_step_open(vonk_op *kernel, size_t dep_index, size_t fan_out);
/* The next record's sub-partition, or SIZE_MAX at the end. */
size_t vonk_in_step_peek(vonk_in_step *reader);
/* The next records, as long as they lie before sub-partition `end`. */
bool vonk_in_step_take(vonk_in_step *reader, size_t end, vonk_batch *batch);

#endif
