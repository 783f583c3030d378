/* Records in blocks, indexed by sub-partition: what a task reads of a shuffle, or has set aside for itself.
 *
 * A shuffle segment is an entry for each sub-partition that has records, in order, then those records, and then zeros
 * up to a multiple of 8 bytes. The entries end where they account for all of that. A cached segment is only records. */
#ifndef VONK_EXEC_STASH_H
#define VONK_EXEC_STASH_H

#include "exec/op.h"

typedef struct {
    uint32_t sub, rows;
    uint64_t bytes;
} vonk_segment_entry;

/* Of a segment or its outline. `entries` has room for the fan-out. */
vonk_status vonk_read_entries(const vonk_segment *segment, size_t fan_out, vonk_segment_entry *entries, size_t *count,
                              vonk_error *err);

typedef struct vonk_awaited vonk_awaited;

/* Whole records, one after the other. */
typedef struct {
    vonk_block *block; /* NULL until they have arrived */
    union {
        size_t offset;
        vonk_awaited *awaited; /* until then */
    };
    vonk_segment_entry entry;
} vonk_slice;

/* A view of some slices of a stash. */
typedef struct {
    const vonk_schema *schema;
    const vonk_slice *slices;
    size_t count, bytes, rows;
} vonk_piece;

typedef struct {
    vonk_segments segments;
    vonk_buffer slices;    /* by sub-partition, and within one in the order of the segments */
    vonk_piece rest;       /* what has not been taken yet */
    vonk_awaited *awaited; /* NULL unless some segments are outlines */
} vonk_stash;

/* Each fills in `rest` from the segments that are there. */
bool vonk_stash_index(vonk_task *task, vonk_stash *stash, const vonk_schema *schema, size_t fan_out);
bool vonk_stash_index_cached(vonk_task *task, vonk_stash *stash, const vonk_schema *schema);
/* Fetches and indexes the reduce partition that op's partition reads through a shuffle dependency. */
bool vonk_stash_fetch(vonk_op *op, const vonk_dep *dep, vonk_stash *stash);
void vonk_stash_free(vonk_stash *stash);

/* delivery.c. Sends for the slices that have no block, whose `offset` must be their outline's place among the segments.
 * It takes over the delivery, even when it fails or the task has. */
bool vonk_stash_expect(vonk_task *task, vonk_stash *stash, vonk_delivery *delivery);
bool vonk_await_slice(vonk_task *task, const vonk_slice *slice);
void vonk_awaited_free(vonk_awaited *awaited); /* accepts NULL */

/* Streams a piece, which must outlive the operator. */
vonk_op *vonk_open_piece(vonk_task *task, vonk_piece piece, int32_t partition);
/* Streams all of a stash and takes it over, even when it fails. */
vonk_op *vonk_open_stash(vonk_task *task, vonk_stash *stash, int32_t partition);

/* Copies slices, end to end, to `out`. */
bool vonk_read_slices(vonk_task *task, const vonk_slice *slices, size_t count, char *out);

#endif
