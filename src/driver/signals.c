/* Ctrl-C and SIGTERM. Until a program has something to clean up, their default of ending it at once is right. From then
 * on a handler wakes a thread, which cleans up and lets the signal take its course. */
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "driver/checkpoint.h"
#include "driver/event_log.h"
#include "driver/progress_bar.h"

/* How long saves get to remove their unfinished output. */
enum { CLEAN_UP_MS = 800, REMOTE_CLEAN_UP_MS = 20000 };

static const int watched[] = {SIGINT, SIGTERM};

/* Handlers belong to the process, so one context at a time has them. */
static struct {
    vonk_ctx *_Atomic ctx;
    atomic_int caught;
    pid_t process;
    sem_t wake;
    pthread_t thread;
} watch;

static void end_process(int number) {
    (void)signal(number, SIG_DFL);
    (void)raise(number); /* to this thread, so that it acts before the call returns, under an emulator too */
}

static void on_signal(int number) {
    int saved = errno;
    /* A forked child has no thread to wake. */
    if (getpid() != watch.process) end_process(number);
    watch.caught = number;
    sem_post(&watch.wake);
    errno = saved;
}

static void *await_signal(void *argument) {
    vonk_ctx *ctx = argument;
    while (sem_wait(&watch.wake)) {
    }
    int number = watch.caught;
    if (!number) return NULL;
    int64_t deadline_ms = vonk_now_ms() + (ctx->saves_remotely ? REMOTE_CLEAN_UP_MS : CLEAN_UP_MS);
    vonk_lock(ctx);
    ctx->listener.hear = NULL; /* user code could hold us up */
    vonk_tell_locked(ctx, &(vonk_event){.kind = VONK_EVENT_STOP});
    while (ctx->open_saves && vonk_wait_until(&ctx->changed, &ctx->lock, deadline_ms)) {
    }
    vonk_checkpoints_remove_files(ctx);
    vonk_event_log_finish(ctx->event_log);
    sigset_t caught; /* the program's thread may still be in the handler, and so block it */
    sigemptyset(&caught);
    sigaddset(&caught, number);
    pthread_sigmask(SIG_UNBLOCK, &caught, NULL);
    end_process(number);
    _exit(128 + number); /* as process 1 */
}

void vonk_replace_handlers(const int *signals, size_t count, void (*from)(int), void (*to)(int)) {
    for (size_t i = 0; i < count; i++) {
        struct sigaction old, new = {.sa_handler = to, .sa_flags = SA_RESTART};
        if (!sigaction(signals[i], NULL, &old) && old.sa_handler == from) sigaction(signals[i], &new, NULL);
    }
}

void vonk_signals_watch(vonk_ctx *ctx) {
    if (!ctx->owns_process) return;
    vonk_ctx *none = NULL;
    vonk_error error;
    vonk_lock(ctx);
    if (!ctx->stopping && atomic_compare_exchange_strong(&watch.ctx, &none, ctx)) {
        watch.process = getpid();
        sem_init(&watch.wake, 0, 0);
        ctx->watches_signals = !vonk_thread_start(&watch.thread, 0, await_signal, ctx, &error);
        if (ctx->watches_signals) {
            if (ctx->progress_bar) vonk_progress_bar_hide(ctx->progress_bar); /* it has handlers while it shows */
            vonk_replace_handlers(watched, VONK_LENGTH(watched), SIG_DFL, on_signal);
        } else {
            watch.ctx = NULL;
            vonk_log(VONK_LOG_WARN, "an interrupt will not clean up: %s", error.message);
        }
    }
    vonk_unlock(ctx);
}

void vonk_signals_stop(vonk_ctx *ctx) {
    if (!ctx->watches_signals) return;
    vonk_replace_handlers(watched, VONK_LENGTH(watched), on_signal, SIG_DFL);
    sem_post(&watch.wake);
    if (getpid() == watch.process) pthread_join(watch.thread, NULL);
    watch.ctx = NULL;
}
