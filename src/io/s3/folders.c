#include "io/s3/folders.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "io/errand.h"
#include "io/s3/pages.h"

typedef struct {
    vonk_s3_client client;
    vonk_file_list *list; /* NULL to look only whether anything is there */
    bool found;
    size_t folder_len; /* of the path that is being listed, with its slash */
} finder;

static vonk_status add_object(finder *self, const vonk_s3_entry *entry, vonk_error *err) {
    self->found = true;
    if (!self->list) return VONK_OK;
    vonk_file_info file = {strdup(entry->path), entry->bytes, entry->modified, .s3 = self->client.config,
                           .etag = strdup(entry->tag ? entry->tag : "")};
    return vonk_file_list_add(self->list, file, err);
}

/* Some tools stand a folder in by an empty object, named as the folder with a slash or with this ending. */
static bool is_marker(const vonk_s3_entry *entry) {
    const char *ending = strrchr(entry->path, '_');
    return entry->kind == VONK_S3_OBJECT &&
           (!strrchr(entry->path, '/')[1] || (!entry->bytes && ending && !strcmp(ending, "_$folder$")));
}

static vonk_status visit_child(void *argument, const vonk_s3_entry *entry, vonk_error *err) {
    finder *self = argument;
    self->found = true;
    if (!self->list || is_marker(entry) || vonk_fs_is_hidden(entry->path + self->folder_len)) return VONK_OK;
    if (entry->kind == VONK_S3_OBJECT) return add_object(self, entry, err);
    return vonk_error_set(err, VONK_EIO, "%s is a folder inside an input folder: name it, or use %.*s*", entry->path,
                          (int)self->folder_len, entry->path);
}

