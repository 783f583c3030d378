/* Copying values whose size is known only at run time, without a call for each. */
#ifndef VONK_RECORD_MOVE_H
#define VONK_RECORD_MOVE_H

#include <vonk/text.h>

#include "base/util.h"
#include "record/schema.h"

/* memcpy for the short lengths that fields and strings mostly have. */
VONK_ALWAYS_INLINE void vonk_copy(char *to, const char *from, size_t len) {
    if (len >= 8 && len <= 16) {
        memcpy(to, from, 8);
        memcpy(to + len - 8, from + len - 8, 8);
    } else if (len > 32) {
        memcpy(to, from, len);
    } else if (len > 16) {
        memcpy(to, from, 16);
        memcpy(to + len - 16, from + len - 16, 16);
    } else if (len >= 4) {
        memcpy(to, from, 4);
        memcpy(to + len - 4, from + len - 4, 4);
    } else if (len) {
        to[0] = from[0];
        to[len / 2] = from[len / 2];
        to[len - 1] = from[len - 1];
    }
}

/* Copies `text` and returns its end; it may write over the VONK_PADDING bytes after that. A short text in the scanners'
 * window, which is padded too, needs no branch on its length. */
VONK_ALWAYS_INLINE char *vonk_append(char *to, vonk_str text) {
    if (text.len <= 32 && vonk_in_window_(text.at))
        memcpy(to, text.at, 32);
    else
        vonk_copy(to, text.at, text.len);
    return to + text.len;
}

/* Runs `body(arguments..., size)`, which is always inlined, with the common sizes as constants. */
#define VONK_WITH_CONSTANT_SIZE(size, body, ...) \
    switch (size) {                              \
    case 4: body(__VA_ARGS__, 4); break;         \
    case 8: body(__VA_ARGS__, 8); break;         \
    case 16: body(__VA_ARGS__, 16); break;       \
    case 24: body(__VA_ARGS__, 24); break;       \
    default: body(__VA_ARGS__, size); break;     \
    }

/* to[i] = from[picks[i]] for i below from.count, `bytes` of each. NULL picks are 0, 1, 2, ... */
void vonk_gather(char *to, size_t to_step, vonk_batch from, const uint32_t *picks, size_t bytes);

/* Copies `bytes` of from[i] to `to + cursors[ids[i]]`, and moves that cursor past them. */
void vonk_scatter(char *to, uint64_t *cursors, vonk_batch from, const uint32_t *ids, size_t bytes);

#endif
