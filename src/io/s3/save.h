/* Output without a rename. Each run of a task uploads to its part's final key and leaves the upload open, which keeps
 * it invisible. The driver completes one for each part, writes _SUCCESS, and aborts the rest. */
#ifndef VONK_IO_S3_SAVE_H
#define VONK_IO_S3_SAVE_H

#include "base/buffer.h"
#include "io/s3/url.h"

typedef struct {
    vonk_s3_config config;
    const char *target;             /* with no trailing slash */
    const char *prefix, *extension; /* of its parts' names */
    const char *run;                /* random; marks this save's objects */
    /* Only on the driver. */
    size_t parts;
    bool overwrites;
} vonk_s3_save;

/* Fails with VONK_EEXIST if anything is at the target, but for a folder that it overwrites. */
vonk_status vonk_s3_check_target(const vonk_s3_save *save, vonk_error *err);
/* One receipt for each part. If it fails, it deletes the parts that had appeared, unless it overwrites. */
vonk_status vonk_s3_commit(const vonk_s3_save *save, const vonk_str *receipts, vonk_error *err);
/* Aborts every open upload of a part, whoever started it. What it cannot abort, it warns of. */
void vonk_s3_sweep(const vonk_s3_save *save);

typedef struct {
    char text[VONK_S3_PATH_BYTES];
} vonk_s3_path;
vonk_s3_path vonk_s3_part_path(const vonk_s3_save *save, size_t partition);

typedef struct {
    const vonk_s3_save *save;
    size_t partition;
    vonk_memory *memory;
    size_t ahead_bytes;        /* that may be on their way while the task goes on */
    const atomic_bool *killed; /* may be NULL */
} vonk_s3_upload_config;

/* One run of a task writing its part. */
typedef struct vonk_s3_upload vonk_s3_upload;

/* It makes no request yet. NULL when out of memory. */
vonk_s3_upload *vonk_s3_upload_create(const vonk_s3_upload_config *config);
vonk_status vonk_s3_upload_append(vonk_s3_upload *upload, const char *bytes, size_t len, vonk_error *err);
vonk_status vonk_s3_upload_finish(vonk_s3_upload *upload, vonk_error *err);
/* Once it has finished: the partition, the upload's id, and each piece's ETag. */
vonk_str vonk_s3_upload_receipt(const vonk_s3_upload *upload);
/* Aborts it, unless it was finished. Accepts NULL. */
void vonk_s3_upload_free(vonk_s3_upload *upload);

#endif
