/* Our binary format for typed records: a header with the schema, checksummed chunks, and an index of them.
 * docs/formats.md describes it byte by byte. */
#ifndef VONK_IO_RECORD_FILE_H
#define VONK_IO_RECORD_FILE_H

#include "io/fs.h"
#include "record/schema.h"

#define VONK_RECORD_FILE_MAGIC "\x89vonk\r\n\x1A"
enum { VONK_RECORD_FILE_VERSION = 1, VONK_RECORD_FILE_MOST_SCHEMA_BYTES = 16 << 20 };

/* These lie in the file as they do in memory. */
typedef struct {
    char magic[8];
    uint32_t version, schema_bytes;
    uint64_t checksum; /* of the schema, which follows */
} vonk_record_file_header;

typedef struct {
    uint64_t checksum; /* of the rest of the chunk; the seed is its offset */
    uint64_t records, bytes;
} vonk_chunk_header;

typedef struct {
    uint64_t chunks;   /* as many offsets come just before this */
    uint64_t checksum; /* of them; the seed is where they start */
    char magic[8];
} vonk_record_file_trailer;

/* Whether the file's header is sound, and of this schema. */
vonk_status vonk_record_file_check(const vonk_file_info *file, const vonk_schema *schema, vonk_error *err);

#endif
