/* The one sorter: stable, by radix on words, going deeper into the keys only where words tie. */
#ifndef VONK_RECORD_SORTER_H
#define VONK_RECORD_SORTER_H

#include "record/order.h"

/* What sorting takes from the arena for each record. */
enum { VONK_SORT_BYTES_PER_RECORD = 32 };

/* The indexes of fewer than 2^32 keys, in order, in `arena`. NULL, with `err` set, on failure. */
uint32_t *vonk_sort(const vonk_ordered_keys *keys, vonk_arena *arena, vonk_error *err);

#endif
