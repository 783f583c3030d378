#include "io/s3/http.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <strings.h>

#include "base/thread.h"
#include "base/util.h"
#include "io/s3/curl.h"

enum {
    RECEIVE_BYTES = 256 << 10,
    SEND_BYTES = 256 << 10,
    MOST_BODY_BYTES = 16 << 20, /* of a reply that is held whole */
    MOST_CONNECT_MS = 10000,
    KILL_CHECK_MS = 20,
    /* A killed task still waits this long for an answer, so that it learns of an upload that it has just started. */
    KILL_GRACE_MS = 200,
};

/* The system's authorities are in a folder, which is searched on demand, and in one file, which takes each connection
 * 30 ms to parse. So the file is left out until the folder has failed to vouch for a server. */
static atomic_bool needs_authority_file;

typedef struct {
    const vonk_s3_request *request;
    const vonk_s3_config *config;
    vonk_s3_reply *reply;
    vonk_connection connection;
    struct curl_slist *headers;
    bool skips_authority_file, untrusted;
    char detail[CURL_ERROR_SIZE];
} exchange;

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
    exchange *http = argument;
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

static size_t on_body(char *bytes, size_t size, size_t len, void *argument) {
    const exchange *http = argument;
    vonk_s3_reply *reply = http->reply;
    len *= size;
    if (http->request->into && reply->status / 100 == 2) {
        len = vonk_min(len, http->request->room - reply->received);
        memcpy(http->request->into + reply->received, bytes, len);
        reply->received += len;
        return len;
    }
    vonk_wire_put_raw(&reply->body, bytes, len);
    return reply->body.failed || reply->body.len > MOST_BODY_BYTES ? 0 : len;
}

static int on_socket(void *argument, curl_socket_t fd, curlsocktype purpose) {
    (void)argument, (void)purpose;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

/* False when out of memory. A NULL value adds nothing. */
static bool add_header(exchange *http, const char *start, const char *value) {
    if (!value) return true;
    char *line = NULL;
    if (asprintf(&line, "%s%s", start, value) < 0) return false;
    struct curl_slist *longer = vonk_curl.slist_append(http->headers, line);
    free(line);
    if (longer) http->headers = longer;
    return longer;
}

#define SET(option, value) (!vonk_curl.easy_setopt(http->connection.easy, CURLOPT_##option, value))

static bool set_signing(exchange *http) {
    char *const *text = http->config->text;
    if (!text[VONK_S3_ACCESS_KEY]) return true;
    char scope[128];
    (void)snprintf(scope, sizeof scope, "aws:amz:%s:s3", text[VONK_S3_REGION]);
    return SET(AWS_SIGV4, scope) && SET(USERNAME, text[VONK_S3_ACCESS_KEY]) &&
           SET(PASSWORD, text[VONK_S3_SECRET_KEY]) && add_header(http, "x-amz-content-sha256: ", "UNSIGNED-PAYLOAD") &&
           add_header(http, "x-amz-security-token: ", text[VONK_S3_SESSION_TOKEN]);
}

static bool set_method(exchange *http, const vonk_s3_request *request) {
    if (!strcmp(request->method, "HEAD")) return SET(NOBODY, 1L);
    if (!SET(CUSTOMREQUEST, request->method)) return false;
    if (*request->method != 'P') return true;
    return SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len) &&
           SET(POSTFIELDS, request->body.len ? request->body.at : "") &&
           add_header(http, "Content-Type: ", "application/octet-stream");
}

static bool set_options(exchange *http, const vonk_s3_request *request, const char *url) {
    const vonk_s3_config *config = http->config;
    const char *authorities = config->text[VONK_S3_CA_BUNDLE];
    return SET(URL, url) && SET(PATH_AS_IS, 1L) && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(NOSIGNAL, 1L) && SET(USERAGENT, "vonk") && SET(ERRORBUFFER, http->detail) &&
           SET(CONNECTTIMEOUT_MS, (long)vonk_min((size_t)config->timeout_ms, MOST_CONNECT_MS)) &&
           SET(BUFFERSIZE, (long)RECEIVE_BYTES) && SET(UPLOAD_BUFFERSIZE, (long)SEND_BYTES) &&
           SET(SOCKOPTFUNCTION, on_socket) && SET(SUPPRESS_CONNECT_HEADERS, 1L) && SET(HEADERFUNCTION, on_header) &&
           SET(HEADERDATA, http) && SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, http) &&
           ((!authorities && !http->skips_authority_file) || SET(CAINFO, authorities)) && set_method(http, request) &&
           set_signing(http) && add_header(http, "", request->headers[0]) &&
           add_header(http, "", request->headers[1]) && SET(HTTPHEADER, http->headers);
}

