/* A task's side of the staging folder. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "io/staging.h"

enum { WRITE_BACK_BYTES = 4 << 20 };

typedef struct {
    char text[PATH_MAX + NAME_MAX];
} path;

static path path_of(const vonk_staging *staging, char joint, const char *name) {
    path made;
    (void)snprintf(made.text, sizeof made.text, "%s/%s%c%s", staging->folder, staging->run, joint, name);
    return made;
}

static int create(path at) { return open(at.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); }

/* If the save ended meanwhile, its sweep may have missed the file, and then left the folder. */
static int create_spare(const vonk_staging *staging, const char *spare) {
    int fd = create(path_of(staging, '-', spare));
    if (fd < 0 || !access(path_of(staging, '/', "").text, F_OK)) return fd;
    close(fd);
    unlink(path_of(staging, '-', spare).text);
    rmdir(staging->folder);
    errno = ENOENT;
    return -1;
}

vonk_status vonk_staged_create(vonk_staged_file *file, const vonk_staging *staging, const char *name, const char *spare,
                               vonk_error *err) {
    int fd = create(path_of(staging, '/', name));
    bool is_spare = fd < 0 && errno == EEXIST;
    if (is_spare) fd = create_spare(staging, spare);
    if (fd < 0)
        return vonk_error_errno(err, "cannot write %s: creating a part in %s", staging->target, staging->folder);
    *file = (vonk_staged_file){staging, fd, .is_spare = is_spare};
    return VONK_OK;
}

vonk_status vonk_staged_append(vonk_staged_file *file, const void *bytes, size_t len, vonk_error *err) {
    if (vonk_write_at(file->fd, bytes, len, file->bytes))
        return vonk_error_errno(err, "cannot write %s", file->staging->target);
    file->bytes += len;
    if (file->staging->sync && file->bytes - file->flushed_bytes >= WRITE_BACK_BYTES) {
        /* Only a hint, so that the disk works while the task does. The last sync reports any error. */
        (void)sync_file_range(file->fd, (off_t)file->flushed_bytes, 0, SYNC_FILE_RANGE_WRITE);
        file->flushed_bytes = file->bytes;
    }
    return VONK_OK;
}

vonk_status vonk_staged_finish(vonk_staged_file *file, vonk_error *err) {
    const vonk_staging *staging = file->staging;
    if (staging->sync && fdatasync(file->fd)) return vonk_error_errno(err, "cannot write %s", staging->target);
    file->staging = NULL;
    return close(file->fd) ? vonk_error_errno(err, "cannot write %s", staging->target) : VONK_OK;
}

void vonk_staged_discard(vonk_staged_file *file) {
    if (!file->staging) return;
    (void)!ftruncate(file->fd, 0); /* only to free the space */
    close(file->fd);
    file->staging = NULL;
}
