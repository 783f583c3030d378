#include "base/extents.h"

#include <string.h>

static void remove_gap(vonk_extents *extents, size_t index) {
    vonk_extent *gap = &extents->gaps.at[index];
    memmove(gap, gap + 1, (--extents->gaps.len - index) * sizeof *gap);
}

bool vonk_extents_take(vonk_extents *extents, size_t len, size_t limit, size_t *start) {
    /* There are never more gaps than ranges in use, so reserving here means that giving back cannot fail. */
    if (!vonk_vec_reserve(&extents->gaps, extents->taken + 2)) return false;
    for (size_t i = 0; i < extents->gaps.len; i++) {
        vonk_extent *gap = &extents->gaps.at[i];
        if (gap->len < len) continue;
        *start = gap->start;
        *gap = (vonk_extent){gap->start + len, gap->len - len};
        if (!gap->len) remove_gap(extents, i);
        extents->taken++;
        return true;
    }
    if (len > limit - extents->top) return false;
    *start = extents->top;
    extents->top += len;
    extents->taken++;
    return true;
}

void vonk_extents_give_back(vonk_extents *extents, vonk_extent range) {
    vonk_extent *gaps = extents->gaps.at;
    size_t index = extents->gaps.len;
    while (index && gaps[index - 1].start > range.start) index--;
    if (index < extents->gaps.len && range.start + range.len == gaps[index].start) {
        range.len += gaps[index].len;
        remove_gap(extents, index);
    }
    if (index && gaps[index - 1].start + gaps[index - 1].len == range.start) {
        index--;
        range = (vonk_extent){gaps[index].start, gaps[index].len + range.len};
        remove_gap(extents, index);
    }
    extents->taken--;
    if (range.start + range.len == extents->top) {
        extents->top = range.start;
        return;
    }
    memmove(&gaps[index + 1], &gaps[index], (extents->gaps.len++ - index) * sizeof *gaps);
    gaps[index] = range;
}
