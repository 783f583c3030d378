/* Chooses between local files and S3. */
#include "io/fs.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "io/fs_local.h"
#include "io/s3/copy.h"
#include "io/s3/fetcher.h"
#include "io/s3/object.h"
#include "io/s3/url.h"

void vonk_file_info_free(vonk_file_info *file) {
    free(file->path);
    free(file->etag);
}

vonk_status vonk_file_list_add(vonk_file_list *list, vonk_file_info file, vonk_error *err) {
    if (file.path && (!file.s3 || file.etag) && vonk_vec_push(list, file)) return VONK_OK;
    vonk_file_info_free(&file);
    return vonk_error_nomem(err);
}

void vonk_file_list_free(vonk_file_list *list) {
    for (size_t i = 0; i < list->len; i++) vonk_file_info_free(&list->at[i]);
    vonk_vec_free(list);
}

char *vonk_fs_folder(const char *name, vonk_error *err) {
    if (!vonk_is_s3(name)) {
        const char *path = vonk_fs_local_path(name, err);
        return path ? vonk_fs_absolute(path, err) : NULL;
    }
    if (vonk_s3_check_path(name, err)) return NULL;
    size_t len = strlen(name);
    while (name[len - 1] == '/') len--;
    char *folder = strndup(name, len);
    if (!folder) vonk_error_nomem(err);
    return folder;
}

void vonk_fs_remove_tree(const char *dir, const vonk_settings *settings) {
    if (vonk_is_s3(dir))
        vonk_s3_remove(dir, true, settings);
    else
        vonk_remove_tree(dir);
}

int vonk_fs_open_whole(const char *name, const vonk_settings *settings, vonk_error *err) {
    if (vonk_is_s3(name)) return vonk_s3_download(name, settings, err);
    const char *path = vonk_fs_local_path(name, err);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (path && fd < 0) vonk_error_describe_errno(err, "opening %s", name);
    return fd;
}

vonk_status vonk_file_open(vonk_file *file, const vonk_file_info *info, vonk_s3_fetcher *fetcher, vonk_error *err) {
    if (!info->s3) return vonk_local_open(file, info, err);
    *file = (vonk_file){info, .fetcher = fetcher};
    return VONK_OK;
}

static vonk_status read_any(const vonk_file *file, void *bytes, size_t len, uint64_t offset, bool advances,
                            vonk_error *err) {
    if (!file->info->s3) return vonk_local_read(file, bytes, len, offset, err);
    return file->fetcher ? vonk_s3_fetcher_read(file->fetcher, bytes, len, offset, advances, err)
                         : vonk_s3_read_range((vonk_s3_client){0}, file->info, bytes, len, offset, err);
}

vonk_status vonk_file_read(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err) {
    return read_any(file, bytes, len, offset, false, err);
}

vonk_status vonk_file_read_on(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err) {
    return read_any(file, bytes, len, offset, true, err);
}

void vonk_file_close(vonk_file *file) {
    if (file->info && !file->info->s3) vonk_local_close(file);
    *file = (vonk_file){0};
}
