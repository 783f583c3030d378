#include "io/stream.h"

#include "record/text.h"

vonk_status vonk_stream_open(vonk_stream *stream, const vonk_file_info *file, vonk_error *err) {
    if (stream->file.info == file) return VONK_OK;
    vonk_file_close(&stream->file);
    if (file->compression && !file->bytes)
        return vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: it is truncated to nothing", file->path);
    return vonk_file_open(&stream->file, file, stream->killed, err);
}

void vonk_stream_seek(vonk_stream *stream, uint64_t start, uint64_t end) {
    vonk_coder_free(stream->coder);
    stream->coder = NULL;
    stream->buffer.len = stream->consumed = stream->packed_rest.len = 0;
    stream->offset = stream->next = start;
    stream->end = end;
    stream->ended = start == end;
}

/* Appends the file's next bytes, up to a multiple of the read size so that later reads are of whole pages. */
static vonk_status read_on(vonk_stream *stream, vonk_buffer *buffer, vonk_error *err) {
    size_t len = vonk_min(stream->read_bytes - stream->next % stream->read_bytes, stream->end - stream->next);
    vonk_status status = vonk_buffer_reserve(buffer, stream->memory, buffer->len + len, err);
    if (!status)
        status = vonk_file_read_on(&stream->file, buffer->at + buffer->len, len, stream->next, stream->end, err);
    if (status) return status;
    buffer->len += len;
    stream->next += len;
    return VONK_OK;
}

static vonk_status decompress_step(vonk_stream *stream, vonk_error *err) {
    vonk_buffer *buffer = &stream->buffer;
    if (vonk_buffer_reserve(buffer, stream->memory, buffer->len + stream->read_bytes, err)) return err->status;
    if (!stream->coder && !(stream->coder = vonk_coder_create(stream->file.info->compression, false, err)))
        return err->status;
    vonk_flow flow = {stream->packed_rest, buffer->at + buffer->len, stream->read_bytes, false};
    bool ended = false;
    vonk_status status = vonk_coder_step(stream->coder, &flow, &ended, err);
    if (!status && !ended && !stream->packed_rest.len && flow.room == stream->read_bytes)
        status = vonk_error_set(err, VONK_ECORRUPT, "it is truncated");
    if (status) return vonk_error_prefix(err, "cannot read %s", stream->file.info->path);
    stream->packed_rest = flow.in;
    buffer->len += stream->read_bytes - flow.room;
    if (ended) {
        vonk_coder_free(stream->coder);
        stream->coder = NULL;
    }
    return VONK_OK;
}

static vonk_status decompress_on(vonk_stream *stream, vonk_error *err) {
    vonk_str *rest = &stream->packed_rest;
    if (!rest->len && stream->next < stream->end) {
        stream->packed.len = 0;
        if (read_on(stream, &stream->packed, err)) return err->status;
        *rest = (vonk_str){stream->packed.at, stream->packed.len};
    }
    /* xz allows zeros after a stream, and tapes add them to any; but a file of nothing else is damaged. */
    while (!stream->coder && stream->next > rest->len && rest->len && !*rest->at) vonk_consume_(rest, 1);
    if (stream->coder || rest->len) return decompress_step(stream, err);
    stream->ended = stream->next == stream->end;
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
    size_t room = vonk_max(len + stream->read_bytes, stream->read_bytes + stream->read_bytes / 16);
    if (!stream->file.info->compression) room = vonk_min(room, buffer->len + (stream->end - stream->next));
    vonk_status status = buffer->len ? VONK_OK : vonk_buffer_reserve(buffer, stream->memory, room, err);
    while (!status && !stream->ended && buffer->len < len) {
        status = stream->file.info->compression ? decompress_on(stream, err) : read_on(stream, buffer, err);
        if (!stream->file.info->compression) stream->ended = stream->next == stream->end;
    }
    return status;
}

void vonk_stream_close(vonk_stream *stream) {
    vonk_text_window_close();
    vonk_file_close(&stream->file);
    vonk_coder_free(stream->coder);
    vonk_buffer_free(&stream->packed);
    vonk_buffer_free(&stream->buffer);
}
