/* The text helpers that need a task: strict rows, quoted fields, and building a line. */
#include "exec/task.h"
#include "fixture.h"

static vonk_status in_task(void (*body)(void *), void *argument) {
    vonk_host host = {.memory = the.memory, .working_bytes = VONK_MIB};
    the.err = (vonk_error){0};
    return vonk_call_as_task(&host, body, argument, &the.err);
}

typedef struct {
    const char *line;
    char sep;
    bool floats;
    const char *outcome; /* the two numbers, "blank", or words of the failure */
} row_case;

typedef struct {
    row_case given;
    bool in_window;
    char result[100];
} row_run;

static void scan_row(void *argument) {
    row_run *run = argument;
    char buffer[300];
    memset(buffer, '7', sizeof buffer);
    vonk_str line = {buffer + 40, strlen(run->given.line)};
    stpcpy(buffer + 40, run->given.line)[0] = "\n7"[line.len % 2];
    vonk_text_window_open(buffer, run->in_window ? sizeof buffer - VONK_PADDING : 0);
    int64_t integers[2];
    double floats[2];
    if (run->given.floats && vonk_scan_row_f64(line, run->given.sep, floats, 2))
        (void)snprintf(run->result, sizeof run->result, "%g %g", floats[0], floats[1]);
    if (!run->given.floats && vonk_scan_row_i64(line, run->given.sep, integers, 2))
        (void)snprintf(run->result, sizeof run->result, "%lld %lld", (long long)integers[0], (long long)integers[1]);
    vonk_text_window_close();
}

static void rows_are_strict_and_name_the_cause(void **state) {
    (void)state;
    const row_case cases[] = {
        {"1,-2", ',', false, "1 -2"},
        {" +1 ,\t02 ", ',', false, "1 2"},
        {"-9223372036854775808,9223372036854775807", ',', false, "-9223372036854775808 9223372036854775807"},
        {" 1 \t 2 ", ' ', false, "1 2"},
        {"1 \t 2", '\t', false, "1 2"},
        {"1.5,-2e3", ',', true, "1.5 -2000"},
        {"1 , .25 ", ',', true, "1 0.25"},
        {"", ',', false, "blank"},
        {" \t", ',', true, "blank"},
        {"key,value", ',', false, "field 1, 'key', is not a number"},
        {"1;2", ',', false, "expected 2 separated by ',', found 1"},
        {"1,2x", ',', false, "field 2, '2x', is not a number"},
        {"1,2 3", ',', true, "field 2, '2 3', is not a number"},
        {"1,-", ',', false, "field 2, '-', is not a number"},
        {"1,2.0", ',', false, "field 2, '2.0', is not an integer"},
        {"1e3,2", ',', false, "field 1, '1e3', is not an integer"},
        {"1,9223372036854775808", ',', false, "is out of range for a 64-bit integer"},
        {"1,1e999", ',', true, "is too large for a double"},
        {"nan,1", ',', true, "field 1, 'nan', is not a finite number"},
        {"12", ',', false, "too few fields: expected 2 separated by ',', found 1"},
        {"1 ", ' ', false, "too few fields"},
        {"1,2,3,", ',', true, "too many fields: expected 2 separated by ',', found 4"},
        {"1 2 3", ' ', false, "found 3"},
        {"1,2,", ',', false, "a trailing separator"},
        {"1,", ',', false, "field 2 is empty"},
        {",", ',', true, "field 1 is empty"},
        {"1\t\t2", '\t', false, "field 2 is empty"},
    };
    for (size_t i = 0; i < 2 * VONK_LENGTH(cases); i++) {
        row_run run = {cases[i / 2], i % 2, "blank"};
        if (in_task(scan_row, &run)) {
            assert_string_equal(run.result, "blank");
            assert_failed(the.err.status, VONK_ETASK, run.given.outcome);
        } else {
            assert_string_equal(run.result, run.given.outcome);
        }
    }
}

static void quote_and_split(void *argument) {
    (void)argument;
    for (int round = 0; round < 2000; round++) {
        char texts[5][6];
        vonk_str fields[5], got[5];
        size_t count = 1 + below(5);
        vonk_text line = {0};
        for (size_t i = 0; i < count; i++) {
            fields[i] = (vonk_str){texts[i], below(6)};
            for (size_t k = 0; k < fields[i].len; k++) texts[i][k] = "ab ,\""[below(5)];
            bool quoted = below(2) || memchr(texts[i], ',', fields[i].len) || (fields[i].len && texts[i][0] == '"');
            vonk_put_str(&line, vonk_cstr(i ? "," : ""));
            if (quoted) vonk_put_char(&line, '"');
            for (size_t k = 0; k < fields[i].len; k++) {
                if (quoted && texts[i][k] == '"') vonk_put_char(&line, '"');
                vonk_put_char(&line, texts[i][k]);
            }
            if (quoted) vonk_put_char(&line, '"');
        }
        assert_int_equal(vonk_split_csv(line.str, ',', got, count), count);
        for (size_t i = 0; i < count; i++) assert_true(vonk_str_equal(got[i], fields[i]));
    }
}

static void split_badly_quoted(void *text) { assert_int_equal(vonk_split_csv(vonk_cstr(text), ',', NULL, 0), 0); }

static void quoted_fields_read_back(void **state) {
    (void)state;
    assert_false(in_task(quote_and_split, NULL));
    assert_failed(in_task(split_badly_quoted, "a,\"b\"\""), VONK_ETASK, "field 2 has a quote");
    assert_failed(in_task(split_badly_quoted, "\"a\"b,c"), VONK_ETASK, "field 1 has a quote");
}

static void build_lines(void *argument) {
    (void)argument;
    vonk_text text = {0};
    const vonk_str wanted = BYTES("-12 18446744073709551615 0.1 2.67 -1000000000000000000000");
    for (size_t i = 0; i < 100; i++) {
        vonk_put_i64(&text, -12);
        vonk_put_char(&text, ' ');
        vonk_put_u64(&text, UINT64_MAX);
        vonk_put_str(&text, BYTES(" "));
        vonk_put_f64(&text, 0.1);
        vonk_put_char(&text, ' ');
        vonk_put_fixed(&text, 2.675, 2);
        vonk_put_char(&text, ' ');
        vonk_put_fixed(&text, -1e21, -5);
    }
    assert_int_equal(text.str.len, 100 * wanted.len);
    for (size_t i = 0; i < 100; i++) assert_memory_equal(text.str.at + i * wanted.len, wanted.at, wanted.len);
    text = (vonk_text){0};
    vonk_put_fixed(&text, -1.7e308, 5000);
    assert_int_equal(text.str.len, 311 + 1074);
}

static void lines_are_built(void **state) {
    (void)state;
    assert_false(in_task(build_lines, NULL));
    vonk_text outside = {0};
    vonk_put_i64(&outside, 1);
    assert_int_equal(outside.str.len, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(rows_are_strict_and_name_the_cause),
        FILE_TEST(quoted_fields_read_back),
        FILE_TEST(lines_are_built),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
