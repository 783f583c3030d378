#include <inttypes.h>
#include <xxhash.h>

#include "base/util.h"
#include "io/reader.h"
#include "io/record_file.h"
#include "record/codec.h"
#include "record/text.h"

static vonk_status damaged(const vonk_file *file, const char *part, uint64_t offset, vonk_error *err) {
    vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: it is truncated or damaged, in the %s at byte %" PRIu64,
                   file->info->path, part, offset);
    return VONK_ECORRUPT;
}

static vonk_status check_schema(const vonk_file *file, vonk_str saved, const vonk_schema *wanted, vonk_error *err) {
    vonk_schemas *schemas = vonk_schemas_create();
    if (!schemas) return vonk_error_nomem(err);
    const vonk_schema *found = vonk_schema_read(schemas, &(vonk_wire_in){.rest = saved}, err);
    vonk_status status = found ? VONK_OK : vonk_error_prefix(err, "cannot read %s", file->info->path);
    if (found && !vonk_type_same_layout(&found->type, &wanted->type))
        status = vonk_error_set(err, VONK_ETYPE, "%s holds %s, but is read as %s", file->info->path,
                                vonk_type_describe(&found->type).text, vonk_type_describe(&wanted->type).text);
    vonk_schemas_destroy(schemas);
    return status;
}

/* Sets *end to where the chunks start. */
static vonk_status check_header(const vonk_file *file, const vonk_schema *schema, uint64_t *end, vonk_error *err) {
    const vonk_file_info *info = file->info;
    vonk_record_file_header header = {0};
    if (vonk_file_read(file, &header, vonk_min(sizeof header, info->bytes), 0, err)) return err->status;
    if (memcmp(header.magic, VONK_RECORD_FILE_MAGIC, sizeof header.magic) != 0)
        return vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: it is not a file of vonk records", info->path);
    if (info->bytes >= sizeof header && header.version != VONK_RECORD_FILE_VERSION)
        return vonk_error_set(err, VONK_ECORRUPT,
                              "cannot read %s: its format is version %" PRIu32 ", and we know only %d", info->path,
                              header.version, VONK_RECORD_FILE_VERSION);
    *end = sizeof header + header.schema_bytes;
    if (header.schema_bytes > VONK_RECORD_FILE_MOST_SCHEMA_BYTES ||
        *end + sizeof(vonk_record_file_trailer) > info->bytes)
        return damaged(file, "header", 0, err);

    char *saved = malloc(header.schema_bytes + 1);
    if (!saved) return vonk_error_nomem(err);
    vonk_status status = vonk_file_read(file, saved, header.schema_bytes, sizeof header, err);
    if (!status && XXH3_64bits(saved, header.schema_bytes) != header.checksum) status = damaged(file, "header", 0, err);
    if (!status) status = check_schema(file, (vonk_str){saved, header.schema_bytes}, schema, err);
    free(saved);
    return status;
}

vonk_status vonk_record_file_check(const vonk_file_info *file, const vonk_schema *schema, vonk_error *err) {
    vonk_file opened = {0};
    uint64_t end = 0;
    vonk_status status = vonk_file_open(&opened, file, NULL, err);
    if (!status) status = check_header(&opened, schema, &end, err);
    vonk_file_close(&opened);
    return status;
}

