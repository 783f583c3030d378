/* An input: the files behind a path, their format, and their division into partitions. It is planned once, on the
 * driver, and is immutable from then on. Its paths are absolute, so it means the same in every process. */
#ifndef VONK_IO_INPUT_H
#define VONK_IO_INPUT_H

#include <vonk/files.h>

#include "base/settings.h"
#include "record/schema.h"

typedef enum {
    VONK_FORMAT_TEXT,        /* a vonk_str for each line */
    VONK_FORMAT_WHOLE_FILES, /* a vonk_whole_file for each file */
    VONK_FORMAT_FIXED,       /* a vonk_str for each `record_bytes` */
    VONK_FORMAT_RECORDS,     /* our binary format, of the reading node's schema */
} vonk_file_format;

typedef struct vonk_input vonk_input;

/* Everything is copied. */
typedef struct {
    const char *path; /* as <vonk/files.h> describes it */
    vonk_file_format format;
    int32_t min_partitions; /* 0 if the program named no count */
    int32_t parallelism;    /* spark.default.parallelism, or else the cores */
    /* For a checkpoint: `path` is a folder that an output wrote, and partition i is exactly its part i. */
    bool keeps_parts;

    vonk_str delimiter;        /* TEXT; empty for LF, CRLF or CR */
    bool skip_header;          /* TEXT */
    bool any_bytes;            /* TEXT: do not refuse a file that looks like UTF-16 or a binary format */
    bool needs_offsets;        /* TEXT: vonk_reader_offset will be asked */
    size_t record_bytes;       /* FIXED */
    const vonk_schema *schema; /* RECORDS; may be NULL. The first file is checked now, and each one when it is read */

    const vonk_settings *settings; /* for S3 */
} vonk_input_config;

/* Lists the files and cuts the splits. NULL, with `err` set, on failure. */
vonk_input *vonk_input_plan(const vonk_input_config *config, vonk_error *err);
/* Accepts NULL. */
void vonk_input_free(vonk_input *input);

/* 0 for an empty folder. */
int32_t vonk_input_partitions(const vonk_input *input);
/* The files' sizes added up, with a guess at what compressed ones hold. */
uint64_t vonk_input_bytes(const vonk_input *input);

void vonk_input_write(const vonk_input *input, vonk_wire_out *out);
/* NULL, with `err` set, on failure. It trusts nothing in `in`. */
vonk_input *vonk_input_read(vonk_wire_in *in, vonk_error *err);

#endif
