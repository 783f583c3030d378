/* A map from ids to pointers, for bookkeeping. Zeroed, it is empty. To visit it, walk `slots` and skip NULL values. */
#ifndef VONK_BASE_IDMAP_H
#define VONK_BASE_IDMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t id;
    void *value;
} vonk_idmap_slot;

typedef struct {
    vonk_idmap_slot *slots;
    size_t count, capacity;
} vonk_idmap;

void *vonk_idmap_get(const vonk_idmap *map, uint64_t id);
/* Adds or replaces; `value` is not NULL. False when out of memory. */
bool vonk_idmap_put(vonk_idmap *map, uint64_t id, void *value);
/* Returns the value that was there, or NULL. It may move other entries, so do not call it while visiting. */
void *vonk_idmap_remove(vonk_idmap *map, uint64_t id);
void vonk_idmap_free(vonk_idmap *map);
/* The same, after calling `free_value` on each value. */
void vonk_idmap_free_with(vonk_idmap *map, void (*free_value)(void *));

#endif
