/* The scanners against strtoll, strtod and plain loops: in a window, and in memory with nothing to spare. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "record/text.h"
#include "support/testing.h"

enum { ROUNDS = 60000, LEAD_BYTES = 40 };

static uint64_t seed = 1;
static size_t below(size_t count) { return vonk_scale(vonk_random(&seed), count); }
static char one_of(const char *choices) { return choices[below(strlen(choices))]; }

typedef struct {
    char *memory;
    vonk_str text;
} placed;

/* In a window the text is surrounded by bytes that would change the answer if they were taken for part of it. */
static placed place(const char *text, size_t len, bool in_window) {
    size_t lead = in_window ? LEAD_BYTES : 0, all = in_window ? lead + len + VONK_PADDING : len;
    char *memory = malloc(vonk_max(all, 1));
    assert_non_null(memory);
    for (size_t i = 0; i < all; i++) memory[i] = one_of("1234567, .e-\n");
    for (size_t i = 0; i < len; i++) memory[lead + i] = text[i];
    vonk_text_window_open(memory, in_window ? lead + len : 0);
    return (placed){memory, {memory + lead, len}};
}

static void release(placed *text) {
    vonk_text_window_close();
    free(text->memory);
}

static bool is_blank(char c) { return c && strchr(" \t\n\v\f\r", c); }

static const char *past_blanks(const char *at, char sep) {
    while (is_blank(*at) && (sep == ' ' || *at != sep)) at++;
    return at;
}

/* The bytes that a scanner should consume, or 0. */
static size_t reference_number(const char *text, char sep, vonk_kind kind, uint64_t *bits) {
    const char *start = past_blanks(text, sep);
    if (is_blank(*start)) return 0;
    char *end = NULL;
    errno = 0;
    if (kind == VONK_KIND_F64) {
        double value = strtod(start, &end);
        if (!isinf(value)) errno = 0;
        *bits = vonk_load_u64(&value);
    } else {
        *bits = kind == VONK_KIND_I64 ? (uint64_t)strtoll(start, &end, 10) : strtoull(start, &end, 10);
    }
    if (errno || end == start || (kind == VONK_KIND_U64 && *start == '-' && *bits)) return 0;
    const char *next = past_blanks(end, sep);
    if (!*next || (sep == ' ' && next > end)) return (size_t)(next - text);
    return *next == sep ? (size_t)(next - text) + 1 : 0;
}

static void check_number(const char *text, char sep, vonk_kind kind) {
    uint64_t wanted = 0;
    size_t used = reference_number(text, sep, kind, &wanted);
    for (int in_window = 0; in_window < 2; in_window++) {
        placed copy = place(text, strlen(text), in_window);
        vonk_str line = copy.text;
        union {
            int64_t i64;
            uint64_t u64;
            double f64;
        } got = {.u64 = 77};
        bool read = kind == VONK_KIND_I64   ? vonk_scan_i64(&line, sep, &got.i64)
                    : kind == VONK_KIND_U64 ? vonk_scan_u64(&line, sep, &got.u64)
                                            : vonk_scan_f64(&line, sep, &got.f64);
        if (read != (used > 0) || line.at != copy.text.at + used || line.len != copy.text.len - used ||
            got.u64 != (used ? wanted : 77))
            fail_msg("'%s' at '%c' as kind %d, window %d", text, sep, kind, in_window);
        release(&copy);
    }
}

static void check_every_kind(const char *text, char sep) {
    check_number(text, sep, VONK_KIND_I64);
    check_number(text, sep, VONK_KIND_U64);
    check_number(text, sep, VONK_KIND_F64);
}

static void numbers_at_the_edges(void **state) {
    (void)state;
    char edges[] =
        "0 -0 - + +5 +-5 --5 -+5 . .5 5. -.5 1e 1e+ 1e5 1E-5 1e+00 1.5e+01 1.5e+02 1.e-01 1e-005 1e-27 1e-28 "
        "9223372036854775807 9223372036854775808 "
        "-9223372036854775808 -9223372036854775809 18446744073709551615 18446744073709551616 "
        "18449999999999999999 18450000000000000000 99999999999999999999 000000000000000000000000000000000007 "
        "1e308 1e309 -1e309 1e-323 1e-324 -1e-400 0.001e312 100000e-330 1e99999999999999999999 "
        "1e-99999999999999999999 inf -inf infinity nan 9007199254740993 9007199254740993.001 "
        "4503599627370496.5 4503599627370497.5 0.9999999999999999999 0.00000000000000000000 "
        "0.0000000000000000001 0.5000000000000000 9999999999999999.999 2.2250738585072011e-308";
    for (char *rest = edges, *text; (text = strsep(&rest, " "));) check_every_kind(text, ',');
    check_every_kind("", ',');
}