static vonk_status fail(exchange *http, const char *why, bool transient, vonk_error *err) {
    const char *endpoint = http->config->text[VONK_S3_ENDPOINT];
    bool answered = http->reply->status >= 200;
    http->reply->transient = transient;
    if (!answered) http->reply->status = 0;
    return vonk_error_set(err, VONK_EIO, "%s the S3 endpoint %s%s: %s",
                          answered ? "lost the answer of" : "cannot reach", endpoint ? "" : "of Amazon in ",
                          endpoint ? endpoint : http->config->text[VONK_S3_REGION], why);
}

static vonk_status outcome(exchange *http, CURLcode code, vonk_error *err) {
    if (!code || (http->request->into && http->reply->received == http->request->room)) return VONK_OK;
    if (code == CURLE_OUT_OF_MEMORY || http->reply->body.failed) return vonk_error_nomem(err);
    if (http->reply->body.len > MOST_BODY_BYTES) return fail(http, "it is over 16 MiB", false, err);
    http->untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    bool final = http->untrusted || code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
    return fail(http, *http->detail ? http->detail : vonk_curl.easy_strerror(code), !final, err);
}

static curl_off_t moved_bytes(const exchange *http) {
    curl_off_t sent = 0, received = 0;
    vonk_curl.easy_getinfo(http->connection.easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    vonk_curl.easy_getinfo(http->connection.easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    return sent + received;
}

static vonk_status run(exchange *http, vonk_error *err) {
    CURLM *multi = http->connection.multi;
    vonk_s3_client client = http->request->client;
    int64_t started_ms = vonk_now_ms(), heard_ms = started_ms;
    for (curl_off_t moved = 0;;) {
        int running = 0;
        if (vonk_curl.multi_perform(multi, &running)) return vonk_error_nomem(err);
        if (!running) {
            const CURLMsg *message = vonk_curl.multi_info_read(multi, &running);
            return outcome(http, message ? message->data.result : CURLE_RECV_ERROR, err);
        }
        int64_t now_ms = vonk_now_ms();
        if (moved != moved_bytes(http)) heard_ms = now_ms;
        moved = moved_bytes(http);
        if (now_ms - heard_ms > http->config->timeout_ms)
            return fail(http, "it was silent for all of spark.hadoop.fs.s3a.connection.timeout", true, err);
        if ((http->request->into || now_ms - started_ms > KILL_GRACE_MS) && vonk_s3_wait(client, 0, err))
            return err->status;
        if (vonk_curl.multi_poll(multi, NULL, 0, KILL_CHECK_MS, NULL)) return vonk_error_nomem(err);
    }
}

static vonk_status attempt(const vonk_s3_request *request, vonk_s3_reply *reply, bool *again, vonk_error *err) {
    exchange http = {request, request->client.config, .reply = reply};
    http.skips_authority_file = !http.config->text[VONK_S3_CA_BUNDLE] && !needs_authority_file;
    if (vonk_s3_wait(request->client, 0, err) || vonk_connection_take(&http.connection, err)) return err->status;
    char *url = vonk_s3_url(http.config, vonk_s3_bucket(request->path),
                            request->on_bucket ? "" : vonk_s3_key(request->path), request->query);
    bool begun = url && set_options(&http, request, url) &&
                 !vonk_curl.multi_add_handle(http.connection.multi, http.connection.easy);
    vonk_status status =
        begun ? run(&http, err) : vonk_error_set(err, VONK_ENOMEM, "out of memory, or libcurl is older than 7.88");
    vonk_connection_give_back(http.connection);
    vonk_curl.slist_free_all(http.headers);
    free(url);
    *again = http.untrusted && http.skips_authority_file;
    return status;
}

vonk_status vonk_http_exchange(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err) {
    bool again = false;
    vonk_status status = attempt(request, reply, &again, err);
    if (!again) return status;
    needs_authority_file = true;
    return attempt(request, reply, &again, err);
}

static bool is_set(const atomic_bool *flag) { return flag && *flag; }

vonk_status vonk_s3_wait(vonk_s3_client client, int64_t wait_ms, vonk_error *err) {
    /* A kill only sets a flag, so there is nothing to wait on. */
    for (int64_t end_ms = vonk_now_ms() + wait_ms; !is_set(client.killed) && !is_set(client.abandoned);) {
        int64_t left_ms = end_ms - vonk_now_ms();
        if (left_ms <= 0) return VONK_OK;
        poll(NULL, 0, (int)vonk_min((size_t)left_ms, KILL_CHECK_MS));
    }
    return vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
}
