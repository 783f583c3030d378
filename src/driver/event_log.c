#include "driver/event_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "driver/event_json.h"
#include "io/fs.h"

/* Task events are written in bulk, but a reader of a running application is never far behind. */
#define FLUSH_BYTES (64 * VONK_KIB)
enum { FLUSH_MS = 200 };

static const char unfinished[] = ".inprogress";

struct vonk_event_log {
    vonk_event_source source;
    char *path; /* with the suffix */
    int fd;
    uint64_t written_bytes;
    int64_t flushed_ms;
    vonk_wire_out pending;
    bool broken;
};

static void give_up(vonk_event_log *log, int cause) {
    vonk_error error;
    errno = cause;
    vonk_error_describe_errno(&error, "the event log %s ends here", log->path);
    if (!log->broken) vonk_log(VONK_LOG_WARN, "%s", error.message);
    log->broken = true;
}

static void flush(vonk_event_log *log) {
    if (!log->broken && vonk_write_at(log->fd, log->pending.at, log->pending.len, log->written_bytes))
        give_up(log, errno);
    log->written_bytes += log->pending.len;
    log->pending.len = 0;
}

static void end_line(vonk_event_log *log) {
    vonk_wire_put_raw(&log->pending, "\n", 1);
    if (log->pending.failed) give_up(log, ENOMEM);
}

/* Takes over the event, which is NULL when memory ran out. */
static void add(vonk_event_log *log, json_t *event) {
    vonk_json_put(event, &log->pending);
    end_line(log);
}

static json_int_t now(const vonk_event_log *log) { return log->source.epoch_ms + vonk_now_ms(); }

static vonk_status create_file(vonk_event_log *log, const char *setting, const char *app_id, vonk_error *err) {
    const char *path = vonk_fs_local_path(setting, err);
    char *dir = path ? vonk_fs_absolute(path, err) : NULL;
    if (!dir) return err->status;
    mkdir(dir, 0777); /* if that matters, open says so */
    if (asprintf(&log->path, "%s/%s%s", dir, app_id, unfinished) < 0) log->path = NULL;
    free(dir);
    if (!log->path) return vonk_error_nomem(err);
    log->fd = open(log->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
    return log->fd < 0 ? vonk_error_errno(err, "cannot write an event log in %s (spark.eventLog.dir)", setting)
                       : VONK_OK;
}

vonk_event_log *vonk_event_log_open(const vonk_settings *settings, const char *app_id, bool local, vonk_error *err) {
    vonk_event_log *log = calloc(1, sizeof *log);
    if (log ? create_file(log, settings->event_log_dir, app_id, err) : vonk_error_nomem(err)) {
        if (log) free(log->path);
        free(log);
        return NULL;
    }
    log->source.epoch_ms = vonk_wall_clock_ms() - vonk_now_ms();
    log->source.local = local;
    const char *user = getenv("USER");
    /* The version is that of the format. */
    add(log, json_pack("{ss ss}", "Event", "SparkListenerLogStart", "Spark Version", "4.1.2"));
    add(log, json_pack("{ss s{} so s{} s{}}", "Event", "SparkListenerEnvironmentUpdate", "JVM Information",
                       "Spark Properties", vonk_json_properties(&settings->given), "System Properties",
                       "Classpath Entries"));
    add(log, json_pack("{ss so ss sI so}", "Event", "SparkListenerApplicationStart", "App Name",
                       vonk_json_text(settings->app_name), "App ID", app_id, "Timestamp", now(log), "User",
                       vonk_json_text(user ? user : "unknown")));
    flush(log);
    return log;
}

void vonk_event_log_record(vonk_event_log *log, vonk_sched *sched, const vonk_sched_record *record) {
    if (log->broken || record->kind == VONK_LOG_STAGE_SKIPPED || record->kind == VONK_LOG_WARNING) return;
    log->source.sched = sched;
    if (record->kind == VONK_LOG_TASK_START || record->kind == VONK_LOG_TASK_END)
        vonk_json_put_task_event(&log->source, record, &log->pending);
    else
        vonk_json_put(vonk_json_event(&log->source, record), &log->pending);
    end_line(log);
    if (record->kind == VONK_LOG_JOB_END || record->kind == VONK_LOG_STAGE_SUBMITTED || log->pending.len >= FLUSH_BYTES)
        flush(log);
    vonk_event_log_catch_up(log, record->time_ms);
}

int64_t vonk_event_log_catch_up(vonk_event_log *log, int64_t now_ms) {
    if (now_ms >= log->flushed_ms + FLUSH_MS) {
        flush(log);
        log->flushed_ms = now_ms;
    }
    return log->flushed_ms + FLUSH_MS;
}

void vonk_event_log_executor(vonk_event_log *log, const vonk_event_executor *executor, bool added) {
    if (!log || log->broken) return;
    json_t *id = vonk_json_executor_id(executor->id, log->source.local);
    if (added)
        add(log, json_pack("{ss sI so s{so si s{}}}", "Event", "SparkListenerExecutorAdded", "Timestamp", now(log),
                           "Executor ID", id, "Executor Info", "Host", vonk_json_text(executor->host), "Total Cores",
                           executor->cores, "Log Urls"));
    else
        add(log, json_pack("{ss sI so so}", "Event", "SparkListenerExecutorRemoved", "Timestamp", now(log),
                           "Executor ID", id, "Removed Reason", vonk_json_text(executor->message)));
    flush(log);
}

void vonk_event_log_close(vonk_event_log *log) {
    if (!log) return;
    add(log, json_pack("{ss sI}", "Event", "SparkListenerApplicationEnd", "Timestamp", now(log)));
    flush(log);
    if (close(log->fd)) give_up(log, errno);
    char *finished = strndup(log->path, strlen(log->path) - strlen(unfinished));
    if (!log->broken && (!finished || rename(log->path, finished))) give_up(log, errno);
    free(finished);
    free(log->path);
    free(log->pending.at);
    vonk_event_source_free(&log->source);
    free(log);
}
