/* Where spilled bytes go: a few unnamed files whose space is reused. Each KiB on disk ends in a checksum, so any range
 * can be read and verified with no index in memory. Safe from any thread. */
#ifndef VONK_STORE_SPILL_H
#define VONK_STORE_SPILL_H

#include <pthread.h>

#include "base/error.h"
#include "base/extents.h"

/* Writes to one file wait for each other in the kernel. */
enum { VONK_SPILL_FILES = 8 };

typedef struct {
    int fd;
    size_t size_bytes, writers;
    vonk_extents extents;
} vonk_spill_file;

typedef struct {
    pthread_mutex_t lock;
    const char *dir;
    vonk_spill_file files[VONK_SPILL_FILES];
} vonk_spill;

typedef struct {
    vonk_spill_file *file;
    vonk_extent extent;
} vonk_spilled;

/* `dir` must outlive it. No file is made until the first write. */
void vonk_spill_init(vonk_spill *spill, const char *dir);
void vonk_spill_destroy(vonk_spill *spill);

vonk_status vonk_spill_write(vonk_spill *spill, const char *bytes, size_t len, vonk_spilled *place, vonk_error *err);
vonk_status vonk_spill_read(const vonk_spill *spill, const vonk_spilled *place, size_t offset, size_t len, char *out,
                            vonk_error *err);
void vonk_spill_discard(vonk_spill *spill, const vonk_spilled *place);

#endif
