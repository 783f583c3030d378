/* The bytes of a range of a file, or those that a compressed split holds, passing through one reused buffer. */
#ifndef VONK_IO_STREAM_H
#define VONK_IO_STREAM_H

#include "base/buffer.h"
#include "io/unpacker.h"

/* Make one as `(vonk_stream){.memory = memory, .read_bytes = n}`. */
typedef struct {
    vonk_memory *memory;
    size_t read_bytes; /* at a time */

    vonk_buffer buffer;
    size_t consumed; /* the reader advances this through the buffer */
    uint64_t offset; /* of the buffer's first byte in the file, or in what a compressed split holds */
    bool ended;      /* the buffer holds all that is left */

    vonk_file file;
    uint64_t next, end;      /* what is still to be read from the file */
    vonk_unpacker *unpacker; /* in place of those two */
} vonk_stream;

/* Keeps the file open if it is the one before. Then one of the next two says what to read of it. */
vonk_status vonk_stream_open(vonk_stream *stream, const vonk_file_info *file, vonk_s3_fetcher *fetcher,
                             vonk_error *err);
void vonk_stream_seek(vonk_stream *stream, uint64_t start, uint64_t end);
/* The stream adds its file, memory and read size to `config`, and must not move afterwards. */
vonk_status vonk_stream_unpack(vonk_stream *stream, vonk_unpacker_config config, vonk_error *err);

/* Drops the consumed bytes, which may move the rest, and reads on until `len` are there or the stream has ended. */
vonk_status vonk_stream_fill(vonk_stream *stream, size_t len, vonk_error *err);
void vonk_stream_close(vonk_stream *stream);

static inline vonk_str vonk_stream_rest(const vonk_stream *stream) {
    if (!stream->buffer.at) return (vonk_str){"", 0};
    return (vonk_str){stream->buffer.at + stream->consumed, stream->buffer.len - stream->consumed};
}

#endif
