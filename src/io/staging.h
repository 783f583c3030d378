/* The hidden folder in which an output is put together, on a local or shared file system.
 *
 *   .NAME.vonk-staging/lock         held while the save lives, so that the next one can tell it from a killed one
 *   .NAME.vonk-staging/RUN/         becomes NAME; RUN is random, so tasks of a dead save find no folder
 *   .NAME.vonk-staging/RUN-SPARE    what the second or a later run of a task writes
 *
 * The first run of a task takes its part's name in RUN, so a commit renames only the spares that were accepted. No task
 * ever removes a name there. Once each is taken, a late run can add nothing, and a loser's file has lost its name.
 *
 * To overwrite, the folder is NAME/.vonk-staging, and each accepted part is renamed into NAME. */
#ifndef VONK_IO_STAGING_H
#define VONK_IO_STAGING_H

#include <limits.h>
#include <vonk/records.h>

#include "base/error.h"

enum { VONK_PART_NAME_BYTES = 48 };

typedef struct {
    char target[PATH_MAX], folder[PATH_MAX]; /* absolute */
    char run[17];
    bool sync;
    /* Only where it was created. */
    bool in_place; /* the target exists, and is overwritten */
    bool owned;
    int folder_fd, lock_fd;
    size_t existing_len; /* of the start of `target` that was there before; we made the parents below it */
} vonk_staging;

/* `staging` is zeroed but for `sync` and `in_place`. Remove it afterwards, whether or not this succeeds. */
vonk_status vonk_staging_create(vonk_staging *staging, const char *target, vonk_error *err);
/* Only picks `run`. */
vonk_status vonk_staging_name_run(vonk_staging *staging, vonk_error *err);
/* Removes the folder, and any parents that were made for it and are empty. */
void vonk_staging_remove(vonk_staging *staging);

/* Makes what a task wrote the part `name`. `spare` is NULL if it took that name itself. */
vonk_status vonk_staging_accept(vonk_staging *staging, const char *spare, const char *name, vonk_error *err);
/* Adds _SUCCESS and makes the accepted files appear at the target, unless something is there. */
vonk_status vonk_staging_publish(vonk_staging *staging, vonk_error *err);

/* A file that a task writes. Zeroed, it is closed. */
typedef struct {
    const vonk_staging *staging;
    int fd;
    bool is_spare;
    uint64_t bytes, flushed_bytes;
} vonk_staged_file;

/* Takes the name of the part, or if another run has that, `spare`. */
vonk_status vonk_staged_create(vonk_staged_file *file, const vonk_staging *staging, const char *name, const char *spare,
                               vonk_error *err);
vonk_status vonk_staged_append(vonk_staged_file *file, const void *bytes, size_t len, vonk_error *err);
vonk_status vonk_staged_finish(vonk_staged_file *file, vonk_error *err);
/* Empties it, unless it was finished. */
void vonk_staged_discard(vonk_staged_file *file);

#endif
