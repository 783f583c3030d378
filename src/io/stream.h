/* The bytes of a range of a file, or of a whole compressed one, passing through one reused buffer. */
#ifndef VONK_IO_STREAM_H
#define VONK_IO_STREAM_H

#include "base/buffer.h"
#include "io/compression.h"
#include "io/fs.h"

/* Make one as `(vonk_stream){.memory = memory, .read_bytes = n}`. */
typedef struct {
    vonk_memory *memory;
    size_t read_bytes;         /* at a time */
    const atomic_bool *killed; /* may be NULL */

    vonk_buffer buffer;
    size_t consumed; /* the reader advances this through the buffer */
    uint64_t offset; /* of the buffer's first byte in the file, once decompressed */
    bool ended;      /* the buffer holds all that is left */

    vonk_file file;
    uint64_t next, end; /* what is still to be read from the file */
    vonk_coder *coder;  /* NULL between the concatenated streams of a file */
    vonk_buffer packed;
    vonk_str packed_rest;
} vonk_stream;

/* Keeps the file open if it is the one before. Then vonk_stream_seek says what to read of it. */
vonk_status vonk_stream_open(vonk_stream *stream, const vonk_file_info *file, vonk_error *err);
void vonk_stream_seek(vonk_stream *stream, uint64_t start, uint64_t end);

/* Drops the consumed bytes, which may move the rest, and reads on until `len` are there or the stream has ended. */
vonk_status vonk_stream_fill(vonk_stream *stream, size_t len, vonk_error *err);
void vonk_stream_close(vonk_stream *stream);

static inline vonk_str vonk_stream_rest(const vonk_stream *stream) {
    if (!stream->buffer.at) return (vonk_str){"", 0};
    return (vonk_str){stream->buffer.at + stream->consumed, stream->buffer.len - stream->consumed};
}

#endif
