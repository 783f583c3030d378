#include <vonk/text.h>

#include "io/writer.h"

static vonk_status write_out(vonk_writer *writer, size_t len, bool last) {
    vonk_error *err = writer->err;
    if (!writer->coder) return vonk_writer_append(writer, writer->buffer.at, len);
    vonk_flow flow = {.in = {writer->buffer.at, len}, .last = last};
    for (bool ended = false; last ? !ended : flow.in.len > 0;) {
        flow.out = writer->packed.at;
        flow.room = writer->config.write_bytes;
        if (vonk_coder_step(writer->coder, &flow, &ended, err) ||
            vonk_writer_append(writer, writer->packed.at, writer->config.write_bytes - flow.room))
            return err->status;
    }
    return VONK_OK;
}

/* Writes exactly a full buffer, so that the kernel gets whole pages, and keeps what ran over. */
static void drain(vonk_print_sink *sink) {
    vonk_writer *writer = (vonk_writer *)sink;
    if (!writer->err->status) write_out(writer, writer->config.write_bytes, false);
    size_t over = (size_t)(sink->at - sink->full);
    memmove(writer->buffer.at, sink->full, over);
    sink->at = writer->buffer.at + over;
}

static vonk_status begin_text(vonk_writer *writer) {
    const vonk_writer_config *config = &writer->config;
    vonk_error *err = writer->err;
    if (vonk_printer_init(&writer->printer, config->schema, vonk_cstr(config->output->separator), err) ||
        vonk_buffer_reserve(&writer->buffer, config->memory, config->write_bytes, err))
        return err->status;
    if (config->output->raw) vonk_printer_omit_line_ends(&writer->printer);
    writer->sink = (vonk_print_sink){writer->buffer.at, writer->buffer.at + config->write_bytes, drain};
    if (!config->output->compression) return VONK_OK;
    writer->coder = vonk_coder_create(config->output->compression, true, err);
    return writer->coder ? vonk_buffer_reserve(&writer->packed, config->memory, config->write_bytes, err) : err->status;
}

static vonk_status add_text(vonk_writer *writer, const vonk_batch *batch) {
    vonk_print(&writer->printer, batch, &writer->sink);
    return writer->err->status;
}

static vonk_status end_text(vonk_writer *writer) {
    return write_out(writer, (size_t)(writer->sink.at - writer->buffer.at), true);
}

const vonk_format_writer vonk_text_writer = {begin_text, add_text, end_text};
