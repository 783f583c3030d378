#include "io/input.h"

#include <string.h>
#include <vonk/text.h>

#include "io/listing.h"
#include "io/plan.h"
#include "io/record_file.h"
#include "io/s3/url.h"

static vonk_status check_config(const vonk_input_config *config, vonk_error *err) {
    if (config->min_partitions < 0 || config->min_partitions > VONK_MAX_SPLITS)
        return vonk_error_set(err, VONK_EINVAL, "the number of partitions must be from 0 to %d, not %d",
                              VONK_MAX_SPLITS, config->min_partitions);
    if (config->delimiter.len > VONK_MAX_DELIMITER_BYTES)
        return vonk_error_set(err, VONK_ELIMIT, "a delimiter is limited to %d bytes", VONK_MAX_DELIMITER_BYTES);
    if (config->format == VONK_FORMAT_FIXED && config->record_bytes - 1 >= VONK_MAX_INPUT_RECORD_BYTES)
        return vonk_error_set(err, VONK_EINVAL, "a fixed record length must be from 1 byte to 2 GiB, not %zu",
                              config->record_bytes);
    return VONK_OK;
}

static vonk_input *create(const vonk_input_config *config, vonk_error *err) {
    if (check_config(config, err)) return NULL;
    vonk_input *input = calloc(1, sizeof *input);
    if (!input) {
        vonk_error_nomem(err);
        return NULL;
    }
    input->config = *config;
    input->config.path = NULL;
    input->config.schema = NULL;
    input->config.settings = NULL;
    input->config.delimiter.at = input->delimiter;
    if (config->delimiter.len) memcpy(input->delimiter, config->delimiter.at, config->delimiter.len);
    return input;
}

/* part-100000 comes after part-99999. */
static int by_part_number(const void *a, const void *b) {
    const char *first = ((const vonk_file_info *)a)->path, *second = ((const vonk_file_info *)b)->path;
    int longer = (int)strlen(first) - (int)strlen(second);
    return longer ? longer : strcmp(first, second);
}

static vonk_input *cut_or_free(vonk_input *input, vonk_status status, vonk_error *err) {
    if (!status && !vonk_input_cut(input, err)) return input;
    vonk_input_free(input);
    return NULL;
}

vonk_input *vonk_input_plan(const vonk_input_config *config, vonk_error *err) {
    vonk_input *input = create(config, err);
    if (!input) return NULL;
    vonk_file_list *files = &input->files;
    vonk_status status = vonk_list_files(config->path ? config->path : "", config->settings, &input->s3, files, err);
    if (!status && files->len) {
        if (config->keeps_parts) qsort(files->at, files->len, sizeof files->at[0], by_part_number);
        if (config->format == VONK_FORMAT_RECORDS && config->schema)
            status = vonk_record_file_check(&files->at[0], config->schema, err);
    }
    return cut_or_free(input, status, err);
}

void vonk_input_free(vonk_input *input) {
    if (!input) return;
    vonk_file_list_free(&input->files);
    vonk_s3_config_free(&input->s3);
    vonk_vec_free(&input->splits);
    vonk_vec_free(&input->first_splits);
    free(input);
}

int32_t vonk_input_partitions(const vonk_input *input) { return (int32_t)input->first_splits.len; }

uint64_t vonk_input_bytes(const vonk_input *input) { return input->bytes; }

void vonk_input_write(const vonk_input *input, vonk_wire_out *out) {
    const vonk_input_config *config = &input->config;
    vonk_wire_put_u64(out, config->format);
    vonk_wire_put_u64(out, (uint64_t)config->min_partitions);
    vonk_wire_put_u64(out, (uint64_t)config->parallelism);
    vonk_wire_put_u64(out, config->keeps_parts);
    vonk_wire_put_str(out, config->delimiter);
    vonk_wire_put_u64(out, config->skip_header);
    vonk_wire_put_u64(out, config->any_bytes);
    vonk_wire_put_u64(out, config->needs_offsets);
    vonk_wire_put_u64(out, config->record_bytes);
    vonk_s3_config_write(&input->s3, out);
    vonk_wire_put_u64(out, input->files.len);
    for (size_t i = 0; i < input->files.len; i++) {
        vonk_wire_put_str(out, vonk_cstr(input->files.at[i].path));
        vonk_wire_put_u64(out, input->files.at[i].bytes);
        vonk_wire_put_u64(out, input->files.at[i].version);
        if (input->files.at[i].s3) vonk_wire_put_str(out, vonk_cstr(input->files.at[i].etag));
    }
}

static vonk_status read_file(vonk_input *input, vonk_wire_in *in, vonk_error *err) {
    vonk_str path = vonk_wire_get_str(in);
    vonk_file_info file = {.path = strndup(path.at, path.len)};
    file.bytes = vonk_wire_get_u64(in);
    file.version = vonk_wire_get_u64(in);
    if (file.path && vonk_is_s3(file.path)) {
        vonk_str etag = vonk_wire_get_str(in);
        file.etag = strndup(etag.at, etag.len);
        file.s3 = &input->s3;
        vonk_error ignored;
        if (!vonk_s3_is_resolved(file.s3) || vonk_s3_check_path(file.path, &ignored)) in->failed = true;
    }
    return vonk_file_list_add(&input->files, file, err);
}

vonk_input *vonk_input_read(vonk_wire_in *in, vonk_error *err) {
    vonk_input_config config = {0};
    config.format = (vonk_file_format)vonk_wire_get_bounded(in, VONK_FORMAT_RECORDS);
    config.min_partitions = (int32_t)vonk_wire_get_bounded(in, VONK_MAX_SPLITS);
    config.parallelism = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    config.keeps_parts = vonk_wire_get_bounded(in, 1);
    config.delimiter = vonk_wire_get_str(in);
    config.skip_header = vonk_wire_get_bounded(in, 1);
    config.any_bytes = vonk_wire_get_bounded(in, 1);
    config.needs_offsets = vonk_wire_get_bounded(in, 1);
    config.record_bytes = vonk_wire_get_u64(in);
    vonk_input *input = create(&config, err);
    if (!input) return NULL;

    vonk_status status = vonk_s3_config_read(&input->s3, in, err);
    for (uint64_t left = vonk_wire_get_bounded(in, VONK_MAX_SPLITS); left && !status && !in->failed; left--)
        status = read_file(input, in, err);
    if (!status && in->failed) status = vonk_error_set(err, VONK_ECORRUPT, "the description of an input is damaged");
    return cut_or_free(input, status, err);
}
