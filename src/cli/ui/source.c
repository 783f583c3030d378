#include "cli/ui/source.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "io/s3/copy.h"

#define READ_BYTES (256 * VONK_KIB)
#define MOST_LINE_BYTES (256 * VONK_MIB)

static const char unfinished[] = ".inprogress";

static char *joined(const char *start, const char *middle, const char *end) {
    char *path = NULL;
    vonk_ui_need(asprintf(&path, "%s%s%s", start, middle, end) >= 0);
    return path;
}

static bool is_folder(const char *path) {
    struct stat file;
    return !stat(path, &file) && S_ISDIR(file.st_mode);
}

/* The first file of a rolling log, events_N_APP, whose N is above *part. NULL if there is none. */
static char *next_part(const char *folder, long *part) {
    DIR *dir = opendir(folder);
    char *path = NULL;
    long after = *part;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        long number = strncmp(entry->d_name, "events_", 7) ? 0 : strtol(entry->d_name + 7, NULL, 10);
        if (number <= after || (path && number > *part)) continue;
        free(path);
        path = joined(folder, "/", entry->d_name);
        *part = number;
    }
    if (dir) closedir(dir);
    return path;
}

/* Higher is better, and 0 is no log of ours. vonk names its logs vonk-MS-PROCESS-COUNT. */
static double rank_of(const vonk_ui_source *source, DIR *dir, const char *name) {
    struct stat file;
    if (*name == '.' || fstatat(dirfd(dir), name, &file, 0)) return 0;
    if (!S_ISREG(file.st_mode) && strncmp(name, "eventlog_v2_", 12) != 0) return 0;
    if (!source->since_ms) return 1 + (double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec / 1e9;
    char *rest = NULL;
    bool ours = !strncmp(name, "vonk-", 5) || !strncmp(name, "local-", 6);
    int64_t began_ms = ours ? strtoll(strchr(name, '-') + 1, &rest, 10) : 0;
    if (!rest || began_ms < source->since_ms) return 0;
    return (double)began_ms * (*rest && strtol(rest + 1, NULL, 10) == source->process ? 2 : 1);
}

static char *newest_in_folder(const vonk_ui_source *source) {
    DIR *dir = opendir(source->path);
    char *path = NULL;
    double best = 0;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        double rank = rank_of(source, dir, entry->d_name);
        if (rank <= best) continue;
        free(path);
        path = joined(source->path, "/", entry->d_name);
        best = rank;
    }
    if (dir) closedir(dir);
    return path;
}

/* A log loses its suffix when the application stops, which may be at any moment. */
static char *find_log(const vonk_ui_source *source) {
    char *part = next_part(source->path, &(long){0});
    char *log = part || !is_folder(source->path) ? joined(source->path, "", "") : newest_in_folder(source);
    free(part);
    size_t len = log ? strlen(log) : 0, suffix = strlen(unfinished);
    if (len > suffix && !strcmp(log + len - suffix, unfinished)) log[len - suffix] = '\0';
    return log;
}

static vonk_status open_next_file(vonk_ui_source *source, vonk_error *err) {
    bool rolling = is_folder(source->log);
    char *path = rolling        ? next_part(source->log, &source->part)
                 : source->file ? NULL
                                : joined(source->log, unfinished, "");
    if (!path) return VONK_EEMPTY;
    if (source->file) (void)fclose(source->file);
    source->file = fopen(path, "re");
    if (!source->file && !rolling) source->file = fopen(source->log, "re");
    free(path);
    return source->file ? VONK_OK : vonk_error_errno(err, "reading %s", source->path);
}

static vonk_status refuse(const vonk_ui_source *source, vonk_str start, vonk_error *err) {
    static const char *const compressed[] = {"\x28\xB5\x2F\xFD", "LZ4Block", "\x82SNAPPY", "ZV", "\x1F\x8B"};
    for (size_t i = 0; i < VONK_LENGTH(compressed); i++)
        if (start.len >= strlen(compressed[i]) && !memcmp(start.at, compressed[i], strlen(compressed[i])))
            return vonk_error_set(err, VONK_EINVAL,
                                  "%s is compressed; unpack it, or run Spark with spark.eventLog.compress=false",
                                  source->log);
    return vonk_error_set(err, VONK_EINVAL, "%s is not an event log: it does not start with a Spark event",
                          source->log);
}

