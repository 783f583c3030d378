/* A growable run of bytes inside the budget, padded by VONK_PADDING. Zeroed, it is empty. */
#ifndef VONK_BASE_BUFFER_H
#define VONK_BASE_BUFFER_H

#include "base/memory.h"

typedef struct {
    char *at;
    size_t len, capacity;
} vonk_buffer;

vonk_status vonk_buffer_grow(vonk_buffer *buffer, vonk_memory *memory, size_t capacity, vonk_error *err);

/* Makes room for `capacity` bytes in all, keeping the first `len`. Afterwards `at` is not NULL. */
static inline vonk_status vonk_buffer_reserve(vonk_buffer *buffer, vonk_memory *memory, size_t capacity,
                                              vonk_error *err) {
    return buffer->at && capacity <= buffer->capacity ? VONK_OK : vonk_buffer_grow(buffer, memory, capacity, err);
}

vonk_status vonk_buffer_append(vonk_buffer *buffer, vonk_memory *memory, const void *bytes, size_t len,
                               vonk_error *err);
/* For a finished buffer that is kept for long: moves a small one to room from vonk_memory_alloc_lasting. */
vonk_status vonk_buffer_shelve(vonk_buffer *buffer, vonk_memory *memory, vonk_error *err);
void vonk_buffer_free(vonk_buffer *buffer);

#endif
