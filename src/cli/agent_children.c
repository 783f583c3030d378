/* The agent's executor processes: one for a C program, and one for each slot for Python. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "cli/agent.h"
#include "cli/commands.h"
#include "cluster/command_line.h"
#include "cluster/crash.h"
#include "cluster/process.h"

enum { GRACE_MS = 500 };
/* What it polls: these, and then each child's socket and pidfd. */
enum { SIGNALS, LIFELINE, FIRST_CHILD };

typedef struct {
    pid_t pid; /* 0 if it is not running */
    struct pollfd *news, *end;
    bool joined;
} child;

typedef struct {
    const vonk_agent *agent;
    size_t count;
    child *children;
    struct pollfd *watched;
    bool over;
} family;

/* NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread */
static int become_program(const vonk_agent *agent) {
    vonk_words words = {0};
    if (!setenv(VONK_INVITATION_VARIABLE, VONK_INVITED_BY_TICKET, 1) &&
        vonk_split_words(agent->offer.arguments, &words))
        fexecve(agent->program_fd, words.at, environ);
    vonk_error error;
    vonk_error_describe_errno(&error, "running the driver's program from %s (see --local-dir)", agent->ticket.folder);
    vonk_log_failure(error.message);
    vonk_vec_free(&words);
    return EXIT_FAILURE;
}

/* The description holds the script's arguments, which `ps` must not show. */
static int become_python(const vonk_agent *agent) {
    int fd = memfd_create("description", 0);
    char number[16];
    (void)snprintf(number, sizeof number, "%d", fd);
    if (fd >= 0 && !vonk_write_at(fd, agent->offer.python, strlen(agent->offer.python), 0) &&
        !setenv("PYTHONHASHSEED", "0", 1))
        return vonk_become_python("executor", (char *[]){number, (char *)agent->ticket.folder, NULL});
    perror("vonk: starting a Python worker");
    return EXIT_FAILURE;
}

static int become_executor(const vonk_agent *agent, int input) {
    const vonk_offer *offer = &agent->offer;
    sigset_t blocked; /* Ctrl-C is for the agent */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    if (sigprocmask(SIG_SETMASK, &blocked, NULL) || prctl(PR_SET_PDEATHSIG, SIGKILL) || dup2(input, STDIN_FILENO) < 0)
        return EXIT_FAILURE;
    /* Relative paths mean the same here if this host has that folder. */
    if (offer->folder && chdir(offer->folder) && chdir(agent->ticket.folder)) return EXIT_FAILURE;
    for (size_t at = 0; at < offer->environment.len; at += strlen(offer->environment.at + at) + 1)
        if (putenv((char *)offer->environment.at + at)) return EXIT_FAILURE;
    return offer->python ? become_python(agent) : become_program(agent);
}
/* NOLINTEND(concurrency-mt-unsafe) */

static vonk_status start(const family *self, child *next, vonk_error *err) {
    vonk_ticket ticket = self->agent->ticket;
    ticket.parent = getpid();
    ticket.means.process = (int32_t)(next - self->children);
    ticket.means.cores /= (int32_t)self->count;
    ticket.means.budget_bytes /= self->count;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || write(ends[0], &ticket, sizeof ticket) < 0)
        return vonk_error_errno(err, "preparing an executor process");
    pid_t pid = fork();
    if (!pid) _exit(become_executor(self->agent, ends[1]));
    close(ends[1]);
    if (pid < 0) return vonk_error_errno(err, "starting an executor process");
    next->pid = pid;
    next->joined = false;
    *next->news = (struct pollfd){ends[0], .events = POLLIN};
    *next->end = (struct pollfd){vonk_process_watch(pid), .events = POLLIN};
    return next->end->fd < 0 ? vonk_error_errno(err, "watching an executor process") : VONK_OK;
}

static void hang_up(child *from) {
    if (from->news->fd >= 0) close(from->news->fd);
    from->news->fd = -1;
}

static void take_news(family *self, child *from) {
    char news = 0;
    ssize_t len = 0;
    while ((len = recv(from->news->fd, &news, 1, MSG_DONTWAIT)) > 0) {
        from->joined |= news == VONK_NEWS_JOINED;
        self->over |= news == VONK_NEWS_APPLICATION_ENDED;
    }
    if (!len || errno != EAGAIN) hang_up(from);
}

static int reap(child *old) {
    int status = -1;
    waitpid(old->pid, &status, 0);
    hang_up(old);
    if (old->end->fd >= 0) close(old->end->fd);
    old->end->fd = -1;
    old->pid = 0;
    return status;
}

/* One that had joined is replaced. One that could not has said why, and another would do no better. */
static vonk_status tend(family *self, child *one, vonk_error *err) {
    if (one->news->revents || one->end->revents) take_news(self, one);
    if (!one->end->revents || self->over) return VONK_OK;
    vonk_describe_exit(reap(one), err);
    if (!one->joined) return vonk_error_prefix(err, "an executor process ended before it had joined");
    vonk_log(VONK_LOG_WARN, "starting an executor process again: %s", err->message);
    return start(self, one, err);
}

/* Those whose application has ended get time to write what they have buffered. */
static void end_all(family *self) {
    int64_t deadline_ms = vonk_now_ms() + (self->watched[SIGNALS].revents ? 0 : GRACE_MS);
    for (child *one = self->children; one < self->children + self->count; one++) {
        if (!one->pid) continue;
        int64_t left_ms = deadline_ms - vonk_now_ms();
        if (!vonk_await_readable(one->end->fd, left_ms > 0 ? (int)left_ms : 0)) kill(one->pid, SIGKILL);
        reap(one);
    }
}

static vonk_status run(family *self, vonk_error *err) {
    self->watched[SIGNALS] = (struct pollfd){self->agent->signal_fd, .events = POLLIN};
    self->watched[LIFELINE] = (struct pollfd){self->agent->lifeline, .events = POLLIN};
    for (size_t i = 0; i < self->count; i++) {
        struct pollfd *pair = self->watched + FIRST_CHILD + 2 * i;
        self->children[i] = (child){.news = pair, .end = pair + 1};
        if (start(self, &self->children[i], err)) return err->status;
    }
    while (!self->over) {
        if (TEMP_FAILURE_RETRY(poll(self->watched, FIRST_CHILD + 2 * self->count, -1)) < 0)
            return vonk_error_errno(err, "watching executor processes");
        self->over = self->watched[SIGNALS].revents || self->watched[LIFELINE].revents;
        for (size_t i = 0; i < self->count; i++)
            if (tend(self, &self->children[i], err)) return err->status;
    }
    return VONK_OK;
}

vonk_status vonk_agent_serve(vonk_agent *agent, vonk_error *err) {
    int32_t cores = agent->ticket.means.cores, task_cpus = agent->offer.task_cpus;
    if (cores < task_cpus)
        return vonk_error_set(err, VONK_EINVAL, "--cores is %d, and spark.task.cpus is %d", cores, task_cpus);
    family self = {agent, .count = agent->offer.python ? (size_t)(cores / task_cpus) : 1};
    self.children = calloc(self.count, sizeof *self.children);
    self.watched = calloc(FIRST_CHILD + 2 * self.count, sizeof *self.watched);
    vonk_status status = self.children && self.watched ? run(&self, err) : vonk_error_nomem(err);
    if (self.children && self.watched) end_all(&self);
    free(self.children);
    free(self.watched);
    return status;
}
