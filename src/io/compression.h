/* gzip, bzip2, xz and zstd, in both directions, behind one interface. */
#ifndef VONK_IO_COMPRESSION_H
#define VONK_IO_COMPRESSION_H

#include <vonk/files.h>

#include "base/error.h"

vonk_compression vonk_compression_of(const char *path);
/* With its dot; "" for VONK_UNCOMPRESSED. */
const char *vonk_compression_extension(vonk_compression compression);

/* What a step reads and writes, each under 4 GiB. It advances both. */
typedef struct {
    vonk_str in;
    char *out;
    size_t room;
    bool last; /* compressing: no input follows `in` */
} vonk_flow;

/* Works through one stream. */
typedef struct vonk_coder vonk_coder;

/* NULL, with `err` set, on failure. */
vonk_coder *vonk_coder_create(vonk_compression compression, bool compresses, vonk_error *err);
/* Does what it can, and sets *ended at the end of the stream. */
vonk_status vonk_coder_step(vonk_coder *coder, vonk_flow *flow, bool *ended, vonk_error *err);
/* Accepts NULL. */
void vonk_coder_free(vonk_coder *coder);

#endif
