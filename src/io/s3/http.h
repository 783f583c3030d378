/* One attempt at one signed request, through libcurl, on a connection that is kept for the next. */
#ifndef VONK_IO_S3_HTTP_H
#define VONK_IO_S3_HTTP_H

#include "io/s3/url.h"
#include "io/s3/xml.h"

enum { VONK_S3_ETAG_BYTES = 256 };

typedef struct {
    vonk_s3_client client;
    const char *method;
    const char *path;
    const vonk_s3_parameter *query; /* see vonk_s3_url */
    bool on_bucket;                 /* leave the path's key out */
    const char *headers[2];         /* "Name: value", or NULL */
    vonk_str body;                  /* of a PUT or POST */
    const char *answer;             /* the root of the XML that success brings, if any */
} vonk_s3_request;

/* Start from zero, and free it whatever the outcome. Headers that are absent or too long are empty. */
typedef struct {
    long status; /* 0 if no answer came */
    char etag[VONK_S3_ETAG_BYTES], length[24], range[80], region[64], writer[64];
    vonk_wire_out body;
    vonk_xml xml;
    bool transient; /* it failed, but another attempt may not */
} vonk_s3_reply;

/* Zeroes it. */
void vonk_s3_reply_free(vonk_s3_reply *reply);

typedef struct vonk_http vonk_http;

/* Of the request, only the body must stay; so must the reply. NULL, with `err` set, on failure. */
vonk_http *vonk_http_begin(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err);
/* Waits for the whole reply. It fails only if that does not come, whatever its status. */
vonk_status vonk_http_finish(vonk_http *http, vonk_error *err);
/* Or takes the next bytes of a successful reply: fewer than `len` only at its end or on failure. Any other reply is
 * finished. */
vonk_status vonk_http_read(vonk_http *http, char *bytes, size_t len, size_t *got, vonk_error *err);
/* At any point. Accepts NULL. */
void vonk_http_end(vonk_http *http);

/* Waits, but fails with VONK_ECANCELLED soon after the client's task is killed. */
vonk_status vonk_s3_wait(vonk_s3_client client, int64_t wait_ms, vonk_error *err);

#endif
