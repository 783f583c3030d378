#include "io/s3/config.h"

#include <stdio.h>
#include <vonk/text.h>

#include "base/util.h"
#include "io/s3/profile.h"

#define PREFIX "spark.hadoop.fs.s3a."

enum { DEFAULT_ATTEMPTS = 8, MOST_TEXT_BYTES = 1 << 16 };
enum { CLEAN_UP_ATTEMPTS = 4, CLEAN_UP_TIMEOUT_MS = 5000 };

static const char *either(const char *first, const char *second) {
    return first && *first ? first : second && *second ? second : NULL;
}

static const char *chosen(const char *setting, const char *variable, const vonk_properties *profile, const char *key) {
    return either(setting, either(vonk_aws_variable(variable), vonk_properties_get(profile, key)));
}

/* The three come from one place: a token from elsewhere would belong to other keys. */
static vonk_status choose_keys(const char **keys, const vonk_settings *settings, const vonk_properties *profile,
                               vonk_error *err) {
    if (settings->s3_provider && strstr(settings->s3_provider, "Anonymous") && !strchr(settings->s3_provider, ','))
        return VONK_OK;
    const char *places[][4] = {
        {settings->s3_access_key, settings->s3_secret_key, settings->s3_session_token,
         PREFIX "access.key and " PREFIX "secret.key"},
        {vonk_aws_variable("AWS_ACCESS_KEY_ID"), vonk_aws_variable("AWS_SECRET_ACCESS_KEY"),
         vonk_aws_variable("AWS_SESSION_TOKEN"), "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"},
        {vonk_properties_get(profile, "aws_access_key_id"), vonk_properties_get(profile, "aws_secret_access_key"),
         vonk_properties_get(profile, "aws_session_token"),
         "the profile's aws_access_key_id and aws_secret_access_key"},
    };
    for (size_t i = 0; i < VONK_LENGTH(places); i++) {
        if (!either(places[i][0], places[i][1])) continue;
        for (size_t key = 0; key <= VONK_S3_SESSION_TOKEN; key++) keys[key] = either(places[i][key], NULL);
        if (keys[VONK_S3_ACCESS_KEY] && keys[VONK_S3_SECRET_KEY]) return VONK_OK;
        return vonk_error_set(err, VONK_EINVAL, "only one of %s is set", places[i][3]);
    }
    static const char *const indirect[] = {"role_arn", "credential_process", "sso_session", "sso_start_url"};
    for (size_t i = 0; i < VONK_LENGTH(indirect); i++)
        if (vonk_properties_get(profile, indirect[i]))
            return vonk_error_set(err, VONK_EINVAL,
                                  "the AWS profile has no keys, and its %s is not supported: set the variables that "
                                  "`aws configure export-credentials --format env` prints",
                                  indirect[i]);
    return VONK_OK;
}

static bool is_made_of(const char *text, const char *letters) { return !text || !text[strspn(text, letters)]; }

/* These go into headers and URLs. No message quotes them, since a slip may have put a secret anywhere. */
static vonk_status check(const vonk_s3_config *config, vonk_error *err) {
    for (size_t i = 0; i < VONK_S3_CA_BUNDLE; i++)
        for (const char *at = config->text[i]; at && *at; at++)
            if ((unsigned char)*at < ' ' || at - config->text[i] > MOST_TEXT_BYTES)
                return vonk_error_set(err, VONK_EINVAL,
                                      "an S3 key, region or endpoint holds a control character or is over 64 KiB");
    if (!is_made_of(config->text[VONK_S3_REGION], "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") ||
        strlen(config->text[VONK_S3_REGION]) > 63)
        return vonk_error_set(err, VONK_EINVAL, "the S3 region must be a name like eu-west-1");
    const char *endpoint = config->text[VONK_S3_ENDPOINT];
    if (endpoint &&
        ((strncmp(endpoint, "http://", 7) != 0 && strncmp(endpoint, "https://", 8) != 0) || strpbrk(endpoint, "@?# ")))
        return vonk_error_set(err, VONK_EINVAL, "the S3 endpoint must be like https://HOST:PORT, with no password");
    return VONK_OK;
}

static char *as_url(const char *endpoint, bool ssl) {
    size_t len = strlen(endpoint);
    while (len && endpoint[len - 1] == '/') len--;
    char *url = NULL;
    const char *scheme = strstr(endpoint, "://") ? "" : ssl ? "https://" : "http://";
    return asprintf(&url, "%s%.*s", scheme, (int)len, endpoint) < 0 ? NULL : url;
}

static vonk_status choose_attempts(vonk_s3_config *config, const vonk_settings *settings,
                                   const vonk_properties *profile, vonk_error *err) {
    const char *given = chosen(NULL, "AWS_MAX_ATTEMPTS", profile, "max_attempts");
    config->attempts = settings->s3_attempts >= 0 ? (int64_t)vonk_max((size_t)settings->s3_attempts, 1)
                       : given                    ? strtoll(given, NULL, 10)
                                                  : DEFAULT_ATTEMPTS;
    if (config->attempts > 0 && config->attempts <= INT32_MAX) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL, "AWS_MAX_ATTEMPTS must be a count of at least 1");
}

