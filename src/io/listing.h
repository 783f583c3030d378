/* From what a user typed as an input path to a list of files. */
#ifndef VONK_IO_LISTING_H
#define VONK_IO_LISTING_H

#include "io/fs.h"

/* The items of a comma list keep their order, and each item's files are sorted by path.
 * `s3` is resolved from the settings if a path needs it, and must outlast the files. */
vonk_status vonk_list_files(const char *typed, const vonk_settings *settings, vonk_s3_config *s3, vonk_file_list *list,
                            vonk_error *err);

#endif
