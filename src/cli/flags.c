#include "cli/flags.h"

#include <ctype.h>
#include <stdio.h>
#include <vonk/records.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/util.h"
#include "cli/ui/watch.h"

typedef enum { SETTING, CONF, PROPERTIES_FILE, DEPLOY_MODE, UI, REPORT, VERBOSE, VERSION, HELP } flag_kind;

typedef struct {
    flag_kind kind;
    const char *name, *short_name;
    const char *value; /* what the help calls it; NULL if it takes none */
    const char *help;
    const char *key; /* SETTING */
} flag;

static const flag flags[] = {
    {SETTING, "--master", NULL, "MASTER", "where tasks run; see below", "spark.master"},
    {SETTING, "--name", NULL, "NAME", "the application's name", "spark.app.name"},
    {CONF, "--conf", "-c", "KEY=VALUE", "a setting, such as vonk.memory=512m; may be repeated", NULL},
    {PROPERTIES_FILE, "--properties-file", NULL, "FILE", "settings, one on each line; flags override them", NULL},
    {SETTING, "--py-files", NULL, "A,B", "Python files and zips that tasks can import", "spark.submit.pyFiles"},
    {SETTING, "--files", NULL, "A,B", "files that Python tasks find with SparkFiles.get", "spark.files"},
    {SETTING, "--archives", NULL, "A,B", "archives to unpack for Python tasks", "spark.archives"},
    {SETTING, "--driver-memory", NULL, "SIZE", "with local[...], the default of vonk.memory", "spark.driver.memory"},
    {SETTING, "--driver-cores", NULL, "N", "accepted; it has no effect", "spark.driver.cores"},
    {SETTING, "--executor-memory", NULL, "SIZE", "with slurm, the memory of each executor", "spark.executor.memory"},
    {SETTING, "--executor-cores", NULL, "N", "with slurm, the cores of each; with listen, those expected",
     "spark.executor.cores"},
    {SETTING, "--num-executors", NULL, "N", "the same, for their number", "spark.executor.instances"},
    {SETTING, "--slurm-options", NULL, "WORDS", "more for salloc, such as '--partition=short --time=30'",
     "vonk.slurm.options"},
    {SETTING, "--total-executor-cores", NULL, "N", "accepted; it has no effect", "spark.cores.max"},
    {DEPLOY_MODE, "--deploy-mode", NULL, "client", "the only mode: this process becomes the driver", NULL},
    {UI, "--ui", NULL, NULL, "serve the application's page on 127.0.0.1, until Ctrl-C", NULL},
    {REPORT, "--report", NULL, "FILE", "write that page to FILE when the program ends", NULL},
    {VERBOSE, "--verbose", "-v", NULL, "print the settings first", NULL},
    {VERSION, "--version", NULL, NULL, "print the version", NULL},
    {HELP, "--help", "-h", NULL, "print this", NULL},
};

static const char masters[] =
    "\nMasters:\n"
    "  local[*]               a slot for each core (the default); also local[N], and local for one\n"
    "  local[N,F]             the same, and a task may fail F times before its job does\n"
    "  local-cluster[E,C,MB]  E executor processes, each with C slots and at most MB megabytes\n"
    "  slurm                  the nodes of this Slurm allocation; outside one, it asks for one\n"
    "  listen                 whoever joins with `vonk executor`\n";

static const struct {
    const char *names, *why;
} out_of_scope[] = {
    {" --class --jars --packages --exclude-packages --repositories --driver-java-options --driver-class-path "
     "--driver-library-path ",
     "vonk has no JVM"},
    {" --supervise --kill --status ", "vonk has no cluster deploy mode"},
    {" --queue --principal --keytab --proxy-user ", "vonk does not run on YARN or use Kerberos"},
    {" --remote ", "vonk has no Spark Connect"},
    {" --load-spark-defaults ", "vonk reads no spark-defaults.conf of its own; name one with --properties-file"},
};

/* Later sources override earlier ones, whatever their order on the command line. */
typedef struct {
    vonk_settings from_file, from_conf, from_flags;
    const char *report;
    bool seen[HELP + 1];
} request;

static bool is_named(const char *name, vonk_str word) {
    return name && strlen(name) == word.len && !memcmp(name, word.at, word.len);
}

static const flag *find_flag(vonk_str word, vonk_error *err) {
    for (const flag *at = flags; at < flags + VONK_LENGTH(flags); at++)
        if (is_named(at->name, word) || is_named(at->short_name, word)) return at;
    char spaced[64];
    (void)snprintf(spaced, sizeof spaced, " %.*s ", (int)word.len, word.at);
    vonk_error_set(err, VONK_EINVAL, "there is no flag %.*s", (int)word.len, word.at);
    for (size_t i = 0; i < VONK_LENGTH(out_of_scope); i++)
        if (strstr(out_of_scope[i].names, spaced))
            vonk_error_set(err, VONK_EINVAL, "%sis not supported: %s", spaced + 1, out_of_scope[i].why);
    return NULL;
}

/* With --ui this process stays, and `ps` shows its command line to every user. */
static vonk_status take_assignment(vonk_settings *settings, char *assignment, vonk_error *err) {
    vonk_status status = vonk_settings_assign(settings, assignment, err);
    vonk_hide_secret(assignment);
    return status;
}

