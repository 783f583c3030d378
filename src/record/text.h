/* The engine's side of <vonk/text.h>: the scanners' window, and numbers from and to text. */
#ifndef VONK_RECORD_TEXT_H
#define VONK_RECORD_TEXT_H

#include <vonk/text.h>

#include "base/util.h"

/* Lets this thread's scanners use wide loads on strings in these bytes, which VONK_PADDING more must follow. A thread
 * has one window. Close it, on the same thread, before the bytes change or are freed. */
static inline void vonk_text_window_open(const char *at, size_t len) {
    size_t margin = vonk_min(len, 32); /* scanners also look back */
    vonk_thread_window_.first = (uintptr_t)at + margin;
    vonk_thread_window_.len = len - margin;
    vonk_thread_window_.marked_len = 0;
}
static inline void vonk_text_window_close(void) { vonk_text_window_open(NULL, 0); }

typedef enum { VONK_NUMBER_OK, VONK_NUMBER_JUNK, VONK_NUMBER_OUT_OF_RANGE } vonk_number_fault;

typedef struct {
    vonk_number_fault fault;
    uint64_t bits;
    size_t used;    /* with the blanks around it, and the separator */
    bool separated; /* a separator followed, and not the end of the line */
} vonk_number;

/* Reads one field of `kind`: VONK_KIND_I64, VONK_KIND_U64 or VONK_KIND_F64. */
vonk_number vonk_parse_number(vonk_str line, char sep, vonk_kind kind);

/* For messages: the start of `text`, in single quotes, with all but printable ASCII escaped. */
typedef struct {
    char text[256];
} vonk_excerpt;
vonk_excerpt vonk_excerpt_of(vonk_str text);

/* The formatters return the end of the number, but may scribble on all of this room. */
enum { VONK_NUMBER_ROOM = 48 };

char *vonk_format_f64(char *out, double value);
char *vonk_format_f32(char *out, float value);

/* "0000" to "9999", and 10^0 to 10^19. */
extern const char vonk_four_digits[] __attribute__((visibility("hidden")));
extern const uint64_t vonk_powers_of_ten[20] __attribute__((visibility("hidden")));

VONK_ALWAYS_INLINE size_t vonk_count_digits(uint64_t value) {
    size_t fewest = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* log10(2) is about 1233 / 4096 */
    return fewest + ((value | 1) >= vonk_powers_of_ten[fewest]);
}

/* Writes the last `count` of the eight digits of a value below 10^8. */
VONK_ALWAYS_INLINE void vonk_put_digits(char *out, uint64_t value, size_t count) {
    uint64_t high = (uint32_t)value / 10000;
    uint32_t first, second;
    memcpy(&first, vonk_four_digits + 4 * high, 4);
    memcpy(&second, vonk_four_digits + 4 * (value - high * 10000), 4);
    vonk_store_u64(out, (first | (uint64_t)second << 32) >> (64 - 8 * count));
}

/* The length comes first and by a short way, so that the next field need not wait for these digits. */
VONK_ALWAYS_INLINE char *vonk_format_u64(char *out, uint64_t value) {
    const uint64_t e8 = 100000000;
    size_t count = vonk_count_digits(value);
    if (value < e8) {
        vonk_put_digits(out, value, count);
        return out + count;
    }
    uint64_t high = value / e8;
    if (value < e8 * e8) {
        vonk_put_digits(out, high, count - 8);
    } else {
        vonk_put_digits(out, high / e8, count - 16);
        vonk_put_digits(out + count - 16, high % e8, 8);
    }
    vonk_put_digits(out + count - 8, value - high * e8, 8);
    return out + count;
}

VONK_ALWAYS_INLINE char *vonk_format_i64(char *out, int64_t value) {
    uint64_t minus = value < 0;
    *out = '-';
    return vonk_format_u64(out + minus, ((uint64_t)value ^ -minus) + minus);
}

#endif
