/* A stream is "BZh" and a digit, blocks, and an end with a checksum. Blocks and the end each start with a mark of 48
 * bits, at any bit. The same bits can also occur by chance, so a block counts only once it has matched its checksum.
 *
 * A split searches only for its first block, and passes over what does not decode. That hides no damage: from there it
 * goes from block to block, up to and including the first of a later split. A stream's own checksum is checked by
 * a split that passes through all of that stream. */
#include "io/bzip2_split.h"

#include <vonk/text.h>

#include "base/util.h"

#define BLOCK_MARK UINT64_C(0x314159265359)
#define END_MARK UINT64_C(0x177245385090)
#define NO_MARK UINT64_MAX

enum {
    MARK_BITS = 48,
    CHECKSUM_BITS = 32,
    HEADER_BYTES = 4,
    READ_BYTES = 64 << 10,
    FEED_BYTES = 4 << 10,
    TEXT_STEP_BYTES = 1 << 20,
    MOST_BLOCK_BYTES = 4 << 20, /* 900,000 codes of 20 bits take less */
    MOST_FALSE_MARKS = 64,
};

static vonk_status broken(const vonk_bzip2_split *self, const char *how, vonk_error *err) {
    return vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: it is %s", self->split.file->path, how);
}

static vonk_status damaged(const vonk_bzip2_split *self, vonk_error *err) {
    return broken(self, "damaged, or not bzip2 data", err);
}

/* Makes `packed` hold the file from `first` to at least `end`. `first` never falls, nor passes what is held. */
static vonk_status hold(vonk_bzip2_split *self, uint64_t first, uint64_t end, vonk_error *err) {
    vonk_buffer *packed = &self->packed;
    uint64_t held_end = self->packed_offset + packed->len;
    if (end <= held_end) return VONK_OK;
    if (end > self->split.file->bytes) return broken(self, "truncated", err);
    if (first > self->packed_offset) {
        packed->len = held_end - first;
        memmove(packed->at, packed->at + (first - self->packed_offset), packed->len);
        self->packed_offset = first;
    }
    size_t len = vonk_min(vonk_max(end - held_end, READ_BYTES), self->split.file->bytes - held_end);
    if (vonk_buffer_reserve(packed, self->memory, packed->len + len, err) ||
        vonk_file_read_on(self->file, packed->at + packed->len, len, held_end, err))
        return err->status;
    packed->len += len;
    return VONK_OK;
}

static const uint8_t *packed_at(const vonk_bzip2_split *self, uint64_t offset) {
    return (const uint8_t *)self->packed.at + (offset - self->packed_offset);
}

/* The 48 bits from there. It may load from the buffer's padding. */
static uint64_t mark_at(const vonk_bzip2_split *self, uint64_t bit) {
    return __builtin_bswap64(vonk_load_u64((const char *)packed_at(self, bit / 8))) << bit % 8 >> (64 - MARK_BITS);
}

/* The checksum that follows a mark. */
static uint32_t checksum_at(const vonk_bzip2_split *self, uint64_t bit) {
    return (uint32_t)mark_at(self, bit + CHECKSUM_BITS);
}

static uint64_t bytes_for(uint64_t bits) { return (bits + 7) / 8; }

/* Moves *bit forward to a mark of either kind that starts before `end_bit`, or to NO_MARK. The current block stays held
 * if it `keeps`. */
static vonk_status find_mark(vonk_bzip2_split *self, uint64_t *bit, uint64_t end_bit, bool keeps, vonk_error *err) {
    for (uint64_t at = *bit; at < end_bit && bytes_for(at + MARK_BITS) <= self->split.file->bytes;) {
        if (hold(self, (keeps ? self->block_bit : at) / 8, bytes_for(at + MARK_BITS), err)) return err->status;
        uint64_t stop = vonk_min(end_bit, (self->packed_offset + self->packed.len) * 8 - MARK_BITS + 1);
        for (; at < stop; at++) {
            uint64_t mark = mark_at(self, at);
            if (VONK_UNLIKELY(mark == BLOCK_MARK || mark == END_MARK)) {
                *bit = at;
                return VONK_OK;
            }
        }
    }
    *bit = NO_MARK;
    return VONK_OK;
}

