/* Keys seen as files and folders, by the rules of local ones. */
#ifndef VONK_IO_S3_FOLDERS_H
#define VONK_IO_S3_FOLDERS_H

#include "io/fs.h"

/* Whether there is such an object, or any key in such a folder. */
vonk_status vonk_s3_exists(vonk_s3_client client, const char *path, bool *exists, vonk_error *err);
/* The same for an object alone. */
vonk_status vonk_s3_is_object(vonk_s3_client client, const char *path, bool *exists, vonk_error *err);
/* As vonk_fs_list and vonk_fs_list_matches. The files point to the client's config. */
vonk_status vonk_s3_list(vonk_s3_client client, const char *path, vonk_file_list *list, vonk_error *err);
vonk_status vonk_s3_list_matches(vonk_s3_client client, const char *pattern, vonk_file_list *list, bool *matched,
                                 vonk_error *err);
/* Every key in a folder and below, hidden or not. */
vonk_status vonk_s3_list_tree(vonk_s3_client client, const char *dir, vonk_file_list *list, vonk_error *err);

/* Deletes an object, or with an `upload_id` aborts that upload to it. It is no failure if that is gone already. */
vonk_status vonk_s3_delete(vonk_s3_client client, const char *path, const char *upload_id, vonk_error *err);
/* Deletes every key in a folder. */
vonk_status vonk_s3_remove_tree(vonk_s3_client client, const char *dir, vonk_error *err);

#endif
