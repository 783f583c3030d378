/* The transfer runs on the caller's thread, and only while the caller waits. In between, the socket's buffer fills. */
#include "io/s3/http.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>

#include "base/thread.h"
#include "base/util.h"
#include "io/s3/curl.h"

enum {
    RECEIVE_BYTES = 64 << 10,
    SEND_BYTES = 256 << 10,
    MOST_BODY_BYTES = 16 << 20, /* of a reply that is held whole */
    MOST_CONNECT_MS = 10000,
    KILL_CHECK_MS = 20,
    /* A killed task still waits this long for an answer, so that it learns of an upload that it has just started. */
    KILL_GRACE_MS = 200,
};

struct vonk_http {
    vonk_s3_client client;
    vonk_s3_reply *reply;
    vonk_connection connection;
    struct curl_slist *headers;
    bool done, paused;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];

    /* While streaming, bytes go to `into`, and the rest of the piece that fills it waits in the reply's body. */
    bool streams;
    char *into;
    size_t room, taken;
};

void vonk_s3_reply_free(vonk_s3_reply *reply) {
    free(reply->body.at);
    vonk_xml_free(&reply->xml);
    *reply = (vonk_s3_reply){0};
}

static void keep_header(vonk_str line, const char *name, char *value, size_t room) {
    size_t start = strlen(name);
    if (line.len < start || strncasecmp(line.at, name, start) != 0) return;
    while (start < line.len && line.at[start] == ' ') start++;
    while (line.len > start && (unsigned char)line.at[line.len - 1] <= ' ') line.len--;
    *(char *)mempcpy(value, line.at + start, line.len - start < room ? line.len - start : 0) = '\0';
}

static size_t on_header(char *text, size_t size, size_t len, void *argument) {
    vonk_http *http = argument;
    vonk_s3_reply *reply = http->reply;
    vonk_str line = {text, size * len};
    vonk_curl.easy_getinfo(http->connection.easy, CURLINFO_RESPONSE_CODE, &reply->status);
    keep_header(line, "etag:", reply->etag, sizeof reply->etag);
    keep_header(line, "content-length:", reply->length, sizeof reply->length);
    keep_header(line, "content-range:", reply->range, sizeof reply->range);
    keep_header(line, "x-amz-bucket-region:", reply->region, sizeof reply->region);
    keep_header(line, "x-amz-meta-vonk-writer:", reply->writer, sizeof reply->writer);
    return line.len;
}

static size_t deliver(vonk_http *http, const char *bytes, size_t len) {
    len = vonk_min(len, http->room);
    if (len) http->into = mempcpy(http->into, bytes, len);
    http->room -= len;
    return len;
}

static size_t on_body(char *bytes, size_t size, size_t len, void *argument) {
    vonk_http *http = argument;
    vonk_wire_out *body = &http->reply->body;
    bool streams = http->streams && http->reply->status / 100 == 2;
    if (streams && !http->room) {
        http->paused = true;
        return CURL_WRITEFUNC_PAUSE;
    }
    len *= size;
    size_t used = streams ? deliver(http, bytes, len) : 0;
    if (used < len) vonk_wire_put_raw(body, bytes + used, len - used);
    return body->failed || body->len > MOST_BODY_BYTES ? 0 : len;
}

