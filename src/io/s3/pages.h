/* Listings of keys and of open uploads, a page at a time. */
#ifndef VONK_IO_S3_PAGES_H
#define VONK_IO_S3_PAGES_H

#include "io/s3/request.h"

typedef enum { VONK_S3_OBJECT, VONK_S3_FOLDER, VONK_S3_UPLOAD } vonk_s3_kind;

typedef struct {
    vonk_s3_kind kind;
    char path[VONK_S3_PATH_BYTES]; /* a folder's ends in a slash */
    const char *tag;               /* an object's ETag, or an upload's id */
    uint64_t bytes;
    uint64_t modified; /* as the number YYYYMMDDhhmmss; 0 if the server did not say */
} vonk_s3_entry;

typedef enum { VONK_S3_CHILDREN, VONK_S3_DESCENDANTS, VONK_S3_FIRST_KEY, VONK_S3_UPLOADS } vonk_s3_scope;

typedef struct {
    vonk_s3_scope scope;
    const char *prefix; /* a path; all that is visited starts with it */
    vonk_status (*visit)(void *argument, const vonk_s3_entry *entry, vonk_error *err);
    void *argument;
} vonk_s3_listing;

vonk_status vonk_s3_list_pages(vonk_s3_client client, const vonk_s3_listing *listing, vonk_error *err);
/* The half of that which needs no server. It decodes the page's keys in place. */
vonk_status vonk_s3_visit_page(vonk_xml *page, const vonk_s3_listing *listing, vonk_error *err);

/* Digits only. */
bool vonk_s3_parse_size(const char *text, uint64_t *bytes);

#endif
