/* Open local files, for fs.c. */
#ifndef VONK_IO_FS_LOCAL_H
#define VONK_IO_FS_LOCAL_H

#include "io/fs.h"

vonk_status vonk_local_open(vonk_file *file, const vonk_file_info *info, vonk_error *err);
vonk_status vonk_local_read(const vonk_file *file, void *bytes, size_t len, uint64_t offset, vonk_error *err);
void vonk_local_close(const vonk_file *file);

#endif
