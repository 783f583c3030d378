/* The text of one split of a bzip2 file, whose blocks can be decoded apart.
 *
 * A split owns the blocks that start in it. Their text is cut anywhere, so both its ends move to just after the next
 * `line_end`, as do its neighbours'. The splits' texts then make up the file's. */
#ifndef VONK_IO_BZIP2_SPLIT_H
#define VONK_IO_BZIP2_SPLIT_H

#include "base/buffer.h"
#include "io/compression.h"
#include "io/fs.h"

/* Set the first four and zero the rest. */
typedef struct {
    const vonk_file *file;
    vonk_file_split split;
    char line_end;
    vonk_memory *memory;

    bool begun, in_first_line, at_end, saw_stream_start;
    uint32_t stream_checksum; /* of its blocks so far */
    uint64_t block_bit;       /* where the next block starts */
    vonk_buffer packed;       /* of the file, from `packed_offset` */
    uint64_t packed_offset;
    vonk_buffer text; /* of the last block */
} vonk_bzip2_split;

/* The next of its text, valid until the next call, and empty only at the end. */
vonk_status vonk_bzip2_split_next(vonk_bzip2_split *self, vonk_str *text, vonk_error *err);
void vonk_bzip2_split_close(vonk_bzip2_split *self);

#endif
