#include "base/idmap.h"

#include <stdlib.h>

#include "base/util.h"

static size_t home_of(const vonk_idmap *map, uint64_t id) { return vonk_mix(id) & (map->capacity - 1); }

static vonk_idmap_slot *slot_for(const vonk_idmap *map, uint64_t id) {
    size_t i = home_of(map, id);
    while (map->slots[i].value && map->slots[i].id != id) i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static bool grow(vonk_idmap *map) {
    vonk_idmap grown = {.count = map->count, .capacity = vonk_max(8, map->capacity * 2)};
    if (!(grown.slots = calloc(grown.capacity, sizeof *grown.slots))) return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value) *slot_for(&grown, map->slots[i].id) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

void *vonk_idmap_get(const vonk_idmap *map, uint64_t id) { return map->count ? slot_for(map, id)->value : NULL; }

bool vonk_idmap_put(vonk_idmap *map, uint64_t id, void *value) {
    if (!vonk_idmap_get(map, id)) {
        if (map->count * 2 >= map->capacity && !grow(map)) return false;
        map->count++;
    }
    *slot_for(map, id) = (vonk_idmap_slot){id, value};
    return true;
}

void *vonk_idmap_remove(vonk_idmap *map, uint64_t id) {
    void *value = vonk_idmap_get(map, id);
    if (!value) return NULL;
    size_t mask = map->capacity - 1, hole = (size_t)(slot_for(map, id) - map->slots);
    /* Pull back each later entry that had probed past the hole. */
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].id)) & mask) < ((i - hole) & mask)) continue;
        map->slots[hole] = map->slots[i];
        hole = i;
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void vonk_idmap_free(vonk_idmap *map) {
    free(map->slots);
    *map = (vonk_idmap){0};
}

void vonk_idmap_free_with(vonk_idmap *map, void (*free_value)(void *)) {
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value) free_value(map->slots[i].value);
    vonk_idmap_free(map);
}
