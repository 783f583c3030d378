#include "io/stream.h"

#include "record/text.h"

vonk_status vonk_stream_open(vonk_stream *stream, const vonk_file_info *file, vonk_s3_fetcher *fetcher,
                             vonk_error *err) {
    vonk_unpacker_free(stream->unpacker);
    stream->unpacker = NULL;
    if (stream->file.info == file) return VONK_OK;
    vonk_file_close(&stream->file);
    return vonk_file_open(&stream->file, file, fetcher, err);
}

void vonk_stream_seek(vonk_stream *stream, uint64_t start, uint64_t end) {
    stream->buffer.len = stream->consumed = 0;
    stream->offset = stream->next = start;
    stream->end = end;
    stream->ended = start == end;
}

vonk_status vonk_stream_unpack(vonk_stream *stream, vonk_unpacker_config config, vonk_error *err) {
    vonk_stream_seek(stream, 0, UINT64_MAX);
    config.file = &stream->file;
    config.memory = stream->memory;
    config.read_bytes = stream->read_bytes;
    return (stream->unpacker = vonk_unpacker_create(&config, err)) ? VONK_OK : err->status;
}

/* Appends the next bytes, up to a multiple of the read size so that later reads are of whole pages. */
static vonk_status read_on(vonk_stream *stream, vonk_error *err) {
    vonk_buffer *buffer = &stream->buffer;
    size_t len = vonk_min(stream->read_bytes - stream->next % stream->read_bytes, stream->end - stream->next);
    size_t full = buffer->len + len;
    if (vonk_buffer_reserve(buffer, stream->memory, full, err) ||
        (stream->unpacker ? vonk_unpacker_read(stream->unpacker, buffer, len, err)
                          : vonk_file_read_on(&stream->file, buffer->at + buffer->len, len, stream->next, err)))
        return err->status;
    if (!stream->unpacker) buffer->len = full;
    stream->next += len;
    stream->ended = buffer->len < full || stream->next == stream->end;
    return VONK_OK;
}

vonk_status vonk_stream_fill(vonk_stream *stream, size_t len, vonk_error *err) {
    vonk_buffer *buffer = &stream->buffer;
    vonk_text_window_close();
    if (stream->consumed) {
        memmove(buffer->at, buffer->at + stream->consumed, buffer->len - stream->consumed);
        buffer->len -= stream->consumed;
        stream->offset += stream->consumed;
        stream->consumed = 0;
    }
    /* Room for a read and a typical leftover, or for all that is asked: either way it seldom has to grow. */
    size_t room =
        vonk_max(vonk_max(len, buffer->len) + stream->read_bytes, stream->read_bytes + stream->read_bytes / 16);
    room = vonk_min(room - buffer->len, stream->end - stream->next) + buffer->len;
    vonk_status status = vonk_buffer_reserve(buffer, stream->memory, buffer->len ? vonk_min(room, len) : room, err);
    while (!status && !stream->ended && buffer->len < len) status = read_on(stream, err);
    return status;
}

void vonk_stream_close(vonk_stream *stream) {
    vonk_text_window_close();
    vonk_unpacker_free(stream->unpacker);
    vonk_file_close(&stream->file);
    vonk_buffer_free(&stream->buffer);
}
