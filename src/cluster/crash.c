#include "cluster/crash.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "exec/task.h"

enum { WAIT_SECONDS = 2 };

static struct {
    pid_t process;
    int wake;
    atomic_flag taken;
    atomic_int status; /* as waitpid would give it; stored last */
    const vonk_task_spec *task;
    const vonk_code *code;
} note = {.taken = ATOMIC_FLAG_INIT};

static void leave_note(int status) {
    if (getpid() != note.process) return; /* a task has forked */
    if (!atomic_flag_test_and_set(&note.taken)) {
        note.task = vonk_current_task();
        note.code = vonk_running_code();
        note.status = status;
        eventfd_write(note.wake, 1);
    }
    for (unsigned left = WAIT_SECONDS; left;) left = sleep(left);
}

static void on_crash(int number) {
    leave_note(W_EXITCODE(0, number));
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_exit_call(int status, void *argument) {
    (void)argument;
    if (vonk_in_task()) leave_note(W_EXITCODE(status & 0xFF, 0));
}

int vonk_crash_watch(vonk_error *err) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    note.process = getpid();
    note.wake = eventfd(0, EFD_CLOEXEC);
    if (note.wake < 0 || on_exit(on_exit_call, NULL)) {
        vonk_error_describe_errno(err, "watching for crashes");
        return -1;
    }
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < VONK_LENGTH(fatal); i++) sigaction(fatal[i], &action, NULL);
    return note.wake;
}

/* Without it an overflow still ends the process, only with no note. Task threads last as long as the process. */
void vonk_crash_prepare_thread(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_size = 128 * VONK_KIB};
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, NULL);
}

void vonk_describe_exit(int status, vonk_error *description) {
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL", [SIGTRAP] = "SIGTRAP",
        [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGSYS] = "SIGSYS", [SIGKILL] = "SIGKILL",
        [SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM"};
    int number = WTERMSIG(status);
    if (status < 0)
        vonk_error_set(description, VONK_ETASK, "it ended");
    else if (WIFEXITED(status))
        vonk_error_set(description, VONK_ETASK, "it exited with status %d", WEXITSTATUS(status));
    else if ((size_t)number < VONK_LENGTH(names) && names[number])
        vonk_error_set(description, VONK_ETASK, "it was killed by %s (signal %d)", names[number], number);
    else
        vonk_error_set(description, VONK_ETASK, "it was killed by signal %d", number);
}

int64_t vonk_crash_describe(vonk_error *description) {
    vonk_error what, where = {0};
    vonk_describe_exit(note.status, &what);
    const vonk_code *code = note.code;
    if (code) vonk_error_set(&where, VONK_ETASK, " in %s (%s:%d)", code->name, code->file, code->line);
    if (!note.task) {
        *description = what;
        return -1;
    }
    vonk_error_set(description, VONK_ETASK, "%s%s, on partition %d of stage %" PRId64, what.message, where.message,
                   note.task->partition, note.task->stage_id);
    return note.task->id;
}
