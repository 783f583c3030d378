/* One run of a task writing its part of an output. */
#ifndef VONK_IO_WRITER_H
#define VONK_IO_WRITER_H

#include "base/buffer.h"
#include "io/compression.h"
#include "io/output.h"
#include "io/staging.h"
#include "record/printer.h"

struct vonk_output {
    vonk_file_format format;
    vonk_compression compression;
    char separator[VONK_MAX_SEPARATOR_BYTES + 1];
    bool raw;
    bool live; /* set up in this process, and neither committed nor aborted */
    vonk_staging staging;
};

typedef struct {
    const vonk_output *output;
    const vonk_schema *schema;
    vonk_memory *memory;
    size_t write_bytes; /* at a time; not 0 */
    int32_t partition;
    int64_t task_id; /* differs for each run */
} vonk_writer_config;

typedef struct {
    vonk_print_sink sink; /* first, so that draining it finds the writer */
    vonk_writer_config config;
    vonk_error *err;  /* failure is sticky: once its status is set, nothing more is written */
    char receipt[40]; /* the file's name in the staging folder */
    vonk_staged_file file;
    vonk_buffer buffer;

    /* Text */
    vonk_printer printer;
    vonk_coder *coder;
    vonk_buffer packed;
    /* Records */
    uint64_t chunk_records;
    vonk_buffer index;
} vonk_writer;

/* `err` starts with no status, and is kept. Close the writer afterwards, whether or not this succeeds. */
vonk_status vonk_writer_open(vonk_writer *writer, const vonk_writer_config *config, vonk_error *err);
vonk_status vonk_writer_add(vonk_writer *writer, const vonk_batch *batch);
/* After this, `receipt` may be committed. */
vonk_status vonk_writer_finish(vonk_writer *writer);
/* An unfinished part is removed. */
void vonk_writer_close(vonk_writer *writer);

typedef struct {
    vonk_status (*begin)(vonk_writer *writer);
    vonk_status (*add)(vonk_writer *writer, const vonk_batch *batch);
    vonk_status (*end)(vonk_writer *writer);
} vonk_format_writer;

extern const vonk_format_writer vonk_text_writer, vonk_record_writer;

#endif
