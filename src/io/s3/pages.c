#include "io/s3/pages.h"

#include <stdio.h>
#include <string.h>

static vonk_status malformed(const vonk_s3_listing *listing, const char *what, vonk_error *err) {
    return vonk_error_set(err, VONK_ECORRUPT, "cannot list %s: the server's answer has %s", listing->prefix, what);
}

bool vonk_s3_parse_size(const char *text, uint64_t *bytes) {
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!digits || digits > 18 || text[digits]) return false;
    *bytes = strtoull(text, NULL, 10);
    return true;
}

static bool says(const vonk_xml *page, const char *field, const char *value) {
    const char *text = vonk_xml_text(page, 0, field);
    return text && !strcmp(text, value);
}

/* An ETag goes back in a header. */
static bool is_tag(const char *tag) {
    for (const char *at = tag; at && *at; at++)
        if ((unsigned char)*at < ' ') return false;
    return tag && *tag;
}

static uint64_t digits_of(const char *time) {
    uint64_t number = 0;
    for (const char *at = time; at && *at && *at != '.'; at++)
        if (*at >= '0' && *at <= '9') number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

static vonk_status visit_entry(vonk_xml *page, size_t element, vonk_s3_kind kind, bool escaped,
                               const vonk_s3_listing *listing, vonk_error *err) {
    const char *wanted = vonk_s3_key(listing->prefix);
    char *key = vonk_xml_text(page, element, kind == VONK_S3_FOLDER ? "Prefix" : "Key");
    if (!key || (escaped && !vonk_s3_unescape(key)) || !*key || strlen(key) > VONK_S3_MOST_KEY_BYTES)
        return malformed(listing, "a bad key", err);
    if (strncmp(key, wanted, strlen(wanted)) != 0) return malformed(listing, "a key that was not asked for", err);
    vonk_s3_entry entry = {.kind = kind,
                           .tag = vonk_xml_text(page, element, kind == VONK_S3_UPLOAD ? "UploadId" : "ETag")};
    (void)snprintf(entry.path, sizeof entry.path, "%s%s", listing->prefix, key + strlen(wanted));
    entry.modified = digits_of(vonk_xml_text(page, element, "LastModified"));
    bool is_marker = key[strlen(key) - 1] == '/';
    if (kind == VONK_S3_FOLDER ? !is_marker || !key[strlen(wanted)] : !is_marker && !is_tag(entry.tag))
        return malformed(listing, "a bad folder, ETag or upload id", err);
    if (kind == VONK_S3_OBJECT && !vonk_s3_parse_size(vonk_xml_text(page, element, "Size"), &entry.bytes))
        return malformed(listing, "a bad size", err);
    return listing->visit(listing->argument, &entry, err);
}

vonk_status vonk_s3_visit_page(vonk_xml *page, const vonk_s3_listing *listing, vonk_error *err) {
    static const char *const names[] = {"Contents", "CommonPrefixes", "Upload"};
    bool escaped = says(page, "EncodingType", "url");
    for (size_t i = 1; i < page->elements.len; i++)
        for (vonk_s3_kind kind = 0; kind <= VONK_S3_UPLOAD && page->elements.at[i].depth == 1; kind++)
            if (vonk_xml_is(page, i, names[kind]) && (kind == VONK_S3_UPLOAD) == (listing->scope == VONK_S3_UPLOADS) &&
                visit_entry(page, i, kind, escaped, listing, err))
                return err->status;
    return VONK_OK;
}

/* Where the next page starts: a token, or an upload's key and id. They point into a reply. */
typedef struct {
    char *first, *second;
} marker;

static vonk_status fetch_page(vonk_s3_client client, const vonk_s3_listing *listing, marker from, vonk_s3_reply *reply,
                              vonk_error *err) {
    const char *prefix = vonk_s3_key(listing->prefix);
    const vonk_s3_parameter keys[] = {{"continuation-token", from.first},
                                      {"delimiter", listing->scope == VONK_S3_CHILDREN ? "/" : NULL},
                                      {"encoding-type", "url"},
                                      {"list-type", "2"},
                                      {"max-keys", listing->scope == VONK_S3_FIRST_KEY ? "1" : NULL},
                                      {"prefix", prefix},
                                      {0}};
    const vonk_s3_parameter uploads[] = {{"encoding-type", "url"}, {"key-marker", from.first},
                                         {"prefix", prefix},       {"upload-id-marker", from.second},
                                         {"uploads", ""},          {0}};
    bool of_uploads = listing->scope == VONK_S3_UPLOADS;
    vonk_s3_request request = {client,
                               "GET",
                               listing->prefix,
                               of_uploads ? uploads : keys,
                               .on_bucket = true,
                               .answer = of_uploads ? "ListMultipartUploadsResult" : "ListBucketResult"};
    return vonk_s3_call(&request, reply, err) ? vonk_error_prefix(err, "cannot list %s", listing->prefix) : VONK_OK;
}

static bool same(const char *a, const char *b) { return !strcmp(a ? a : "", b ? b : ""); }

static vonk_status advance(const vonk_xml *page, const vonk_s3_listing *listing, marker *from, vonk_error *err) {
    bool of_uploads = listing->scope == VONK_S3_UPLOADS;
    marker next = {vonk_xml_text(page, 0, of_uploads ? "NextKeyMarker" : "NextContinuationToken"),
                   vonk_xml_text(page, 0, "NextUploadIdMarker")};
    if (!next.first || (of_uploads && says(page, "EncodingType", "url") && !vonk_s3_unescape(next.first)) ||
        !*next.first || (same(next.first, from->first) && same(next.second, from->second)))
        return malformed(listing, "more pages, but no way to the next", err);
    *from = next;
    return VONK_OK;
}

static bool is_last(const vonk_xml *page, const vonk_s3_listing *listing) {
    if (!says(page, "IsTruncated", "true")) return true;
    return listing->scope == VONK_S3_FIRST_KEY && vonk_xml_text(page, 0, "Contents");
}

vonk_status vonk_s3_list_pages(vonk_s3_client client, const vonk_s3_listing *listing, vonk_error *err) {
    vonk_s3_reply replies[2] = {0}; /* the marker lives in the one before */
    marker from = {0};
    vonk_status status = VONK_OK;
    for (size_t turn = 0; !status; turn ^= 1) {
        vonk_xml *page = &replies[turn].xml;
        status = fetch_page(client, listing, from, &replies[turn], err);
        if (!status) status = vonk_s3_visit_page(page, listing, err);
        if (status || is_last(page, listing)) break;
        status = advance(page, listing, &from, err);
    }
    vonk_s3_reply_free(&replies[0]);
    vonk_s3_reply_free(&replies[1]);
    return status;
}