static vonk_status read_lines(vonk_ui_source *source, vonk_error *err) {
    vonk_ui_app *app = &source->app;
    clearerr(source->file);
    while (!feof(source->file)) {
        size_t searched = source->unread.len;
        vonk_ui_need(vonk_vec_reserve(&source->unread, searched + READ_BYTES));
        char *line = source->unread.at, *from = line + searched;
        char *end = from + fread(from, 1, READ_BYTES, source->file);
        if (ferror(source->file)) return vonk_error_errno(err, "reading %s", source->log);
        vonk_str start = {line, (size_t)(end - line)};
        if (!app->events && start.len && *line != '{') return refuse(source, start, err);
        for (char *newline; (newline = memchr(from, '\n', (size_t)(end - from))); line = from = newline + 1) {
            vonk_ui_read_event(app, (vonk_str){line, (size_t)(newline - line)});
            if (!app->events) return refuse(source, start, err);
        }
        source->unread.len = (size_t)(end - line);
        if (line != source->unread.at) memmove(source->unread.at, line, source->unread.len);
        if (source->unread.len > MOST_LINE_BYTES)
            return vonk_error_set(err, VONK_ELIMIT, "%s has a line of more than 256 MiB", source->log);
    }
    return VONK_OK;
}

/* A last line with no newline is being written or was cut off, unless it is whole JSON. */
static void read_last_line(vonk_ui_source *source) {
    json_t *whole = source->unread.len ? json_loadb(source->unread.at, source->unread.len, JSON_ALLOW_NUL, NULL) : NULL;
    if (!whole) return;
    vonk_ui_read_event(&source->app, (vonk_str){source->unread.at, source->unread.len});
    source->unread.len = 0;
    json_decref(whole);
}

/* An object does not grow, so it is fetched once. */
static vonk_status download(vonk_ui_source *source, vonk_error *err) {
    if (strstr(source->path, "/eventlog_v2_"))
        return vonk_error_set(err, VONK_EINVAL, "a rolling log in S3 must first be copied to a local folder");
    vonk_settings settings = {0};
    int fd = vonk_settings_resolve(&settings, err) ? -1 : vonk_s3_download(source->path, &settings, err);
    vonk_settings_free(&settings);
    if (fd < 0) return err->status;
    vonk_ui_need((source->file = fdopen(fd, "r")) != NULL);
    source->log = joined(source->path, "", "");
    return VONK_OK;
}

vonk_status vonk_ui_source_read(vonk_ui_source *source, vonk_error *err) {
    if (!source->log && vonk_is_s3(source->path) && download(source, err)) return err->status;
    /* Only under `vonk submit --ui` can a newer log take over: the program has made another context. */
    char *log = !source->log || source->since_ms ? find_log(source) : NULL;
    if (log && (!source->log || strcmp(log, source->log) != 0)) {
        vonk_ui_source_close(source);
        source->log = log;
    } else {
        free(log);
    }
    if (!source->log)
        return source->since_ms ? VONK_OK : vonk_error_set(err, VONK_EINVAL, "%s holds no event log", source->path);
    vonk_status status = source->file ? read_lines(source, err) : VONK_OK;
    while (!status && !(status = open_next_file(source, err))) status = read_lines(source, err);
    if (status != VONK_EEMPTY) return status;
    read_last_line(source);
    if (source->app.events || source->since_ms) return VONK_OK;
    return vonk_error_set(err, VONK_EINVAL, "%s holds no events", source->log);
}

void vonk_ui_source_close(vonk_ui_source *source) {
    if (source->file) (void)fclose(source->file);
    free(source->log);
    vonk_vec_free(&source->unread);
    vonk_ui_app_free(&source->app);
    *source = (vonk_ui_source){.path = source->path, .since_ms = source->since_ms, .process = source->process};
}
