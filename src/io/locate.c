/* Where in its file a record lies. Reading keeps no count of lines, so this pays for one only on failure. */
#include <inttypes.h>
#include <stdio.h>

#include "io/reader.h"
#include "record/text.h"

/* Past this, counting the lines before would hold the message back for many seconds. */
#define MOST_COUNTED_BYTES ((uint64_t)8 << 30)

uint64_t vonk_reader_offset(const vonk_reader *reader, const char *at) {
    return reader->stream.offset + (uint64_t)(at - reader->stream.buffer.at);
}

/* The number, from 1, of the line that starts at `offset`; 0 if it cannot be found. */
static uint64_t line_number(const vonk_reader *reader, uint64_t offset) {
    if (offset > MOST_COUNTED_BYTES) return 0;
    const vonk_file_info *file = reader->stream.file.info;
    vonk_reader_config config = reader->config;
    config.splits = (vonk_splits){&(vonk_file_split){file, 0, file->bytes}, 1};
    vonk_reader again = vonk_reader_for(&config);
    uint64_t before = config.input->config.skip_header, number = 0;
    vonk_error ignored;
    for (vonk_batch batch; !number && !vonk_reader_next(&again, &batch, &ignored) && batch.count;) {
        const vonk_str *lines = (const vonk_str *)batch.at;
        for (size_t i = 0; i < batch.count && !number; i++)
            if (vonk_reader_offset(&again, lines[i].at) >= offset) number = before + i + 1;
        before += batch.count;
    }
    vonk_reader_close(&again);
    return number;
}

bool vonk_reader_locate(const vonk_reader *reader, const char *where, vonk_error *place) {
    const vonk_stream *stream = &reader->stream;
    const vonk_input_config *input = &reader->config.input->config;
    if (!reader->row_count || (uintptr_t)where - (uintptr_t)stream->buffer.at > stream->buffer.len) return false;
    const char *path = stream->file.info->path, *unpacked = stream->file.info->compression ? " once decompressed" : "";
    uint64_t offset = vonk_reader_offset(reader, where);
    if (input->format == VONK_FORMAT_WHOLE_FILES || input->format == VONK_FORMAT_RECORDS) {
        vonk_error_set(place, VONK_OK, "at %s (byte %" PRIu64 "%s)", path, offset, unpacked);
        return true;
    }

    const vonk_str *first = (const vonk_str *)reader->rows.at, *record = first + reader->row_count - 1;
    while (record > first && record->at > where) record--;
    uint64_t start = vonk_reader_offset(reader, record->at);
    uint64_t number = input->format == VONK_FORMAT_FIXED ? start / input->record_bytes + 1 : line_number(reader, start);
    char numbered[48] = "";
    if (number)
        (void)snprintf(numbered, sizeof numbered, "%s%" PRIu64,
                       input->format == VONK_FORMAT_TEXT && !input->delimiter.len ? ", line " : ", record ", number);
    vonk_error_set(place, VONK_OK, "at %s%s (byte %" PRIu64 "%s): %s", path, numbered, offset, unpacked,
                   vonk_excerpt_of(*record).text);
    return true;
}