/* Gives the decoder all of `bytes`, and takes all the text that it then has. */
static vonk_status feed(vonk_bzip2_split *self, vonk_coder *coder, vonk_str bytes, vonk_error *err) {
    vonk_buffer *text = &self->text;
    vonk_flow flow = {.in = bytes};
    for (bool ended = false; flow.in.len || !flow.room;) {
        if (text->len == text->capacity && vonk_buffer_grow(text, self->memory, text->len + TEXT_STEP_BYTES, err))
            return err->status;
        flow.out = text->at + text->len;
        flow.room = text->capacity - text->len;
        if (vonk_coder_step(coder, &flow, &ended, err))
            return vonk_error_prefix(err, "cannot read %s", self->split.file->path);
        if (ended) return damaged(self, err);
        text->len = text->capacity - flow.room;
    }
    return VONK_OK;
}

/* Feeds the current block from its byte `first` to its byte `end`, shifted so that it starts at a whole byte. */
static vonk_status feed_block(vonk_bzip2_split *self, vonk_coder *coder, size_t first, size_t end, vonk_error *err) {
    unsigned shift = self->block_bit % 8;
    char shifted[FEED_BYTES];
    for (size_t len = 0; first < end; first += len) {
        const uint8_t *from = packed_at(self, self->block_bit / 8 + first);
        len = vonk_min(end - first, sizeof shifted);
        for (size_t i = 0; i < len; i++) shifted[i] = (char)(from[i] << shift | from[i + 1] >> (8 - shift));
        if (feed(self, coder, (vonk_str){shifted, len}, err)) return err->status;
    }
    return VONK_OK;
}

/* Decodes the block at `block_bit` into `text`. It ends at the first mark by which the decoder has had enough. */
static vonk_status decode_block(vonk_bzip2_split *self, uint64_t *end_bit, vonk_error *err) {
    vonk_coder *coder = vonk_coder_create(VONK_BZIP2, false, err);
    if (!coder) return err->status;
    self->text.len = 0;
    vonk_status status = feed(self, coder, vonk_cstr("BZh9"), err);
    uint64_t limit_bit = self->block_bit + (uint64_t)MOST_BLOCK_BYTES * 8;
    *end_bit = self->block_bit;
    for (size_t fed = 0; !status && !self->text.len; fed = bytes_for(*end_bit - self->block_bit)) {
        ++*end_bit;
        status = find_mark(self, end_bit, limit_bit, true, err);
        if (!status && *end_bit == NO_MARK)
            status = limit_bit / 8 < self->split.file->bytes ? damaged(self, err) : broken(self, "truncated", err);
        if (!status) status = feed_block(self, coder, fed, bytes_for(*end_bit - self->block_bit), err);
    }
    vonk_coder_free(coder);
    return status;
}

/* Goes to the first block of the streams from `offset` on, or to the end of the file. */
static vonk_status enter_stream(vonk_bzip2_split *self, uint64_t offset, vonk_error *err) {
    enum { EMPTY_STREAM_BYTES = HEADER_BYTES + (MARK_BITS + CHECKSUM_BITS) / 8 };
    while (!offset || offset < self->split.file->bytes) {
        if (hold(self, offset, offset + 1, err)) return err->status;
        if (offset && !*packed_at(self, offset)) { /* padding, as a whole file may have */
            offset++;
            continue;
        }
        if (hold(self, offset, offset + EMPTY_STREAM_BYTES, err)) return err->status;
        const uint8_t *header = packed_at(self, offset);
        if (memcmp(header, "BZh", 3) != 0 || header[3] < '1' || header[3] > '9') return damaged(self, err);
        self->block_bit = (offset + HEADER_BYTES) * 8;
        self->saw_stream_start = true;
        self->stream_checksum = 0;
        if (mark_at(self, self->block_bit) == BLOCK_MARK) return VONK_OK;
        if (mark_at(self, self->block_bit) != END_MARK || checksum_at(self, self->block_bit)) return damaged(self, err);
        offset += EMPTY_STREAM_BYTES;
    }
    self->at_end = true;
    return VONK_OK;
}

