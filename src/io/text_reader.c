/* Lines, and records that end in a delimiter.
 *
 * Both ends of a split are first moved forward to where a record starts, by one rule, so that neighbours agree. What
 * lies between is then read like a small file. */
#include "io/encoding.h"
#include "io/find_bytes.h"
#include "io/reader.h"
#include "record/text.h"

enum { PROBE_BYTES = 32768, FIRST_PROBE_BYTES = 256 };

/* The first place in `text`, from `first` on, that follows a line end; or SIZE_MAX. */
static size_t after_line_end(vonk_str text, size_t first) {
    const char *from = text.at + first - 1, *last = text.at + text.len - 1;
    const char *lf = memchr(from, '\n', (size_t)(last - from));
    const char *cr = memchr(from, '\r', (size_t)((lf ? lf : last) - from));
    const char *end = cr && cr[1] != '\n' ? cr : lf;
    return end ? (size_t)(end - text.at) + 1 : SIZE_MAX;
}

/* The same for a delimiter. In "aaaa", which "aa" ends a record depends on all that came before; but a match that no
 * earlier one overlaps is certain. So only those count, and the split before reads on through the others. */
static size_t after_delimiter(vonk_str text, size_t first, vonk_str delimiter) {
    size_t earlier_end = 0;
    for (const char *at = text.at; (at = memmem(at, text.len - (size_t)(at - text.at), delimiter.at, delimiter.len));) {
        size_t start = (size_t)(at++ - text.at), end = start + delimiter.len;
        if (end >= first && start >= earlier_end) return end;
        earlier_end = end;
    }
    return SIZE_MAX;
}

/* Moves *offset forward to the start of a record, but not past `limit`. */
static vonk_status align(const vonk_reader *reader, uint64_t *offset, uint64_t limit, vonk_error *err) {
    const vonk_file *file = &reader->stream.file;
    vonk_str delimiter = reader->config.input->config.delimiter;
    char bytes[2 * VONK_MAX_DELIMITER_BYTES + PROBE_BYTES];
    for (size_t ahead = FIRST_PROBE_BYTES; *offset && *offset < limit; ahead = PROBE_BYTES) {
        size_t behind = vonk_min(*offset, vonk_max(2 * delimiter.len, 1));
        ahead = vonk_min(ahead, limit - *offset);
        if (vonk_file_read(file, bytes, behind + ahead, *offset - behind, err)) return err->status;
        vonk_str text = {bytes, behind + ahead};
        size_t found = delimiter.len ? after_delimiter(text, behind, delimiter) : after_line_end(text, behind);
        *offset += vonk_min(found - behind, ahead);
        if (found != SIZE_MAX) break;
    }
    return VONK_OK;
}

static size_t cut_at_delimiter(vonk_reader *reader, vonk_str rest, vonk_str delimiter, size_t most, size_t *used) {
    vonk_str *rows = (vonk_str *)reader->rows.at;
    size_t count = 0, start = 0;
    for (size_t from = reader->searched; count < most; from = start) {
        const char *end = memmem(rest.at + from, rest.len - from, delimiter.at, delimiter.len);
        if (!end) break;
        rows[count] = (vonk_str){rest.at + start, (size_t)(end - rest.at) - start};
        start += rows[count++].len + delimiter.len;
    }
    *used = start;
    return count;
}

/* For LF, CRLF and CR, or for a delimiter of one byte. */
static size_t cut_at_bytes(vonk_reader *reader, vonk_str rest, vonk_str delimiter, size_t most, size_t *used) {
    vonk_str *rows = (vonk_str *)reader->rows.at,
             unsearched = {rest.at + reader->searched, rest.len - reader->searched};
    const char *ends = delimiter.len ? (const char[]){*delimiter.at, *delimiter.at} : "\n\r";
    /* Whether a last CR is half of a CRLF is not known yet. */
    if (!delimiter.len && !reader->stream.ended && unsearched.len && unsearched.at[unsearched.len - 1] == '\r')
        unsearched.len--;
    uint32_t offsets[VONK_READER_MOST_ROWS + VONK_FIND_SLACK];
    bool met_cr = false;
    size_t found = vonk_find_bytes(unsearched, ends[0], ends[1], offsets, most, &met_cr), count = 0;
    const char *start = rest.at;
    if (!met_cr || delimiter.len) {
        for (; count < found; count++) {
            const char *end = unsearched.at + offsets[count];
            rows[count] = (vonk_str){start, (size_t)(end - start)};
            start = end + 1;
        }
    } else {
        for (size_t i = 0; i < found; i++) {
            const char *end = unsearched.at + offsets[i];
            bool is_pair = end[0] == '\r' && end + 1 < rest.at + rest.len && end[1] == '\n';
            rows[count++] = (vonk_str){start, (size_t)(end - start)};
            start = end + 1 + is_pair;
            i += is_pair;
        }
    }
    *used = (size_t)(start - rest.at);
    return count;
}

