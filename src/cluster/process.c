#include "cluster/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/command_line.h"
#include "cluster/executor.h"
#include "cluster/invitation.h"

int vonk_process_watch(pid_t pid) { return (int)syscall(SYS_pidfd_open, pid, 0); }

void vonk_process_kill(int pidfd) { syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0); }

bool vonk_await_readable(int fd, int timeout_ms) {
    int ready = 0;
    while ((ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms)) < 0 && errno == EINTR) continue;
    return ready > 0;
}

typedef struct {
    vonk_launcher launcher;
    int folder;
    vonk_wire_out argument_text, variable_text;
    vonk_words arguments, environment; /* the first of the latter is kept for the invitation */
} self_launcher;

static vonk_status spawn(vonk_launcher *launcher, const char *invitation, pid_t *pid, vonk_error *err) {
    self_launcher *self = (self_launcher *)launcher;
    char variable[sizeof VONK_INVITATION_VARIABLE + sizeof(vonk_invitation_text)];
    (void)snprintf(variable, sizeof variable, VONK_INVITATION_VARIABLE "=%s", invitation);
    self->environment.at[0] = variable;
    /* Ctrl-C must not end it before it has a handler. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = posix_spawn_file_actions_addfchdir_np(&actions, self->folder);
    if (!cause) cause = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!cause)
        cause = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, self->arguments.at, self->environment.at);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    self->environment.at[0] = NULL;
    errno = cause;
    return cause ? vonk_error_errno(err, "running /proc/self/exe") : VONK_OK;
}

static int reap(vonk_launcher *launcher, pid_t pid) {
    (void)launcher;
    int status = -1; /* if the program ignores SIGCHLD, or has waited for it itself */
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

static bool copy_command_line(self_launcher *self, const vonk_properties *settings) {
    vonk_wire_out *arguments = &self->argument_text, *variables = &self->variable_text;
    return vonk_add_own_arguments(arguments) && vonk_add_executor_variables(variables, settings) &&
           vonk_add_inherited_variables(variables) && vonk_vec_push(&self->environment, NULL) &&
           vonk_split_words((vonk_str){arguments->at, arguments->len}, &self->arguments) &&
           vonk_split_words((vonk_str){variables->at, variables->len}, &self->environment);
}

vonk_launcher *vonk_self_launcher_create(const vonk_properties *settings, vonk_error *err) {
    self_launcher *self = calloc(1, sizeof *self);
    if (self) *self = (self_launcher){{.spawn = spawn, .reap = reap}, .folder = open(".", O_PATH | O_CLOEXEC)};
    if (self && self->folder >= 0 && copy_command_line(self, settings)) return &self->launcher;
    vonk_error_describe_errno(err, "preparing to start executors");
    vonk_self_launcher_destroy((vonk_launcher *)self);
    return NULL;
}

void vonk_self_launcher_destroy(vonk_launcher *launcher) {
    self_launcher *self = (self_launcher *)launcher;
    if (!self) return;
    if (self->folder >= 0) close(self->folder);
    vonk_vec_free(&self->argument_text);
    vonk_vec_free(&self->variable_text);
    vonk_vec_free(&self->arguments);
    vonk_vec_free(&self->environment);
    free(self);
}

void vonk_become_executor_if_invited(void) {
    const char *invitation = getenv(VONK_INVITATION_VARIABLE);
    if (!invitation) return;
    /* Programs that tasks run are not invited. The text itself stays where it is. */
    unsetenv(VONK_INVITATION_VARIABLE);
    int status = vonk_executor_main(&(vonk_executor_config){.invitation = invitation});
    (void)fflush(NULL);
    _exit(status);
}
