/* A binary heap whose items know their place in it, so that one can be moved or taken out. Zeroed, it is empty. */
#ifndef VONK_SCHED_HEAP_H
#define VONK_SCHED_HEAP_H

#include "base/vec.h"

/* The first member of whatever is ranked. */
typedef struct {
    size_t place; /* from 1; 0 when not in a heap */
} vonk_heap_item;

typedef VONK_VEC(vonk_heap_item *) vonk_heap;
typedef bool (*vonk_heap_before)(const void *a, const void *b);

/* Adds the item, removes it, or moves it after its rank changed. Only adding can fail, for lack of memory. */
bool vonk_heap_update(vonk_heap *heap, vonk_heap_item *item, bool belongs, vonk_heap_before before);

static inline void *vonk_heap_first(const vonk_heap *heap) { return heap->len ? heap->at[0] : NULL; }

#endif