static vonk_status choose(vonk_s3_config *config, const vonk_settings *settings, const vonk_properties *profile,
                          vonk_error *err) {
    const char *text[VONK_S3_TEXTS] = {
        [VONK_S3_REGION] = either(
            settings->s3_region,
            either(chosen(vonk_aws_variable("AWS_REGION"), "AWS_DEFAULT_REGION", profile, "region"), "us-east-1")),
        [VONK_S3_ENDPOINT] = either(settings->s3_endpoint, chosen(vonk_aws_variable("AWS_ENDPOINT_URL_S3"),
                                                                  "AWS_ENDPOINT_URL", profile, "endpoint_url")),
        [VONK_S3_CA_BUNDLE] = chosen(NULL, "AWS_CA_BUNDLE", profile, "ca_bundle"),
    };
    if (choose_keys(text, settings, profile, err) || choose_attempts(config, settings, profile, err))
        return err->status;
    for (size_t i = 0; i < VONK_S3_TEXTS; i++)
        if (text[i] && !(config->text[i] = i == VONK_S3_ENDPOINT ? as_url(text[i], settings->s3_ssl) : strdup(text[i])))
            return vonk_error_nomem(err);
    config->path_style = settings->s3_path_style < 0 ? text[VONK_S3_ENDPOINT] != NULL : settings->s3_path_style;
    config->timeout_ms = settings->s3_timeout_ms;
    return check(config, err);
}

vonk_status vonk_s3_resolve(vonk_s3_config *config, const vonk_settings *settings, vonk_error *err) {
    if (vonk_s3_is_resolved(config)) return VONK_OK;
    if (!settings) return vonk_error_set(err, VONK_EINVAL, "S3 cannot be used without a context's settings");
    /* To ignore one would send that bucket's data to another place, or as another user. */
    for (size_t i = 0; i < settings->given.len; i++)
        if (!strncmp(settings->given.at[i].key, PREFIX "bucket.", strlen(PREFIX "bucket.")) &&
            strcmp(settings->given.at[i].key, PREFIX "bucket.probe") != 0)
            return vonk_error_set(err, VONK_EINVAL, "settings for a single bucket are not supported: %s",
                                  settings->given.at[i].key);
    vonk_properties profile = {0};
    vonk_status status = vonk_aws_read_profile(&profile, err);
    if (!status) status = choose(config, settings, &profile, err);
    vonk_properties_free(&profile);
    if (status) vonk_s3_config_free(config);
    return status;
}

void vonk_s3_config_free(vonk_s3_config *config) {
    for (size_t i = 0; i < VONK_S3_TEXTS; i++) free(config->text[i]);
    *config = (vonk_s3_config){0};
}

vonk_s3_config vonk_s3_impatient(const vonk_s3_config *config) {
    vonk_s3_config copy = *config;
    copy.attempts = (int64_t)vonk_min((size_t)copy.attempts, CLEAN_UP_ATTEMPTS);
    copy.timeout_ms = (int64_t)vonk_min((size_t)copy.timeout_ms, CLEAN_UP_TIMEOUT_MS);
    return copy;
}

void vonk_s3_config_write(const vonk_s3_config *config, vonk_wire_out *out) {
    vonk_wire_put_u64(out, vonk_s3_is_resolved(config));
    if (!vonk_s3_is_resolved(config)) return;
    for (size_t i = 0; i < VONK_S3_TEXTS; i++)
        vonk_wire_put_str(out, vonk_cstr(config->text[i] ? config->text[i] : ""));
    vonk_wire_put_u64(out, config->path_style);
    vonk_wire_put_u64(out, (uint64_t)config->attempts);
    vonk_wire_put_u64(out, (uint64_t)config->timeout_ms);
}

vonk_status vonk_s3_config_read(vonk_s3_config *config, vonk_wire_in *in, vonk_error *err) {
    if (!vonk_wire_get_bounded(in, 1)) return VONK_OK;
    for (size_t i = 0; i < VONK_S3_TEXTS; i++) {
        vonk_str text = vonk_wire_get_str(in);
        if (text.len && !(config->text[i] = strndup(text.at, text.len))) return vonk_error_nomem(err);
    }
    config->path_style = vonk_wire_get_bounded(in, 1);
    config->attempts = (int64_t)vonk_wire_get_bounded(in, INT32_MAX);
    config->timeout_ms = (int64_t)vonk_wire_get_bounded(in, INT32_MAX);
    vonk_error ignored;
    if (!vonk_s3_is_resolved(config) || check(config, &ignored)) in->failed = true;
    return VONK_OK;
}