/* Goes on from a block that ends at this mark. */
static vonk_status leave_block(vonk_bzip2_split *self, uint64_t end_bit, vonk_error *err) {
    uint32_t before = self->stream_checksum;
    self->stream_checksum = (before << 1 | before >> 31) ^ checksum_at(self, self->block_bit);
    self->block_bit = end_bit;
    if (mark_at(self, end_bit) == BLOCK_MARK) return VONK_OK;
    uint64_t next = bytes_for(end_bit + MARK_BITS + CHECKSUM_BITS);
    if (hold(self, end_bit / 8, next, err)) return err->status;
    /* Zeros from there on would hide the later streams, as they pass for padding. */
    uint32_t checksum = checksum_at(self, end_bit);
    if (self->saw_stream_start && checksum != self->stream_checksum) return damaged(self, err);
    return enter_stream(self, next, err);
}

/* The first split owns the first block, however small it is, so that it sees how the text starts. */
static uint64_t edge_bit(uint64_t offset) { return vonk_max(offset, HEADER_BYTES + 1) * 8; }

/* Decodes the first block of a later split. If it has none, it is at its end. */
static vonk_status find_first_block(vonk_bzip2_split *self, uint64_t *end_bit, vonk_error *err) {
    self->packed_offset = edge_bit(self->split.start) / 8;
    uint64_t bit = self->packed_offset * 8;
    for (size_t false_marks = 0; false_marks < MOST_FALSE_MARKS; bit++) {
        if (find_mark(self, &bit, edge_bit(self->split.end), false, err)) return err->status;
        self->at_end = bit == NO_MARK;
        if (self->at_end) return VONK_OK;
        if (mark_at(self, bit) != BLOCK_MARK) continue;
        self->block_bit = bit;
        vonk_error cause;
        if (!decode_block(self, end_bit, &cause)) return VONK_OK;
        if (cause.status != VONK_ECORRUPT) return (*err = cause).status;
        false_marks++;
    }
    return damaged(self, err);
}

/* What the split gives of the next block, which may be nothing. */
static vonk_status next_block(vonk_bzip2_split *self, vonk_str *text, vonk_error *err) {
    bool searches = !self->begun && self->split.start;
    uint64_t end_bit = 0;
    if (!self->begun && (searches ? find_first_block(self, &end_bit, err) : enter_stream(self, 0, err)))
        return err->status;
    self->begun = true;
    self->in_first_line |= searches;
    bool is_ours = self->block_bit < edge_bit(self->split.end);
    self->at_end |= self->in_first_line && !is_ours;
    if (self->at_end) return VONK_OK;
    if ((!searches && decode_block(self, &end_bit, err)) || leave_block(self, end_bit, err)) return err->status;

    const char *start = self->text.at, *end = start + self->text.len;
    const char *line_end = self->in_first_line || !is_ours ? memchr(start, self->line_end, self->text.len) : NULL;
    if (self->in_first_line) {
        start = line_end ? line_end + 1 : end;
        self->in_first_line = !line_end;
    } else if (line_end) {
        end = line_end + 1;
        self->at_end = true;
    }
    *text = (vonk_str){start, (size_t)(end - start)};
    return VONK_OK;
}

vonk_status vonk_bzip2_split_next(vonk_bzip2_split *self, vonk_str *text, vonk_error *err) {
    vonk_status status = VONK_OK;
    for (text->len = 0; !status && !text->len && !self->at_end;) status = next_block(self, text, err);
    return status;
}

void vonk_bzip2_split_close(vonk_bzip2_split *self) {
    vonk_buffer_free(&self->packed);
    vonk_buffer_free(&self->text);
}
