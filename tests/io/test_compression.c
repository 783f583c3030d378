#include "fixture.h"

typedef struct {
    char text[64];
} name;

static name name_with(const char *stem, vonk_compression compression) {
    name result;
    (void)snprintf(result.text, sizeof result.text, "%s%s", stem, vonk_compression_extension(compression));
    return result;
}

/* The caller frees `at`. */
static vonk_wire_out compress(vonk_span records, vonk_compression compression) {
    assert_false(save((vonk_output_config){.path = "out", .text.compression = compression}, records, 1));
    vonk_wire_out packed = get_file(name_with("out/part-00000", compression).text);
    remove_temp_dir(strdup("out"));
    return packed;
}

static void saved_text_reads_back(void **state) {
    (void)state;
    static uint64_t numbers[5000];
    static char wanted[sizeof numbers * 3];
    for (vonk_compression kind = VONK_GZIP; kind <= VONK_ZSTD; kind++)
        for (size_t count = 0; count <= VONK_LENGTH(numbers); count = count * 16 + 1) {
            size_t len = 0;
            for (size_t i = 0; i < count; i++) {
                numbers[i] = below(1000000);
                len += (size_t)snprintf(wanted + len, sizeof wanted - len, "%zu|", (size_t)numbers[i]);
            }
            the.transfer_bytes = 1 + below(count < 100 ? 4 : 3000);
            assert_false(save((vonk_output_config){.path = "out", .text.compression = kind},
                              vonk_span_uint64_t(numbers, count), 3));
            assert_reads((vonk_input_config){.path = "out"}, (vonk_str){wanted, len});
            remove_temp_dir(strdup("out"));
        }
}

static void streams_may_be_concatenated(void **state) {
    (void)state;
    const vonk_str lines[] = {BYTES("\xEF\xBB\xBFone"), BYTES("two")};
    for (vonk_compression kind = VONK_GZIP; kind <= VONK_ZSTD; kind++) {
        vonk_wire_out all = {0};
        const vonk_span streams[] = {vonk_span_vonk_str(lines, 1), vonk_span_vonk_str(lines, 0),
                                     vonk_span_vonk_str(lines + 1, 1)};
        for (size_t i = 0; i < VONK_LENGTH(streams); i++) {
            vonk_wire_out packed = compress(streams[i], kind);
            vonk_wire_put_raw(&all, packed.at, packed.len);
            vonk_wire_put_raw(&all, "\0\0\0\0", i ? 4 : 0);
            free(packed.at);
        }
        name path = name_with("in", kind);
        put_file(path.text, as_str(all));
        for (the.transfer_bytes = 1; the.transfer_bytes < 300; the.transfer_bytes += 1 + the.transfer_bytes / 4)
            assert_reads((vonk_input_config){.path = path.text, .min_partitions = 5}, BYTES("one|two|"));
        assert_false(read_input((vonk_input_config){.path = path.text, .format = VONK_FORMAT_WHOLE_FILES}));
        assert_int_equal(the.text.len, strlen(path.text) + strlen("=BOMone\ntwo\n|"));

        vonk_wire_put_raw(&all, "trailing text", 13);
        put_file(path.text, as_str(all));
        assert_failed(read_input((vonk_input_config){.path = path.text}), VONK_ECORRUPT, path.text);
        free(all.at);
    }
}

/* With every optional field: extra bytes, a name, a comment and the header's own checksum. */
static void a_gzip_header_may_span_reads(void **state) {
    (void)state;
    const vonk_str member = BYTES("\x1F\x8B\x08\x1E\x00\x00\x00\x00\x00\x03\x06\x00\x58\x59\x02\x00\x7A\x7A\x69\x6E"
                                  "\x00\x6E\x6F\x74\x65\x00\xC1\xC9\xCB\xCF\x4B\xE5\x02\x00\x9F\xA8\x17\xF8\x04\x00"
                                  "\x00\x00");
    vonk_wire_out twice = {0};
    for (int i = 0; i < 2; i++) vonk_wire_put_raw(&twice, member.at, member.len);
    put_file("in.gz", as_str(twice));
    for (the.transfer_bytes = 1; the.transfer_bytes <= twice.len; the.transfer_bytes++)
        assert_reads((vonk_input_config){.path = "in.gz"}, BYTES("one|one|"));
    free(twice.at);
}

static void damage_never_passes(void **state) {
    (void)state;
    const vonk_str lines[] = {BYTES("a line of text"), BYTES("a line of text again")};
    for (vonk_compression kind = VONK_GZIP; kind <= VONK_ZSTD; kind++) {
        vonk_wire_out packed = compress(vonk_span_vonk_str(lines, 2), kind);
        name path = name_with("in", kind);
        vonk_input_config config = {.path = path.text};
        for (size_t i = 0; i < packed.len; i++) {
            put_file(path.text, (vonk_str){packed.at, i});
            assert_failed(read_input(config), VONK_ECORRUPT, "it is truncated");
            packed.at[i] ^= 4;
            put_file(path.text, as_str(packed));
            packed.at[i] ^= 4;
            if (read_input(config))
                assert_failed(the.err.status, VONK_ECORRUPT, path.text);
            else /* some bytes of a header mean nothing */
                assert_reads(config, BYTES("a line of text|a line of text again|"));
        }
        put_file(path.text, BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"));
        assert_failed(read_input(config), VONK_ECORRUPT, path.text);
        free(packed.at);
    }
}

/* Enough to be decompressed by a second thread, in steps of any size. */
static void decompressing_ahead_changes_nothing(void **state) {
    (void)state;
    static uint64_t numbers[40000];
    for (size_t i = 0; i < VONK_LENGTH(numbers); i++) numbers[i] = vonk_random(&the.seed);
    vonk_wire_out packed = compress(vonk_span_uint64_t(numbers, VONK_LENGTH(numbers)), VONK_GZIP), wanted = {0};
    assert_true(packed.len > 300 * VONK_KIB);
    vonk_input_config config = {.path = "in.gz", .parallelism = 2};
    put_file("in.gz", as_str(packed));
    assert_false(read_input(config));
    vonk_wire_put_raw(&wanted, the.text.at, the.text.len);
    const size_t steps[] = {20000, wanted.len, VONK_MIB};
    for (size_t i = 0; i < VONK_LENGTH(steps); i++) {
        the.ahead_bytes = 2 * steps[i];
        put_file("in.gz", as_str(packed));
        assert_reads(config, as_str(wanted));
        put_file("in.gz", (vonk_str){packed.at, packed.len - 1});
        assert_failed(read_input(config), VONK_ECORRUPT, "in.gz: it is truncated");
        assert_true(the.text.len > wanted.len - 2 * the.transfer_bytes - 100); /* so a `take` gets as far */
    }
    free(packed.at);
    free(wanted.at);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(saved_text_reads_back),
        FILE_TEST(streams_may_be_concatenated),
        FILE_TEST(a_gzip_header_may_span_reads),
        FILE_TEST(damage_never_passes),
        FILE_TEST(decompressing_ahead_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