/* Leaves the index in the stream's buffer, and sets *chunks_end to where it starts in the file. */
static vonk_status read_index(vonk_stream *stream, uint64_t header_end, uint64_t *chunks_end, vonk_error *err) {
    const vonk_file *file = &stream->file;
    vonk_record_file_trailer trailer;
    uint64_t end = file->info->bytes - sizeof trailer;
    if (vonk_file_read(file, &trailer, sizeof trailer, end, err)) return err->status;
    if (memcmp(trailer.magic, VONK_RECORD_FILE_MAGIC, sizeof trailer.magic) != 0 ||
        trailer.chunks > (end - header_end) / (sizeof(vonk_chunk_header) + sizeof(uint64_t)))
        return damaged(file, "trailer", end, err);
    vonk_buffer *index = &stream->buffer;
    size_t len = trailer.chunks * sizeof(uint64_t);
    uint64_t start = *chunks_end = end - len;
    index->len = 0;
    vonk_text_window_close();
    if (vonk_buffer_reserve(index, stream->memory, len, err) || vonk_file_read(file, index->at, len, start, err))
        return err->status;
    index->len = len;
    bool sound = XXH3_64bits_withSeed(index->at, len, start) == trailer.checksum;
    const uint64_t *offsets = (const uint64_t *)index->at;
    sound = sound && (trailer.chunks ? offsets[0] : start) == header_end;
    for (size_t i = 0; sound && i < trailer.chunks; i++)
        sound = offsets[i] < (i + 1 < trailer.chunks ? offsets[i + 1] : start);
    return sound ? VONK_OK : damaged(file, "index", start, err);
}

static uint64_t first_chunk_from(const vonk_buffer *index, uint64_t chunks_end, uint64_t offset) {
    const uint64_t *offsets = (const uint64_t *)index->at;
    for (size_t i = 0; i < index->len / sizeof *offsets; i++)
        if (offsets[i] >= offset) return offsets[i];
    return chunks_end;
}

static vonk_status begin_records(vonk_reader *reader, const vonk_file_split *split, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    uint64_t header_end = 0, chunks_end = 0;
    if (check_header(&stream->file, reader->config.schema, &header_end, err) ||
        read_index(stream, header_end, &chunks_end, err))
        return err->status;
    vonk_stream_seek(stream, first_chunk_from(&stream->buffer, chunks_end, split->start),
                     first_chunk_from(&stream->buffer, chunks_end, split->end));
    return VONK_OK;
}

static vonk_status read_chunk(vonk_reader *reader, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    vonk_chunk_header header;
    uint64_t offset = stream->offset + stream->consumed, left = stream->end - offset;
    if (!left) return VONK_OK;
    if (left < sizeof header) return damaged(&stream->file, "chunk", offset, err);
    if (vonk_stream_rest(stream).len < sizeof header && vonk_stream_fill(stream, sizeof header, err))
        return err->status;
    memcpy(&header, vonk_stream_rest(stream).at, sizeof header);
    if (!header.records || header.bytes > left - sizeof header) return damaged(&stream->file, "chunk", offset, err);

    size_t len = sizeof header + header.bytes, skip = sizeof header.checksum;
    if (vonk_stream_rest(stream).len < len && vonk_stream_fill(stream, len, err)) return err->status;
    const char *at = vonk_stream_rest(stream).at;
    if (XXH3_64bits_withSeed(at + skip, len - skip, offset) != header.checksum)
        return damaged(&stream->file, "chunk", offset, err);
    stream->consumed += len;
    reader->chunk = (vonk_str){at + sizeof header, header.bytes};
    reader->chunk_records = header.records;
    return VONK_OK;
}

static vonk_status read_records(vonk_reader *reader, vonk_error *err) {
    const vonk_stream *stream = &reader->stream;
    if (!reader->chunk_records && read_chunk(reader, err)) return err->status;
    size_t count = vonk_min(reader->chunk_records, reader->config.batch_rows);
    if (!count) return VONK_OK;
    vonk_arena_reset(&reader->arena);
    if (vonk_decode(reader->config.schema, &reader->chunk, reader->rows.at, &count, &reader->arena, err))
        return vonk_error_prefix(err, "cannot read %s", stream->file.info->path);
    reader->chunk_records -= count;
    reader->row_count = count;
    if (count && !reader->chunk_records == !reader->chunk.len) return VONK_OK;
    return damaged(&stream->file, "chunk that ends", stream->offset + stream->consumed, err);
}

const vonk_format_reader vonk_record_reader = {begin_records, read_records};
