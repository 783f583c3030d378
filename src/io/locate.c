/* Where in its file a record lies. Reading keeps no count of lines, so this pays for one only on failure. */
#include <inttypes.h>
#include <stdio.h>

#include "io/reader.h"
#include "record/text.h"

/* Past this, counting the lines before would hold the message back for many seconds. */
#define MOST_COUNTED_BYTES ((uint64_t)8 << 30)
#define MOST_COUNTED_BZIP2_BYTES ((uint64_t)32 << 20)

uint64_t vonk_reader_offset(const vonk_reader *reader, const char *at) {
    return reader->stream.offset + (uint64_t)(at - reader->stream.buffer.at);
}

/* Reads the file again, as a split that ends at `end`, until a record starts at or after *offset, and counts those
 * before it. If there is none, *offset becomes the length of what was read. */
static bool count_before(const vonk_reader *reader, uint64_t end, uint64_t *offset, uint64_t *records) {
    vonk_reader_config config = reader->config;
    config.splits = (vonk_splits){&(vonk_file_split){reader->split->file, 0, end}, 1};
    vonk_reader again = vonk_reader_for(&config);
    *records = config.input->config.skip_header;
    vonk_error error = {0};
    vonk_batch batch = {0};
    for (size_t i = 0; i == batch.count && !vonk_reader_next(&again, &batch, &error) && batch.count; *records += i) {
        const vonk_str *lines = (const vonk_str *)batch.at;
        for (i = 0; i < batch.count && vonk_reader_offset(&again, lines[i].at) < *offset;) i++;
    }
    if (!batch.count) *offset = again.stream.offset + again.stream.buffer.len;
    vonk_reader_close(&again);
    return !error.status;
}

/* Where in the file's text that of a split of a bzip2 file starts. It is 0 for all others, whose offsets are right. */
static bool find_origin(const vonk_reader *reader, uint64_t *origin) {
    uint64_t start = reader->split->file->compression ? reader->split->start : 0, records = 0;
    *origin = start ? UINT64_MAX : 0;
    return !start || (start <= MOST_COUNTED_BZIP2_BYTES && count_before(reader, start, origin, &records));
}

/* The number, from 1, of the line that starts at `offset`; 0 if it cannot be found. */
static uint64_t line_number(const vonk_reader *reader, uint64_t offset) {
    uint64_t before = 0;
    bool counted = offset <= MOST_COUNTED_BYTES && count_before(reader, reader->split->file->bytes, &offset, &before);
    return counted ? before + 1 : 0;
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
    uint64_t origin = 0;
    if (!find_origin(reader, &origin)) {
        vonk_error_set(place, VONK_OK, "at %s (in the blocks after byte %" PRIu64 "): %s", path, reader->split->start,
                       vonk_excerpt_of(*record).text);
        return true;
    }
    uint64_t start = origin + vonk_reader_offset(reader, record->at);
    uint64_t number = input->format == VONK_FORMAT_FIXED ? start / input->record_bytes + 1 : line_number(reader, start);
    char numbered[48] = "";
    if (number)
        (void)snprintf(numbered, sizeof numbered, "%s%" PRIu64,
                       input->format == VONK_FORMAT_TEXT && !input->delimiter.len ? ", line " : ", record ", number);
    vonk_error_set(place, VONK_OK, "at %s%s (byte %" PRIu64 "%s): %s", path, numbered, origin + offset, unpacked,
                   vonk_excerpt_of(*record).text);
    return true;
}
