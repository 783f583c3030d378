/* Reading an object as it was listed. */
#ifndef VONK_IO_S3_OBJECT_H
#define VONK_IO_S3_OBJECT_H

#include "io/fs.h"

/* One request, and more if its body is cut. The config is the file's, whatever the client has. */
vonk_status vonk_s3_read_range(vonk_s3_client client, const vonk_file_info *file, char *bytes, size_t len,
                               uint64_t offset, vonk_error *err);

#endif
