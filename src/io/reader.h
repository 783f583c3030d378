/* Reading splits as batches of records. Each format adds two functions: see vonk_format_reader. */
#ifndef VONK_IO_READER_H
#define VONK_IO_READER_H

#include "base/arena.h"
#include "io/plan.h"
#include "io/stream.h"

enum { VONK_READER_MOST_ROWS = 1024 };

typedef struct {
    const vonk_input *input;
    vonk_splits splits;
    const vonk_schema *schema; /* needed only for VONK_FORMAT_RECORDS */
    vonk_memory *memory;
    size_t read_bytes, batch_rows; /* neither is 0 */
    size_t ahead_bytes;            /* what other threads may fetch or decompress before it is needed */
    const atomic_bool *killed;     /* may be NULL */
} vonk_reader_config;

typedef struct {
    vonk_reader_config config;    /* `splits` are those not yet begun */
    const vonk_file_split *split; /* the last that was */
    bool in_split;
    vonk_s3_fetcher *fetcher; /* NULL until an object is met */
    vonk_stream stream;
    vonk_buffer rows; /* the current batch */
    size_t row_count;

    /* Text: this much of the stream's rest is known to hold no delimiter. */
    size_t searched;
    /* Records: what is left of the current chunk. */
    vonk_str chunk;
    uint64_t chunk_records;
    vonk_arena arena;
} vonk_reader;

vonk_reader vonk_reader_for(const vonk_reader_config *config);
/* The batch is valid until the next call, and is empty only at the end. */
vonk_status vonk_reader_next(vonk_reader *reader, vonk_batch *batch, vonk_error *err);
void vonk_reader_close(vonk_reader *reader);

/* Where in its file, once that is decompressed, a byte of the current batch lies, if the input `needs_offsets`. */
uint64_t vonk_reader_offset(const vonk_reader *reader, const char *at);
/* If `where` points into the current batch, describes its file and position. It reads the file again up to there. */
bool vonk_reader_locate(const vonk_reader *reader, const char *where, vonk_error *place);

/* Call before reading. Narrows the reader to small ranges, spread evenly, that hold about `records` records, and sets
 * *share to the part of the bytes that they cover. They are kept in `ranges`, which the caller frees after the reader.
 * If the input cannot seek, or is too small to gain, it changes nothing and *share is 1. */
vonk_status vonk_reader_skim(vonk_reader *reader, size_t records, vonk_buffer *ranges, double *share, vonk_error *err);

typedef struct {
    /* The split's file is open. This seeks to the records that the split owns. */
    vonk_status (*begin)(vonk_reader *reader, const vonk_file_split *split, vonk_error *err);
    /* Fills `rows` with up to `batch_rows` records and sets `row_count`, which stays 0 at the end of the split. */
    vonk_status (*read)(vonk_reader *reader, vonk_error *err);
} vonk_format_reader;

extern const vonk_format_reader vonk_text_reader, vonk_record_reader;

/* Turns the stream to all of a split, decompressed if need be. */
vonk_status vonk_reader_begin_bytes(vonk_reader *reader, const vonk_file_split *split, vonk_error *err);
/* Fails with VONK_ELIMIT if `len` is too much for one record of the current file. */
vonk_status vonk_reader_check_length(const vonk_reader *reader, size_t len, vonk_error *err);

#endif
