/* Finds where keys fall among sorted bounds. The bounds form a tree of words: a key is searched by its first word, and
 * goes a word deeper only where that ties with a bound's. Bytes that all of a node's bounds share are compared in
 * one go. */
#ifndef VONK_RECORD_RANGES_H
#define VONK_RECORD_RANGES_H

#include "base/vec.h"
#include "record/order.h"

typedef struct {
    vonk_ordered_keys bounds;
    VONK_VEC(struct vonk_ranges_node) nodes;
    /* A node has an entry in each for every distinct word, and then one to end it. */
    VONK_VEC(uint64_t) words;
    VONK_VEC(struct vonk_ranges_branch) branches;
} vonk_ranges;

/* The bounds are in order, may repeat, and must outlive the ranges. Free the ranges even if this fails. */
vonk_status vonk_ranges_init(vonk_ranges *ranges, const vonk_ordered_keys *bounds, vonk_error *err);
void vonk_ranges_free(vonk_ranges *ranges);

/* For each key: twice the number of bounds before it, plus 1 if it equals the next. */
void vonk_ranges_find(const vonk_ranges *ranges, const vonk_ordered_keys *keys, uint32_t *places);

#endif
