#include "base/thread.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "base/util.h"

vonk_status vonk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument,
                              vonk_error *err) {
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPIPE, SIGPROF};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < VONK_LENGTH(own_signals); i++) sigdelset(&blocked, own_signals[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (!cause) return VONK_OK;
    errno = cause;
    vonk_error_describe_errno(err, "starting a thread");
    return err->status = VONK_ENOMEM;
}

static int64_t read_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t vonk_now_ms(void) { return read_ms(CLOCK_MONOTONIC); }
int64_t vonk_wall_clock_ms(void) { return read_ms(CLOCK_REALTIME); }

bool vonk_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms) {
    if (deadline_ms == VONK_NO_DEADLINE) return pthread_cond_wait(condition, lock) == 0;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}
