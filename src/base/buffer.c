#include "base/buffer.h"

#include "base/util.h"

vonk_status vonk_buffer_grow(vonk_buffer *buffer, vonk_memory *memory, size_t capacity, vonk_error *err) {
    /* Doubling pays for the copy; an empty buffer has none to pay for, and stays closer to its need. */
    capacity = vonk_max(capacity, buffer->capacity + (buffer->len ? buffer->capacity : buffer->capacity / 4));
    if (!buffer->len) vonk_buffer_free(buffer);
    char *grown = vonk_memory_alloc(memory, capacity, err);
    if (!grown) return err->status;
    if (buffer->at) memcpy(grown, buffer->at, buffer->len);
    vonk_memory_free(buffer->at);
    *buffer = (vonk_buffer){grown, buffer->len, capacity};
    return VONK_OK;
}

vonk_status vonk_buffer_append(vonk_buffer *buffer, vonk_memory *memory, const void *bytes, size_t len,
                               vonk_error *err) {
    vonk_status status = vonk_buffer_reserve(buffer, memory, buffer->len + len, err);
    if (status || !len) return status;
    memcpy(buffer->at + buffer->len, bytes, len);
    buffer->len += len;
    return VONK_OK;
}

vonk_status vonk_buffer_shelve(vonk_buffer *buffer, vonk_memory *memory, vonk_error *err) {
    size_t len = buffer->len;
    if (!len || len >= VONK_MAPPABLE_BYTES) return VONK_OK;
    char *kept = vonk_memory_alloc_lasting(memory, len, err);
    if (!kept) return err->status;
    memcpy(kept, buffer->at, len);
    vonk_memory_free(buffer->at);
    *buffer = (vonk_buffer){kept, len, len};
    return VONK_OK;
}

void vonk_buffer_free(vonk_buffer *buffer) {
    vonk_memory_free(buffer->at);
    *buffer = (vonk_buffer){0};
}
