#include "io/s3/request.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"

enum { FIRST_WAIT_MS = 50, MOST_WAIT_MS = 10000 };

static bool is_among(const char *code, const char *words) {
    char spaced[64];
    return (size_t)snprintf(spaced, sizeof spaced, " %s ", code) < sizeof spaced && strstr(words, spaced);
}

/* The server's own words, unless they repeat a key. */
static const char *said(const vonk_s3_config *config, const vonk_s3_reply *reply, const char *field) {
    const char *text = vonk_xml_text(&reply->xml, 0, field);
    for (size_t i = 0; text && i <= VONK_S3_SESSION_TOKEN; i++)
        if (config->text[i] && strstr(text, config->text[i])) return "";
    return text ? text : "";
}

static vonk_status explain(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err) {
    const vonk_s3_config *config = request->client.config;
    const char *code = vonk_xml_text(&reply->xml, 0, "Code"), *ours = config->text[VONK_S3_REGION];
    const char *region = *reply->region ? reply->region : vonk_xml_text(&reply->xml, 0, "Region");
    vonk_str bucket = vonk_s3_bucket(request->path);
    long status = reply->status;
    if (!code) code = "";
    reply->transient = status / 100 == 2 || status == 408 || status == 429 || (status >= 500 && status != 501) ||
                       is_among(code, " RequestTimeout ConditionalRequestConflict OperationAborted ");

    if (region && *region && strcmp(region, ours) != 0 && (status / 100 == 3 || status == 400) &&
        (!*code || is_among(code, " PermanentRedirect TemporaryRedirect AuthorizationHeaderMalformed InvalidRegion "
                                  "IllegalLocationConstraintException ")))
        return vonk_error_set(err, VONK_EIO, "the bucket %.*s is in the region %.64s, not %s: set AWS_REGION",
                              (int)bucket.len, bucket.at, region, ours);
    if (is_among(code, " NoSuchBucket "))
        return vonk_error_set(err, VONK_EIO, "there is no bucket %.*s", (int)bucket.len, bucket.at);
    if (is_among(code, " InvalidAccessKeyId ")) return vonk_error_set(err, VONK_EIO, "S3 does not know the access key");
    if (is_among(code, " SignatureDoesNotMatch "))
        return vonk_error_set(err, VONK_EIO, "the secret key is wrong for this access key");
    if (is_among(code, " ExpiredToken InvalidToken InvalidTokenId "))
        return vonk_error_set(err, VONK_EIO, "the session token is wrong or has expired");
    if (status == 403 && !config->text[VONK_S3_ACCESS_KEY])
        return vonk_error_set(err, VONK_EIO,
                              "access is denied, and no keys were found: set AWS_ACCESS_KEY_ID and "
                              "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
    const char *message = said(config, reply, "Message");
    return vonk_error_set(err, VONK_EIO, "S3 answered %ld%s%.64s%s%.300s", status, *code ? " " : "",
                          said(config, reply, "Code"), *message ? ": " : "", message);
}

vonk_status vonk_s3_judge(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err) {
    bool success = reply->status / 100 == 2;
    if (success && !request->answer) return VONK_OK;
    vonk_error unread;
    if (vonk_xml_parse(&reply->xml, (vonk_str){reply->body.at, reply->body.len}, &unread) == VONK_ENOMEM)
        return vonk_error_nomem(err);
    if (!success || vonk_xml_is(&reply->xml, 0, "Error")) return explain(request, reply, err);
    if (vonk_xml_is(&reply->xml, 0, request->answer)) return VONK_OK;
    reply->transient = true;
    return vonk_error_set(err, VONK_EIO, "the answer is not S3's %s: is the endpoint right?", request->answer);
}

bool vonk_s3_try_again(vonk_s3_client client, const vonk_s3_reply *reply, int64_t failures, vonk_error *cause) {
    if (!reply->transient || cause->status != VONK_EIO) return false;
    if (failures >= client.config->attempts) {
        if (failures > 1) vonk_error_set(cause, VONK_EIO, "%s (tried %" PRId64 " times)", cause->message, failures);
        return false;
    }
    size_t most_ms = vonk_min((size_t)FIRST_WAIT_MS << vonk_min((size_t)failures - 1, 16), MOST_WAIT_MS);
    /* Tasks that were refused together must not come back together. */
    size_t wait_ms = most_ms - vonk_scale(vonk_mix((uintptr_t)reply + (uint64_t)vonk_now_ms()), most_ms / 2);
    vonk_log(VONK_LOG_INFO, "%s; trying again in %zu ms", cause->message, wait_ms);
    return !vonk_s3_wait(client, (int64_t)wait_ms, cause);
}

vonk_status vonk_s3_call(const vonk_s3_request *request, vonk_s3_reply *reply, vonk_error *err) {
    vonk_error cause;
    int64_t failures = 0;
    do {
        vonk_s3_reply_free(reply);
        bool answered = !vonk_http_exchange(request, reply, &cause);
        if (!answered) reply->status = 0;
        if (answered && !vonk_s3_judge(request, reply, &cause)) return VONK_OK;
    } while (vonk_s3_try_again(request->client, reply, ++failures, &cause));
    return (*err = cause).status;
}
