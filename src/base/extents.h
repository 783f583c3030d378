/* Which ranges of a region of memory or a file are free. First fit, which keeps what is in use packed low. */
#ifndef VONK_BASE_EXTENTS_H
#define VONK_BASE_EXTENTS_H

#include "base/vec.h"

typedef struct {
    size_t start, len;
} vonk_extent;

typedef struct {
    VONK_VEC(vonk_extent) gaps; /* below `top`, in order, never touching */
    size_t top, taken;
} vonk_extents;

/* False if no range fits below `limit`, or when out of memory. */
bool vonk_extents_take(vonk_extents *extents, size_t len, size_t limit, size_t *start);
void vonk_extents_give_back(vonk_extents *extents, vonk_extent range);

#endif
