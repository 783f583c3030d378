#include "io/s3/object.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/s3/request.h"

static bool same_tag(const char *a, const char *b) {
    a += *a == '"';
    b += *b == '"';
    return strcspn(a, "\"") == strcspn(b, "\"") && !strncmp(a, b, strcspn(a, "\""));
}

/* A server, or a proxy before it, may ignore either header. */
static vonk_status check_reply(const vonk_s3_request *request, const vonk_file_info *file, uint64_t offset,
                               vonk_s3_reply *reply, vonk_error *err) {
    bool success = reply->status / 100 == 2;
    char range[40];
    int len = snprintf(range, sizeof range, "bytes %" PRIu64 "-", offset);
    if (success && (!*reply->etag || same_tag(reply->etag, file->etag))) {
        if (reply->status == 206 ? !strncmp(reply->range, range, (size_t)len) : !offset) return VONK_OK;
        reply->transient = false;
        return vonk_error_set(err, VONK_EIO, "the server did not send the range that was asked for");
    }
    if (!success && reply->status != 404 && reply->status != 412 && reply->status != 416)
        return vonk_s3_judge(request, reply, err);
    reply->transient = false;
    return vonk_error_set(err, VONK_EIO, "it %s during the job", reply->status == 404 ? "was deleted" : "changed");
}

/* Afterwards reply->received counts only bytes that can be trusted, and may be more than 0 on failure. */
static vonk_status read_once(vonk_s3_request request, const vonk_file_info *file, uint64_t offset, vonk_s3_reply *reply,
                             vonk_error *err) {
    char range[64], tag[VONK_S3_ETAG_BYTES + 16];
    (void)snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, offset, offset + request.room - 1);
    (void)snprintf(tag, sizeof tag, "If-Match: %s", file->etag);
    request.headers[0] = range;
    request.headers[1] = tag;
    vonk_status status = vonk_http_exchange(&request, reply, err);
    if (status && !reply->received) return status;
    if (check_reply(&request, file, offset, reply, err)) {
        reply->received = 0;
        return err->status;
    }
    if (status || reply->received == request.room) return status;
    reply->transient = true;
    return vonk_error_set(err, VONK_EIO, "the server's answer ended early");
}

vonk_status vonk_s3_read_range(vonk_s3_client client, const vonk_file_info *file, char *bytes, size_t len,
                               uint64_t offset, vonk_error *err) {
    client.config = file->s3;
    vonk_s3_request request = {client, "GET", file->path, .room = len};
    request.into = bytes;
    vonk_error cause;
    for (int64_t failures = 0; request.room;) {
        vonk_s3_reply reply = {0};
        vonk_status status = read_once(request, file, offset + (len - request.room), &reply, &cause);
        request.into += reply.received;
        request.room -= reply.received;
        /* A request that brought something starts the count anew, so a range survives any number of cuts. */
        failures = reply.received ? 1 : failures + 1;
        bool goes_on = !status || vonk_s3_try_again(client, &reply, failures, &cause);
        vonk_s3_reply_free(&reply);
        if (!goes_on) return vonk_error_set(err, cause.status, "cannot read %s: %s", file->path, cause.message);
    }
    return VONK_OK;
}
