/* The bodies of the scanners in <vonk/text.h>. Not for programs.
 *
 * Each tries the common case without a loop, using loads that reach past the string. That is allowed only inside the
 * thread's window: the padded buffer that the engine is reading. All else goes to the library, by value, so that the
 * caller's line stays in registers. */
#ifndef VONK_TEXT_INLINE_H
#define VONK_TEXT_INLINE_H

#include <vonk/text_bytes.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VONK_MARKED_BYTES_ = 2048 };

typedef struct {
    /* From any address in this range, the 32 bytes before and the 64 after may be read. */
    uintptr_t first;
    size_t len;
    /* A bit for each byte of a stretch of it, set unless that is a blank. Each word's search has to wait for the one
     * before, and waits half as long on these bits as on the bytes. */
    uintptr_t marked_first;
    size_t marked_len;
    uint32_t letters[VONK_MARKED_BYTES_ / 32 + 2];
} vonk_window_;
VONK_API extern __thread vonk_window_ vonk_thread_window_ __attribute__((tls_model("initial-exec")));

VONK_HOT_ bool vonk_in_window_(const char *at) {
    return __builtin_expect((uintptr_t)at - vonk_thread_window_.first < vonk_thread_window_.len, 1);
}

/* `used` is 0 if there was nothing to read. `value` is the number's bits. */
typedef struct {
    size_t used;
    uint64_t value;
} vonk_scanned_;

/* `kind` is VONK_KIND_I64, VONK_KIND_U64 or VONK_KIND_F64. */
VONK_API vonk_scanned_ vonk_any_number_(vonk_str line, char sep, vonk_kind kind);
VONK_API vonk_scanned_ vonk_row_number_(vonk_str rest, char sep, vonk_kind kind, size_t index, size_t count);
VONK_API vonk_str vonk_any_word_(vonk_str line); /* empty, at the end of the line, if there is none */
/* Like vonk_quick_integer_, for up to 19 significant digits. */
VONK_API vonk_scanned_ vonk_quick_float_(vonk_str text);

/* The integer that `text` starts with, if it is written in the usual way. If it has to be all of the text, say so with
 * `whole`: its digits are then folded while they are checked, not after. */
VONK_HOT_ vonk_scanned_ vonk_quick_integer_(vonk_str text, bool is_signed, bool whole) {
    vonk_scanned_ got = {0, 0};
    if (!vonk_in_window_(text.at)) return got;
    uint64_t minus = is_signed & (*text.at == '-'), magnitude = 0;
    size_t run = (size_t)__builtin_ctzll(~(vonk_digit_mask_(text.at) | minus)), used = whole ? text.len : run;
    if (VONK_RARE_((whole ? run < text.len : run > text.len) || used - minus - 1 >= 20)) return got;
    if (VONK_RARE_(!vonk_digits_value_(text.at + minus, used - minus, &magnitude))) return got;
    if (VONK_RARE_(is_signed && magnitude > (uint64_t)INT64_MAX + minus)) return got;
    got.used = used;
    got.value = (magnitude ^ -minus) + minus;
    return got;
}

VONK_HOT_ vonk_scanned_ vonk_quick_number_(vonk_str text, vonk_kind kind, bool whole) {
    return kind == VONK_KIND_F64 ? vonk_quick_float_(text) : vonk_quick_integer_(text, kind == VONK_KIND_I64, whole);
}

VONK_HOT_ bool vonk_lone_separator_(const char *at, char sep) {
    return *at == sep && (sep != ' ' || !vonk_is_blank_(at[1]));
}

VONK_HOT_ void vonk_consume_(vonk_str *line, size_t len) {
    line->at += len;
    line->len -= len;
}

VONK_HOT_ bool vonk_scan_number_(vonk_str *line, char sep, vonk_kind kind, void *value) {
    vonk_scanned_ got = vonk_quick_number_(*line, kind, false);
    if (__builtin_expect(got.used && (got.used == line->len || vonk_lone_separator_(line->at + got.used, sep)), 1)) {
        got.used += got.used < line->len;
    } else {
        got = vonk_any_number_(*line, sep, kind);
        if (!got.used) return false;
    }
    memcpy(value, &got.value, 8);
    vonk_consume_(line, got.used);
    return true;
}

