/* Lines and delimiters, wherever a split or the edge of a buffer falls. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cpu.h"
#include "faults/faults.h"
#include "fixture.h"

static vonk_wire_out split_plainly(vonk_str text, vonk_str delimiter, bool skip_header) {
    vonk_wire_out records = {0};
    if (text.len >= 3 && !memcmp(text.at, "\xEF\xBB\xBF", 3)) vonk_consume_(&text, 3);
    for (; text.len; skip_header = false) {
        size_t len = 0, ending = 0;
        for (; len < text.len && !ending; len += !ending) {
            const char *at = text.at + len;
            size_t left = text.len - len;
            if (delimiter.len)
                ending = left >= delimiter.len && !memcmp(at, delimiter.at, delimiter.len) ? delimiter.len : 0;
            else
                ending = left >= 2 && !memcmp(at, "\r\n", 2) ? 2 : *at == '\n' || *at == '\r';
        }
        vonk_wire_put_raw(&records, text.at, skip_header ? 0 : len);
        vonk_wire_put_raw(&records, "|", !skip_header);
        vonk_consume_(&text, len + ending);
    }
    return records;
}

static void check_random_text(vonk_str alphabet, vonk_str delimiter) {
    char text[3000];
    size_t len = below(below(8) ? 100 : sizeof text), sparseness = 1 + below(2) * below(40);
    for (size_t i = 0; i < len; i++) text[i] = below(sparseness) ? 'x' : alphabet.at[below(alphabet.len)];
    if (len >= 3 && !below(5)) memcpy(text, "\xEF\xBB\xBF", 3); /* NOLINT(bugprone-not-null-terminated-result) */
    put_file("in", (vonk_str){text, len});
    vonk_input_config config = {.path = "in", .delimiter = delimiter, .skip_header = !below(4)};
    vonk_wire_out wanted = split_plainly((vonk_str){text, len}, delimiter, config.skip_header);
    for (vonk_simd level = VONK_SIMD_PLAIN; level <= VONK_SIMD_AVX2; level++) {
        vonk_simd_limit(level);
        the.transfer_bytes = 1 + below(below(2) ? 9 : 2000);
        the.batch_rows = 1 + below(below(2) ? 4 : 1024);
        config.min_partitions = (int32_t)below(below(2) ? 5 : 60);
        assert_reads(config, as_str(wanted));
    }
    free(wanted.at);
}

static void lines_match_a_plain_split(void **state) {
    (void)state;
    for (int round = 0; round < 600; round++)
        check_random_text(round % 3 ? BYTES("\n\n\r\r\0\x8A\x0B") : BYTES("\nab"), BYTES(""));
}

static void delimiters_match_a_plain_split(void **state) {
    (void)state;
    const vonk_str delimiters[] = {BYTES("\0"),  BYTES("a"),   BYTES("aa"),   BYTES("ab"),
                                   BYTES("aba"), BYTES("aaa"), BYTES("aabaa")};
    for (int round = 0; round < 900; round++)
        check_random_text(round % 2 ? BYTES("aaab") : BYTES("aab\0\r\n"), delimiters[below(VONK_LENGTH(delimiters))]);
}

static void a_long_line_is_not_read_for_each_split(void **state) {
    (void)state;
    vonk_str line = {malloc(40 * VONK_MIB), 40 * VONK_MIB};
    memset((char *)line.at, 'x', line.len);
    put_file("in", line);
    arm_faults(FAULT_SYSTEM, 50000, true); /* reading on from each split to the end would take millions of calls */
    assert_false(read_input((vonk_input_config){.path = "in", .min_partitions = 500}));
    assert_null(disarm_faults());
    assert_int_equal(the.text.len, line.len + 1);
    assert_memory_equal(the.text.at, line.at, 1000);
    free((char *)line.at);
}

static void other_encodings_are_named(void **state) {
    (void)state;
    const struct {
        vonk_str text;
        const char *words;
    } cases[] = {
        {BYTES("\xFF\xFEx\0\n\0"), "in: it is UTF-16LE"},
        {BYTES("\xFE\xFF\0x\0\n"), "UTF-16BE"},
        {BYTES("\xFF\xFE\0\0x\0\0\0"), "UTF-32LE"},
        {BYTES("\0\0\xFE\xFF\0\0\0x"), "UTF-32BE"},
        {BYTES("x\0,\0y\0\n\0"), "UTF-16LE"},
        {BYTES("\0x\0,\0y\0\n"), "UTF-16BE"},
        {BYTES("x\0\0\0,\0\0\0y\0\0\0\n\0\0\0"), "UTF-32LE"},
        {BYTES("\x1F\x8B\x08\0\0"), "does not end in .gz"},
    };
    for (size_t i = 0; i < VONK_LENGTH(cases); i++) {
        put_file("in", cases[i].text);
        assert_failed(read_input((vonk_input_config){.path = "in", .min_partitions = (int32_t)i}), VONK_EIO,
                      cases[i].words);
    }
    put_file("in", BYTES("a\0b\0c\n\0\0\nd\0"));
    assert_reads((vonk_input_config){.path = "in"}, BYTES("a\0b\0c|\0\0|d\0|"));
}

