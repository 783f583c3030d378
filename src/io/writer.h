/* One run of a task writing its part of an output. */
#ifndef VONK_IO_WRITER_H
#define VONK_IO_WRITER_H

#include "base/buffer.h"
#include "io/compression.h"
#include "io/errand.h"
#include "io/output.h"
#include "io/s3/save.h"
#include "io/staging.h"
#include "record/printer.h"

struct vonk_output {
    vonk_file_format format;
    vonk_compression compression;
    char separator[VONK_MAX_SEPARATOR_BYTES + 1];
    bool raw, reducer_names;
    bool live;            /* set up in this process, and neither committed nor aborted */
    vonk_staging staging; /* in S3, only its `target` and `run` */
    vonk_s3_save s3;
};

typedef struct {
    char text[VONK_PART_NAME_BYTES];
} vonk_part_name;
vonk_part_name vonk_output_part_name(const vonk_output *output, size_t partition);

typedef struct {
    const vonk_output *output;
    const vonk_schema *schema;
    vonk_memory *memory;
    size_t write_bytes; /* at a time; not 0 */
    int32_t partition;
    int64_t task_id;                 /* differs for each run */
    size_t ahead_bytes;              /* what other threads may be uploading or writing */
    const atomic_bool *killed;       /* may be NULL */
    const atomic_size_t *idle_slots; /* of the executor; may be NULL */
} vonk_writer_config;

typedef struct {
    vonk_print_sink sink; /* first, so that draining it finds the writer */
    vonk_writer_config config;
    vonk_error *err;                    /* failure is sticky: once its status is set, nothing more is written */
    char receipt[VONK_PART_NAME_BYTES]; /* PARTITION-TASK, which names a spare; or PARTITION- if the run took the part's
                                           name */
    vonk_staged_file file;
    vonk_s3_upload *upload; /* in place of those two */
    uint64_t bytes;         /* of the part so far */
    vonk_buffer buffer;

    /* Text */
    vonk_printer printer;
    vonk_coder *coder;
    vonk_buffer packed;
    vonk_errand behind; /* while it runs, it has `printed` and all that writing them out uses */
    vonk_buffer printed;
    /* Records */
    uint64_t chunk_records;
    vonk_buffer index;
} vonk_writer;

/* `err` starts with no status, and is kept. Close the writer afterwards, whether or not this succeeds. */
vonk_status vonk_writer_open(vonk_writer *writer, const vonk_writer_config *config, vonk_error *err);
vonk_status vonk_writer_add(vonk_writer *writer, const vonk_batch *batch);
vonk_status vonk_writer_finish(vonk_writer *writer);
/* Once it has finished, this may be committed. Valid until it is closed. */
vonk_str vonk_writer_receipt(const vonk_writer *writer);
/* An unfinished part is dropped. */
void vonk_writer_close(vonk_writer *writer);

/* For the formats: adds to the part. */
vonk_status vonk_writer_append(vonk_writer *writer, const void *bytes, size_t len, vonk_error *err);

typedef struct {
    vonk_status (*begin)(vonk_writer *writer);
    vonk_status (*add)(vonk_writer *writer, const vonk_batch *batch);
    vonk_status (*end)(vonk_writer *writer);
} vonk_format_writer;

extern const vonk_format_writer vonk_text_writer, vonk_record_writer;

#endif
