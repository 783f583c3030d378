#include "base/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/machine.h"
#include "base/settings_values.h"
#include "base/util.h"

static const vonk_setting_entry *find_entry(const char *key) {
    const vonk_setting_entry *entry = vonk_setting_table;
    while (entry->key && strcmp(entry->key, key) != 0) entry++;
    return entry;
}

const char *vonk_settings_get(const vonk_settings *settings, const char *key) {
    const char *given = vonk_properties_get(&settings->given, key);
    return given ? given : find_entry(key)->fallback;
}

bool vonk_is_secret(vonk_str key) {
    static const char *const words[] = {"secret", "password", "token", ".key", "_key", "accesskey", "apikey"};
    for (size_t i = 0; i < VONK_LENGTH(words); i++)
        for (size_t at = 0, len = strlen(words[i]); at + len <= key.len; at++)
            if (!strncasecmp(key.at + at, words[i], len)) return true;
    return false;
}

const char *vonk_redacted(vonk_property setting) {
    return vonk_is_secret((vonk_str){setting.key, strlen(setting.key)}) ? "(redacted)" : setting.value;
}

void vonk_hide_secret(char *assignment) {
    char *equals = strchr(assignment, '=');
    if (equals && vonk_is_secret((vonk_str){assignment, (size_t)(equals - assignment)}))
        memset(equals + 1, '*', strlen(equals + 1));
}

bool vonk_is_secret_variable(const char *assignment) {
    const char *equals = strchr(assignment, '=');
    if (equals && !strncmp(assignment, "VONK_CONF_", strlen("VONK_CONF_")))
        assignment = equals + 1;
    else if (strncmp(assignment, "AWS_", strlen("AWS_")) != 0)
        return false;
    return vonk_is_secret((vonk_str){assignment, strcspn(assignment, "=")});
}

vonk_status vonk_settings_assign(vonk_settings *settings, const char *assignment, vonk_error *err) {
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return vonk_error_set(err, VONK_EINVAL, "the setting \"%s\" is not of the form KEY=VALUE",
                              vonk_redacted((vonk_property){(char *)assignment, (char *)assignment}));
    char *key = strndup(assignment, (size_t)(equals - assignment));
    bool stored = key && vonk_properties_set(&settings->given, key, equals + 1);
    free(key);
    return stored ? VONK_OK : vonk_error_nomem(err);
}

static vonk_status check_key(const char *key, vonk_error *err) {
    if (find_entry(key)->key || strncmp(key, "spark.", strlen("spark.")) == 0) return VONK_OK;
    vonk_error_set(err, VONK_EINVAL, "there is no setting \"%.200s\"; besides spark.* there are", key);
    for (const vonk_setting_entry *entry = vonk_setting_table; entry->key; entry++)
        if (entry->key[0] == 'v') vonk_error_set(err, VONK_EINVAL, "%s %s", err->message, entry->key);
    return VONK_EINVAL;
}

static vonk_status parse_all(vonk_settings *settings, vonk_error *err) {
    for (const vonk_setting_entry *entry = vonk_setting_table; entry->key; entry++)
        if (entry->offset &&
            vonk_setting_parse(entry, vonk_settings_get(settings, entry->key), (char *)settings + entry->offset, err))
            return err->status;
    return VONK_OK;
}

static bool give_if_unset(vonk_settings *settings, const char *key, const char *value) {
    return vonk_properties_get(&settings->given, key) || vonk_properties_set(&settings->given, key, value);
}

static bool give_machine_defaults(vonk_settings *settings) {
    int64_t bytes = settings->memory_bytes < 0 ? vonk_machine_bytes() / 10 * 6 : settings->memory_bytes;
    char size[32];
    (void)snprintf(size, sizeof size, "%" PRId64 "k", bytes >> 10);
    const char *scratch = getenv("TMPDIR"); /* NOLINT(concurrency-mt-unsafe): we never change it */
    /* On a real network one large message can hold up the heartbeats behind it. */
    if (vonk_master_is_remote(&settings->master) && !give_if_unset(settings, "spark.network.timeout", "30s"))
        return false;
    return give_if_unset(settings, "vonk.memory", size) &&
           give_if_unset(settings, "vonk.hugePages",
                         (size_t)bytes >= VONK_LEAST_BYTES_FOR_HUGE_PAGES ? "true" : "false") &&
           give_if_unset(settings, "spark.local.dir", scratch && *scratch ? scratch : "/tmp");
}

