#include <xxhash.h>

#include "base/util.h"
#include "io/record_file.h"
#include "io/writer.h"
#include "record/codec.h"

static vonk_status begin_records(vonk_writer *writer) {
    const vonk_writer_config *config = &writer->config;
    vonk_error *err = writer->err;
    vonk_wire_out schema = {0};
    vonk_schema_write(config->schema, &schema);
    vonk_status status = schema.failed ? vonk_error_nomem(err) : VONK_OK;
    if (!status && schema.len > VONK_RECORD_FILE_MOST_SCHEMA_BYTES)
        status = vonk_error_set(err, VONK_ELIMIT, "the description of a saved record type is limited to 16 MiB");
    vonk_record_file_header header = {.version = VONK_RECORD_FILE_VERSION,
                                      .schema_bytes = (uint32_t)schema.len,
                                      .checksum = XXH3_64bits(schema.at, schema.len)};
    memcpy(header.magic, VONK_RECORD_FILE_MAGIC, sizeof header.magic);
    if (!status) status = vonk_writer_append(writer, &header, sizeof header, writer->err);
    if (!status) status = vonk_writer_append(writer, schema.at, schema.len, writer->err);
    free(schema.at);
    size_t room = sizeof(vonk_chunk_header) + config->write_bytes + config->write_bytes / 16;
    if (!status) status = vonk_buffer_reserve(&writer->buffer, config->memory, room, err);
    if (!status) writer->buffer.len = sizeof(vonk_chunk_header);
    return status;
}

static vonk_status write_chunk(vonk_writer *writer) {
    vonk_buffer *chunk = &writer->buffer;
    vonk_chunk_header *header = (vonk_chunk_header *)chunk->at;
    uint64_t offset = writer->bytes;
    *header = (vonk_chunk_header){.records = writer->chunk_records, .bytes = chunk->len - sizeof *header};
    header->checksum = XXH3_64bits_withSeed(chunk->at + sizeof offset, chunk->len - sizeof offset, offset);
    vonk_status status = vonk_buffer_append(&writer->index, writer->config.memory, &offset, sizeof offset, writer->err);
    if (!status) status = vonk_writer_append(writer, chunk->at, chunk->len, writer->err);
    chunk->len = sizeof *header;
    writer->chunk_records = 0;
    return status;
}

static vonk_status add_records(vonk_writer *writer, const vonk_batch *batch) {
    const vonk_writer_config *config = &writer->config;
    vonk_status status = VONK_OK;
    for (vonk_batch rest = *batch; !status && rest.count;) {
        size_t before = rest.count;
        status =
            vonk_encode(config->schema, &rest, config->write_bytes, &writer->buffer, config->memory, NULL, writer->err);
        writer->chunk_records += before - rest.count;
        if (!status && writer->buffer.len >= config->write_bytes) status = write_chunk(writer);
    }
    return status;
}

static vonk_status end_records(vonk_writer *writer) {
    vonk_buffer *index = &writer->index;
    if (writer->chunk_records && write_chunk(writer)) return writer->err->status;
    vonk_record_file_trailer trailer = {.chunks = index->len / sizeof(uint64_t),
                                        .checksum = XXH3_64bits_withSeed(index->at, index->len, writer->bytes)};
    memcpy(trailer.magic, VONK_RECORD_FILE_MAGIC, sizeof trailer.magic);
    if (vonk_buffer_append(index, writer->config.memory, &trailer, sizeof trailer, writer->err))
        return writer->err->status;
    return vonk_writer_append(writer, index->at, index->len, writer->err);
}

const vonk_format_writer vonk_record_writer = {begin_records, add_records, end_records};
