#include "io/output.h"

#include <stdio.h>
#include <vonk/text.h>

#include "io/fs.h"
#include "io/writer.h"

static vonk_output *create(vonk_error *err) {
    vonk_output *output = calloc(1, sizeof *output);
    if (!output) vonk_error_nomem(err);
    return output;
}

static vonk_output *free_if_failed(vonk_output *output, vonk_status status) {
    if (status) vonk_output_free(output);
    return status ? NULL : output;
}

static const char *prefix_of(const vonk_output *output) { return output->reducer_names ? "part-r-" : "part-"; }

static void describe_s3_save(vonk_output *output) {
    output->s3.prefix = prefix_of(output);
    output->s3.target = output->staging.target;
    output->s3.run = output->staging.run;
    output->s3.extension = vonk_compression_extension(output->compression);
}

static vonk_status set_up_in_s3(vonk_output *output, const char *target, const vonk_output_config *config,
                                vonk_error *err) {
    stpcpy(output->staging.target, target);
    describe_s3_save(output);
    output->s3.parts = (size_t)config->partitions;
    output->s3.overwrites = config->overwrites;
    if (vonk_s3_resolve(&output->s3.config, config->settings, err) || vonk_s3_check_target(&output->s3, err) ||
        vonk_staging_name_run(&output->staging, err))
        return err->status;
    output->live = true;
    return VONK_OK;
}

static vonk_status set_up(vonk_output *output, const vonk_output_config *config, vonk_error *err) {
    const char *separator = config->text.separator ? config->text.separator : "\t";
    if (strlen(separator) > VONK_MAX_SEPARATOR_BYTES)
        return vonk_error_set(err, VONK_ELIMIT, "a separator is limited to %d bytes", VONK_MAX_SEPARATOR_BYTES);
    if ((unsigned)config->text.compression > VONK_ZSTD)
        return vonk_error_set(err, VONK_EINVAL, "%d is not a vonk_compression", (int)config->text.compression);
    output->format = config->format;
    output->compression = config->format == VONK_FORMAT_TEXT ? config->text.compression : VONK_UNCOMPRESSED;
    stpcpy(output->separator, separator);
    output->raw = config->raw;
    output->reducer_names = config->reducer_names;
    output->staging.sync = config->sync;

    char *target = vonk_fs_folder(config->path ? config->path : "", err);
    if (!target) return err->status;
    output->live = !vonk_is_s3(target);
    output->staging.in_place = output->live && config->overwrites && vonk_fs_exists(target);
    vonk_status status =
        output->live ? vonk_staging_create(&output->staging, target, err) : set_up_in_s3(output, target, config, err);
    free(target);
    return status;
}

vonk_output *vonk_output_set_up(const vonk_output_config *config, vonk_error *err) {
    vonk_output *output = create(err);
    return output ? free_if_failed(output, set_up(output, config, err)) : NULL;
}

/* Copies `text` as a C string. False if it does not fit, or is not one. */
static bool copy_string(char *copy, size_t room, vonk_str text) {
    if (text.len >= room || (text.len && memchr(text.at, 0, text.len))) return false;
    if (text.len) memcpy(copy, text.at, text.len);
    copy[text.len] = '\0';
    return true;
}

vonk_part_name vonk_output_part_name(const vonk_output *output, size_t partition) {
    vonk_part_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%05zu%s", prefix_of(output), partition,
                   vonk_compression_extension(output->compression));
    return name;
}

static vonk_status accept_part(vonk_output *output, size_t partition, vonk_str receipt, vonk_error *err) {
    char spare[VONK_PART_NAME_BYTES], start[VONK_PART_NAME_BYTES];
    size_t len = (size_t)snprintf(start, sizeof start, "%zu-", partition);
    if (!copy_string(spare, sizeof spare, receipt) || strncmp(spare, start, len) != 0 || strchr(spare, '/'))
        return vonk_error_set(err, VONK_ECORRUPT, "cannot write %s: the receipt of part %zu is damaged",
                              output->staging.target, partition);
    return vonk_staging_accept(&output->staging, spare[len] ? spare : NULL,
                               vonk_output_part_name(output, partition).text, err);
}

static vonk_status commit_locally(vonk_output *output, const vonk_str *receipts, size_t count, vonk_error *err) {
    for (size_t i = 0; i < count; i++)
        if (accept_part(output, i, receipts[i], err)) return err->status;
    return vonk_staging_publish(&output->staging, err);
}

vonk_status vonk_output_commit(vonk_output *output, const vonk_str *receipts, size_t count, vonk_error *err) {
    if (!output->live) return vonk_error_set(err, VONK_EINVAL, "the save to %s is over", output->staging.target);
    output->s3.parts = count;
    vonk_status status = vonk_output_is_remote(output) ? vonk_s3_commit(&output->s3, receipts, err)
                                                       : commit_locally(output, receipts, count, err);
    vonk_output_abort(output);
    return status;
}

void vonk_output_abort(vonk_output *output) {
    if (output->live && vonk_output_is_remote(output))
        vonk_s3_sweep(&output->s3);
    else if (output->live)
        vonk_staging_remove(&output->staging);
    output->live = false;
}

void vonk_output_free(vonk_output *output) {
    if (!output) return;
    vonk_output_abort(output);
    vonk_s3_config_free(&output->s3.config);
    free(output);
}

bool vonk_output_is_remote(const vonk_output *output) { return output && vonk_s3_is_resolved(&output->s3.config); }

void vonk_output_write(const vonk_output *output, vonk_wire_out *out) {
    vonk_wire_put_u64(out, output->format);
    vonk_wire_put_u64(out, output->compression);
    vonk_wire_put_u64(out, output->raw);
    vonk_wire_put_u64(out, output->reducer_names);
    vonk_wire_put_u64(out, output->staging.sync);
    vonk_wire_put_str(out, vonk_cstr(output->separator));
    vonk_wire_put_str(out, vonk_cstr(output->staging.target));
    vonk_wire_put_str(out, vonk_cstr(output->staging.folder));
    vonk_wire_put_str(out, vonk_cstr(output->staging.run));
    vonk_s3_config_write(&output->s3.config, out);
}

vonk_output *vonk_output_read(vonk_wire_in *in, vonk_error *err) {
    vonk_output *output = create(err);
    if (!output) return NULL;
    vonk_staging *staging = &output->staging;
    output->format = (vonk_file_format)vonk_wire_get_bounded(in, VONK_FORMAT_RECORDS);
    output->compression = (vonk_compression)vonk_wire_get_bounded(in, VONK_ZSTD);
    output->raw = vonk_wire_get_bounded(in, 1);
    output->reducer_names = vonk_wire_get_bounded(in, 1);
    staging->sync = vonk_wire_get_bounded(in, 1);
    bool sound = copy_string(output->separator, sizeof output->separator, vonk_wire_get_str(in)) &&
                 copy_string(staging->target, sizeof staging->target, vonk_wire_get_str(in)) &&
                 copy_string(staging->folder, sizeof staging->folder, vonk_wire_get_str(in)) &&
                 copy_string(staging->run, sizeof staging->run, vonk_wire_get_str(in));
    if (vonk_s3_config_read(&output->s3.config, in, err)) return free_if_failed(output, err->status);
    describe_s3_save(output);
    vonk_error ignored;
    if (vonk_output_is_remote(output))
        sound = sound && vonk_is_s3(staging->target) && !vonk_s3_check_path(staging->target, &ignored);
    sound = sound && !in->failed;
    return free_if_failed(
        output, sound ? VONK_OK : vonk_error_set(err, VONK_ECORRUPT, "the description of an output is damaged"));
}
