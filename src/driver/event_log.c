/* A crash should leave a log that shows where it happened. So a stage's start is written before its tasks run, and a
 * job's end before its action returns. Those writes are rationed, as each costs as much as a tiny job. All else is
 * written in bulk by a thread of the log's own. That starts with the first job, so that a program may fork until then.
 */
#include "driver/event_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "driver/event_json.h"
#include "io/fs.h"
#include "io/s3/copy.h"

enum {
    LONGEST_WAIT_MS = 50,
    PROMPT_WRITES = 32, /* in a row; then one for each PROMPT_WRITE_MS */
    PROMPT_WRITE_MS = 1,
};
#define BULK_BYTES (256 * VONK_KIB)
/* The disk is not keeping up, so those who cause events must wait for it. */
#define BACKLOG_BYTES (16 * VONK_MIB)

static const char unfinished[] = ".inprogress";

struct vonk_event_log {
    vonk_sched *sched;
    const vonk_settings *settings;

    pthread_mutex_t lock; /* guards this group */
    pthread_t thread;
    bool has_thread; /* without one, every event is written promptly */
    pthread_cond_t noted;
    vonk_event_notes notes;
    int64_t ration_used_until_ms;
    bool asleep, finishing;
    _Atomic uint64_t demands; /* for a write before the program goes on */

    pthread_mutex_t writing; /* guards this group, and is taken before `lock` */
    vonk_json_tape taken;
    vonk_wire_out text;
    char *path; /* with the suffix */
    int fd;     /* for S3, of an unnamed file that is uploaded at the start and at the end */
    uint64_t written_bytes;
    bool broken;
    _Atomic uint64_t demands_met;

    LIST_ENTRY(vonk_event_log) among_open;
    _Atomic pid_t owner; /* the process that has the thread */
};

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, vonk_event_log) open_logs;

static void give_up(vonk_event_log *log, int cause) {
    vonk_error error;
    errno = cause;
    vonk_error_describe_errno(&error, "the event log %s ends here", log->path);
    if (!log->broken) vonk_log(VONK_LOG_WARN, "%s", error.message);
    log->broken = true;
}

static void write_text(vonk_event_log *log) {
    if (log->text.failed)
        give_up(log, ENOMEM);
    else if (vonk_write_at(log->fd, log->text.at, log->text.len, log->written_bytes))
        give_up(log, errno);
    log->written_bytes += log->text.len;
    log->text.len = 0;
}

/* With `writing` held. */
static void write_notes(vonk_event_log *log) {
    pthread_mutex_lock(&log->lock);
    vonk_json_tape tape = log->notes.tape;
    log->notes.tape = log->taken;
    uint64_t demands = log->demands;
    pthread_mutex_unlock(&log->lock);
    if (tape.failed) give_up(log, ENOMEM);
    for (vonk_str rest = {tape.at, tape.len}; rest.len && !log->broken;) {
        vonk_tape_print_next(&rest, &log->text);
        if (!rest.len || log->text.len >= BULK_BYTES) write_text(log);
    }
    tape.len = 0;
    log->taken = tape;
    log->demands_met = demands;
}

/* A signal handler may have called exit on the thread that holds it, or a fork have left it locked. */
static bool lock_soon(pthread_mutex_t *lock) {
    int64_t deadline_ms = vonk_wall_clock_ms() + LONGEST_WAIT_MS;
    return !pthread_mutex_timedlock(lock, &(struct timespec){deadline_ms / 1000, deadline_ms % 1000 * 1000000});
}

/* For a program that exits without stopping its context. */
__attribute__((destructor)) static void write_at_exit(void) {
    if (!lock_soon(&open_lock)) return;
    vonk_event_log *log;
    LIST_FOREACH (log, &open_logs, among_open) {
        if (log->owner != getpid() || !lock_soon(&log->writing)) continue;
        if (log->fd >= 0 && lock_soon(&log->lock) && !pthread_mutex_unlock(&log->lock)) write_notes(log);
        pthread_mutex_unlock(&log->writing);
    }
    pthread_mutex_unlock(&open_lock);
}

static void *write_in_bulk(void *argument) {
    vonk_event_log *log = argument;
    for (;;) {
        pthread_mutex_lock(&log->lock);
        log->asleep = !log->notes.tape.len;
        while (log->asleep && !log->finishing) pthread_cond_wait(&log->noted, &log->lock);
        if (log->notes.tape.len < BULK_BYTES && !log->finishing)
            vonk_wait_until(&log->noted, &log->lock, vonk_now_ms() + LONGEST_WAIT_MS);
        bool finishing = log->finishing;
        pthread_mutex_unlock(&log->lock);
        if (finishing) return NULL;
        pthread_mutex_lock(&log->writing);
        write_notes(log);
        pthread_mutex_unlock(&log->writing);
    }
}

void vonk_event_log_catch_up(vonk_event_log *log) {
    if (!log || log->demands_met == log->demands) return;
    uint64_t demands = log->demands;
    pthread_mutex_lock(&log->writing);
    if (log->demands_met < demands) write_notes(log);
    pthread_mutex_unlock(&log->writing);
}

/* One that is refused counts too, as in a flood of tiny jobs a prompt write would do the bulk's work. */
static bool take_ration(vonk_event_log *log, int64_t now_ms) {
    if (log->ration_used_until_ms < now_ms) log->ration_used_until_ms = now_ms;
    int64_t used = (log->ration_used_until_ms - now_ms) / PROMPT_WRITE_MS;
    if (used < (int64_t)2 * PROMPT_WRITES) log->ration_used_until_ms += PROMPT_WRITE_MS;
    return used < PROMPT_WRITES;
}