static void a_changed_file_is_an_error(void **state) {
    (void)state;
    const vonk_str before[] = {BYTES("a\nb\n"), BYTES("a\nb\n"), BYTES("a\nb\n"), BYTES("")};
    const vonk_str after[] = {BYTES("a\n"), BYTES("a\nb\nc\n"), BYTES("x\ny\n"), BYTES("a\n")};
    for (size_t i = 0; i < VONK_LENGTH(before); i++) {
        put_file("in", before[i]);
        assert_false(utimensat(AT_FDCWD, "in", (struct timespec[]){{1, 0}, {1, 0}}, 0));
        vonk_input *input = vonk_input_plan(&(vonk_input_config){.path = "in"}, &the.err);
        put_file("in", after[i]);
        assert_failed(read_partitions(input, NULL), VONK_EIO, "/in changed during the job");
        assert_false(remove("in"));
        assert_failed(read_partitions(input, NULL), VONK_EIO, "/in: No such file");
        vonk_input_free(input);
    }
}

static void a_record_is_located(void **state) {
    (void)state;
    put_file("in", BYTES("\xEF\xBB\xBFhead\r\n\r\n1,2\r3,\t?\n5,6\n"));
    for (int32_t partitions = 1; partitions < 12; partitions++) {
        vonk_input_config config = {.path = "in", .min_partitions = partitions, .skip_header = partitions % 2};
        vonk_input *input = vonk_input_plan(&config, &the.err);
        vonk_error place = {0};
        for (int32_t i = 0; i < vonk_input_partitions(input); i++) {
            vonk_reader reader = open_reader(input, i, NULL);
            for (vonk_batch batch; !vonk_reader_next(&reader, &batch, &the.err) && batch.count;) {
                assert_false(vonk_reader_locate(&reader, "elsewhere", &place));
                for (const vonk_str *line = (const vonk_str *)batch.at; batch.count--; line++)
                    if (line->len == 4 && line->at[3] == '?')
                        assert_true(vonk_reader_locate(&reader, line->at + 3, &place));
            }
            vonk_reader_close(&reader);
        }
        assert_non_null(strstr(place.message, "/in, line 4 (byte 18): '3,\\t?'"));
        vonk_input_free(input);
    }
}

static void skimming_reads_a_little_from_everywhere(void **state) {
    (void)state;
    enum { LINES = 200000, WANTED = 2000 };
    FILE *file = fopen("in", "w");
    for (int i = 0; i < LINES; i++) (void)fprintf(file, "%d%*s\n", i, i < LINES / 2 ? 0 : 12, "");
    assert_false(fclose(file));
    vonk_input *input = vonk_input_plan(&(vonk_input_config){.path = "in", .min_partitions = 1}, &the.err);
    vonk_reader reader = open_reader(input, 0, NULL);
    vonk_buffer ranges = {0};
    double share = 0;
    assert_false(vonk_reader_skim(&reader, LINES / 2, &ranges, &share, &the.err));
    assert_true(share == 1);
    assert_false(vonk_reader_skim(&reader, WANTED, &ranges, &share, &the.err));

    size_t tenths[10] = {0};
    int64_t earlier = -1, number = 0;
    for (vonk_batch batch; !vonk_reader_next(&reader, &batch, &the.err) && batch.count;)
        for (size_t i = 0; i < batch.count; i++, earlier = number) {
            vonk_str line = ((const vonk_str *)batch.at)[i];
            assert_true(vonk_scan_i64(&line, ',', &number) && number > earlier);
            tenths[number * 10 / LINES]++;
        }
    for (size_t i = 0; i < 10; i++) assert_in_range((double)tenths[i] / share, LINES * 0.08, LINES * 0.12);
    assert_in_range(share * LINES, WANTED / 2, WANTED * 2);
    vonk_reader_close(&reader);
    vonk_buffer_free(&ranges);
    vonk_input_free(input);
}

static void whole_files_and_fixed_records(void **state) {
    (void)state;
    put_file("a", BYTES("12\n456789\0bcdef"));
    put_file("b", BYTES(""));
    put_file("c", BYTES("xyz"));
    for (int32_t partitions = 0; partitions < 20; partitions++) {
        the.transfer_bytes = 1 + below(8);
        vonk_input_config config = {.path = ".", .format = VONK_FORMAT_WHOLE_FILES, .min_partitions = partitions};
        assert_reads(config, BYTES("a=12\n456789\0bcdef|b=|c=xyz|"));
        config.format = VONK_FORMAT_FIXED;
        assert_failed(read_input(config), VONK_EINVAL, "record length");
        config.record_bytes = 3;
        assert_reads(config, BYTES("12\n|456|789|\0bc|def|xyz|"));
        config.record_bytes = 4;
        assert_failed(read_input(config), VONK_ECORRUPT, "/a: its last record has only 3 of 4 bytes");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(lines_match_a_plain_split),
        FILE_TEST(delimiters_match_a_plain_split),
        FILE_TEST(a_long_line_is_not_read_for_each_split),
        FILE_TEST(other_encodings_are_named),
        FILE_TEST(a_changed_file_is_an_error),
        FILE_TEST(a_record_is_located),
        FILE_TEST(skimming_reads_a_little_from_everywhere),
        FILE_TEST(whole_files_and_fixed_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
