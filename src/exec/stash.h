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

/* Whole records, one after the other. */
typedef struct {
    vonk_block *block;
    size_t offset;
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
    vonk_buffer slices; /* by sub-partition, and within one in the order of the segments */
    vonk_piece rest;    /* what has not been taken yet */
} vonk_stash;

/* Each fills in `rest` from the segments that are there. */
bool vonk_stash_index(vonk_task *task, vonk_stash *stash, const vonk_schema *schema, size_t fan_out);
bool vonk_stash_index_cached(vonk_task *task, vonk_stash *stash, const vonk_schema *schema);
/* Fetches and indexes the reduce partition that op's partition reads through a shuffle dependency. */
bool vonk_stash_fetch(vonk_op *op, const vonk_dep *dep, vonk_stash *stash);
void vonk_stash_free(vonk_stash *stash);

/* Streams a piece, which must outlive the operator. */
vonk_op *vonk_open_piece(vonk_task *task, vonk_piece piece, int32_t partition);
/* Streams all of a stash and takes it over, even when it fails. */
vonk_op *vonk_open_stash(vonk_task *task, vonk_stash *stash, int32_t partition);

/* Copies slices, end to end, to `out`. */
bool vonk_read_slices(vonk_task *task, const vonk_slice *slices, size_t count, char *out);

#endif