static int on_socket(void *argument, curl_socket_t fd, curlsocktype purpose) {
    (void)argument, (void)purpose;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

/* False when out of memory. A NULL value adds nothing. */
static bool add_header(vonk_http *http, const char *start, const char *value) {
    if (!value) return true;
    char *line = NULL;
    if (asprintf(&line, "%s%s", start, value) < 0) return false;
    struct curl_slist *longer = vonk_curl.slist_append(http->headers, line);
    free(line);
    if (longer) http->headers = longer;
    return longer;
}

#define SET(option, value) (!vonk_curl.easy_setopt(http->connection.easy, CURLOPT_##option, value))

static bool set_signing(vonk_http *http) {
    char *const *text = http->client.config->text;
    if (!text[VONK_S3_ACCESS_KEY]) return true;
    char scope[128];
    (void)snprintf(scope, sizeof scope, "aws:amz:%s:s3", text[VONK_S3_REGION]);
    return SET(AWS_SIGV4, scope) && SET(USERNAME, text[VONK_S3_ACCESS_KEY]) &&
           SET(PASSWORD, text[VONK_S3_SECRET_KEY]) && add_header(http, "x-amz-content-sha256: ", "UNSIGNED-PAYLOAD") &&
           add_header(http, "x-amz-security-token: ", text[VONK_S3_SESSION_TOKEN]);
}

static bool set_method(vonk_http *http, const vonk_s3_request *request) {
    if (!strcmp(request->method, "HEAD")) return SET(NOBODY, 1L);
    if (!SET(CUSTOMREQUEST, request->method)) return false;
    if (*request->method != 'P') return true;
    return SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len) &&
           SET(POSTFIELDS, request->body.len ? request->body.at : "") &&
           add_header(http, "Content-Type: ", "application/octet-stream");
}

static bool set_options(vonk_http *http, const vonk_s3_request *request, const char *url) {
    const vonk_s3_config *config = http->client.config;
    const char *authorities = config->text[VONK_S3_CA_BUNDLE];
    return SET(URL, url) && SET(PATH_AS_IS, 1L) && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(NOSIGNAL, 1L) && SET(USERAGENT, "vonk") && SET(ERRORBUFFER, http->detail) &&
           SET(CONNECTTIMEOUT_MS, (long)vonk_min((size_t)config->timeout_ms, MOST_CONNECT_MS)) &&
           SET(BUFFERSIZE, (long)RECEIVE_BYTES) && SET(UPLOAD_BUFFERSIZE, (long)SEND_BYTES) &&
           SET(SOCKOPTFUNCTION, on_socket) && SET(SUPPRESS_CONNECT_HEADERS, 1L) && SET(HEADERFUNCTION, on_header) &&
           SET(HEADERDATA, http) && SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, http) &&
           (!authorities || SET(CAINFO, authorities)) && set_method(http, request) && set_signing(http) &&
           add_header(http, "", request->headers[0]) && add_header(http, "", request->headers[1]) &&
           SET(HTTPHEADER, http->headers);
}

vonk_http *vonk_http_begin(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err) {
    vonk_connection connection;
    if (vonk_s3_wait(request->client, 0, err) || vonk_connection_take(&connection, err)) return NULL;
    vonk_http *http = malloc(sizeof *http);
    char *url = vonk_s3_url(request->client.config, vonk_s3_bucket(request->path),
                            request->on_bucket ? "" : vonk_s3_key(request->path), request->query);
    if (http) *http = (vonk_http){.client = request->client, .reply = reply, .connection = connection};
    bool begun = http && url && set_options(http, request, url) &&
                 !vonk_curl.multi_add_handle(connection.multi, connection.easy);
    free(url);
    if (begun) return http;
    vonk_error_set(err, VONK_ENOMEM, "out of memory, or libcurl is older than 7.88");
    if (!http) vonk_connection_give_back(connection);
    vonk_http_end(http);
    return NULL;
}

static vonk_status fail(vonk_http *http, const char *why, bool transient, vonk_error *err) {
    const char *endpoint = http->client.config->text[VONK_S3_ENDPOINT];
    bool answered = http->reply->status >= 200;
    http->reply->transient = transient;
    if (!answered) http->reply->status = 0;
    return vonk_error_set(err, VONK_EIO, "%s the S3 endpoint %s%s: %s",
                          answered ? "lost the answer of" : "cannot reach", endpoint ? "" : "of Amazon in ",
                          endpoint ? endpoint : http->client.config->text[VONK_S3_REGION], why);
}

