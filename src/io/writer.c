#include "io/writer.h"

#include <inttypes.h>
#include <stdio.h>

static const vonk_format_writer *format_of(const vonk_writer *writer) {
    return writer->config.output->format == VONK_FORMAT_TEXT ? &vonk_text_writer : &vonk_record_writer;
}

vonk_status vonk_writer_open(vonk_writer *writer, const vonk_writer_config *config, vonk_error *err) {
    *writer = (vonk_writer){.config = *config, .err = err};
    (void)snprintf(writer->receipt, sizeof writer->receipt, "%" PRId32 "-%" PRIu64, config->partition,
                   (uint64_t)config->task_id);
    if (vonk_staged_create(&writer->file, &config->output->staging, writer->receipt, err)) return err->status;
    return format_of(writer)->begin(writer);
}

vonk_status vonk_writer_add(vonk_writer *writer, const vonk_batch *batch) {
    return writer->err->status ? writer->err->status : format_of(writer)->add(writer, batch);
}

vonk_status vonk_writer_finish(vonk_writer *writer) {
    if (writer->err->status || format_of(writer)->end(writer)) return writer->err->status;
    return vonk_staged_finish(&writer->file, writer->err);
}

void vonk_writer_close(vonk_writer *writer) {
    vonk_staged_discard(&writer->file, writer->receipt);
    vonk_printer_free(&writer->printer);
    vonk_coder_free(writer->coder);
    vonk_buffer_free(&writer->buffer);
    vonk_buffer_free(&writer->packed);
    vonk_buffer_free(&writer->index);
}
