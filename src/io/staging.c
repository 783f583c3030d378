#include "io/staging.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/fs.h"

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    MOST_PLAIN_NAME_BYTES = 200,
    MOST_TARGET_BYTES = PATH_MAX - 128, /* leaves room for the names inside */
    MOST_RACES = 100,
};

static vonk_status already_exists(const vonk_staging *staging, vonk_error *err) {
    return vonk_error_set(err, VONK_EEXIST, "the output %s already exists", staging->target);
}

static vonk_status cannot_write(const vonk_staging *staging, vonk_error *err) {
    return vonk_error_errno(err, "cannot write %s", staging->target);
}

static void empty_folder(int fd, int depth);

static void remove_entry(int parent_fd, const char *name, int depth) {
    if (!unlinkat(parent_fd, name, 0) || !depth) return;
    /* A task that is still running may add its file at the last moment. */
    for (int i = 0; i < MOST_RACES && unlinkat(parent_fd, name, AT_REMOVEDIR) && errno == ENOTEMPTY; i++) {
        int fd = openat(parent_fd, name, FOLDER_FLAGS);
        if (fd < 0) continue;
        empty_folder(fd, depth - 1);
        close(fd);
    }
}

/* Removes all but the lock, to `depth` folders down. It follows no link, and unlike readdir needs no memory. */
static void empty_folder(int fd, int depth) {
    _Alignas(struct dirent64) char entries[4096];
    (void)lseek(fd, 0, SEEK_SET);
    for (ssize_t len; (len = getdents64(fd, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + len; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *name = at + offsetof(struct dirent64, d_name);
            if (*name != '.' && strcmp(name, "lock") != 0) remove_entry(fd, name, depth);
        }
    }
}

static void close_descriptors(vonk_staging *staging) {
    if (staging->lock_fd >= 0) close(staging->lock_fd);
    if (staging->folder_fd >= 0) close(staging->folder_fd);
    staging->lock_fd = staging->folder_fd = -1;
}

static int make_parents(vonk_staging *staging) {
    char *path = staging->target;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int failed = vonk_fs_exists(path) ? 1 : mkdir(path, 0777);
        const char *parent_end = strrchr(path, '/');
        *slash = '/';
        if (failed < 0 && errno != EEXIST) return -1;
        if (!failed && (size_t)(parent_end - path) < staging->existing_len)
            staging->existing_len = (size_t)(parent_end - path);
    }
    return 0;
}

