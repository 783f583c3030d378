#include "faults.h"

#include <errno.h>
#include <stddef.h>
#include <sys/types.h>

faults fault;

static bool fails(int cause) {
    if (fault.countdown <= 0 || --fault.countdown) return false;
    errno = cause;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names for wrappers */
#define WRAP(Result, name, parameters, arguments, failing, failure) \
    Result __real_##name parameters;                                \
    Result __wrap_##name parameters { return (failing) ? (failure) : __real_##name arguments; }

WRAP(void *, malloc, (size_t len), (len), fails(ENOMEM), NULL)
WRAP(void *, calloc, (size_t count, size_t len), (count, len), fails(ENOMEM), NULL)
WRAP(void *, realloc, (void *old, size_t len), (old, len), fails(ENOMEM), NULL)
WRAP(char *, strndup, (const char *text, size_t len), (text, len), fails(ENOMEM), NULL)
WRAP(int, open, (const char *path, int flags, mode_t mode), (path, flags, mode), fails(EMFILE), -1)
WRAP(int, openat, (int fd, const char *path, int flags, mode_t mode), (fd, path, flags, mode), fails(EMFILE), -1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), fails(ENOSPC), -1)
WRAP(int, mkdirat, (int fd, const char *path, mode_t mode), (fd, path, mode), fails(ENOSPC), -1)
WRAP(int, fsync, (int fd), (fd), fails(EIO), -1)
WRAP(int, fdatasync, (int fd), (fd), fails(EIO), -1)
WRAP(ssize_t, pwrite, (int fd, const void *at, size_t len, off_t offset), (fd, at, len, offset), fails(ENOSPC), -1)
WRAP(ssize_t, pread, (int fd, void *at, size_t len, off_t offset), (fd, at, len, offset),
     (fault.bytes_read += len, fails(EIO)), -1)
WRAP(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to), fails(ENOSPC), -1)
WRAP(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags), (a, from, b, to, flags),
     fault.plain_disk ? (errno = EINVAL) : fails(ENOSPC), -1)
WRAP(int, flock, (int fd, int operation), (fd, operation), fault.plain_disk && (errno = ENOSYS), -1)
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
