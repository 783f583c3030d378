/* Numbers and records as text. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "record/printer.h"
#include "record/text.h"
#include "support/testing.h"

static void assert_wrote(char *text, char *end, const char *wanted) {
    *end = '\0';
    assert_string_equal(text, wanted);
}

static void check_integer(uint64_t value) {
    char got[VONK_NUMBER_ROOM], wanted[32];
    (void)snprintf(wanted, sizeof wanted, "%" PRIu64, value);
    assert_wrote(got, vonk_format_u64(got, value), wanted);
    (void)snprintf(wanted, sizeof wanted, "%" PRId64, (int64_t)value);
    assert_wrote(got, vonk_format_i64(got, (int64_t)value), wanted);
}

static void integers_match_printf(void **state) {
    (void)state;
    uint64_t seed = 2, power = 1;
    for (int i = 0; i < 64; i++, power *= 10)
        for (uint64_t near = 0; near < 3; near++) {
            check_integer(power + near - 1);
            check_integer(1 - power - near);
            check_integer(((uint64_t)1 << i) + near - 1);
        }
    for (int i = 0; i < 100000; i++) check_integer(vonk_random(&seed) >> i % 64);
}

static void floats_look_like_pythons(void **state) {
    (void)state;
    char reprs[] = "0.0 -0.0 1.0 0.1 -2.5 100.0 123456.789 0.0001 0.00012345678901234567 1e-05 1.5e-07 "
                   "1000000000000000.0 1234567890123456.8 1e+16 1e+100 5e-324 -1.7976931348623157e+308 inf -inf nan";
    char got[VONK_NUMBER_ROOM];
    for (char *rest = reprs, *text; (text = strsep(&rest, " "));)
        assert_wrote(got, vonk_format_f64(got, strtod(text, NULL)), text);
    assert_wrote(got, vonk_format_f32(got, 0.1F), "0.1");
    assert_wrote(got, vonk_format_f32(got, 1e15F), "1000000000000000.0");
}

static size_t significant_digits(const char *text) {
    size_t count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '0') zeros += count > 0;
        if (*text <= '0') continue;
        count += zeros + 1;
        zeros = 0;
    }
    return count;
}

static void floats_are_shortest_and_read_back(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int i = 0; i < 40000; i++) {
        uint64_t bits = vonk_random(&seed);
        double value = (double)(bits >> i % 64) / pow(10, i % 25);
        if (i % 3 == 0) memcpy(&value, &bits, sizeof value);
        if (!isfinite(value)) continue;
        char got[VONK_NUMBER_ROOM], shorter[320];
        *vonk_format_f64(got, value) = '\0';
        assert_true(strtod(got, NULL) == value);
        int digits = (int)significant_digits(got);
        (void)snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
        assert_true(digits < 2 || strtod(shorter, NULL) != value);
    }
}

VONK_RECORD(Small, (int8_t, a), (int16_t, b), (int32_t, c), (uint8_t, d), (uint16_t, e), (uint32_t, f), (uint64_t, g));
VONK_RECORD(Named, (vonk_str, name), (bool, flag));
VONK_OPTION(MaybeNamed, Named);
VONK_ARRAY(Floats, float, 2);
VONK_LIST(Numbers, int64_t);
VONK_LIST(Groups, Numbers);
VONK_RECORD(Everything, (Small, small), (MaybeNamed, named), (Floats, floats), (Groups, groups), (double, last));

typedef struct {
    vonk_print_sink sink;
    char *buffer, all[2000];
    size_t len;
} collector;

static void collect(vonk_print_sink *sink) {
    collector *lines = (collector *)sink;
    size_t full = (size_t)(sink->full - lines->buffer), held = (size_t)(sink->at - lines->buffer);
    size_t taken = vonk_min(full, held);
    memcpy(lines->all + lines->len, lines->buffer, taken);
    memmove(lines->buffer, lines->buffer + taken, held - taken);
    lines->len += taken;
    sink->at -= taken;
}

static void assert_prints(vonk_span records, const char *separator, const char *wanted) {
    vonk_error err = {0};
    vonk_schemas *schemas = vonk_schemas_create();
    vonk_printer printer;
    assert_false(vonk_printer_init(&printer, vonk_schema_of(schemas, records.type, &err), vonk_cstr(separator), &err));
    for (size_t room = 1; room < 800; room++) {
        collector lines = {.buffer = malloc(room + VONK_PADDING)};
        lines.sink = (vonk_print_sink){lines.buffer, lines.buffer + room, collect};
        vonk_print(&printer, &(vonk_batch){records.at, records.type->size, records.len}, &lines.sink);
        collect(&lines.sink);
        assert_string_equal(lines.all, wanted);
        free(lines.buffer);
    }
    vonk_printer_free(&printer);
    vonk_schemas_destroy(schemas);
}

static void records_print_through_any_buffer(void **state) {
    (void)state;
    const int64_t numbers[] = {INT64_MIN, 0, 7};
    const Numbers groups[] = {{numbers, 2}, {numbers + 2, 1}};
    const Everything records[] = {
        {{-128, -32768, INT32_MIN, 255, 65535, UINT32_MAX, UINT64_MAX},
         {true, {{"a longer name", 13}, true}},
         {{0.1F, -2}},
         {groups, 2},
         0.25},
        {{0}, {false, {{NULL, 99}, true}}, {{0, 0}}, {NULL, 0}, -1e300},
        {{0}, {true, {{NULL, 0}, false}}, {{0, 0}}, {groups + 1, 1}, 3},
    };
    assert_prints(vonk_span_Everything(records, VONK_LENGTH(records)), "::",
                  "-128::-32768::-2147483648::255::65535::4294967295::18446744073709551615::"
                  "a longer name::true::0.1,-2.0::-9223372036854775808,0,7::0.25\n"
                  "0::0::0::0::0::0::0::::::0.0,0.0::::-1e+300\n"
                  "0::0::0::0::0::0::0::::false::0.0,0.0::7::3.0\n");
}

VONK_RECORD(Pair, (int64_t, a), (int64_t, b));
VONK_RECORD(Nested, (int64_t, key), (Pair, pair));

static void rows_of_integers(void **state) {
    (void)state;
    const Nested rows[] = {{INT64_MIN, {INT64_MIN, INT64_MAX}}, {0, {-1, 100000000}}, {1, {2, 3}}};
    assert_prints(vonk_span_Nested(rows, 3), ";",
                  "-9223372036854775808;-9223372036854775808;9223372036854775807\n0;-1;100000000\n1;2;3\n");
    assert_prints(vonk_span_Nested(rows + 2, 1), ", ", "1, 2, 3\n");
    assert_prints(vonk_span_Nested(rows + 2, 1), "", "123\n");
}

static void excerpts_stay_plain_text(void **state) {
    (void)state;
    assert_string_equal(vonk_excerpt_of((vonk_str){"a\t\\\0\x1B[%s\xFF", 9}).text, "'a\\t\\\\\\x00\\x1b[%s\\xff'");
    char zeros[100] = {0};
    assert_string_equal(vonk_excerpt_of((vonk_str){zeros, sizeof zeros}).text + 237, "\\x00'...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(floats_look_like_pythons),
        cmocka_unit_test(floats_are_shortest_and_read_back),
        cmocka_unit_test(records_print_through_any_buffer),
        cmocka_unit_test(rows_of_integers),
        cmocka_unit_test(excerpts_stay_plain_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
