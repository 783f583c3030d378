#include "store/segments.h"

bool vonk_segments_add(vonk_segments *segments, vonk_segment segment) {
    if (!vonk_vec_push(segments, segment)) return false;
    vonk_block_retain(segment.block);
    return true;
}

bool vonk_segments_add_all(vonk_segments *segments, const vonk_segments *more) {
    for (size_t i = 0; i < more->len; i++)
        if (!vonk_segments_add(segments, more->at[i])) return false;
    return true;
}

void vonk_segments_free(vonk_segments *segments) {
    for (size_t i = 0; i < segments->len; i++) {
        if (i + VONK_BLOCKS_AHEAD < segments->len) vonk_block_prefetch(segments->at[i + VONK_BLOCKS_AHEAD].block);
        vonk_block_release(segments->at[i].block);
    }
    vonk_vec_free(segments);
}

void vonk_segments_look_ahead(const vonk_segments *segments, size_t i) {
    if (i + 2 * VONK_BLOCKS_AHEAD < segments->len) vonk_block_prefetch(segments->at[i + 2 * VONK_BLOCKS_AHEAD].block);
    if (i + VONK_BLOCKS_AHEAD >= segments->len) return;
    const vonk_segment *later = &segments->at[i + VONK_BLOCKS_AHEAD];
    vonk_block_prefetch_bytes(later->block, later->offset, later->bytes);
}
