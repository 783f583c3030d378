/* A table of (key, accumulator) rows that takes in batches: the heart of both sides of a combining shuffle. */
#ifndef VONK_EXEC_COMBINING_H
#define VONK_EXEC_COMBINING_H

#include "exec/resident.h"
#include "exec/table.h"

typedef struct {
    vonk_op *op; /* its schema is that of the rows */
    vonk_table table;
    const vonk_schema *accumulator; /* NULL if records only have keys */
    size_t value_offset;            /* in the input */
    const vonk_function *create, *add;
    vonk_resident zero;
    vonk_buffer values, converted, touched;
    vonk_arena scratch, views; /* `views` has what the accumulators point to, and what they once did */
    size_t live_view_bytes, pace;
} vonk_combining;

/* With `merging`, the input's values are accumulators already. */
void vonk_combining_init(vonk_combining *combining, vonk_op *op, const vonk_schema *key, const vonk_combiner *combiner,
                         const vonk_schema *input, bool merging);
bool vonk_combining_add(vonk_combining *self, vonk_batch batch);
/* Makes each record an accumulator of its own, without the table. Valid until the next call. */
bool vonk_combining_convert(vonk_combining *self, vonk_batch *batch);
size_t vonk_combining_bytes(const vonk_combining *self);
void vonk_combining_clear(vonk_combining *self, size_t most_keys);
void vonk_combining_free(vonk_combining *self);

#endif