/* How much to have buffered when `rest` holds no whole record. Once past the split's own end, all that is left is one
 * record; saying so spares a long one the copies of a growing buffer. */
static size_t wanted_bytes(const vonk_reader *reader, vonk_str rest) {
    const vonk_stream *stream = &reader->stream;
    bool is_last =
        !stream->unpacker && reader->config.input->config.delimiter.len <= 1 && stream->next >= reader->split->end;
    return is_last ? vonk_min(rest.len + (stream->end - stream->next), VONK_MAX_INPUT_RECORD_BYTES + 2) : rest.len + 1;
}

static vonk_status read_some(vonk_reader *reader, size_t most, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    vonk_str delimiter = reader->config.input->config.delimiter;
    for (;;) {
        vonk_str rest = vonk_stream_rest(stream);
        size_t used = 0;
        size_t count = (delimiter.len > 1 ? cut_at_delimiter : cut_at_bytes)(reader, rest, delimiter, most, &used);
        if (!count && stream->ended && rest.len) {
            *(vonk_str *)reader->rows.at = rest;
            used = rest.len;
            count = 1;
        }
        if (count || stream->ended) {
            stream->consumed += used;
            reader->searched = 0;
            reader->row_count = count;
            return VONK_OK;
        }
        reader->searched = rest.len - vonk_min(rest.len, vonk_max(delimiter.len, 1));
        if (vonk_reader_check_length(reader, reader->searched, err) ||
            vonk_stream_fill(stream, wanted_bytes(reader, rest), err))
            return err->status;
    }
}

static vonk_status read_text(vonk_reader *reader, vonk_error *err) {
    return read_some(reader, reader->config.batch_rows, err);
}

/* Where it is cheap every split looks, so that whichever task fails first names the real cause. */
static vonk_status read_head(vonk_reader *reader, size_t *mark_bytes, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    const vonk_file_info *file = stream->file.info;
    char bytes[VONK_SNIFF_BYTES];
    vonk_str head = {bytes, vonk_min(sizeof bytes, file->bytes)};
    if (!stream->offset && stream->end >= head.len) {
        if (vonk_stream_fill(stream, sizeof bytes, err)) return err->status;
        head = (vonk_str){stream->buffer.at, vonk_min(sizeof bytes, stream->buffer.len)};
    } else if (vonk_file_read(&stream->file, bytes, head.len, 0, err)) {
        return err->status;
    }
    *mark_bytes = vonk_utf8_mark_bytes(head);
    const vonk_input_config *config = &reader->config.input->config;
    const char *foreign = config->any_bytes ? NULL : vonk_foreign_encoding(head, !config->delimiter.len);
    return foreign ? vonk_error_set(err, VONK_EIO, "cannot read %s: it is %s", file->path, foreign) : VONK_OK;
}

static vonk_status begin_text(vonk_reader *reader, const vonk_file_split *split, vonk_error *err) {
    vonk_stream *stream = &reader->stream;
    vonk_file_split owned = *split;
    /* A split inside a long line gives up at its own end, so the line is not read once for each. */
    if (!split->file->compression && (align(reader, &owned.start, owned.end, err) ||
                                      (owned.start < owned.end && align(reader, &owned.end, split->file->bytes, err))))
        return err->status;
    if (vonk_reader_begin_bytes(reader, &owned, err)) return err->status;
    reader->searched = 0;
    if (owned.start && (split->file->s3 || split->file->compression)) return VONK_OK;

    size_t mark_bytes = 0;
    if (read_head(reader, &mark_bytes, err)) return err->status;
    if (owned.start) return VONK_OK;
    if (vonk_stream_fill(stream, mark_bytes, err)) return err->status;
    stream->consumed = vonk_min(mark_bytes, stream->buffer.len);
    vonk_status status = reader->config.input->config.skip_header ? read_some(reader, 1, err) : VONK_OK;
    reader->row_count = 0;
    return status;
}

const vonk_format_reader vonk_text_reader = {begin_text, read_text};
