/* Whole objects that the driver itself reads or writes, such as an event log. `settings` are resolved. */
#ifndef VONK_IO_S3_COPY_H
#define VONK_IO_S3_COPY_H

#include "io/s3/url.h"

/* Copies an object, or a folder's newest, into an unnamed file in spark.local.dir. Returns its descriptor, or -1 with
 * `err` set. */
int vonk_s3_download(const char *path, const vonk_settings *settings, vonk_error *err);
/* Makes or replaces an object, in one request. */
vonk_status vonk_s3_put(const char *path, vonk_str bytes, const vonk_settings *settings, vonk_error *err);
/* The same from the start of a file that nobody shortens. `len` is not 0. */
vonk_status vonk_s3_put_file(const char *path, int fd, size_t len, const vonk_settings *settings, vonk_error *err);
/* It only warns if it cannot. */
void vonk_s3_remove(const char *path, bool is_folder, const vonk_settings *settings);

#endif
