/* Many small allocations that end together. Make one as `(vonk_arena){.memory = memory}`. */
#ifndef VONK_BASE_ARENA_H
#define VONK_BASE_ARENA_H

#include <stdint.h>

#include "base/memory.h"

typedef struct {
    vonk_memory *memory;
    char *at;    /* the next free byte */
    size_t left; /* in the newest chunk */
    struct vonk_arena_chunk *chunks;
    size_t held_bytes; /* in all chunks */
    size_t hint_bytes; /* what was needed before the last reset */
} vonk_arena;

void *vonk_arena_grow(vonk_arena *arena, size_t bytes, vonk_error *err);

/* `align` is a power of two, at most 16. NULL, with `err` set, on failure. Padded like any allocation. */
static inline void *vonk_arena_alloc(vonk_arena *arena, size_t bytes, size_t align, vonk_error *err) {
    size_t gap = -(uintptr_t)arena->at & (align - 1);
    if (bytes >= arena->left || gap >= arena->left - bytes) return vonk_arena_grow(arena, bytes, err);
    char *at = arena->at + gap;
    arena->at = at + bytes;
    arena->left -= gap + bytes;
    return at;
}

/* At least what was handed out since the last reset. */
static inline size_t vonk_arena_used(const vonk_arena *arena) { return arena->held_bytes - arena->left; }

/* Ends every allocation, but stays ready for as many again. */
void vonk_arena_reset(vonk_arena *arena);
void vonk_arena_free(vonk_arena *arena);

#endif