/* Returns the tape's length. */
static size_t begin_notes(vonk_event_log *log, bool needs_thread) {
    pthread_mutex_lock(&log->lock);
    if (needs_thread && !log->has_thread) {
        vonk_error ignored;
        log->owner = getpid();
        log->has_thread = !vonk_thread_start(&log->thread, 0, write_in_bulk, log, &ignored);
    }
    return log->notes.tape.len;
}

static void end_notes(vonk_event_log *log, size_t len_before, bool promptly) {
    size_t len = log->notes.tape.len;
    bool wakes = log->asleep || (len_before < BULK_BYTES && len >= BULK_BYTES);
    log->asleep = false;
    if (promptly || !log->has_thread || len >= BACKLOG_BYTES) log->demands++;
    pthread_mutex_unlock(&log->lock);
    if (wakes) pthread_cond_signal(&log->noted);
}

void vonk_event_log_record(vonk_event_log *log, const vonk_sched_record *record) {
    if (!log) return;
    size_t len = begin_notes(log, true);
    vonk_note_record(&log->notes, log->sched, record);
    bool milestone = record->kind == VONK_LOG_STAGE_SUBMITTED || record->kind == VONK_LOG_JOB_END;
    bool may_exit = record->kind == VONK_LOG_JOB_END && record->status;
    end_notes(log, len, may_exit || (milestone && take_ration(log, record->time_ms)));
}

void vonk_event_log_executor(vonk_event_log *log, const vonk_event_executor *executor, bool added) {
    if (!log) return;
    size_t len = begin_notes(log, !log->notes.local);
    vonk_note_executor(&log->notes, executor, added);
    end_notes(log, len, false);
}

static vonk_status create_file(vonk_event_log *log, const char *app_id, vonk_error *err) {
    const char *setting = log->settings->event_log_dir;
    char *dir = vonk_fs_folder(setting, err);
    if (!dir) return err->status;
    bool remote = vonk_is_s3(dir);
    if (!remote) mkdir(dir, 0777); /* if that matters, open says so */
    if (asprintf(&log->path, "%s/%s%s", dir, app_id, unfinished) < 0) log->path = NULL;
    free(dir);
    if (!log->path) return vonk_error_nomem(err);
    log->fd = remote ? vonk_open_unnamed(log->settings->local_dir)
                     : open(log->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0660);
    if (log->fd >= 0) return VONK_OK;
    return vonk_error_errno(err, "cannot write an event log in %s (%s)", remote ? log->settings->local_dir : setting,
                            remote ? "spark.local.dir" : "spark.eventLog.dir");
}

static vonk_status upload(const vonk_event_log *log, const char *path, vonk_error *err) {
    if (!vonk_is_s3(path) || log->broken || !vonk_s3_put_file(path, log->fd, log->written_bytes, log->settings, err))
        return VONK_OK;
    return vonk_error_prefix(err, "the event log (spark.eventLog.dir)");
}

/* Takes the suffix off its name. */
static void publish(vonk_event_log *log) {
    char *finished = strndup(log->path, strlen(log->path) - strlen(unfinished));
    vonk_error error;
    if (!finished) {
        give_up(log, ENOMEM);
    } else if (upload(log, finished, &error)) {
        vonk_log(VONK_LOG_WARN, "%s", error.message);
        log->broken = true;
    }
    if (close(log->fd)) give_up(log, errno);
    log->fd = -1;
    if (!log->broken && vonk_is_s3(log->path))
        vonk_s3_remove(log->path, false, log->settings);
    else if (!log->broken && finished && rename(log->path, finished))
        give_up(log, errno);
    free(finished);
}

static void free_log(vonk_event_log *log) {
    pthread_mutex_lock(&open_lock);
    LIST_REMOVE(log, among_open);
    pthread_mutex_unlock(&open_lock);
    if (log->fd >= 0) close(log->fd);
    free(log->path);
    free(log->notes.tape.at);
    free(log->taken.at);
    free(log->text.at);
    free(log);
}

vonk_event_log *vonk_event_log_open(const vonk_ctx *ctx, vonk_error *err) {
    vonk_event_log *log = malloc(sizeof *log);
    if (!log) {
        vonk_error_nomem(err);
        return NULL;
    }
    *log = (vonk_event_log){.sched = ctx->sched,
                            .settings = &ctx->settings,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .noted = PTHREAD_COND_INITIALIZER,
                            .notes = {.epoch_ms = vonk_wall_clock_ms() - vonk_now_ms(), .local = !vonk_has_fleet(ctx)},
                            .writing = PTHREAD_MUTEX_INITIALIZER,
                            .fd = -1};
    pthread_mutex_lock(&open_lock);
    LIST_INSERT_HEAD(&open_logs, log, among_open);
    pthread_mutex_unlock(&open_lock);
    if (!create_file(log, ctx->app_id, err)) {
        vonk_note_application_start(&log->notes, &ctx->settings, ctx->app_id);
        write_notes(log);
        if (!upload(log, log->path, err)) return log;
    }
    free_log(log);
    return NULL;
}

void vonk_event_log_finish(vonk_event_log *log) {
    if (!log) return;
    pthread_mutex_lock(&log->lock);
    vonk_note_application_end(&log->notes);
    log->finishing = true;
    pthread_mutex_unlock(&log->lock);
    pthread_cond_signal(&log->noted);
    if (log->has_thread) pthread_join(log->thread, NULL);

    pthread_mutex_lock(&log->writing);
    write_notes(log);
    publish(log);
    pthread_mutex_unlock(&log->writing);
}

void vonk_event_log_close(vonk_event_log *log) {
    vonk_event_log_finish(log);
    if (log) free_log(log);
}