/* Spark reads a bare number in another unit for some settings. */
static void scale_if_bare(const vonk_settings *settings, const char *key, int64_t *value, int64_t unit) {
    const char *text = vonk_settings_get(settings, key);
    if (text && isdigit((unsigned char)text[strlen(text) - 1]) && *value <= INT32_MAX) *value *= unit;
}

/* Partition counts follow what is expected, and not who has joined, so that output repeats. */
static void expect_executors(vonk_settings *settings) {
    vonk_master *master = &settings->master;
    master->executors = settings->executor_instances > 0 ? settings->executor_instances : 2;
    master->cores = settings->executor_cores > 0 ? settings->executor_cores : settings->task_cpus;
}

vonk_status vonk_settings_resolve(vonk_settings *settings, vonk_error *err) {
    for (size_t i = 0; i < settings->given.len; i++)
        if (check_key(settings->given.at[i].key, err)) return err->status;
    const char *override = vonk_properties_get(&settings->given, "vonk.master");
    if (override && !vonk_properties_set(&settings->given, "spark.master", override)) return vonk_error_nomem(err);
    if (parse_all(settings, err) || vonk_master_parse(settings->master_text, &settings->master, err))
        return err->status;
    if (!give_machine_defaults(settings)) return vonk_error_nomem(err);
    if (parse_all(settings, err)) return err->status;

    if (settings->master.kind == VONK_MASTER_LOCAL) settings->task_max_failures = settings->master.max_failures;
    if (vonk_master_is_remote(&settings->master)) expect_executors(settings);
    scale_if_bare(settings, "spark.executor.memory", &settings->executor_bytes, VONK_MIB);
    scale_if_bare(settings, "spark.shuffle.io.retryWait", &settings->fetch_retry_wait_ms, 1000);
    scale_if_bare(settings, "spark.network.timeout", &settings->network_timeout_ms, 1000);
    if (settings->process_wait_ms < 0) settings->process_wait_ms = settings->locality_wait_ms;
    if (settings->node_wait_ms < 0) settings->node_wait_ms = settings->locality_wait_ms;
    if (settings->task_cpus > settings->master.cores)
        return vonk_error_set(err, VONK_EINVAL, "spark.task.cpus is %" PRId64 ", more than the cores of %s",
                              settings->task_cpus, settings->master_text);
    return VONK_OK;
}

void vonk_settings_free(vonk_settings *settings) { vonk_properties_free(&settings->given); }

typedef struct {
    char text[32];
} variable_name;

static variable_name variable(size_t index) {
    variable_name name;
    (void)snprintf(name.text, sizeof name.text, "VONK_CONF_%zu", index);
    return name;
}

/* NOLINTBEGIN(concurrency-mt-unsafe): both run before the program has threads */
vonk_status vonk_settings_export(const vonk_settings *settings, vonk_error *err) {
    for (size_t i = 0; i < settings->given.len; i++) {
        char *assignment = NULL;
        if (asprintf(&assignment, "%s=%s", settings->given.at[i].key, settings->given.at[i].value) < 0)
            return vonk_error_nomem(err);
        int failed = setenv(variable(i).text, assignment, 1);
        free(assignment);
        if (failed) return vonk_error_nomem(err);
    }
    unsetenv(variable(settings->given.len).text);
    return VONK_OK;
}

vonk_status vonk_settings_import(vonk_settings *settings, vonk_error *err) {
    const char *assignment = NULL;
    for (size_t i = 0; (assignment = getenv(variable(i).text)); i++)
        if (vonk_settings_assign(settings, assignment, err)) return err->status;
    return VONK_OK;
}
/* NOLINTEND(concurrency-mt-unsafe) */
