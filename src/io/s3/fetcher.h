/* A reader's way to its objects. It requests the coming splits in chunks, several at once, while the task works: one
 * connection is slower than a core, and a small object is all round trip. */
#ifndef VONK_IO_S3_FETCHER_H
#define VONK_IO_S3_FETCHER_H

#include "base/memory.h"
#include "io/fs.h"

typedef struct {
    vonk_splits splits; /* all that will be read, in order; local ones too */
    vonk_memory *memory;
    size_t ahead_bytes;        /* to hold at once; one chunk is always allowed */
    const atomic_bool *killed; /* may be NULL */
} vonk_s3_fetcher_config;

/* It makes no request yet. NULL when out of memory. */
vonk_s3_fetcher *vonk_s3_fetcher_create(const vonk_s3_fetcher_config *config);
/* Accepts NULL. */
void vonk_s3_fetcher_free(vonk_s3_fetcher *fetcher);

/* Moves on to a later one of the splits. */
vonk_status vonk_s3_fetcher_begin(vonk_s3_fetcher *fetcher, const vonk_file_split *split, vonk_error *err);
/* Reads from that split's object; bytes that were not foreseen cost a request of their own. If it `advances`, all
 * before them is let go, which makes room for more requests. */
vonk_status vonk_s3_fetcher_read(vonk_s3_fetcher *fetcher, char *bytes, size_t len, uint64_t offset, bool advances,
                                 vonk_error *err);

#endif
