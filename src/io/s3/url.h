/* S3 paths and the URLs behind them. A path is s3://BUCKET/KEY or s3a://BUCKET/KEY, with the key as it is: % is a %. */
#ifndef VONK_IO_S3_URL_H
#define VONK_IO_S3_URL_H

#include "io/s3/config.h"

enum { VONK_S3_MOST_KEY_BYTES = 1024, VONK_S3_MOST_BUCKET_BYTES = 255, VONK_S3_PATH_BYTES = 1296 };

bool vonk_is_s3(const char *path);
/* A path that passes, and so fits in VONK_S3_PATH_BYTES, may be given to the others. */
vonk_status vonk_s3_check_path(const char *path, vonk_error *err);
vonk_str vonk_s3_bucket(const char *path);
/* Inside `path`; empty for a bucket. */
const char *vonk_s3_key(const char *path);

typedef struct {
    const char *name, *value; /* left out if the value is NULL */
} vonk_s3_parameter;

/* From malloc; NULL when out of memory. libcurl signs it as it stands, so `query` must be sorted by name. It ends with
 * a NULL name, and may be NULL. */
char *vonk_s3_url(const vonk_s3_config *config, vonk_str bucket, const char *key, const vonk_s3_parameter *query);

/* Decodes a key of a listing, in place. False if it is malformed or holds a zero byte. */
bool vonk_s3_unescape(char *text);

#endif