static vonk_status outcome(vonk_http *http, vonk_error *err) {
    CURLcode code = http->result;
    if (!code) return VONK_OK;
    if (code == CURLE_OUT_OF_MEMORY || http->reply->body.failed) return vonk_error_nomem(err);
    if (http->reply->body.len > MOST_BODY_BYTES) return fail(http, "it is over 16 MiB", false, err);
    bool final = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                 code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
    return fail(http, *http->detail ? http->detail : vonk_curl.easy_strerror(code), !final, err);
}

static curl_off_t moved_bytes(const vonk_http *http) {
    curl_off_t sent = 0, received = 0;
    vonk_curl.easy_getinfo(http->connection.easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    vonk_curl.easy_getinfo(http->connection.easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    return sent + received;
}

/* Until the reply ends or the room is filled. The clock for silence starts anew, since a task may pause for long. */
static vonk_status run(vonk_http *http, vonk_error *err) {
    CURLM *multi = http->connection.multi;
    int64_t started_ms = vonk_now_ms(), heard_ms = started_ms;
    for (curl_off_t moved = 0; !http->done;) {
        int running = 0;
        if (vonk_curl.multi_perform(multi, &running)) return vonk_error_nomem(err);
        if (!running) {
            const CURLMsg *message = vonk_curl.multi_info_read(multi, &running);
            http->result = message ? message->data.result : CURLE_RECV_ERROR;
            http->done = true;
        }
        if (http->done || (http->streams && !http->room)) break;

        int64_t now_ms = vonk_now_ms();
        if (moved != moved_bytes(http)) heard_ms = now_ms;
        moved = moved_bytes(http);
        if (now_ms - heard_ms > http->client.config->timeout_ms)
            return fail(http, "it was silent for all of spark.hadoop.fs.s3a.connection.timeout", true, err);
        if (now_ms - started_ms > KILL_GRACE_MS && vonk_s3_wait(http->client, 0, err)) return err->status;
        if (vonk_curl.multi_poll(multi, NULL, 0, KILL_CHECK_MS, NULL)) return vonk_error_nomem(err);
    }
    return http->streams && !http->room ? VONK_OK : outcome(http, err);
}

vonk_status vonk_http_finish(vonk_http *http, vonk_error *err) { return run(http, err); }

vonk_status vonk_http_read(vonk_http *http, char *bytes, size_t len, size_t *got, vonk_error *err) {
    vonk_wire_out *waiting = &http->reply->body;
    http->streams = true;
    http->into = bytes;
    http->room = len;
    if (waiting->len) http->taken += deliver(http, waiting->at + http->taken, waiting->len - http->taken);
    if (http->taken == waiting->len) http->taken = waiting->len = 0;
    vonk_status status = VONK_OK;
    if (http->room && http->paused) {
        http->paused = false;
        if (vonk_curl.easy_pause(http->connection.easy, CURLPAUSE_CONT)) status = fail(http, "it broke", true, err);
        if (!status) status = run(http, err);
    } else if (http->room) {
        status = run(http, err);
    }
    *got = len - http->room;
    http->room = 0;
    return waiting->failed ? vonk_error_nomem(err) : status;
}

void vonk_http_end(vonk_http *http) {
    if (!http) return;
    vonk_connection_give_back(http->connection);
    vonk_curl.slist_free_all(http->headers);
    free(http);
}

vonk_status vonk_s3_wait(vonk_s3_client client, int64_t wait_ms, vonk_error *err) {
    /* A kill only sets a flag, so there is nothing to wait on. */
    for (int64_t end_ms = vonk_now_ms() + wait_ms; !client.killed || !*client.killed;) {
        int64_t left_ms = end_ms - vonk_now_ms();
        if (left_ms <= 0) return VONK_OK;
        poll(NULL, 0, (int)vonk_min((size_t)left_ms, KILL_CHECK_MS));
    }
    return vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
}
