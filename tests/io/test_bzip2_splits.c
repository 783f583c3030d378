#include <bzlib.h>

#include "faults/faults.h"
#include "fixture.h"

/* With blocks of 100,000 bytes. */
static void add_stream(vonk_wire_out *file, vonk_str text) {
    unsigned len = (unsigned)text.len * 2 + 600;
    char *packed = malloc(len);
    assert_int_equal(BZ2_bzBuffToBuffCompress(packed, &len, (char *)text.at, (unsigned)text.len, 1, 0, 0), BZ_OK);
    vonk_wire_put_raw(file, packed, len);
    free(packed);
}

static void add_random_text(vonk_wire_out *text, size_t len, const char *letters) {
    while (len--) vonk_wire_put_raw(text, &letters[below(strlen(letters))], 1);
}

static void assert_reads_as_plain(vonk_wire_out packed, vonk_str text, vonk_input_config config) {
    put_file("in", text);
    put_file("in.bz2", as_str(packed));
    config.path = "in";
    assert_false(read_input(config));
    vonk_wire_out wanted = the.text;
    the.text = (vonk_wire_out){0};
    config.path = "in.bz2";
    assert_reads(config, as_str(wanted));
    assert_int_equal(the.partitions > 1, config.delimiter.len <= 1);
    free(wanted.at);
}

static void blocks_start_at_any_bit(void **state) {
    (void)state;
    vonk_wire_out text = {0}, packed = {0};
    add_random_text(&text, 250000, "abcdefgh\r\n");
    add_random_text(&text, 220000, "abc"); /* a line over whole blocks */
    add_random_text(&text, 330000, "abcd\n");
    add_stream(&packed, as_str(text));
    for (int32_t splits = 2; splits < 30; splits *= 3)
        assert_reads_as_plain(packed, as_str(text), (vonk_input_config){.min_partitions = splits});
    free(text.at);
    free(packed.at);
}

/* Short streams put every kind of byte at the edge of a block. */
static void splits_give_the_lines_of_the_plain_text(void **state) {
    (void)state;
    const vonk_str delimiters[] = {BYTES(""), BYTES(""), BYTES("a"), BYTES("aa")};
    for (size_t round = 0; round < 120; round++) {
        vonk_wire_out text = {0}, packed = {0};
        for (size_t streams = 1 + below(6); streams--;) {
            size_t start = text.len;
            add_random_text(&text, below(7), "aab\r\n");
            add_stream(&packed, (vonk_str){as_str(text).at + start, text.len - start});
            vonk_wire_put_raw(&packed, "\0\0", below(3));
        }
        assert_reads_as_plain(packed, as_str(text),
                              (vonk_input_config){.min_partitions = 2 + (int32_t)below(round % 2 ? 5 : 200),
                                                  .delimiter = delimiters[below(VONK_LENGTH(delimiters))],
                                                  .skip_header = below(2)});
        free(text.at);
        free(packed.at);
    }
}

/* A block lists the bytes that occur in it as bit maps. With these bytes, the maps spell a block's mark. */
static void a_mark_inside_a_block_is_passed_over(void **state) {
    (void)state;
    vonk_wire_out text = {0}, packed = {0};
    for (int bit = 0; bit < 48; bit++)
        if (UINT64_C(0x314159265359) >> (47 - bit) & 1) vonk_wire_put_raw(&text, &(char){(char)(16 + bit)}, 1);
    vonk_wire_put_raw(&text, "\n", 1);
    size_t len = text.len;
    for (int i = 0; i < 3; i++) add_stream(&packed, (vonk_str){text.at, len});
    char line[64];
    memcpy(line, text.at, len);
    for (int i = 0; i < 2; i++) vonk_wire_put_raw(&text, line, len);
    for (int32_t splits = 2; splits < 40; splits++)
        assert_reads_as_plain(packed, as_str(text), (vonk_input_config){.min_partitions = splits});
    free(text.at);
    free(packed.at);
}

static vonk_wire_out three_streams(void) {
    vonk_wire_out packed = {0};
    add_stream(&packed, BYTES("one\ntw"));
    add_stream(&packed, BYTES("o\nthree\n"));
    add_stream(&packed, BYTES("four\nfive\n"));
    put_file("in.bz2", as_str(packed));
    return packed;
}

static void damage_never_passes(void **state) {
    (void)state;
    vonk_wire_out packed = three_streams();
    for (size_t i = 0; i < packed.len; i++) {
        vonk_input_config config = {.path = "in.bz2", .min_partitions = 2 + (int32_t)below(8)};
        put_file("in.bz2", (vonk_str){packed.at, i});
        if (!i || memcmp(packed.at + i, "BZh", vonk_min(3, packed.len - i)) != 0)
            assert_failed(read_input(config), VONK_ECORRUPT, "it is truncated");
        packed.at[i] ^= 16;
        put_file("in.bz2", as_str(packed));
        packed.at[i] ^= 16;
        if (read_input(config))
            assert_failed(the.err.status, VONK_ECORRUPT, "in.bz2");
        else
            assert_true(vonk_str_equal(as_str(the.text), BYTES("one|two|three|four|five|")));
    }
    free(packed.at);
}

/* As a download into a file of the full size leaves it. Zeros from the very end of a stream on are padding. */
static void a_tail_of_zeros_is_damage(void **state) {
    (void)state;
    vonk_wire_out packed = three_streams();
    for (size_t i = packed.len; i--;) {
        bool loses_data = packed.at[i] && packed.at[i] != 'B';
        packed.at[i] = 0;
        put_file("in.bz2", as_str(packed));
        vonk_input_config config = {.path = "in.bz2", .min_partitions = 2 + (int32_t)below(8)};
        if (loses_data) assert_failed(read_input(config), VONK_ECORRUPT, "in.bz2");
    }
    free(packed.at);
}

static void a_line_of_a_later_split_is_located(void **state) {
    (void)state;
    free(three_streams().at);
    vonk_input *input = vonk_input_plan(&(vonk_input_config){.path = "in.bz2", .min_partitions = 2}, &the.err);
    vonk_reader reader = open_reader(input, 1, NULL);
    vonk_batch batch;
    assert_false(vonk_reader_next(&reader, &batch, &the.err));
    assert_true(vonk_reader_locate(&reader, ((const vonk_str *)batch.at)->at + 1, &the.err));
    assert_non_null(strstr(the.err.message, "in.bz2, line 5 (byte 20 once decompressed)"));
    vonk_reader_close(&reader);
    vonk_input_free(input);
}

static void a_failed_allocation_is_an_error(void **state) {
    (void)state;
    free(three_streams().at);
    for (size_t spared = 0;; spared++) {
        arm_faults(FAULT_MEMORY, spared, false);
        vonk_status status = read_input((vonk_input_config){.path = "in.bz2", .min_partitions = 3});
        const char *fault = disarm_faults();
        if (status) assert_failed(status, VONK_ENOMEM, "out of memory");
        if (!status) assert_true(vonk_str_equal(as_str(the.text), BYTES("one|two|three|four|five|")));
        if (!fault) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(blocks_start_at_any_bit),
        FILE_TEST(splits_give_the_lines_of_the_plain_text),
        FILE_TEST(a_mark_inside_a_block_is_passed_over),
        FILE_TEST(damage_never_passes),
        FILE_TEST(a_tail_of_zeros_is_damage),
        FILE_TEST(a_line_of_a_later_split_is_located),
        FILE_TEST(a_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
