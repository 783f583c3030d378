#include "base/arena.h"

#include "base/util.h"

typedef struct vonk_arena_chunk {
    struct vonk_arena_chunk *older;
    size_t capacity;
    char bytes[];
} chunk;

void *vonk_arena_grow(vonk_arena *arena, size_t bytes, vonk_error *err) {
    size_t capacity = vonk_max(vonk_min(bytes, SIZE_MAX / 2), vonk_max(arena->held_bytes / 2, 2 * VONK_KIB));
    chunk *newest = vonk_memory_alloc(arena->memory, sizeof *newest + capacity, err);
    if (!newest) return NULL;
    *newest = (chunk){arena->chunks, capacity};
    *arena = (vonk_arena){arena->memory, newest->bytes + bytes, capacity - bytes, newest, arena->held_bytes + capacity};
    return newest->bytes;
}

static void free_chunks(chunk *newest) {
    while (newest) {
        chunk *older = newest->older;
        vonk_memory_free(newest);
        newest = older;
    }
}

void vonk_arena_reset(vonk_arena *arena) {
    chunk *kept = arena->chunks;
    if (!kept) return;
    free_chunks(kept->older);
    kept->older = NULL;
    *arena = (vonk_arena){arena->memory, kept->bytes, kept->capacity, kept, kept->capacity};
}

void vonk_arena_free(vonk_arena *arena) {
    free_chunks(arena->chunks);
    *arena = (vonk_arena){.memory = arena->memory};
}
