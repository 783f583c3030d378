/* Finds one reduce partition's segments among a shuffle's map outputs, at a cost that follows what it finds: an empty
 * pair of map and reducer costs nothing. There can be as many segments as records, so the index is itself a block. */
#ifndef VONK_STORE_SHUFFLE_INDEX_H
#define VONK_STORE_SHUFFLE_INDEX_H

#include "store/segments.h"

/* A map output is a list of directories. Each comes last in its block, and has a mark for each segment before it, in
 * order: the reduce partition, and the offset at which the segment starts. It ends where the next thing starts. */
enum { VONK_MARK_OFFSET_BITS = 40 };
static inline uint64_t vonk_directory_mark(size_t partition, size_t offset) {
    return (uint64_t)partition << VONK_MARK_OFFSET_BITS | offset;
}

/* Zeroed, it is empty. */
typedef struct {
    VONK_VEC(const vonk_segment *) directories; /* in map order; they must outlive it */
    VONK_VEC(size_t) ends;                      /* of each partition's places */
    vonk_block *places;
} vonk_shuffle_index;

/* Call it once `directories` is filled. Free the index even if this fails. */
vonk_status vonk_shuffle_index_build(vonk_shuffle_index *index, vonk_blocks *blocks, vonk_error *err);
/* Appends the partition's segments, in map order. Safe from many threads at once. */
vonk_status vonk_shuffle_index_read(const vonk_shuffle_index *index, int32_t partition, vonk_segments *out,
                                    vonk_error *err);
void vonk_shuffle_index_free(vonk_shuffle_index *index);

#endif
