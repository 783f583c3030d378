/* Options for reading and writing files. Part of <vonk.h>. A zeroed struct means the defaults.
 *
 * An input path is a file, a folder, a glob (*, ?, [a-z], {a,b}), a file: URI, or several of these joined by commas.
 * s3://BUCKET/KEY and s3a://BUCKET/KEY work in the same way, for output and checkpoints too: see docs/s3.md.
 * A path that exists as typed is taken literally. Folders and wildcards skip names that start with '.' or '_'. A file
 * that ends in .gz, .bz2, .xz or .zst is decompressed. docs/formats.md has the rules in full. */
#ifndef VONK_FILES_H
#define VONK_FILES_H

#include <vonk/records.h>

typedef struct {
    /* At least about this many partitions, by Spark's rule. 0 lets the engine choose from the size and the cores. */
    int32_t min_partitions;
    /* Drops the first record of each file. */
    bool skip_header;
    /* The bytes that end a record, at most 1,024. If empty, a line ends at LF, CRLF or CR. */
    vonk_str delimiter;
} vonk_text_options;

/* Saved files hold these numbers: add at the end only. */
typedef enum { VONK_UNCOMPRESSED, VONK_GZIP, VONK_BZIP2, VONK_XZ, VONK_ZSTD } vonk_compression;

typedef struct {
    /* Between the fields of a record: a C string of at most 16 bytes, or NULL for a tab. */
    const char *separator;
    /* Adds .gz, .bz2, .xz or .zst to each part's name. */
    vonk_compression compression;
} vonk_save_options;

/* One whole file: its absolute path and its bytes. */
VONK_RECORD(vonk_whole_file, (vonk_str, path), (vonk_str, contents));

#endif
