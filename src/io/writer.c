#include "io/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <vonk/text.h>

static const vonk_format_writer *format_of(const vonk_writer *writer) {
    return writer->config.output->format == VONK_FORMAT_TEXT ? &vonk_text_writer : &vonk_record_writer;
}

static vonk_status open_file(vonk_writer *writer) {
    const vonk_writer_config *config = &writer->config;
    char spare[VONK_PART_NAME_BYTES];
    (void)snprintf(spare, sizeof spare, "%" PRId32 "-%" PRIu64, config->partition, (uint64_t)config->task_id);
    vonk_part_name name = vonk_output_part_name(config->output, (size_t)config->partition);
    if (vonk_staged_create(&writer->file, &config->output->staging, name.text, spare, writer->err))
        return writer->err->status;
    memcpy(writer->receipt, spare, writer->file.is_spare ? strlen(spare) : strcspn(spare, "-") + 1);
    return VONK_OK;
}

static vonk_status open_upload(vonk_writer *writer) {
    const vonk_writer_config *config = &writer->config;
    vonk_s3_upload_config uploading = {&config->output->s3, (size_t)config->partition, config->memory,
                                       config->ahead_bytes, config->killed};
    return (writer->upload = vonk_s3_upload_create(&uploading)) ? VONK_OK : vonk_error_nomem(writer->err);
}

vonk_status vonk_writer_open(vonk_writer *writer, const vonk_writer_config *config, vonk_error *err) {
    *writer = (vonk_writer){.config = *config, .err = err};
    if ((vonk_output_is_remote(config->output) ? open_upload : open_file)(writer)) return err->status;
    return format_of(writer)->begin(writer);
}

vonk_status vonk_writer_add(vonk_writer *writer, const vonk_batch *batch) {
    return writer->err->status ? writer->err->status : format_of(writer)->add(writer, batch);
}

vonk_status vonk_writer_append(vonk_writer *writer, const void *bytes, size_t len, vonk_error *err) {
    writer->bytes += len;
    return writer->upload ? vonk_s3_upload_append(writer->upload, bytes, len, err)
                          : vonk_staged_append(&writer->file, bytes, len, err);
}

vonk_status vonk_writer_finish(vonk_writer *writer) {
    if (writer->err->status || format_of(writer)->end(writer)) return writer->err->status;
    return writer->upload ? vonk_s3_upload_finish(writer->upload, writer->err)
                          : vonk_staged_finish(&writer->file, writer->err);
}

vonk_str vonk_writer_receipt(const vonk_writer *writer) {
    return writer->upload ? vonk_s3_upload_receipt(writer->upload) : vonk_cstr(writer->receipt);
}

void vonk_writer_close(vonk_writer *writer) {
    vonk_errand_drop(&writer->behind);
    vonk_staged_discard(&writer->file);
    vonk_s3_upload_free(writer->upload);
    vonk_printer_free(&writer->printer);
    vonk_coder_free(writer->coder);
    vonk_buffer_free(&writer->buffer);
    vonk_buffer_free(&writer->packed);
    vonk_buffer_free(&writer->printed);
    vonk_buffer_free(&writer->index);
}
