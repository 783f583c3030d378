/* What a split of a compressed file holds. */
#ifndef VONK_IO_UNPACKER_H
#define VONK_IO_UNPACKER_H

#include "base/buffer.h"
#include "io/fs.h"

typedef struct {
    const vonk_file *file;
    vonk_file_split split; /* the whole file, unless it is bzip2 */
    char line_end;         /* see bzip2_split.h */
    vonk_memory *memory;
    size_t read_bytes;  /* at a time */
    size_t ahead_bytes; /* unless 0, another thread decompresses this much while the last is being used */
} vonk_unpacker_config;

typedef struct vonk_unpacker vonk_unpacker;

/* NULL, with `err` set, on failure. */
vonk_unpacker *vonk_unpacker_create(const vonk_unpacker_config *config, vonk_error *err);
/* Appends `len` bytes, for which `out` has room; fewer only at the end. So batches do not depend on `ahead_bytes`. */
vonk_status vonk_unpacker_read(vonk_unpacker *self, vonk_buffer *out, size_t len, vonk_error *err);
/* Accepts NULL. */
void vonk_unpacker_free(vonk_unpacker *self);

#endif
