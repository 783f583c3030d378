/* The memory budget: the one door for everything that grows with the data. Safe from any thread. */
#ifndef VONK_BASE_MEMORY_H
#define VONK_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Every allocation may be read and written this far past its end, so that wide loads and stores need no tail case. */
enum { VONK_PADDING = 64 };
/* From this size on, an allocation can be mapped from a spill file of its own. */
enum { VONK_MAPPABLE_BYTES = 256 << 10 };

typedef struct vonk_memory vonk_memory;

typedef struct {
    size_t budget_bytes;
    const char *spill_dir; /* copied */
    bool huge_pages;
} vonk_memory_config;

/* NULL when out of memory. */
vonk_memory *vonk_memory_create(const vonk_memory_config *config);
void vonk_memory_destroy(vonk_memory *memory);

/* Aligned to 16 and not zeroed. Past the budget it first has blocks spilled; a large request that still does not fit
 * is mapped from a spill file, so one huge record or group never breaks the budget. NULL, with `err` set, on failure.
 * Never call it with a lock held that the spiller takes. */
void *vonk_memory_alloc(vonk_memory *memory, size_t bytes, vonk_error *err);
void vonk_memory_free(void *allocation);
/* For what is kept for long and cannot be spilled later: past the budget, even a small request is mapped
 * from a spill file, which it shares with others. */
void *vonk_memory_alloc_lasting(vonk_memory *memory, size_t bytes, vonk_error *err);
/* Whether it is mapped from a spill file, and so outside the budget. */
bool vonk_memory_is_mapped(const void *allocation);

/* `spill` frees something and sets *freed, or finds nothing left to free. It is called with none of the budget's locks
 * held. */
typedef vonk_status (*vonk_memory_spiller)(void *owner, bool *freed, vonk_error *err);
void vonk_memory_set_spiller(vonk_memory *memory, vonk_memory_spiller spill, void *owner);

size_t vonk_memory_budget(const vonk_memory *memory);
size_t vonk_memory_used(const vonk_memory *memory);
const char *vonk_memory_spill_dir(const vonk_memory *memory);

/* The working size of one task. Flush points and sub-partitions follow from it, so it depends on nothing but the
 * setting vonk.memory, and is the same for all large budgets. */
size_t vonk_working_bytes(size_t budget_bytes);
/* How many tasks fit in the budget at once; further ones must wait. At least 1. */
size_t vonk_affordable_tasks(size_t budget_bytes, size_t working_bytes);

#endif
