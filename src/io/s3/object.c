/* A range is one request, whose body is taken as the task needs it. Small looks, such as for a line's end, are served
 * from a window, so that several near each other cost one request. */
#include "io/s3/object.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "io/s3/request.h"

enum { LEAST_WINDOW_BYTES = 32 << 10, MOST_WINDOW_BYTES = 1 << 20 };

struct vonk_s3_object {
    const vonk_file_info *info;
    vonk_s3_client client;

    vonk_http *http; /* NULL between requests */
    vonk_s3_reply reply;
    uint64_t first, next, end; /* of the open request */

    VONK_VEC(char) window;
    uint64_t window_offset;
};

vonk_s3_object *vonk_s3_object_open(const vonk_file_info *info, const atomic_bool *killed) {
    vonk_s3_object *object = malloc(sizeof *object);
    if (object) *object = (vonk_s3_object){.info = info, .client = {info->s3, killed}};
    return object;
}

static void end_request(vonk_s3_object *object) {
    vonk_http_end(object->http);
    object->http = NULL;
    vonk_s3_reply_free(&object->reply);
}

static bool begin_request(vonk_s3_object *object, vonk_error *err) {
    char range[64], tag[VONK_S3_ETAG_BYTES + 16];
    (void)snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64, object->next, object->end - 1);
    (void)snprintf(tag, sizeof tag, "If-Match: %s", object->info->etag);
    object->first = object->next;
    vonk_s3_request request = {object->client, "GET", object->info->path, .headers = {range, tag}};
    return (object->http = vonk_http_begin(&request, &object->reply, err));
}

static bool same_tag(const char *a, const char *b) {
    a += *a == '"';
    b += *b == '"';
    return strcspn(a, "\"") == strcspn(b, "\"") && !strncmp(a, b, strcspn(a, "\""));
}

/* A server, or a proxy before it, may ignore either header. */
static vonk_status check_reply(vonk_s3_object *object, vonk_error *err) {
    vonk_s3_reply *reply = &object->reply;
    bool success = reply->status / 100 == 2;
    char range[40];
    int len = snprintf(range, sizeof range, "bytes %" PRIu64 "-", object->first);
    if (success && (!*reply->etag || same_tag(reply->etag, object->info->etag))) {
        if (reply->status == 206 ? !strncmp(reply->range, range, (size_t)len) : !object->first) return VONK_OK;
        reply->transient = false;
        return vonk_error_set(err, VONK_EIO, "the server did not send the range that was asked for");
    }
    if (!success && reply->status != 404 && reply->status != 412 && reply->status != 416)
        return vonk_s3_judge(&(vonk_s3_request){object->client, .path = object->info->path}, reply, err);
    reply->transient = false;
    return vonk_error_set(err, VONK_EIO, "it %s during the job", reply->status == 404 ? "was deleted" : "changed");
}

/* *got counts only bytes that can be trusted, and may be more than 0 on failure. */
static vonk_status read_once(vonk_s3_object *object, char *bytes, size_t len, size_t *got, vonk_error *err) {
    size_t came = 0;
    if (!object->http && !begin_request(object, err)) return err->status;
    vonk_status status = vonk_http_read(object->http, bytes, len, &came, err);
    if (status && !came) return status;
    if (check_reply(object, err)) return err->status;
    *got = came;
    if (status || came == len) return status;
    object->reply.transient = true;
    return vonk_error_set(err, VONK_EIO, "the server's answer ended early");
}

static vonk_status read_range(vonk_s3_object *object, char *bytes, size_t len, uint64_t offset, uint64_t end,
                              vonk_error *err) {
    if (object->next != offset || object->end != end) end_request(object);
    object->next = offset;
    object->end = end;
    vonk_error cause;
    for (int64_t failures = 0; len;) {
        size_t got = 0;
        vonk_status status = read_once(object, bytes, len, &got, &cause);
        bytes += got;
        len -= got;
        object->next += got;
        if (!status) break;
        /* A request that brought something starts the count anew, so a long range survives any number of cuts. */
        failures = object->http && object->next > object->first ? 1 : failures + 1;
        bool again = vonk_s3_try_again(object->client, &object->reply, failures, &cause);
        end_request(object);
        if (!again) return vonk_error_set(err, cause.status, "cannot read %s: %s", object->info->path, cause.message);
    }
    if (object->next == end) end_request(object);
    return VONK_OK;
}

static bool copy_from_window(const vonk_s3_object *object, char *bytes, size_t len, uint64_t offset) {
    bool inside = offset >= object->window_offset && offset + len <= object->window_offset + object->window.len;
    if (inside && len) memcpy(bytes, object->window.at + (offset - object->window_offset), len);
    return inside || !len;
}

vonk_status vonk_s3_object_read(vonk_s3_object *object, char *bytes, size_t len, uint64_t offset, uint64_t end,
                                vonk_error *err) {
    return copy_from_window(object, bytes, len, offset) ? VONK_OK : read_range(object, bytes, len, offset, end, err);
}

vonk_status vonk_s3_object_peek(vonk_s3_object *object, char *bytes, size_t len, uint64_t offset, vonk_error *err) {
    if (copy_from_window(object, bytes, len, offset)) return VONK_OK;
    /* It doubles while it is walked through, as in search of the end of a long line. */
    bool walking = offset - object->window_offset <= object->window.len;
    size_t size = vonk_clamp(walking ? 2 * object->window.len : 0, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES);
    size = vonk_min(vonk_max(size, len), object->info->bytes - offset);
    object->window.len = 0;
    if (!vonk_vec_reserve(&object->window, size)) return vonk_error_nomem(err);
    if (read_range(object, object->window.at, size, offset, offset + size, err)) return err->status;
    object->window_offset = offset;
    object->window.len = size;
    copy_from_window(object, bytes, len, offset);
    return VONK_OK;
}

void vonk_s3_object_close(vonk_s3_object *object) {
    end_request(object);
    vonk_vec_free(&object->window);
    free(object);
}
