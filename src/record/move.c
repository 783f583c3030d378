#include "record/move.h"

VONK_ALWAYS_INLINE void copy_value(char *to, const char *from, size_t bytes) {
    if (__builtin_constant_p(bytes))
        memcpy(to, from, bytes);
    else
        vonk_copy(to, from, bytes);
}

VONK_ALWAYS_INLINE void gather(char *to, size_t to_step, vonk_batch from, const uint32_t *picks, size_t bytes) {
    if (picks)
        for (size_t i = 0; i < from.count; i++) copy_value(to + i * to_step, from.at + picks[i] * from.step, bytes);
    else
        for (size_t i = 0; i < from.count; i++) copy_value(to + i * to_step, from.at + i * from.step, bytes);
}

void vonk_gather(char *to, size_t to_step, vonk_batch from, const uint32_t *picks, size_t bytes) {
    if (!picks && from.count && to_step == bytes && from.step == bytes)
        memcpy(to, from.at, from.count * bytes);
    else
        VONK_WITH_CONSTANT_SIZE(bytes, gather, to, to_step, from, picks)
}

VONK_ALWAYS_INLINE void scatter(char *to, uint64_t *cursors, vonk_batch from, const uint32_t *ids, size_t bytes) {
    for (size_t i = 0; i < from.count; i++) {
        char *at = to + cursors[ids[i]];
        cursors[ids[i]] += bytes;
        /* There are too many streams for the hardware to follow. */
        __builtin_prefetch(at + 64, 1);
        copy_value(at, from.at + i * from.step, bytes);
    }
}

void vonk_scatter(char *to, uint64_t *cursors, vonk_batch from, const uint32_t *ids, size_t bytes) {
    VONK_WITH_CONSTANT_SIZE(bytes, scatter, to, cursors, from, ids)
}
