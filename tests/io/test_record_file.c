/* The binary format, and the wire forms of inputs and outputs. */
#include <xxhash.h>

#include "fixture.h"
#include "io/record_file.h"
#include "record/codec.h"

VONK_LIST(Scores, int32_t);
VONK_OPTION(Rank, double);
VONK_RECORD(Player, (vonk_str, name), (Scores, scores), (Rank, rank));

static const int32_t scores[] = {7, -1, 300};
static const Player sample[] = {
    {{"ada", 3}, {scores, 3}, {true, 0.5}}, {{"", 0}, {NULL, 0}, {false, 0}}, {{"c", 1}, {scores, 1}, {true, -2}}};
#define SAMPLE_PATH VONK_SOURCE_DIR "/tests/io/samples/players-v1.records"

static const vonk_output_config out = {.path = "out", .format = VONK_FORMAT_RECORDS};

static vonk_input_config players_at(const char *path) {
    return (vonk_input_config){.path = path, .format = VONK_FORMAT_RECORDS, .schema = schema_of(VONK_TYPE(Player))};
}

static void assert_holds(vonk_input_config config, const Player *players, size_t count) {
    vonk_buffer wanted = {0};
    for (vonk_batch batch = {(const char *)players, sizeof *players, count}; batch.count;)
        assert_false(vonk_encode(config.schema, &batch, SIZE_MAX, &wanted, the.memory, NULL, &the.err));
    assert_reads(config, (vonk_str){wanted.at, wanted.len});
    vonk_buffer_free(&wanted);
}

static void records_read_back_at_any_split(void **state) {
    (void)state;
    static const char letters[2000];
    Player players[300];
    for (int round = 0; round < 150; round++) {
        size_t count = below(below(4) ? VONK_LENGTH(players) : 3);
        for (size_t i = 0; i < count; i++)
            players[i] =
                (Player){{letters, below(below(30) ? 10 : sizeof letters)}, {scores, below(4)}, {below(2), (double)i}};
        the.transfer_bytes = 1 + below(1000);
        assert_false(save(out, vonk_span_Player(players, count), 1 + below(3)));
        the.transfer_bytes = 1 + below(1000);
        the.batch_rows = 1 + below(40);
        vonk_input_config config = players_at("out");
        config.min_partitions = (int32_t)below(30);
        assert_holds(config, players, count);
        remove_temp_dir(strdup("out"));
    }
}

static void the_sample_is_still_read_and_written(void **state) {
    (void)state;
    the.transfer_bytes = 64;
    assert_false(save(out, vonk_span_Player(sample, 3), 1));
    assert_holds(players_at(SAMPLE_PATH), sample, 3);
    vonk_wire_out kept = get_file(SAMPLE_PATH), written = get_file("out/part-00000");
    assert_true(vonk_str_equal(as_str(kept), as_str(written)));
    free(kept.at);
    free(written.at);
}

static void the_wrong_type_or_format_is_named(void **state) {
    (void)state;
    vonk_input_config config = players_at(SAMPLE_PATH);
    config.schema = schema_of(VONK_TYPE(Scores));
    assert_null(vonk_input_plan(&config, &the.err));
    assert_non_null(strstr(the.err.message, "players-v1.records holds Player"));
    assert_failed(the.err.status, VONK_ETYPE, "read as Scores");

    assert_false(save(out, vonk_span_int32_t(scores, 3), 1));
    assert_failed(read_input(players_at(SAMPLE_PATH ",out")), VONK_ETYPE, "part-00000 holds int32_t");
    assert_failed(read_input((vonk_input_config){.path = "out"}), VONK_EIO, "typed records, not text");
    put_file("text", BYTES("1,2\n"));
    assert_failed(read_input(players_at("text")), VONK_ECORRUPT, "not a file of vonk records");
}

