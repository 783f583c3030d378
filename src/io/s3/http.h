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
    /* If set, the body of a success goes here and not into the reply, and is cut off where the room ends. */
    char *into;
    size_t room;
} vonk_s3_request;

/* Start from zero, and free it whatever the outcome. Headers that are absent or too long are empty. */
typedef struct {
    long status; /* 0 if no answer came */
    char etag[VONK_S3_ETAG_BYTES], length[24], range[80], region[64], writer[64];
    vonk_wire_out body;
    size_t received; /* of the request's room, also after a failure */
    vonk_xml xml;
    bool transient; /* it failed, but another attempt may not */
} vonk_s3_reply;

/* Zeroes it. */
void vonk_s3_reply_free(vonk_s3_reply *reply);

/* It fails only if the whole reply does not come, whatever its status. */
vonk_status vonk_http_exchange(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err);

/* Waits, but fails with VONK_ECANCELLED soon after the client's task is killed. */
vonk_status vonk_s3_wait(vonk_s3_client client, int64_t wait_ms, vonk_error *err);

#endif
