#include <vonk/text.h>

#include "base/util.h"
#include "io/writer.h"

/* Enough to be worth starting a thread for. */
#define BEHIND_BYTES (2 * VONK_MIB)

static vonk_status compress(vonk_writer *writer, vonk_flow flow, vonk_error *err) {
    for (bool ended = false; flow.last ? !ended : flow.in.len > 0;) {
        flow.out = writer->packed.at;
        flow.room = writer->config.write_bytes;
        if (vonk_coder_step(writer->coder, &flow, &ended, err) ||
            vonk_writer_append(writer, writer->packed.at, writer->config.write_bytes - flow.room, err))
            return err->status;
    }
    return VONK_OK;
}

/* A compressor's output depends on the pieces that it is given, so those are the same however much was printed. */
static vonk_status write_out(vonk_writer *writer, vonk_str text, bool last, vonk_error *err) {
    if (!writer->coder) return vonk_writer_append(writer, text.at, text.len, err);
    for (size_t piece = writer->config.write_bytes; text.len >= piece; vonk_consume_(&text, piece))
        if (compress(writer, (vonk_flow){.in = {text.at, piece}}, err)) return err->status;
    return last ? compress(writer, (vonk_flow){.in = text, .last = true}, err) : VONK_OK;
}

static vonk_status write_behind(vonk_errand *errand, vonk_error *err) {
    vonk_writer *writer = VONK_CONTAINER(errand, vonk_writer, behind);
    return write_out(writer, (vonk_str){writer->printed.at, writer->printed.len}, false, err);
}

/* Writing is about half of a save, so a task that the others have left alone, such as a hot key's, shares it. */
static bool can_write_behind(vonk_writer *writer) {
    const vonk_writer_config *config = &writer->config;
    writer->printed.len = 0;
    return config->idle_slots && *config->idle_slots && !writer->upload && config->ahead_bytes >= 2 * BEHIND_BYTES &&
           !vonk_buffer_reserve(&writer->printed, config->memory, BEHIND_BYTES, writer->err);
}

/* Writes exactly a full buffer, so that the kernel gets whole pages, and keeps what ran over. */
static void drain(vonk_print_sink *sink) {
    vonk_writer *writer = (vonk_writer *)sink;
    vonk_buffer full = {writer->buffer.at, (size_t)(sink->full - writer->buffer.at), writer->buffer.capacity};
    size_t over = (size_t)(sink->at - sink->full), room = writer->config.write_bytes;
    if (!writer->err->status && !vonk_errand_finish(&writer->behind, writer->err) && can_write_behind(writer)) {
        writer->buffer = writer->printed;
        writer->printed = full;
        room = BEHIND_BYTES;
        vonk_errand_start(&writer->behind, write_behind);
    } else if (!writer->err->status) {
        write_out(writer, (vonk_str){full.at, full.len}, false, writer->err);
    }
    memmove(writer->buffer.at, sink->full, over);
    *sink = (vonk_print_sink){writer->buffer.at + over, writer->buffer.at + room, drain};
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
    if (vonk_errand_finish(&writer->behind, writer->err)) return writer->err->status;
    return write_out(writer, (vonk_str){writer->buffer.at, (size_t)(writer->sink.at - writer->buffer.at)}, true,
                     writer->err);
}

const vonk_format_writer vonk_text_writer = {begin_text, add_text, end_text};
