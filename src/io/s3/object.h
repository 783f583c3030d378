/* Reading an object as it was listed. */
#ifndef VONK_IO_S3_OBJECT_H
#define VONK_IO_S3_OBJECT_H

#include "io/fs.h"

/* It makes no request yet. NULL when out of memory. */
vonk_s3_object *vonk_s3_object_open(const vonk_file_info *info, const atomic_bool *killed);
/* As vonk_file_read and vonk_file_read_on. */
vonk_status vonk_s3_object_peek(vonk_s3_object *object, char *bytes, size_t len, uint64_t offset, vonk_error *err);
vonk_status vonk_s3_object_read(vonk_s3_object *object, char *bytes, size_t len, uint64_t offset, uint64_t end,
                                vonk_error *err);
void vonk_s3_object_close(vonk_s3_object *object);

#endif
