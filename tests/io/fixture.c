#include "fixture.h"

#include <unistd.h>

#include "record/codec.h"

fixture the;

int enter_fixture(void **state) {
    (void)state;
    the = (fixture){.dir = make_temp_dir(), .seed = 1, .transfer_bytes = 64 * VONK_KIB, .batch_rows = 1024};
    the.memory = vonk_memory_create(&(vonk_memory_config){.budget_bytes = VONK_GIB, .spill_dir = the.dir});
    the.schemas = vonk_schemas_create();
    return chdir(the.dir);
}

int leave_fixture(void **state) {
    (void)state;
    assert_int_equal(vonk_memory_used(the.memory), 0);
    vonk_memory_destroy(the.memory);
    vonk_schemas_destroy(the.schemas);
    free(the.text.at);
    remove_temp_dir(the.dir);
    return chdir("/");
}

size_t below(size_t count) { return vonk_scale(vonk_random(&the.seed), count); }

const vonk_schema *schema_of(const vonk_type *type) { return vonk_schema_of(the.schemas, type, &the.err); }

void put_file(const char *path, vonk_str contents) {
    unlink(path); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    if (contents.len) assert_int_equal(fwrite(contents.at, 1, contents.len, file), contents.len);
    assert_false(fclose(file));
}

vonk_wire_out get_file(const char *path) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    vonk_wire_out contents = {0};
    char bytes[4096];
    for (size_t len; (len = fread(bytes, 1, sizeof bytes, file));) vonk_wire_put_raw(&contents, bytes, len);
    assert_false(fclose(file));
    return contents;
}

vonk_str as_str(vonk_wire_out bytes) { return (vonk_str){bytes.at ? bytes.at : "", bytes.len}; }

vonk_reader open_reader(const vonk_input *input, int32_t partition, const vonk_schema *schema) {
    return vonk_reader_for(&(vonk_reader_config){input, vonk_input_splits(input, partition), schema, the.memory,
                                                 the.transfer_bytes, the.batch_rows, .ahead_bytes = the.ahead_bytes});
}

static vonk_status note_encoded(const vonk_schema *schema, vonk_batch batch) {
    vonk_buffer encoded = {0};
    vonk_status status = VONK_OK;
    while (!status && batch.count) status = vonk_encode(schema, &batch, SIZE_MAX, &encoded, the.memory, NULL, &the.err);
    vonk_wire_put_raw(&the.text, encoded.at, encoded.len);
    vonk_buffer_free(&encoded);
    return status;
}

static void note_strings(vonk_file_format format, vonk_batch batch) {
    for (size_t i = 0; i < batch.count; i++) {
        const vonk_str *fields = (const vonk_str *)vonk_batch_row(&batch, i);
        if (format == VONK_FORMAT_WHOLE_FILES) {
            const char *name = strrchr(fields++->at, '/') + 1;
            vonk_wire_put_raw(&the.text, name, strlen(name));
            vonk_wire_put_raw(&the.text, "=", 1);
        }
        vonk_wire_put_raw(&the.text, fields->at, fields->len);
        vonk_wire_put_raw(&the.text, "|", 1);
    }
}

vonk_status read_partitions(const vonk_input *input, const vonk_schema *schema) {
    vonk_status status = VONK_OK;
    the.partitions = vonk_input_partitions(input);
    for (int32_t i = 0; !status && i < the.partitions; i++) {
        vonk_reader reader = open_reader(input, i, schema);
        for (vonk_batch batch; !status && !(status = vonk_reader_next(&reader, &batch, &the.err)) && batch.count;) {
            assert_in_range(batch.count, 1, the.batch_rows);
            if (schema)
                status = note_encoded(schema, batch);
            else
                note_strings(input->config.format, batch);
        }
        vonk_reader_close(&reader);
    }
    return status;
}

vonk_status read_input(vonk_input_config config) {
    the.text.len = 0;
    the.text.failed = false;
    vonk_input *planned = vonk_input_plan(&config, &the.err);
    if (!planned) return the.err.status;
    vonk_wire_out wire = {0};
    vonk_input_write(planned, &wire);
    vonk_input_free(planned);
    vonk_input *sent = wire.failed ? NULL : vonk_input_read(&(vonk_wire_in){.rest = as_str(wire)}, &the.err);
    free(wire.at);
    vonk_status status = sent ? read_partitions(sent, config.schema) : the.err.status;
    vonk_input_free(sent);
    return wire.failed || the.text.failed ? vonk_error_nomem(&the.err) : status;
}

void assert_reads(vonk_input_config config, vonk_str wanted) {
    if (read_input(config)) fail_msg("%s", the.err.message);
    if (!vonk_str_equal(as_str(the.text), wanted))
        fail_msg("%s in %d partitions gave %zu bytes, %s, not %zu, %s", config.path, the.partitions, the.text.len,
                 vonk_excerpt_of(as_str(the.text)).text, wanted.len, vonk_excerpt_of(wanted).text);
}

vonk_status write_part(const vonk_output *output, int32_t partition, int64_t task_id, vonk_span records,
                       receipt *result) {
    the.err.status = VONK_OK;
    const vonk_schema *schema = schema_of(records.type);
    if (!schema) return the.err.status;
    vonk_writer writer;
    vonk_writer_open(
        &writer, &(vonk_writer_config){output, schema, the.memory, the.transfer_bytes, partition, .task_id = task_id},
        &the.err);
    size_t step = records.type->size;
    for (size_t i = 0; i < records.len; i += the.batch_rows)
        vonk_writer_add(&writer, &(vonk_batch){(const char *)records.at + i * step, step,
                                               vonk_min(the.batch_rows, records.len - i)});
    vonk_status status = vonk_writer_finish(&writer);
    vonk_str given = status ? BYTES("") : vonk_writer_receipt(&writer);
    *result = (receipt){.len = given.len};
    assert_true(given.len < sizeof result->text);
    memcpy(result->text, given.at, given.len);
    vonk_writer_close(&writer);
    return status;
}

vonk_status save(vonk_output_config config, vonk_span records, size_t parts) {
    vonk_output *output = vonk_output_set_up(&config, &the.err);
    if (!output) return the.err.status;
    receipt results[8];
    vonk_str receipts[8];
    vonk_status status = VONK_OK;
    for (size_t i = 0; !status && i < parts; i++) {
        size_t first = records.len * i / parts, end = records.len * (i + 1) / parts;
        vonk_span part = {records.type, (const char *)records.at + first * records.type->size, end - first};
        status = write_part(output, (int32_t)i, (int64_t)i, part, &results[i]);
        if (!status) receipts[i] = (vonk_str){results[i].text, results[i].len};
    }
    if (!status) status = vonk_output_commit(output, receipts, parts, &the.err);
    vonk_output_free(output);
    return status;
}

void assert_failed(vonk_status status, vonk_status wanted, const char *words) {
    if (status != wanted || the.err.status != wanted || !strstr(the.err.message, words))
        fail_msg("wanted status %d with \"%s\", got %d: %s", wanted, words, status, the.err.message);
    the.err = (vonk_error){0};
}
