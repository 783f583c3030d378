/* Settings: what was given, as text, and what it means. settings_table.c describes each. */
#ifndef VONK_BASE_SETTINGS_H
#define VONK_BASE_SETTINGS_H

#include <stdint.h>
#include <vonk/records.h>

#include "base/error.h"
#include "base/properties.h"

enum { VONK_MAX_CORES = 4096 };
/* Under this, the unused parts of huge pages would be a large share of a budget. */
#define VONK_LEAST_BYTES_FOR_HUGE_PAGES ((size_t)256 << 20)

typedef enum { VONK_MASTER_LOCAL, VONK_MASTER_LOCAL_CLUSTER, VONK_MASTER_LISTEN, VONK_MASTER_SLURM } vonk_master_kind;

typedef struct {
    vonk_master_kind kind;
    int64_t executors, cores; /* cores of each executor */
    int64_t max_failures;     /* LOCAL */
    int64_t executor_bytes;   /* LOCAL_CLUSTER */
} vonk_master;
/* Whether its executors come over TCP. */
static inline bool vonk_master_is_remote(const vonk_master *master) { return master->kind >= VONK_MASTER_LISTEN; }

/* Start from zero, add to `given`, then resolve. A number with no value and no default is -1; such a string is NULL. */
typedef struct {
    vonk_properties given; /* the strings below point into this */

    vonk_master master;
    const char *master_text, *app_name, *local_dir, *checkpoint_dir, *event_log_dir, *allocation_file;
    const char *master_override;
    const char *text_encoding, *text_errors; /* for Python's decoder */
    int64_t log_level;                       /* a vonk_log_level */
    int64_t memory_bytes, max_result_bytes, default_parallelism;
    int64_t task_cpus, task_max_failures, stage_max_consecutive_attempts, stage_max_attempts;
    int64_t fair; /* the scheduler's mode: 0 for FIFO, 1 for FAIR */
    int64_t locality_wait_ms, process_wait_ms, node_wait_ms;
    int64_t speculation_interval_ms, speculation_min_runtime_ms, speculation_threshold_ms;
    int64_t heartbeat_ms, network_timeout_ms, kill_timeout_ms;
    const char *s3_endpoint, *s3_region, *s3_access_key, *s3_secret_key, *s3_session_token, *s3_provider;
    int64_t s3_path_style, s3_attempts, s3_timeout_ms;
    bool s3_ssl;
    const char *driver_host, *bind_address, *key_file, *slurm_options;
    int64_t driver_port, executor_instances, executor_cores, executor_bytes, fetch_retries, fetch_retry_wait_ms;
    double speculation_quantile, speculation_multiplier;
    bool speculation, reduce_locality, event_log, console_progress, huge_pages, sync_output;
} vonk_settings;

/* Adds one `KEY=VALUE`. */
vonk_status vonk_settings_assign(vonk_settings *settings, const char *assignment, vonk_error *err);
/* Checks all that was given, and fills in the other fields. Defaults that depend on the machine are added to `given`.
 */
vonk_status vonk_settings_resolve(vonk_settings *settings, vonk_error *err);
/* What was given, else the default, else NULL. */
const char *vonk_settings_get(const vonk_settings *settings, const char *key);
void vonk_settings_free(vonk_settings *settings);

/* Whether the value of a setting or of an environment variable must not be shown. */
bool vonk_is_secret(vonk_str key);
/* Overwrites the value of such a KEY=VALUE, as in a command line, which `ps` shows to every user. */
void vonk_hide_secret(char *assignment);
/* The value, or a stand-in for a secret one. */
const char *vonk_redacted(vonk_property setting);
/* Whether a `NAME=VALUE` of the environment holds a key for S3, or a secret setting from `vonk submit`. */
bool vonk_is_secret_variable(const char *assignment);

/* How `vonk submit` hands settings to a program: as VONK_CONF_0, VONK_CONF_1 and so on, each `KEY=VALUE`. */
vonk_status vonk_settings_export(const vonk_settings *settings, vonk_error *err);
vonk_status vonk_settings_import(vonk_settings *settings, vonk_error *err);

typedef enum {
    VONK_SETTING_TEXT,
    VONK_SETTING_FLAG,
    VONK_SETTING_COUNT,
    VONK_SETTING_BYTES,
    VONK_SETTING_MS,
    VONK_SETTING_NUMBER,
    VONK_SETTING_CHOICE,
} vonk_setting_kind;

typedef struct {
    const char *key;
    vonk_setting_kind kind;
    size_t offset;        /* of its field in vonk_settings, or 0 if it has none */
    const char *fallback; /* NULL if there is no default, or if it depends on something else */
    int64_t least, most;  /* of any kind of number; `most` is 0 for no limit */
    const char *choices;  /* CHOICE: words between '|', whose index is the value; '/' separates synonyms */

    /* For docs/settings.md. */
    const char *meaning;
    const char *otherwise;   /* the default in words, where there is no `fallback` */
    const char *opens_topic; /* the heading above it and the entries that follow */
} vonk_setting_entry;

/* Ends with a NULL key. */
extern const vonk_setting_entry vonk_setting_table[];

#endif