static void every_byte_is_checked(void **state) {
    (void)state;
    vonk_wire_out file = get_file(SAMPLE_PATH);
    vonk_input_config config = players_at("in");
    for (size_t i = 0; i < file.len; i++) {
        config.min_partitions = (int32_t)below(9);
        put_file("in", (vonk_str){file.at, i});
        assert_failed(read_input(config), VONK_ECORRUPT, "/in: it");
        for (int bit = 0; bit < 8; bit++) {
            file.at[i] ^= (char)(1 << bit);
            put_file("in", as_str(file));
            file.at[i] ^= (char)(1 << bit);
            assert_failed(read_input(config), VONK_ECORRUPT, i >= 8 && i < 12 ? "version" : "/in: it");
        }
    }
    free(file.at);
}

static void mutate(char *bytes, size_t len) {
    for (size_t changes = 1 + below(3); changes; changes--)
        bytes[below(len)] = (char)(below(2) ? below(256) : below(4) - 1);
}

/* Gives a changed copy of the sample the checksums that let it through to the decoders. */
static void forge_checksums(char *file, vonk_str original) {
    vonk_record_file_header header;
    vonk_record_file_trailer trailer;
    memcpy(&header, original.at, sizeof header);
    memcpy(&trailer, original.at + original.len - sizeof trailer, sizeof trailer);
    vonk_store_u64(file + offsetof(vonk_record_file_header, checksum),
                   XXH3_64bits(file + sizeof header, header.schema_bytes));
    size_t index = original.len - sizeof trailer - 8 * trailer.chunks;
    for (size_t i = 0; i < trailer.chunks; i++) {
        size_t start = vonk_load_u64(original.at + index + 8 * i);
        size_t len =
            sizeof(vonk_chunk_header) + vonk_load_u64(original.at + start + offsetof(vonk_chunk_header, bytes));
        vonk_store_u64(file + start, XXH3_64bits_withSeed(file + start + 8, len - 8, start));
    }
    vonk_store_u64(file + original.len - 16, XXH3_64bits_withSeed(file + index, 8 * trailer.chunks, index));
}

static void forged_files_do_no_harm(void **state) {
    (void)state;
    vonk_wire_out original = get_file(SAMPLE_PATH), file = get_file(SAMPLE_PATH);
    vonk_input_config config = players_at("in");
    size_t accepted = 0;
    for (int round = 0; round < 3000; round++) {
        memcpy(file.at, original.at, file.len);
        mutate(file.at, file.len);
        forge_checksums(file.at, as_str(original));
        put_file("in", as_str(file));
        config.min_partitions = (int32_t)below(4);
        if (read_input(config))
            assert_non_null(strstr(the.err.message, "/in"));
        else
            accepted++;
    }
    assert_in_range(accepted, 100, 2000);
    free(original.at);
    free(file.at);
}

static void damaged_descriptions_do_no_harm(void **state) {
    (void)state;
    vonk_input *input = vonk_input_plan(&(vonk_input_config){.path = SAMPLE_PATH, .delimiter = BYTES("ab")}, &the.err);
    vonk_output *output = vonk_output_set_up(&out, &the.err);
    for (int round = 0; round < 4000; round++) {
        vonk_wire_out wire = {0};
        bool is_input = round % 2, cut = round % 3 == 0;
        is_input ? vonk_input_write(input, &wire) : vonk_output_write(output, &wire);
        if (!cut) mutate(wire.at, below(2) ? 12 : wire.len);
        vonk_wire_in in = {.rest = {wire.at, cut ? below(wire.len) : wire.len}};
        the.err.status = VONK_OK;
        void *read = is_input ? (void *)vonk_input_read(&in, &the.err) : (void *)vonk_output_read(&in, &the.err);
        assert_true(read ? !cut && !the.err.status : the.err.status);
        is_input ? vonk_input_free(read) : vonk_output_free(read);
        free(wire.at);
    }
    assert_true(vonk_fs_exists(".out.vonk-staging/lock"));
    vonk_input_free(input);
    vonk_output_free(output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(records_read_back_at_any_split),    FILE_TEST(the_sample_is_still_read_and_written),
        FILE_TEST(the_wrong_type_or_format_is_named), FILE_TEST(every_byte_is_checked),
        FILE_TEST(forged_files_do_no_harm),           FILE_TEST(damaged_descriptions_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
