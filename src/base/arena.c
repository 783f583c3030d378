#include "base/arena.h"

#include "base/util.h"

#define MOST_KEPT_BYTES (128 * VONK_KIB)

typedef struct vonk_arena_chunk {
    struct vonk_arena_chunk *older;
    size_t capacity;
    char bytes[];
} chunk;

void *vonk_arena_grow(vonk_arena *arena, size_t bytes, vonk_error *err) {
    size_t capacity =
        vonk_max(vonk_min(bytes, SIZE_MAX / 2), vonk_max(arena->held_bytes / 2 + arena->hint_bytes, 2 * VONK_KIB));
    chunk *newest = vonk_memory_alloc(arena->memory, sizeof *newest + capacity, err);
    if (!newest) return NULL;
    *newest = (chunk){arena->chunks, capacity};
    *arena =
        (vonk_arena){arena->memory, newest->bytes + bytes, capacity - bytes, newest, arena->held_bytes + capacity, 0};
    return newest->bytes;
}

void vonk_arena_reset(vonk_arena *arena) {
    chunk *only = arena->chunks;
    if (!only) return;
    if (!only->older && only->capacity <= MOST_KEPT_BYTES) {
        arena->at = only->bytes;
        arena->left = only->capacity;
        return;
    }
    size_t needed = arena->held_bytes;
    vonk_arena_free(arena);
    arena->hint_bytes = needed <= MOST_KEPT_BYTES ? needed : 0;
}

void vonk_arena_free(vonk_arena *arena) {
    for (chunk *older, *newest = arena->chunks; newest; newest = older) {
        older = newest->older;
        vonk_memory_free(newest);
    }
    *arena = (vonk_arena){.memory = arena->memory};
}
