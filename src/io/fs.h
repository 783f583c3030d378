/* The seam between input and the place where files are kept. That is the local file system, or S3. */
#ifndef VONK_IO_FS_H
#define VONK_IO_FS_H

#include <vonk/files.h>

#include "base/error.h"
#include "base/vec.h"
#include "io/s3/config.h"

/* A file as it was listed. */
typedef struct {
    char *path; /* absolute; from malloc */
    uint64_t bytes;
    uint64_t version;             /* grows when the file is written to */
    vonk_compression compression; /* set when the input is planned */
    /* Only for an object in S3. */
    const vonk_s3_config *s3;
    char *etag; /* checked in place of `version`; from malloc */
} vonk_file_info;

void vonk_file_info_free(vonk_file_info *file);

typedef VONK_VEC(vonk_file_info) vonk_file_list;

/* Takes over its strings, also on failure. They may be NULL, from a failed allocation. */
vonk_status vonk_file_list_add(vonk_file_list *list, vonk_file_info file, vonk_error *err);
void vonk_file_list_free(vonk_file_list *list);

/* A range of a file. It owns the records that start in it. */
typedef struct {
    const vonk_file_info *file;
    uint64_t start, end;
} vonk_file_split;

typedef struct {
    const vonk_file_split *at;
    size_t len;
} vonk_splits;

/* A local path, file: URI or S3 path, made absolute and with no trailing slash. From malloc; NULL on failure. */
char *vonk_fs_folder(const char *name, vonk_error *err);
/* Removes as much as it can of such a folder. */
void vonk_fs_remove_tree(const char *dir, const vonk_settings *settings);
/* A descriptor for reading a local file, or a copy of an object. -1 on failure. */
int vonk_fs_open_whole(const char *name, const vonk_settings *settings, vonk_error *err);
/* Whether folders and wildcards pass over this name. */
static inline bool vonk_fs_is_hidden(const char *name) { return *name == '.' || *name == '_'; }

/* The next five are for local files alone; io/s3/folders.h has their like. */

/* The path that a path or a file: URI names, inside `name`. NULL, with `err` set, for any other URI. */
const char *vonk_fs_local_path(const char *name, vonk_error *err);
/* From malloc, with no trailing slash. NULL, with `err` set, on failure. */
char *vonk_fs_absolute(const char *path, vonk_error *err);

bool vonk_fs_exists(const char *path);
/* Both append in no particular order. The first takes a file, or a folder's files that are not hidden; the second does
 * that for each match of a pattern without braces. */
vonk_status vonk_fs_list(const char *path, vonk_file_list *list, vonk_error *err);
vonk_status vonk_fs_list_matches(const char *pattern, vonk_file_list *list, bool *matched, vonk_error *err);

typedef struct vonk_s3_fetcher vonk_s3_fetcher;

/* Zeroed, it is closed. */
typedef struct {
    const vonk_file_info *info;
    int fd;
    vonk_s3_fetcher *fetcher; /* in place of `fd` */
} vonk_file;

/* An object in S3 is read through `fetcher`, which stays the caller's. If that is NULL, each read is a request. */
vonk_status vonk_file_open(vonk_file *file, const vonk_file_info *info, vonk_s3_fetcher *fetcher, vonk_error *err);
/* Reads exactly these bytes, which lie within the listed size, and fails if the file is no longer as it was listed. */
vonk_status vonk_file_read(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err);
/* The same, for a caller that has done with all before `offset`. */
vonk_status vonk_file_read_on(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err);
void vonk_file_close(vonk_file *file);

#endif
