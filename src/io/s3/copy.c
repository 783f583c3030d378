#include "io/s3/copy.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/util.h"
#include "io/s3/folders.h"
#include "io/s3/object.h"
#include "io/s3/request.h"

enum { STEP_BYTES = 8 << 20 };

static int copy_out(const vonk_file_info *file, const char *dir, vonk_error *err) {
    int fd = vonk_open_unnamed(dir);
    if (fd < 0) {
        vonk_error_describe_errno(err, "cannot copy %s into %s (spark.local.dir)", file->path, dir);
        return -1;
    }
    char *bytes = malloc(vonk_min(file->bytes + 1, STEP_BYTES));
    vonk_status status = bytes ? VONK_OK : vonk_error_nomem(err);
    for (uint64_t offset = 0; !status && offset < file->bytes; offset += STEP_BYTES) {
        size_t len = vonk_min(file->bytes - offset, STEP_BYTES);
        status = vonk_s3_read_range((vonk_s3_client){0}, file, bytes, len, offset, err);
        if (!status && vonk_write_at(fd, bytes, len, offset))
            status = vonk_error_errno(err, "cannot copy %s into %s (spark.local.dir)", file->path, dir);
    }
    free(bytes);
    if (status) close(fd);
    return status ? -1 : fd;
}

int vonk_s3_download(const char *path, const vonk_settings *settings, vonk_error *err) {
    vonk_s3_config config = {0};
    vonk_file_list files = {0};
    const vonk_file_info *newest = NULL;
    if (!vonk_s3_resolve(&config, settings, err) &&
        !vonk_s3_list((vonk_s3_client){.config = &config}, path, &files, err)) {
        for (size_t i = 0; i < files.len; i++)
            if (!newest || files.at[i].version >= newest->version) newest = &files.at[i];
        if (!newest) vonk_error_set(err, VONK_EIO, "cannot read %s: it is an empty folder", path);
    }
    int fd = newest ? copy_out(newest, settings->local_dir, err) : -1;
    vonk_file_list_free(&files);
    vonk_s3_config_free(&config);
    return fd;
}

vonk_status vonk_s3_put(const char *path, vonk_str bytes, const vonk_settings *settings, vonk_error *err) {
    if (vonk_s3_check_path(path, err)) return err->status;
    if (!*vonk_s3_key(path)) return vonk_error_set(err, VONK_EINVAL, "cannot write %s: it is a bucket", path);
    vonk_s3_config config = {0};
    vonk_s3_reply reply = {0};
    vonk_status status = vonk_s3_resolve(&config, settings, err);
    if (!status)
        status = vonk_s3_call(&(vonk_s3_request){{.config = &config}, "PUT", path, .body = bytes}, &reply, err);
    vonk_s3_reply_free(&reply);
    vonk_s3_config_free(&config);
    return status ? vonk_error_prefix(err, "cannot write %s", path) : VONK_OK;
}

vonk_status vonk_s3_put_file(const char *path, int fd, size_t len, const vonk_settings *settings, vonk_error *err) {
    char *bytes = mmap(NULL, len, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED) return vonk_error_errno(err, "cannot write %s", path);
    vonk_status status = vonk_s3_put(path, (vonk_str){bytes, len}, settings, err);
    munmap(bytes, len);
    return status;
}

void vonk_s3_remove(const char *path, bool is_folder, const vonk_settings *settings) {
    vonk_s3_config config = {0};
    vonk_error cause;
    vonk_status status = vonk_s3_resolve(&config, settings, &cause);
    vonk_s3_config impatient = vonk_s3_impatient(&config);
    vonk_s3_client client = {.config = &impatient};
    if (status || (is_folder ? vonk_s3_remove_tree(client, path, &cause) : vonk_s3_delete(client, path, NULL, &cause)))
        vonk_log(VONK_LOG_WARN, "%s may be left behind: %s", path, cause.message);
    vonk_s3_config_free(&config);
}