/* A C program takes --conf itself, but the secrets among those must reach neither its command line nor salloc's. */
static vonk_status lift_secrets(char **program, vonk_settings *settings, vonk_error *err) {
    char **word = program + 1, **kept = word;
    while (*word && strcmp(*word, "--") != 0) {
        bool apart = !strcmp(*word, "--conf") && word[1], joined = !strncmp(*word, "--conf=", strlen("--conf="));
        char *assignment = apart ? word[1] : joined ? *word + strlen("--conf=") : NULL;
        if (!assignment || !vonk_is_secret((vonk_str){assignment, strcspn(assignment, "=")}))
            *kept++ = *word++;
        else if (take_assignment(settings, assignment, err))
            return err->status;
        else
            word += 1 + apart;
    }
    while ((*kept++ = *word++)) continue;
    return VONK_OK;
}

static vonk_status take_value(request *asked, const flag *which, const char *value, vonk_error *err) {
    if (which->kind == REPORT) {
        asked->report = value;
        return VONK_OK;
    }
    if (which->kind == CONF) return take_assignment(&asked->from_conf, (char *)value, err);
    if (which->kind == PROPERTIES_FILE) return vonk_read_properties_file(value, &asked->from_file.given, err);
    if (which->kind == SETTING)
        return vonk_properties_set(&asked->from_flags.given, which->key, value) ? VONK_OK : vonk_error_nomem(err);
    if (!strcmp(value, "client")) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL, "--deploy-mode %s is not supported: the driver always runs here", value);
}

static char **parse(char **word, request *asked, vonk_error *err) {
    for (; *word && **word == '-'; word++) {
        if (!strcmp(*word, "--")) return word + 1;
        vonk_str name = {*word, strcspn(*word, "=")};
        const flag *which = find_flag(name, err);
        if (!which) return NULL;
        asked->seen[which->kind] = true;
        const char *value = name.at[name.len] ? name.at + name.len + 1 : which->value ? *++word : NULL;
        if (!value != !which->value) {
            vonk_error_set(err, VONK_EINVAL, "%s %s value", which->name, value ? "takes no" : "needs a");
            return NULL;
        }
        if (value && take_value(asked, which, value, err)) return NULL;
    }
    return word;
}

/* With a local master Spark's driver is its executor too, so its memory is all there is. Its default unit is MiB. */
static bool honour_driver_memory(vonk_settings *settings) {
    const char *size = vonk_properties_get(&settings->given, "spark.driver.memory");
    const char *master = vonk_settings_get(settings, "spark.master");
    bool local = !strcmp(master, "local") || !strncmp(master, "local[", strlen("local["));
    if (!size || !*size || !local || vonk_properties_get(&settings->given, "vonk.memory")) return true;
    char budget[64];
    (void)snprintf(budget, sizeof budget, "%s%s", size, isdigit((unsigned char)size[strlen(size) - 1]) ? "m" : "");
    return vonk_properties_set(&settings->given, "vonk.memory", budget);
}

static vonk_status merge_settings(request *asked, vonk_error *err) {
    vonk_settings *all = &asked->from_file;
    if (!vonk_properties_set_all(&all->given, &asked->from_conf.given) ||
        !vonk_properties_set_all(&all->given, &asked->from_flags.given) || !honour_driver_memory(all))
        return vonk_error_nomem(err);
    for (size_t i = 0; asked->seen[VERBOSE] && i < all->given.len; i++) {
        vonk_property setting = all->given.at[i];
        (void)fprintf(stderr, "%s=%s\n", setting.key, vonk_redacted(setting));
    }
    return VONK_OK;
}

/* False if this process is not to become the program. */
static bool hand_over(request *asked, int *exit_status) {
    vonk_settings *all = &asked->from_file;
    bool watched = asked->seen[UI] || asked->report;
    if (watched && !vonk_ui_watch(&all->given, asked->seen[UI], asked->report, exit_status)) return false;
    vonk_error err;
    if (!vonk_settings_export(all, &err)) return true;
    vonk_log_failure(err.message);
    *exit_status = EXIT_FAILURE;
    return false;
}

static int print_help(const char *usage) {
    printf("%s\nFlags:\n", usage);
    for (const flag *at = flags; at < flags + VONK_LENGTH(flags); at++) {
        char left[64];
        (void)snprintf(left, sizeof left, "%s%s%s %s", at->short_name ? at->short_name : "", at->short_name ? ", " : "",
                       at->name, at->value ? at->value : "");
        printf("  %-26s%s\n", left, at->help);
    }
    return fputs(masters, stdout) < 0;
}

char **vonk_apply_flags(char **argv, const char *usage, bool (*takes_conf)(const char *program), int *exit_status) {
    request asked = {0};
    vonk_error err;
    char **rest = parse(argv + 1, &asked, &err);
    if (rest && (asked.seen[HELP] || asked.seen[VERSION])) {
        *exit_status = asked.seen[HELP] ? print_help(usage) : vonk_print_version();
        rest = NULL;
    } else if (!rest || (*rest && takes_conf && takes_conf(*rest) && lift_secrets(rest, &asked.from_flags, &err)) ||
               merge_settings(&asked, &err)) {
        *exit_status = vonk_refuse_usage(argv[0], &err);
        rest = NULL;
    } else if (!hand_over(&asked, exit_status)) {
        rest = NULL;
    }
    vonk_settings_free(&asked.from_file);
    vonk_settings_free(&asked.from_conf);
    vonk_settings_free(&asked.from_flags);
    return rest;
}
