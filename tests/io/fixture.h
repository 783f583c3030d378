/* What the tests of files share. Each test runs in a new, empty current folder. */
#ifndef TESTS_IO_FIXTURE_H
#define TESTS_IO_FIXTURE_H

#include <stdio.h>

#include "io/reader.h"
#include "io/writer.h"
#include "record/text.h"
#include "support/testing.h"

#define BYTES(literal) ((vonk_str){literal, sizeof(literal) - 1})
#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, enter_fixture, leave_fixture)

typedef struct {
    char *dir;
    vonk_memory *memory;
    vonk_schemas *schemas;
    vonk_error err;
    uint64_t seed;
    size_t transfer_bytes, batch_rows, ahead_bytes;

    /* Of the last read_input. */
    vonk_wire_out text; /* strings, each followed by '|'; whole files as NAME=CONTENTS|; typed records encoded */
    int32_t partitions;
} fixture;
extern fixture the;

int enter_fixture(void **state);
int leave_fixture(void **state);

size_t below(size_t count);
const vonk_schema *schema_of(const vonk_type *type);
void put_file(const char *path, vonk_str contents);
/* The caller frees `at`. */
vonk_wire_out get_file(const char *path);
vonk_str as_str(vonk_wire_out bytes);

vonk_reader open_reader(const vonk_input *input, int32_t partition, const vonk_schema *schema);
/* These append to the.text. read_input first empties it, and passes the plan through its wire form. */
vonk_status read_partitions(const vonk_input *input, const vonk_schema *schema);
vonk_status read_input(vonk_input_config config);
void assert_reads(vonk_input_config config, vonk_str wanted);

typedef struct {
    char text[128]; /* with a zero after it */
    size_t len;
} receipt;
vonk_status write_part(const vonk_output *output, int32_t partition, int64_t task_id, vonk_span records,
                       receipt *result);
/* The records are dealt in order over up to 8 parts. */
vonk_status save(vonk_output_config config, vonk_span records, size_t parts);

/* Checks the status, and that the.err holds these words; then clears it. */
void assert_failed(vonk_status status, vonk_status wanted, const char *words);

#endif
