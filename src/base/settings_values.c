#include "base/settings_values.h"

#include <inttypes.h>
#include <strings.h>

#include "base/machine.h"
#include "base/util.h"

typedef struct {
    const char *suffix;
    int64_t times;
} unit;

static const unit no_units[] = {{"", 1}, {NULL, 0}};
static const unit byte_units[] = {{"", 1},         {"b", 1},         {"k", 1L << 10}, {"kb", 1L << 10},
                                  {"m", 1L << 20}, {"mb", 1L << 20}, {"g", 1L << 30}, {"gb", 1L << 30},
                                  {"t", 1L << 40}, {"tb", 1L << 40}, {"p", 1L << 50}, {"pb", 1L << 50},
                                  {NULL, 0}};
static const unit ms_units[] = {{"", 1},        {"ms", 1},      {"s", 1000},     {"m", 60000},
                                {"min", 60000}, {"h", 3600000}, {"d", 86400000}, {NULL, 0}};

/* Consumes digits. False if there are none, or too many. */
static bool scan_digits(const char **text, int64_t *value) {
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text > start;
}

static bool scan_literal(const char **text, const char *literal) {
    bool found = strncmp(*text, literal, strlen(literal)) == 0;
    if (found) *text += strlen(literal);
    return found;
}

static bool parse_quantity(const char *text, const unit *units, int64_t *value) {
    if (!scan_digits(&text, value)) return false;
    for (; units->suffix; units++)
        if (strcasecmp(text, units->suffix) == 0) return !__builtin_mul_overflow(*value, units->times, value);
    return false;
}

/* Not strtod, which follows the host program's locale. */
static bool parse_decimal(const char *text, double *value) {
    int64_t whole = 0, fraction = 0;
    double scale = 1;
    if (!scan_digits(&text, &whole)) return false;
    if (scan_literal(&text, ".")) {
        const char *start = text;
        if (!scan_digits(&text, &fraction)) return false;
        for (; start < text; start++) scale *= 10;
    }
    *value = ((double)whole * scale + (double)fraction) / scale;
    return !*text;
}

static bool parse_choice(const char *text, const char *choices, int64_t *index) {
    for (*index = 0;;) {
        size_t len = strcspn(choices, "|/");
        if (len == strlen(text) && strncasecmp(text, choices, len) == 0) return true;
        if (!choices[len]) return false;
        *index += choices[len] == '|';
        choices += len + 1;
    }
}

static vonk_status check_range(const vonk_setting_entry *entry, const char *text, double value, vonk_error *err) {
    bool low = value < (double)entry->least;
    if (!low && (!entry->most || value <= (double)entry->most)) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL, "%s is %s, but must be at %s %" PRId64 "%s", entry->key, text,
                          low ? "least" : "most", low ? entry->least : entry->most,
                          entry->kind == VONK_SETTING_BYTES ? " bytes; add a unit, as in 512m" : "");
}

vonk_status vonk_setting_parse(const vonk_setting_entry *entry, const char *text, void *field, vonk_error *err) {
    int64_t *whole = field, flag = 0;
    const char *expected = NULL;
    const unit *units = no_units;
    switch (entry->kind) {
    case VONK_SETTING_TEXT: *(const char **)field = text; return VONK_OK;
    case VONK_SETTING_FLAG:
        if (text && !parse_choice(text, "false|true", &flag)) expected = "true or false";
        *(bool *)field = flag == 1;
        break;
    case VONK_SETTING_CHOICE:
        *whole = -1;
        if (text && !parse_choice(text, entry->choices, whole)) expected = entry->choices;
        break;
    case VONK_SETTING_NUMBER:
        if (parse_decimal(text, field)) return check_range(entry, text, *(double *)field, err);
        expected = "a number such as 0.75";
        break;
    case VONK_SETTING_BYTES:
    case VONK_SETTING_MS: units = entry->kind == VONK_SETTING_MS ? ms_units : byte_units; /* fall through */
    case VONK_SETTING_COUNT:
        *whole = -1;
        if (!text) break;
        if (parse_quantity(text, units, whole)) return check_range(entry, text, (double)*whole, err);
        expected = units == byte_units ? "a size such as 512m or 4g"
                   : units == ms_units ? "a time such as 100ms or 3s"
                                       : "a whole number";
        break;
    }
    return expected ? vonk_error_set(err, VONK_EINVAL, "%s is \"%s\"; expected %s", entry->key, text, expected)
                    : VONK_OK;
}

/* Consumes `before`, then a number from 1 to `most`, which may have spaces around it. */
static bool scan_argument(const char **text, const char *before, int64_t most, int64_t *value) {
    if (!scan_literal(text, before)) return false;
    *text += strspn(*text, " ");
    bool good = scan_digits(text, value) && *value >= 1 && *value <= most;
    *text += strspn(*text, " ");
    return good;
}

vonk_status vonk_master_parse(const char *text, vonk_master *master, vonk_error *err) {
    *master = (vonk_master){VONK_MASTER_LOCAL, .executors = 1, .cores = 1, .max_failures = 1};
    if (strcmp(text, "listen") == 0) master->kind = VONK_MASTER_LISTEN;
    if (strcmp(text, "slurm") == 0) master->kind = VONK_MASTER_SLURM;
    if (strcmp(text, "local") == 0 || vonk_master_is_remote(master)) return VONK_OK;
    const char *rest = text;
    bool good = true;
    if (scan_literal(&rest, "local-cluster")) {
        master->kind = VONK_MASTER_LOCAL_CLUSTER;
        good = scan_argument(&rest, "[", VONK_MAX_CORES, &master->executors) &&
               scan_argument(&rest, ",", VONK_MAX_CORES, &master->cores) &&
               scan_argument(&rest, ",", INT32_MAX, &master->executor_bytes);
        if (good) master->executor_bytes *= (int64_t)VONK_MIB;
    } else {
        if (scan_literal(&rest, "local[*"))
            master->cores = vonk_machine_cores();
        else
            good = scan_argument(&rest, "local[", VONK_MAX_CORES, &master->cores);
        if (good && *rest == ',') good = scan_argument(&rest, ",", INT32_MAX, &master->max_failures);
    }
    if (good && strcmp(rest, "]") == 0) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL,
                          "the master is \"%s\"; expected local, local[*], local[CORES], local[CORES,FAILURES] or "
                          "local-cluster[EXECUTORS,CORES,MB], with 1 to %d cores; or slurm or listen",
                          text, VONK_MAX_CORES);
}