VONK_HOT_ bool vonk_scan_row_(vonk_str line, char sep, vonk_kind kind, void *out, size_t n) {
    for (size_t i = 0; i < n; i++) {
        bool last = i + 1 == n;
        vonk_scanned_ got = vonk_quick_number_(line, kind, last);
        if (__builtin_expect(
                got.used && (last ? got.used == line.len : got.used < line.len && line.at[got.used] == sep), 1)) {
            got.used += !last;
        } else {
            got = vonk_row_number_(line, sep, kind, i, n);
            if (!got.used) return false;
        }
        memcpy((char *)out + 8 * i, &got.value, 8);
        vonk_consume_(&line, got.used);
    }
    return n > 0;
}

VONK_HOT_ bool vonk_scan_i64(vonk_str *line, char sep, int64_t *value) {
    return vonk_scan_number_(line, sep, VONK_KIND_I64, value);
}
VONK_HOT_ bool vonk_scan_u64(vonk_str *line, char sep, uint64_t *value) {
    return vonk_scan_number_(line, sep, VONK_KIND_U64, value);
}
VONK_HOT_ bool vonk_scan_f64(vonk_str *line, char sep, double *value) {
    return vonk_scan_number_(line, sep, VONK_KIND_F64, value);
}
VONK_HOT_ bool vonk_scan_row_i64(vonk_str line, char sep, int64_t *out, size_t n) {
    return vonk_scan_row_(line, sep, VONK_KIND_I64, out, n);
}
VONK_HOT_ bool vonk_scan_row_f64(vonk_str line, char sep, double *out, size_t n) {
    return vonk_scan_row_(line, sep, VONK_KIND_F64, out, n);
}

VONK_HOT_ bool vonk_scan_word(vonk_str *line, vonk_str *word) {
    if (!line->len) return false;
    size_t offset = (uintptr_t)line->at - vonk_thread_window_.marked_first, start = 0, end = 0;
    uint64_t letters = 0;
    if (!VONK_RARE_(offset >= vonk_thread_window_.marked_len))
        letters = vonk_load_8_((const char *)vonk_thread_window_.letters + offset / 8) >> offset % 8;
    uint64_t past = (letters | (letters - 1)) + 1; /* its lowest bit is just past the first run of letters */
    if (VONK_RARE_(!(past << 7))) {                /* only 57 bits were sure */
        vonk_str found = vonk_any_word_(*line);
        start = (size_t)(found.at - line->at);
        end = start + found.len;
    } else {
        start = (size_t)__builtin_ctzll(letters);
        end = (size_t)__builtin_ctzll(past);
    }
    if (start >= line->len) return false;
    word->at = line->at + start;
    if (__builtin_expect(end < line->len, 1)) {
        word->len = end - start;
        vonk_consume_(line, end + 1);
    } else {
        word->len = line->len - start;
        vonk_consume_(line, line->len);
    }
    return true;
}

VONK_HOT_ bool vonk_scan_field(vonk_str *line, char sep, vonk_str *field) {
    if (sep == ' ' && vonk_scan_word(line, field)) {
        while (line->len && vonk_is_blank_(*line->at)) vonk_consume_(line, 1);
        return true;
    }
    field->at = line->at;
    field->len = 0;
    if (sep == ' ' || !line->len) return false;
    size_t len = vonk_in_window_(line->at) ? vonk_run_(vonk_byte_mask_(line->at, sep) ^ 0xFFFFFFFFU, line->len) : 32;
    if (len == 32) {
        const char *found = (const char *)memchr(line->at, sep, line->len);
        len = found ? (size_t)(found - line->at) : line->len;
    }
    field->len = len;
    vonk_consume_(line, len + (len < line->len));
    return true;
}

#ifdef __cplusplus
}
#endif

#endif