/* Fails with ENOENT if a save that was just ending took the folder or its lock away. */
static int try_to_lock(vonk_staging *staging) {
    bool made = !mkdir(staging->folder, 0777);
    if (!made && errno == ENOENT && !make_parents(staging)) made = !mkdir(staging->folder, 0777);
    if (!made && errno != EEXIST) return -1;
    staging->folder_fd = open(staging->folder, FOLDER_FLAGS);
    if (staging->folder_fd >= 0)
        staging->lock_fd = openat(staging->folder_fd, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (staging->lock_fd < 0) {
        int cause = errno;
        if (made) rmdir(staging->folder);
        errno = cause;
        return -1;
    }
    /* Where the file system has no locks, having made the folder is the only claim. */
    if (flock(staging->lock_fd, LOCK_EX | LOCK_NB) && (errno == EWOULDBLOCK || !made)) {
        errno = EWOULDBLOCK;
        return -1;
    }
    struct stat held, named;
    if (fstat(staging->lock_fd, &held) || fstatat(staging->folder_fd, "lock", &named, 0)) {
        staging->owned = made && errno != ENOENT; /* so that it is removed again */
        return -1;
    }
    errno = ENOENT;
    return held.st_ino == named.st_ino ? 0 : -1;
}

static vonk_status claim(vonk_staging *staging, vonk_error *err) {
    for (int tries = 1; try_to_lock(staging); tries++) {
        if (errno == EWOULDBLOCK)
            return vonk_error_set(err, VONK_EEXIST, "another save is writing %s: it holds %s", staging->target,
                                  staging->folder);
        if (errno != ENOENT || tries == MOST_RACES) return cannot_write(staging, err);
        close_descriptors(staging);
    }
    staging->owned = true;
    empty_folder(staging->folder_fd, 1);
    return VONK_OK;
}

vonk_status vonk_staging_name_run(vonk_staging *staging, vonk_error *err) {
    uint64_t random = 0;
    if (getentropy(&random, sizeof random)) return cannot_write(staging, err);
    (void)snprintf(staging->run, sizeof staging->run, "%016" PRIx64, random);
    return VONK_OK;
}

static bool is_taken(const vonk_staging *staging) { return !staging->in_place && vonk_fs_exists(staging->target); }

vonk_status vonk_staging_create(vonk_staging *staging, const char *target, vonk_error *err) {
    staging->folder_fd = staging->lock_fd = -1;
    const char *name = strrchr(target, '/') + 1;
    if (strlen(target) > MOST_TARGET_BYTES || strlen(name) > NAME_MAX)
        return vonk_error_set(err, VONK_ELIMIT, "the output path is too long: %.200s...", target);
    staging->existing_len = (size_t)(stpcpy(staging->target, target) - staging->target);
    char digest[17] = "";
    if (strlen(name) > MOST_PLAIN_NAME_BYTES)
        (void)snprintf(digest, sizeof digest, "%016" PRIx64, (uint64_t)XXH3_64bits(name, strlen(name)));
    (void)snprintf(staging->folder, sizeof staging->folder, "%.*s.%.*s%s.vonk-staging", (int)(name - target), target,
                   MOST_PLAIN_NAME_BYTES, name, digest);
    if (staging->in_place) stpcpy(stpcpy(staging->folder, target), "/.vonk-staging");

    /* A save killed just after its rename leaves both, so the staging folder is swept even if this one is refused. */
    if (is_taken(staging) && !vonk_fs_exists(staging->folder)) return already_exists(staging, err);
    vonk_status status = claim(staging, err);
    if (is_taken(staging)) return already_exists(staging, err);
    if (status) return status;

    if (vonk_staging_name_run(staging, err)) return err->status;
    return mkdirat(staging->folder_fd, staging->run, 0777) ? cannot_write(staging, err) : VONK_OK;
}

void vonk_staging_remove(vonk_staging *staging) {
    if (staging->owned) {
        remove_entry(staging->folder_fd, staging->run, 1); /* first: from then on no task leaves a spare */
        empty_folder(staging->folder_fd, 1);
        unlinkat(staging->folder_fd, "lock", 0);
    }
    close_descriptors(staging); /* first, since NFS keeps an open file under another name */
    if (staging->owned) rmdir(staging->folder);
    staging->owned = false;

    char parent[PATH_MAX];
    stpcpy(parent, staging->target);
    for (char *slash; (slash = strrchr(parent, '/')) && (size_t)(slash - parent) > staging->existing_len;) {
        *slash = '\0';
        rmdir(parent);
    }
    staging->existing_len = SIZE_MAX;
}

/* Where the accepted parts gather, from the staging folder. */
static const char *home_of(const vonk_staging *staging) { return staging->in_place ? ".." : staging->run; }

vonk_status vonk_staging_accept(vonk_staging *staging, const char *spare, const char *name, vonk_error *err) {
    char from[NAME_MAX], to[NAME_MAX];
    (void)snprintf(from, sizeof from, "%s%c%s", staging->run, spare ? '-' : '/', spare ? spare : name);
    (void)snprintf(to, sizeof to, "%s/%s", home_of(staging), name);
    int fd = staging->folder_fd;
    /* A mixture of old and new parts must not look whole. */
    if (staging->in_place && unlinkat(fd, "../_SUCCESS", 0) && errno != ENOENT) return cannot_write(staging, err);
    if (!(strcmp(from, to) != 0 ? renameat(fd, from, fd, to) : faccessat(fd, to, F_OK, 0))) return VONK_OK;
    return vonk_error_errno(err, "cannot write %s: what a task wrote as %s is not in %s", staging->target, name,
                            staging->folder);
}

static int sync_folder(int parent_fd, const char *name) {
    int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return -1;
    int failed = fsync(fd) && errno != EINVAL;
    close(fd);
    return -failed;
}

static int rename_without_replacing(const vonk_staging *staging) {
    if (!renameat2(staging->folder_fd, staging->run, AT_FDCWD, staging->target, RENAME_NOREPLACE)) return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) return -1;
    /* NFS and Lustre lack the flag. The lock keeps other saves out, and a plain rename of a folder can replace nothing
     * but an empty folder that was made after this look. */
    if (!vonk_fs_exists(staging->target)) return renameat(staging->folder_fd, staging->run, AT_FDCWD, staging->target);
    errno = EEXIST;
    return -1;
}

vonk_status vonk_staging_publish(vonk_staging *staging, vonk_error *err) {
    char success[NAME_MAX];
    stpcpy(stpcpy(success, home_of(staging)), "/_SUCCESS");
    int fd = openat(staging->folder_fd, success, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || close(fd) || (staging->sync && sync_folder(staging->folder_fd, home_of(staging))))
        return cannot_write(staging, err);
    if (staging->in_place) return VONK_OK;
    if (rename_without_replacing(staging))
        return errno == EEXIST || errno == ENOTEMPTY ? already_exists(staging, err) : cannot_write(staging, err);
    if (!staging->sync || !sync_folder(staging->folder_fd, "..")) return VONK_OK;
    vonk_status status = cannot_write(staging, err);
    (void)renameat(AT_FDCWD, staging->target, staging->folder_fd, staging->run); /* a save that fails leaves nothing */
    return status;
}
