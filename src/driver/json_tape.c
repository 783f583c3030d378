#include "driver/json_tape.h"

#include "base/vec.h"
#include "graph/builder.h"
#include "record/text.h"

/* Room for a number, and for what printing one may write past it. */
enum { NUMBER_BYTES = 32 };

typedef enum { NUMBERS, TEXT, SITE } piece_kind;

/* Its `bytes` follow it, padded to a whole word. */
typedef struct {
    const char *pattern;
    uint32_t bytes;
    piece_kind kind;
} piece;

static char *room_for(vonk_wire_out *out, size_t bytes) {
    if (!vonk_vec_reserve(out, out->len + bytes)) out->failed = true;
    return out->failed ? NULL : out->at + out->len;
}

static void add_piece(vonk_json_tape *tape, piece_kind kind, const char *pattern, const void *data, size_t bytes) {
    size_t all_bytes = sizeof(piece) + vonk_round_up(bytes, 8);
    piece *added = (piece *)room_for(tape, all_bytes);
    if (!added) return;
    *added = (piece){pattern, (uint32_t)bytes, kind};
    if (bytes) memcpy(added + 1, data, bytes);
    tape->len += all_bytes;
}

void vonk_tape_add(vonk_json_tape *tape, const char *pattern, const int64_t *numbers, size_t count) {
    add_piece(tape, NUMBERS, pattern, numbers, count * sizeof *numbers);
}

void vonk_tape_text(vonk_json_tape *tape, const char *literal, const char *text) {
    add_piece(tape, TEXT, literal, text, text ? strnlen(text, VONK_GIB) : 0);
}

void vonk_tape_site(vonk_json_tape *tape, const char *literal, vonk_site site) {
    add_piece(tape, SITE, literal, &site, sizeof site);
}

/* The length of the UTF-8 sequence that starts with this byte above 127, or 0 if there is none. */
static size_t sequence_bytes(const unsigned char *c, size_t left) {
    size_t len = *c < 0xC2 || *c > 0xF4 ? 0 : *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    if (!len || len > left) return 0;
    for (size_t i = 1; i < len; i++)
        if ((c[i] & 0xC0) != 0x80) return 0;
    bool overlong = (*c == 0xE0 && c[1] < 0xA0) || (*c == 0xF0 && c[1] < 0x90);
    bool no_character = (*c == 0xED && c[1] >= 0xA0) || (*c == 0xF4 && c[1] >= 0x90);
    return overlong || no_character ? 0 : len;
}

static void print_string(const char *text, size_t len, vonk_wire_out *out) {
    char *at = room_for(out, 6 * len + 2);
    if (!at) return;
    *at++ = '"';
    for (const unsigned char *c = (const unsigned char *)text, *end = c + len; c < end; c++) {
        if (*c >= 0x80) {
            size_t bytes = sequence_bytes(c, (size_t)(end - c));
            at = bytes ? mempcpy(at, c, bytes) : mempcpy(at, "\xEF\xBF\xBD", 3);
            c += bytes ? bytes - 1 : 0;
        } else if (*c < ' ') {
            at = mempcpy(at, "\\u00", 4);
            *at++ = (char)('0' + *c / 16);
            *at++ = "0123456789abcdef"[*c % 16];
        } else {
            if (*c == '"' || *c == '\\') *at++ = '\\';
            *at++ = (char)*c;
        }
    }
    *at++ = '"';
    out->len = (size_t)(at - out->at);
}

static void print_pattern(const char *pattern, const int64_t *numbers, size_t count, vonk_wire_out *out) {
    const char *end = pattern + strlen(pattern);
    char *at = room_for(out, (size_t)(end - pattern) + count * NUMBER_BYTES);
    if (!at) return;
    for (size_t i = 0; i < count; i++) {
        const char *mark = strchrnul(pattern, '#');
        at = vonk_format_i64(mempcpy(at, pattern, (size_t)(mark - pattern)), numbers[i]);
        pattern = mark + 1;
    }
    out->len = (size_t)((char *)mempcpy(at, pattern, (size_t)(end - pattern)) - out->at);
}

void vonk_tape_print_next(vonk_str *rest, vonk_wire_out *out) {
    const piece *next = (const piece *)rest->at;
    const void *data = next + 1;
    print_pattern(next->pattern, data, next->kind == NUMBERS ? next->bytes / sizeof(int64_t) : 0, out);
    if (next->kind == TEXT) print_string(data, next->bytes, out);
    if (next->kind == SITE) {
        vonk_site_text site = vonk_site_describe(*(const vonk_site *)data);
        print_string(site.text, strlen(site.text), out);
    }
    size_t all_bytes = sizeof *next + vonk_round_up(next->bytes, 8);
    *rest = (vonk_str){rest->at + all_bytes, rest->len - all_bytes};
}
