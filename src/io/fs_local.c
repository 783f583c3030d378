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
#include "base/util.h"
#include "io/errand.h"

enum { LOOKS_A_STEP = 512 };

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

/* Files that have only a path so far. Looking at them is most of the time of a listing, so threads share that. */
typedef struct {
    vonk_file_info *at;
    size_t len;
    int folder_fd;     /* that they are all in, or AT_FDCWD */
    bool *are_folders; /* NULL if none may be */
} unseen_files;

static vonk_status look_at_some(void *argument, size_t step, vonk_error *err) {
    const unseen_files *files = argument;
    for (size_t i = step * LOOKS_A_STEP; i < vonk_min((step + 1) * LOOKS_A_STEP, files->len); i++) {
        vonk_file_info *file = &files->at[i];
        const char *name = strrchr(file->path, '/') + 1;
        struct stat about;
        if (fstatat(files->folder_fd, files->folder_fd == AT_FDCWD ? file->path : name, &about, 0))
            return vonk_error_errno(err, "cannot read %s", file->path);
        file->bytes = (uint64_t)about.st_size;
        file->version = version_of(&about);
        if (S_ISREG(about.st_mode)) continue;
        if (!S_ISDIR(about.st_mode))
            return vonk_error_set(err, VONK_EIO, "%s is a %s, not a file: tasks must be able to read input again",
                                  file->path, S_ISFIFO(about.st_mode) ? "pipe" : "device or socket");
        if (!files->are_folders)
            return vonk_error_set(err, VONK_EIO, "%s is a folder inside an input folder: name it, or use %.*s*",
                                  file->path, (int)(name - file->path), file->path);
        files->are_folders[i] = true;
    }
    return VONK_OK;
}

static vonk_status look_at(unseen_files files, vonk_error *err) {
    return vonk_errands_run((files.len + LOOKS_A_STEP - 1) / LOOKS_A_STEP, look_at_some, &files, err);
}

static vonk_status add_folder(vonk_file_list *list, const char *path, vonk_error *err) {
    DIR *folder = opendir(path);
    if (!folder) return vonk_error_errno(err, "cannot list %s", path);
    size_t first = list->len;
    vonk_status status = VONK_OK;
    while (!status) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry && errno) status = vonk_error_errno(err, "cannot list %s", path);
        if (!entry) break;
        if (!vonk_fs_is_hidden(entry->d_name))
            status = vonk_file_list_add(list, (vonk_file_info){.path = join(path, entry->d_name)}, err);
    }
    if (!status && list->len > first)
        status = look_at((unseen_files){list->at + first, list->len - first, .folder_fd = dirfd(folder)}, err);
    closedir(folder);
    return status;
}

/* Adds each path as a file or a folder. */
static vonk_status add_paths(vonk_file_list *list, const char *const *paths, size_t count, vonk_error *err) {
    vonk_file_list named = {0};
    bool *are_folders = calloc(count + 1, sizeof *are_folders);
    if (!are_folders) return vonk_error_nomem(err);
    vonk_status status = VONK_OK;
    for (size_t i = 0; !status && i < count; i++) {
        char *path = vonk_fs_absolute(paths[i], err);
        status = path ? vonk_file_list_add(&named, (vonk_file_info){.path = path}, err) : err->status;
    }
    if (!status) status = look_at((unseen_files){named.at, named.len, AT_FDCWD, are_folders}, err);
    for (size_t i = 0; !status && i < named.len; i++) {
        status = are_folders[i] ? add_folder(list, named.at[i].path, err) : vonk_file_list_add(list, named.at[i], err);
        if (!are_folders[i]) named.at[i].path = NULL;
    }
    vonk_file_list_free(&named);
    free(are_folders);
    return status;
}

vonk_status vonk_fs_list(const char *path, vonk_file_list *list, vonk_error *err) {
    /* Making it absolute would drop the slash that says that it must be a folder. */
    if (access(path, F_OK)) return vonk_error_errno(err, "cannot read %s", path);
    return add_paths(list, &path, 1, err);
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
    VONK_VEC(const char *) shown = {0};
    for (size_t i = 0; !outcome && !status && i < matches.gl_pathc; i++)
        if (!hides(pattern, matches.gl_pathv[i]) && !vonk_vec_push(&shown, matches.gl_pathv[i]))
            status = vonk_error_nomem(err);
    *matched |= shown.len > 0;
    if (!status) status = add_paths(list, shown.at, shown.len, err);
    vonk_vec_free(&shown);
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
