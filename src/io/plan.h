/* The inside of a vonk_input, for the readers. */
#ifndef VONK_IO_PLAN_H
#define VONK_IO_PLAN_H

#include "io/fs.h"
#include "io/input.h"

enum { VONK_MAX_DELIMITER_BYTES = 1024, VONK_MAX_SPLITS = 1 << 24 };
/* Of a line, a whole file or a fixed-length record. */
#define VONK_MAX_INPUT_RECORD_BYTES ((size_t)2 << 30)

struct vonk_input {
    vonk_input_config config; /* without `path`, `schema` and `settings` */
    char delimiter[VONK_MAX_DELIMITER_BYTES];
    vonk_file_list files;
    vonk_s3_config s3; /* unresolved if all files are local */

    /* These follow from the above, so they are not sent. */
    uint64_t stored_bytes, bytes; /* the second with a guess at what compressed files hold */
    VONK_VEC(vonk_file_split) splits;
    VONK_VEC(size_t) first_splits; /* of each partition */
};

/* Fills in the splits and partitions. */
vonk_status vonk_input_cut(vonk_input *input, vonk_error *err);
vonk_splits vonk_input_splits(const vonk_input *input, int32_t partition);

#endif
