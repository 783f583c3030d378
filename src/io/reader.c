/* The loop over splits, and the two formats that are only bytes. */
#include "io/reader.h"

#include <assert.h>
#include <inttypes.h>

#include "io/s3/fetcher.h"
#include "record/text.h"

enum { LEAST_OVERLAPPED_FILE_BYTES = 256 << 10, MOST_OVERLAP_BYTES = 1 << 20 };

vonk_status vonk_reader_check_length(const vonk_reader *reader, size_t len, vonk_error *err) {
    if (len <= VONK_MAX_INPUT_RECORD_BYTES) return VONK_OK;
    return vonk_error_set(err, VONK_ELIMIT, "cannot read %s: the record at byte %" PRIu64 " is over the limit of 2 GiB",
                          reader->stream.file.info->path, reader->stream.offset + reader->stream.consumed);
}

vonk_status vonk_reader_begin_bytes(vonk_reader *reader, const vonk_file_split *split, vonk_error *err) {
    if (!split->file->compression) {
        vonk_stream_seek(&reader->stream, split->start, split->end);
        return VONK_OK;
    }
    const vonk_input *input = reader->config.input;
    vonk_unpacker_config config = {.split = *split, .line_end = '\n'};
    if (input->config.delimiter.len) config.line_end = *input->delimiter;
    /* A file that is more than a core's share of the input would keep its task going while others are idle. */
    if (split->file->bytes >= LEAST_OVERLAPPED_FILE_BYTES &&
        split->file->bytes > input->stored_bytes / vonk_max((size_t)input->config.parallelism, 1) * 3 / 2)
        config.ahead_bytes = vonk_min(reader->config.ahead_bytes / 2, MOST_OVERLAP_BYTES);
    return vonk_stream_unpack(&reader->stream, config, err);
}

static vonk_status read_whole_file(vonk_reader *reader, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    size_t stored = stream->file.info->bytes;
    vonk_status status = vonk_reader_check_length(reader, stored, err);
    if (!status) status = vonk_stream_fill(stream, stored, err);
    while (!status && !stream->ended) {
        status = vonk_stream_fill(stream, stream->buffer.len + 1, err);
        if (!status) status = vonk_reader_check_length(reader, stream->buffer.len, err);
    }
    if (status) return status;
    *(vonk_whole_file *)reader->rows.at =
        (vonk_whole_file){vonk_cstr(stream->file.info->path), vonk_stream_rest(stream)};
    reader->row_count = 1;
    reader->in_split = false;
    return VONK_OK;
}

static vonk_status read_fixed(vonk_reader *reader, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    size_t len = reader->config.input->config.record_bytes;
    assert(len > 0);
    if (vonk_stream_rest(stream).len < len && vonk_stream_fill(stream, len, err)) return err->status;
    vonk_str rest = vonk_stream_rest(stream), *rows = (vonk_str *)reader->rows.at;
    if (rest.len && rest.len < len)
        return vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: its last record has only %zu of %zu bytes",
                              stream->file.info->path, rest.len, len);
    reader->row_count = vonk_min(rest.len / len, reader->config.batch_rows);
    for (size_t i = 0; i < reader->row_count; i++) rows[i] = (vonk_str){rest.at + i * len, len};
    stream->consumed += reader->row_count * len;
    return VONK_OK;
}

static const vonk_format_reader whole_file_reader = {vonk_reader_begin_bytes, read_whole_file};
static const vonk_format_reader fixed_reader = {vonk_reader_begin_bytes, read_fixed};

static const vonk_format_reader *const formats[] = {
    [VONK_FORMAT_TEXT] = &vonk_text_reader,
    [VONK_FORMAT_WHOLE_FILES] = &whole_file_reader,
    [VONK_FORMAT_FIXED] = &fixed_reader,
    [VONK_FORMAT_RECORDS] = &vonk_record_reader,
};

static size_t row_bytes(const vonk_reader_config *config) {
    if (config->input->config.format == VONK_FORMAT_RECORDS) return config->schema->type.size;
    return config->input->config.format == VONK_FORMAT_WHOLE_FILES ? sizeof(vonk_whole_file) : sizeof(vonk_str);
}

vonk_reader vonk_reader_for(const vonk_reader_config *config) {
    vonk_reader reader = {.config = *config,
                          .stream = {.memory = config->memory, .read_bytes = config->read_bytes},
                          .arena = {.memory = config->memory}};
    reader.config.batch_rows = vonk_min(config->batch_rows, VONK_READER_MOST_ROWS);
    return reader;
}

static vonk_status open_next_split(vonk_reader *reader, vonk_error *err) {
    vonk_reader_config *config = &reader->config;
    const vonk_file_split *split = reader->split = config->splits.at;
    if (split->file->s3 && !reader->fetcher) {
        vonk_s3_fetcher_config fetching = {config->splits, config->memory, config->ahead_bytes, config->killed};
        if (!(reader->fetcher = vonk_s3_fetcher_create(&fetching))) return vonk_error_nomem(err);
    }
    config->splits = (vonk_splits){split + 1, config->splits.len - 1};
    if (vonk_stream_open(&reader->stream, split->file, reader->fetcher, err)) return err->status;
    return reader->fetcher ? vonk_s3_fetcher_begin(reader->fetcher, split, err) : VONK_OK;
}

vonk_status vonk_reader_next(vonk_reader *reader, vonk_batch *batch, vonk_error *err) {
    vonk_reader_config *config = &reader->config;
    const vonk_format_reader *format = formats[config->input->config.format];
    vonk_status status =
        vonk_buffer_reserve(&reader->rows, config->memory, config->batch_rows * row_bytes(config), err);
    reader->row_count = 0;
    while (!status && !reader->row_count && (reader->in_split || config->splits.len)) {
        if (reader->in_split) {
            status = format->read(reader, err);
            if (!reader->row_count) reader->in_split = false;
            continue;
        }
        reader->in_split = true;
        status = open_next_split(reader, err);
        if (!status) status = format->begin(reader, reader->split, err);
    }
    if (status) reader->row_count = 0;
    *batch = (vonk_batch){reader->rows.at, row_bytes(config), reader->row_count};
    return status;
}

void vonk_reader_close(vonk_reader *reader) {
    vonk_stream_close(&reader->stream);
    vonk_s3_fetcher_free(reader->fetcher);
    vonk_buffer_free(&reader->rows);
    vonk_arena_free(&reader->arena);
}
