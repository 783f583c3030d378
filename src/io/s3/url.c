#include "io/s3/url.h"

#include <ctype.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789-"
#define PLAIN LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ._"

bool vonk_is_s3(const char *path) { return !strncmp(path, "s3://", 5) || !strncmp(path, "s3a://", 6); }

vonk_str vonk_s3_bucket(const char *path) {
    const char *start = strchr(path, ':') + 3;
    return (vonk_str){start, strcspn(start, "/")};
}

const char *vonk_s3_key(const char *path) {
    vonk_str bucket = vonk_s3_bucket(path);
    return bucket.at + bucket.len + (bucket.at[bucket.len] == '/');
}

vonk_status vonk_s3_check_path(const char *path, vonk_error *err) {
    vonk_str bucket = vonk_s3_bucket(path);
    /* Not quoted: it may be Hadoop's old s3a://KEY:SECRET@BUCKET. */
    if (strspn(bucket.at, PLAIN) != bucket.len || strspn(bucket.at, ".") == bucket.len ||
        bucket.len > VONK_S3_MOST_BUCKET_BYTES)
        return vonk_error_set(err, VONK_EINVAL,
                              "an S3 path must be s3://BUCKET/KEY, with only letters, digits, dots, - and _ in BUCKET");
    if (strlen(vonk_s3_key(path)) > VONK_S3_MOST_KEY_BYTES)
        return vonk_error_set(err, VONK_ELIMIT, "an S3 key is limited to %d bytes: %.200s...", VONK_S3_MOST_KEY_BYTES,
                              path);
    return VONK_OK;
}

static void put(vonk_wire_out *url, const char *text) { vonk_wire_put_raw(url, text, strlen(text)); }

static void put_escaped(vonk_wire_out *url, const char *text, const char *kept) {
    static const char digits[] = "0123456789ABCDEF";
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (strchr(kept, *at))
            vonk_wire_put_raw(url, at, 1);
        else
            vonk_wire_put_raw(url, (const char[]){'%', digits[*at >> 4], digits[*at & 15]}, 3);
    }
}

static void put_origin(vonk_wire_out *url, const vonk_s3_config *config, vonk_str bucket) {
    const char *endpoint = config->text[VONK_S3_ENDPOINT], *region = config->text[VONK_S3_REGION];
    const char *host = endpoint ? strchr(endpoint, ':') + 3 : NULL;
    /* A dot would not match the server's certificate, and host names have no capitals. */
    bool in_host = !config->path_style && strspn(bucket.at, LOWER) >= bucket.len;
    vonk_wire_put_raw(url, endpoint ? endpoint : "https://", endpoint ? (size_t)(host - endpoint) : strlen("https://"));
    if (in_host) vonk_wire_put_raw(url, bucket.at, bucket.len);
    put(url, in_host ? "." : "");
    put(url, host ? host : "s3.");
    if (!host) put(url, region);
    if (!host) put(url, strncmp(region, "cn-", 3) != 0 ? ".amazonaws.com" : ".amazonaws.com.cn");
    put(url, "/");
    if (!in_host) vonk_wire_put_raw(url, bucket.at, bucket.len);
    put(url, in_host ? "" : "/");
}

char *vonk_s3_url(const vonk_s3_config *config, vonk_str bucket, const char *key, const vonk_s3_parameter *query) {
    vonk_wire_out url = {0};
    put_origin(&url, config, bucket);
    put_escaped(&url, key, PLAIN "~/");
    for (const char *separator = "?"; query && query->name; query++) {
        if (!query->value) continue;
        put(&url, separator);
        put(&url, query->name);
        put(&url, "=");
        put_escaped(&url, query->value, PLAIN "~");
        separator = "&";
    }
    vonk_wire_put_raw(&url, "", 1);
    if (url.failed) free(url.at);
    return url.failed ? NULL : url.at;
}

bool vonk_s3_unescape(char *text) {
    char *out = text;
    for (const char *at = text; *at; at++, out++) {
        if (*at != '%') {
            *out = (char)(*at == '+' ? ' ' : *at);
            continue;
        }
        if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2])) return false;
        *out = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
        if (!*out) return false;
        at += 2;
    }
    *out = '\0';
    return true;
}