static size_t as_folder(char *folder, const char *path) {
    return (size_t)snprintf(folder, VONK_S3_PATH_BYTES, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
}

static vonk_status find_in_folder(finder *self, const char *path, vonk_error *err) {
    char folder[VONK_S3_PATH_BYTES];
    self->folder_len = as_folder(folder, path);
    self->found |= !*vonk_s3_key(folder);
    vonk_s3_listing listing = {self->list ? VONK_S3_CHILDREN : VONK_S3_FIRST_KEY, folder, visit_child, self};
    return vonk_s3_list_pages(self->client, &listing, err);
}

/* A refused HEAD has no body to say why, so that is left to the listing that follows it. */
static vonk_status find_object(finder *self, const char *path, vonk_error *err) {
    vonk_s3_reply reply = {0};
    vonk_error cause;
    vonk_s3_entry entry = {.tag = reply.etag};
    stpcpy(entry.path, path);
    vonk_status status = vonk_s3_call(&(vonk_s3_request){self->client, "HEAD", .path = path}, &reply, &cause);
    if (!status && (!*reply.etag || !vonk_s3_parse_size(reply.length, &entry.bytes)))
        status = vonk_error_set(&cause, VONK_EIO, "the answer lacks an ETag or a size: is the endpoint right?");
    if (!status) status = add_object(self, &entry, &cause);
    if (status == VONK_EIO && reply.status >= 300 && !reply.transient) status = VONK_OK;
    vonk_s3_reply_free(&reply);
    if (status) vonk_error_set(err, status, "cannot look for %s: %s", path, cause.message);
    return status;
}

static bool names_object(const char *path) { return *vonk_s3_key(path) && path[strlen(path) - 1] != '/'; }

static vonk_status find(finder *self, const char *path, vonk_error *err) {
    if (vonk_s3_check_path(path, err)) return err->status;
    if (names_object(path) && find_object(self, path, err)) return err->status;
    return self->found ? VONK_OK : find_in_folder(self, path, err);
}

vonk_status vonk_s3_exists(vonk_s3_client client, const char *path, bool *exists, vonk_error *err) {
    finder self = {.client = client};
    vonk_status status = find(&self, path, err);
    *exists = self.found;
    return status;
}

vonk_status vonk_s3_is_object(vonk_s3_client client, const char *path, bool *exists, vonk_error *err) {
    finder self = {.client = client};
    vonk_status status = vonk_s3_check_path(path, err);
    if (!status && names_object(path)) status = find_object(&self, path, err);
    *exists = self.found;
    return status;
}

vonk_status vonk_s3_list(vonk_s3_client client, const char *path, vonk_file_list *list, vonk_error *err) {
    finder self = {.client = client, .list = list};
    if (find(&self, path, err)) return err->status;
    return self.found ? VONK_OK : vonk_error_set(err, VONK_EIO, "cannot read %s: no such object or folder", path);
}

/* One level of a pattern. */
typedef struct {
    finder *finder;
    size_t folder_len;
    char wanted[VONK_S3_MOST_KEY_BYTES + 1]; /* the pattern for a name here */
    const char *rest;                        /* what follows that: nothing, or a slash and more */
} level;

static vonk_status match_below(finder *self, const char *folder, const char *pattern, vonk_error *err);

static vonk_status visit_candidate(void *argument, const vonk_s3_entry *entry, vonk_error *err) {
    const level *here = argument;
    char name[VONK_S3_PATH_BYTES];
    const char *start = entry->path + here->folder_len;
    *(char *)mempcpy(name, start, strcspn(start, "/")) = '\0';
    if (is_marker(entry) || fnmatch(here->wanted, name, FNM_PERIOD) ||
        (vonk_fs_is_hidden(name) && !vonk_fs_is_hidden(here->wanted)))
        return VONK_OK;
    if (entry->kind == VONK_S3_OBJECT) return *here->rest ? VONK_OK : add_object(here->finder, entry, err);
    if (*here->rest && here->rest[1]) return match_below(here->finder, entry->path, here->rest + 1, err);
    return find_in_folder(here->finder, entry->path, err);
}

/* The server narrows each listing to what comes before the first wildcard; plain folders are not listed at all. */
static vonk_status match_below(finder *self, const char *folder, const char *pattern, vonk_error *err) {
    char prefix[2 * VONK_S3_PATH_BYTES], *end = stpcpy(prefix, folder);
    level here = {.finder = self, .folder_len = strlen(folder)};
    for (const char *at = pattern; *at && !strchr("*?[", *at) && strcmp(at, "/") != 0; at++) {
        if (*at == '\\' && at[1]) at++;
        *end++ = *at;
        if (*at == '/') pattern = at + 1;
        if (*at == '/') here.folder_len = (size_t)(end - prefix);
    }
    *end = '\0';
    if (strlen(vonk_s3_key(prefix)) > VONK_S3_MOST_KEY_BYTES) return VONK_OK;
    here.rest = pattern + strcspn(pattern, "/");
    memcpy(here.wanted, pattern, (size_t)(here.rest - pattern));
    return vonk_s3_list_pages(self->client, &(vonk_s3_listing){VONK_S3_CHILDREN, prefix, visit_candidate, &here}, err);
}

vonk_status vonk_s3_list_matches(vonk_s3_client client, const char *pattern, vonk_file_list *list, bool *matched,
                                 vonk_error *err) {
    if (vonk_s3_check_path(pattern, err)) return err->status;
    finder self = {.client = client, .list = list};
    const char *key = vonk_s3_key(pattern);
    char bucket[VONK_S3_PATH_BYTES];
    *(char *)mempcpy(bucket, pattern, (size_t)(key - pattern)) = '\0';
    vonk_status status = *key ? match_below(&self, bucket, key, err) : find_in_folder(&self, bucket, err);
    *matched |= self.found;
    return status;
}

vonk_status vonk_s3_delete(vonk_s3_client client, const char *path, const char *upload_id, vonk_error *err) {
    vonk_s3_reply reply = {0};
    vonk_s3_request request = {client, "DELETE", path, .query = (vonk_s3_parameter[]){{"uploadId", upload_id}, {0}}};
    vonk_error cause;
    bool gone = !vonk_s3_call(&request, &reply, &cause) || reply.status == 404;
    vonk_s3_reply_free(&reply);
    return gone ? VONK_OK : vonk_error_set(err, cause.status, "cannot remove %s: %s", path, cause.message);
}

static vonk_status note_key(void *argument, const vonk_s3_entry *entry, vonk_error *err) {
    return add_object(argument, entry, err);
}

static vonk_status delete_listed(void *argument, size_t index, vonk_error *err) {
    const finder *self = argument;
    return vonk_s3_delete(self->client, self->list->at[index].path, NULL, err);
}

vonk_status vonk_s3_list_tree(vonk_s3_client client, const char *dir, vonk_file_list *list, vonk_error *err) {
    if (vonk_s3_check_path(dir, err)) return err->status;
    char folder[VONK_S3_PATH_BYTES];
    as_folder(folder, dir);
    finder self = {.client = client, .list = list};
    return vonk_s3_list_pages(client, &(vonk_s3_listing){VONK_S3_DESCENDANTS, folder, note_key, &self}, err);
}

vonk_status vonk_s3_remove_tree(vonk_s3_client client, const char *dir, vonk_error *err) {
    vonk_file_list keys = {0};
    vonk_status status = vonk_s3_list_tree(client, dir, &keys, err);
    if (!status) status = vonk_errands_run(keys.len, delete_listed, &(finder){.client = client, .list = &keys}, err);
    vonk_file_list_free(&keys);
    return status;
}
