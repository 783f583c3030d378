/* Requests that are tried again, and whose failures are put in plain words. */
#ifndef VONK_IO_S3_REQUEST_H
#define VONK_IO_S3_REQUEST_H

#include "io/s3/http.h"

/* `err` is touched only if the last attempt fails. Free the reply whatever the outcome. */
vonk_status vonk_s3_call(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err);

/* Its two halves, for a caller that resumes. The first reads a whole reply's XML, and fails unless it is a success. */
vonk_status vonk_s3_judge(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err);
/* After `failures` in a row, the last with this reply and `cause`: backs off and is true, or completes `cause`. */
bool vonk_s3_try_again(vonk_s3_client client, const vonk_s3_reply *reply, int64_t failures, vonk_error *cause);

#endif
