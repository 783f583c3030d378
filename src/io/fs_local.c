#include "io/fs_local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

const char *vonk_fs_local_path(const char *name, vonk_error *err) {
    if (!*name) {
        vonk_error_set(err, VONK_EINVAL, "a path is empty");
        return NULL;
    }
    size_t scheme = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (!strncmp(name, "file://localhost/", 17)) return name + 16;
    if (!strncmp(name, "file:///", 8)) return name + 7;
    if (!scheme || strncmp(name + scheme, "://", 3) != 0) return strncmp(name, "file:/", 6) != 0 ? name : name + 5;
    vonk_error_set(err, VONK_EINVAL, "%s is not supported: give a local path, or a file: URI without a host", name);
    return NULL;
}

static char *join(const char *folder, const char *name) {
    size_t len = strlen(folder);
    char *path = malloc(len + strlen(name) + 2);
    if (path) stpcpy(stpcpy(stpcpy(path, folder), len && folder[len - 1] != '/' ? "/" : ""), name);
    return path;
}

char *vonk_fs_absolute(const char *path, vonk_error *err) {
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof here)) {
        vonk_error_describe_errno(err, "cannot find the current folder, for %s", path);
        return NULL;
    }
    while (!strncmp(path, "./", 2)) path += 1 + strspn(path + 1, "/");
    char *absolute = join(here, path);
    if (!absolute) {
        vonk_error_nomem(err);
        return NULL;
    }
    for (size_t len = strlen(absolute); len > 1 && absolute[len - 1] == '/';) absolute[--len] = '\0';
    return absolute;
}

bool vonk_fs_exists(const char *path) {
    struct stat about;
    return !lstat(path, &about);
}

static uint64_t version_of(const struct stat *about) {
    return (uint64_t)about->st_mtim.tv_sec * 1000000000U + (uint64_t)about->st_mtim.tv_nsec;
}

static vonk_status add_file(vonk_file_list *list, const char *folder, const char *name, const struct stat *about,
                            vonk_error *err) {
    const char *slash = *folder ? "/" : "";
    if (S_ISDIR(about->st_mode))
        return vonk_error_set(err, VONK_EIO, "%s%s%s is a folder inside an input folder: name it, or use %s/*", folder,
                              slash, name, folder);
    if (!S_ISREG(about->st_mode))
        return vonk_error_set(err, VONK_EIO, "%s%s%s is a %s, not a file: tasks must be able to read input again",
                              folder, slash, name, S_ISFIFO(about->st_mode) ? "pipe" : "device or socket");
    return vonk_file_list_add(
        list, (vonk_file_info){join(folder, name), (uint64_t)about->st_size, .version = version_of(about)}, err);
}

static vonk_status add_folder(vonk_file_list *list, const char *path, vonk_error *err) {
    DIR *folder = opendir(path);
    if (!folder) return vonk_error_errno(err, "cannot list %s", path);
    vonk_status status = VONK_OK;
    while (!status) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry && errno) status = vonk_error_errno(err, "cannot list %s", path);
        if (!entry) break;
        if (vonk_fs_is_hidden(entry->d_name)) continue;
        struct stat about;
        if (fstatat(dirfd(folder), entry->d_name, &about, 0))
            status = vonk_error_errno(err, "cannot read %s/%s", path, entry->d_name);
        else
            status = add_file(list, path, entry->d_name, &about, err);
    }
    closedir(folder);
    return status;
}

vonk_status vonk_fs_list(const char *path, vonk_file_list *list, vonk_error *err) {
    struct stat about;
    if (stat(path, &about)) return vonk_error_errno(err, "cannot read %s", path);
    char *absolute = vonk_fs_absolute(path, err);
    if (!absolute) return err->status;
    vonk_status status =
        S_ISDIR(about.st_mode) ? add_folder(list, absolute, err) : add_file(list, "", absolute, &about, err);
    free(absolute);
    return status;
}

/* Whether a wildcard, rather than the pattern's own first letter, matched a hidden name; or matched . or .. at all. */
static bool hides(const char *pattern, const char *match) {
    for (; *match; match += strcspn(match, "/"), pattern += strcspn(pattern, "/")) {
        match += strspn(match, "/");
        pattern += strspn(pattern, "/");
        size_t len = strcspn(match, "/");
        bool is_dots = len && len <= 2 && strspn(match, ".") == len;
        if (is_dots ? strcspn(pattern, "/") != strspn(pattern, ".")
                    : vonk_fs_is_hidden(match) && !vonk_fs_is_hidden(pattern))
            return true;
    }
    return false;
}

static int stops_matching(const char *path, int error) {
    (void)path;
    errno = error;
    return error != ENOENT && error != ENOTDIR;
}

vonk_status vonk_fs_list_matches(const char *pattern, vonk_file_list *list, bool *matched, vonk_error *err) {
    glob_t matches = {0};
    int outcome = glob(pattern, GLOB_NOSORT, stops_matching, &matches);
    vonk_status status = VONK_OK;
    if (outcome == GLOB_NOSPACE) status = vonk_error_nomem(err);
    if (outcome == GLOB_ABORTED) status = vonk_error_errno(err, "cannot list a folder of %s", pattern);
    for (size_t i = 0; !outcome && !status && i < matches.gl_pathc; i++) {
        if (hides(pattern, matches.gl_pathv[i])) continue;
        *matched = true;
        status = vonk_fs_list(matches.gl_pathv[i], list, err);
    }
    globfree(&matches);
    return status;
}

vonk_status vonk_local_open(vonk_file *file, const vonk_file_info *info, vonk_error *err) {
    int fd = open(info->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* so as not to wait if it has become a pipe */
    if (fd < 0) return vonk_error_errno(err, "cannot read %s", info->path);
    *file = (vonk_file){info, .fd = fd};
    char byte;
    if (info->bytes || vonk_read_at(fd, &byte, 1, 0) <= 0) return VONK_OK;
    return vonk_error_set(err, VONK_EIO, "%s changed during the job, or hides its size: it was listed as empty",
                          info->path);
}

vonk_status vonk_local_read(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err) {
    const vonk_file_info *info = file->info;
    ssize_t got = vonk_read_at(file->fd, bytes, len, offset);
    struct stat about;
    if (got < 0 || fstat(file->fd, &about)) return vonk_error_errno(err, "cannot read %s", info->path);
    if ((size_t)got == len && (uint64_t)about.st_size == info->bytes && version_of(&about) == info->version)
        return VONK_OK;
    return vonk_error_set(err, VONK_EIO, "%s changed during the job", info->path);
}

void vonk_local_close(const vonk_file *file) { close(file->fd); }