static void numbers_of_any_shape(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS / 2; round++) {
        char text[128], *out = text, sep = one_of(",, \t;");
        if (!below(8)) *out++ = one_of(" \t");
        if (!below(2)) *out++ = one_of("---+");
        for (size_t digits = below(23); digits; digits--) *out++ = one_of("0123456789");
        if (!below(3)) *out++ = '.';
        for (size_t digits = out > text && out[-1] == '.' ? below(22) : 0; digits; digits--)
            *out++ = one_of("0123456789");
        if (!below(2)) *out++ = sep;
        for (size_t extra = below(2) * below(5); extra; extra--) *out++ = one_of("09e-., \t\r/:\xB1");
        *out = '\0';
        check_every_kind(text, sep);
    }
}

static void floats_round_correctly(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        char text[64];
        double value = ldexp((double)(vonk_random(&seed) >> 11), -(int)below(100));
        long double halfway = ((long double)value + nextafter(value, INFINITY)) / 2;
        (void)snprintf(text, sizeof text, round % 3 ? "%.*Lg" : "%.*Le", (int)below(21), round % 2 ? halfway : value);
        check_number(text, ',', VONK_KIND_F64);
    }
}

static size_t random_text(char *text, size_t most) {
    size_t len = below(most), run = 1 + below(2) * below(80);
    for (size_t i = 0; i < len;) {
        bool blank = below(2);
        for (size_t left = 1 + below(run); left && i < len; left--)
            text[i++] = blank ? one_of("   \t\n\v\f\r") : "ab,,\0\x08\x0E\x1F!\x89\xA0\xAC"[below(12)];
    }
    return len;
}

static void words_are_runs_of_letters(void **state) {
    (void)state;
    for (int round = 0; round < 3000; round++) {
        char text[6000];
        size_t len = random_text(text, round % 20 ? 200 : sizeof text);
        placed copy = place(text, len, round % 3);
        for (size_t first = 0, last = 0; first < len; first = last) { /* several lines share a window */
            last = first + 1 + below(len - first);
            vonk_str line = {copy.text.at + first, last - first}, word = {0};
            size_t words = 0;
            for (size_t start = first, end = 0; start < last; start = end + 1) {
                for (end = start; end < last && !is_blank(text[end]);) end++;
                if (end == start) continue;
                words++;
                assert_true(vonk_scan_word(&line, &word));
                assert_ptr_equal(word.at, copy.text.at + start);
                assert_int_equal(word.len, end - start);
                assert_ptr_equal(line.at, copy.text.at + vonk_min(end + 1, last));
            }
            assert_false(vonk_scan_word(&line, &word));
            assert_ptr_equal(line.at + line.len, copy.text.at + last);
            assert_int_equal(vonk_split((vonk_str){copy.text.at + first, last - first}, ' ', NULL, 0), words);
        }
        release(&copy);
    }
}

static void fields_lie_between_separators(void **state) {
    (void)state;
    for (int round = 0; round < 3000; round++) {
        char text[200], sep = ",\t\0\xAC"[below(4)];
        size_t len = random_text(text, sizeof text), count = 0;
        placed copy = place(text, len, round % 3);
        vonk_str fields[sizeof text + 1], line = copy.text, field;
        size_t split = vonk_split(line, sep, fields, VONK_LENGTH(fields));
        for (size_t start = 0, end = 0; start <= len; start = end + 1, count++) {
            for (end = start; end < len && text[end] != sep;) end++;
            assert_int_equal(vonk_scan_field(&line, sep, &field), start < len);
            assert_ptr_equal(field.at, copy.text.at + start);
            assert_int_equal(field.len, end - start);
            assert_memory_equal(&field, &fields[count], sizeof field);
        }
        assert_int_equal(split, count);
        release(&copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_at_the_edges),          cmocka_unit_test(numbers_of_any_shape),
        cmocka_unit_test(floats_round_correctly),        cmocka_unit_test(words_are_runs_of_letters),
        cmocka_unit_test(fields_lie_between_separators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
