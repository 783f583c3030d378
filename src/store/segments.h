#ifndef VONK_STORE_SEGMENTS_H
#define VONK_STORE_SEGMENTS_H

#include "base/vec.h"
#include "store/block.h"

/* A range of a block that stands alone: it can be copied to another block, or host, and read there.
 * Of a shuffle, it is what one flush of one map task wrote for one reduce partition. */
typedef struct {
    vonk_block *block;
    size_t offset, bytes;
    int32_t map, partition;
} vonk_segment;

/* Holds a reference to each segment's block. */
typedef VONK_VEC(vonk_segment) vonk_segments;
/* Retains the block. False when out of memory. */
bool vonk_segments_add(vonk_segments *segments, vonk_segment segment);
bool vonk_segments_add_all(vonk_segments *segments, const vonk_segments *more);
void vonk_segments_free(vonk_segments *segments);

/* For a loop that is about to read segment i: among thousands of small ones, the time goes on cache misses. */
void vonk_segments_look_ahead(const vonk_segments *segments, size_t i);

#endif
