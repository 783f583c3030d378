/* Where S3 is and who we are. The driver works it out, and it travels inside an input's or output's description. */
#ifndef VONK_IO_S3_CONFIG_H
#define VONK_IO_S3_CONFIG_H

#include <stdatomic.h>

#include "base/settings.h"
#include "base/wire.h"

typedef enum {
    VONK_S3_ACCESS_KEY, /* unset for anonymous access */
    VONK_S3_SECRET_KEY,
    VONK_S3_SESSION_TOKEN,
    VONK_S3_REGION,   /* always set */
    VONK_S3_ENDPOINT, /* with a scheme and no trailing slash; unset for Amazon */
    VONK_S3_CA_BUNDLE,
    VONK_S3_TEXTS,
} vonk_s3_text;

/* Zeroed, it is unresolved. */
typedef struct {
    char *text[VONK_S3_TEXTS]; /* from malloc; NULL if unset */
    bool path_style;
    int64_t attempts, timeout_ms;
} vonk_s3_config;

static inline bool vonk_s3_is_resolved(const vonk_s3_config *config) { return config->text[VONK_S3_REGION]; }

/* From the settings, then AWS_* variables, then ~/.aws. It does nothing the second time. */
vonk_status vonk_s3_resolve(vonk_s3_config *config, const vonk_settings *settings, vonk_error *err);
void vonk_s3_config_free(vonk_s3_config *config);
/* The config for cleaning up, which soon gives up on a server that is down. It borrows the strings. */
vonk_s3_config vonk_s3_impatient(const vonk_s3_config *config);

void vonk_s3_config_write(const vonk_s3_config *config, vonk_wire_out *out);
/* Damage only sets in->failed. */
vonk_status vonk_s3_config_read(vonk_s3_config *config, vonk_wire_in *in, vonk_error *err);

/* On whose behalf requests are made. */
typedef struct {
    const vonk_s3_config *config;
    /* Either may be NULL. Once one is set, waits end with VONK_ECANCELLED. */
    const atomic_bool *killed;    /* the task's */
    const atomic_bool *abandoned; /* nobody wants the answer any more */
} vonk_s3_client;

#endif
