#include "faults.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_bool armed;
static fault_kind armed_kind;
static bool keeps_failing;
static atomic_long calls_left, mappings;
static const char *_Atomic first_failed;

void arm_faults(fault_kind kind, size_t spared, bool permanent) {
    armed_kind = kind;
    keeps_failing = permanent;
    calls_left = (long)spared;
    first_failed = NULL;
    armed = true;
}

const char *disarm_faults(void) {
    armed = false;
    return first_failed;
}

long open_mappings(void) { return mappings; }

static bool fails(fault_kind kind, const char *name) {
    if (!armed || kind != armed_kind) return false;
    long left = calls_left--;
    if (left > 0 || (left < 0 && !keeps_failing)) return false;
    if (left == 0) first_failed = name;
    errno = kind == FAULT_MEMORY ? ENOMEM : EIO;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker chooses these names */

/* Declares the real function, and opens the definition of its stand-in. options.cmake reads the names from here. */
#define WRAP_AS(name, Result, parameters) \
    Result __real_##name parameters;      \
    Result __wrap_##name parameters
#define WRAP(name, kind, Result, failure, parameters, arguments) \
    WRAP_AS(name, Result, parameters) { return fails(kind, #name) ? failure : __real_##name arguments; }

/* clang-format off */
WRAP(malloc, FAULT_MEMORY, void *, NULL, (size_t bytes), (bytes))
WRAP(calloc, FAULT_MEMORY, void *, NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(realloc, FAULT_MEMORY, void *, NULL, (void *old, size_t bytes), (old, bytes))
WRAP(aligned_alloc, FAULT_MEMORY, void *, NULL, (size_t align, size_t bytes), (align, bytes))
WRAP(strdup, FAULT_MEMORY, char *, NULL, (const char *text), (text))
WRAP(strndup, FAULT_MEMORY, char *, NULL, (const char *text, size_t len), (text, len))
WRAP(vasprintf, FAULT_MEMORY, int, -1, (char **text, const char *format, va_list rest), (text, format, rest))
WRAP(pthread_create, FAULT_MEMORY, int, EAGAIN,
     (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *with), (thread, how, run, with))
WRAP(read, FAULT_SYSTEM, ssize_t, -1, (int fd, void *at, size_t len), (fd, at, len))
WRAP(write, FAULT_SYSTEM, ssize_t, -1, (int fd, const void *at, size_t len), (fd, at, len))
WRAP(pread, FAULT_SYSTEM, ssize_t, -1, (int fd, void *at, size_t len, off_t offset), (fd, at, len, offset))
WRAP(pwrite, FAULT_SYSTEM, ssize_t, -1, (int fd, const void *at, size_t len, off_t offset), (fd, at, len, offset))
WRAP(stat, FAULT_SYSTEM, int, -1, (const char *path, struct stat *info), (path, info))
WRAP(lstat, FAULT_SYSTEM, int, -1, (const char *path, struct stat *info), (path, info))
WRAP(fstat, FAULT_SYSTEM, int, -1, (int fd, struct stat *info), (fd, info))
WRAP(fstatat, FAULT_SYSTEM, int, -1, (int dir, const char *path, struct stat *info, int flags),
     (dir, path, info, flags))
WRAP(mkdir, FAULT_SYSTEM, int, -1, (const char *path, mode_t mode), (path, mode))
WRAP(mkdirat, FAULT_SYSTEM, int, -1, (int dir, const char *path, mode_t mode), (dir, path, mode))
WRAP(mkdtemp, FAULT_SYSTEM, char *, NULL, (char *pattern), (pattern))
WRAP(opendir, FAULT_SYSTEM, DIR *, NULL, (const char *path), (path))
WRAP(rename, FAULT_SYSTEM, int, -1, (const char *from, const char *to), (from, to))
WRAP(renameat, FAULT_SYSTEM, int, -1, (int a, const char *from, int b, const char *to), (a, from, b, to))
WRAP(renameat2, FAULT_SYSTEM, int, -1, (int a, const char *from, int b, const char *to, unsigned flags),
     (a, from, b, to, flags))
WRAP(fsync, FAULT_SYSTEM, int, -1, (int fd), (fd))
WRAP(fdatasync, FAULT_SYSTEM, int, -1, (int fd), (fd))
WRAP(ftruncate, FAULT_SYSTEM, int, -1, (int fd, off_t len), (fd, len))
WRAP(posix_fallocate, FAULT_SYSTEM, int, ENOSPC, (int fd, off_t offset, off_t len), (fd, offset, len))
/* clang-format on */

WRAP_AS(asprintf, int, (char **text, const char *format, ...)) {
    va_list rest;
    va_start(rest, format);
    int len = __wrap_vasprintf(text, format, rest);
    va_end(rest);
    return len;
}

static mode_t mode_from(int flags, va_list rest) {
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

WRAP_AS(openat, int, (int dir, const char *path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    int fd = fails(FAULT_SYSTEM, "openat") ? -1 : __real_openat(dir, path, flags, mode_from(flags, rest));
    va_end(rest);
    return fd;
}

WRAP_AS(open, int, (const char *path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    int fd = fails(FAULT_SYSTEM, "open") ? -1 : __real_open(path, flags, mode_from(flags, rest));
    va_end(rest);
    return fd;
}

WRAP_AS(mmap, void *, (void *at, size_t len, int protection, int flags, int fd, off_t offset)) {
    void *mapping = fails(FAULT_MEMORY, "mmap") ? MAP_FAILED : __real_mmap(at, len, protection, flags, fd, offset);
    mappings += mapping != MAP_FAILED;
    return mapping;
}

WRAP_AS(munmap, int, (void *at, size_t len)) {
    mappings--;
    return __real_munmap(at, len);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
