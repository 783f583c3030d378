/* Writes records into blocks by stream: the one way out for a shuffle, and for a kernel that splits its input.
 *
 * Records are staged in arrival order. Each full run is then counted and scattered into one block of exact size, with a
 * segment for each partition that got records (see exec/stash.h). So an unused stream costs nothing, and a finished
 * block can be spilled or sent as it is. */
#ifndef VONK_EXEC_WRITER_H
#define VONK_EXEC_WRITER_H

#include "exec/router.h"

/* Writes all that `input` gives, and returns the number of records. `first`, if not NULL, is a batch that the caller
 * has already pulled. With a `report` this is a map output: `out` gets each block's directory, and the report their
 * sizes and checksum. Otherwise there is one partition, and `out` gets its segments. */
uint64_t vonk_write_routed(vonk_op *input, const vonk_batch *first, vonk_router *router, vonk_segments *out,
                           vonk_task_report *report);

/* The most streams that still get slices worth a read of their own. */
size_t vonk_most_streams(size_t working_bytes);

#endif
