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

#include "base/settings.h"
#include "cluster/executor.h"

int vonk_process_watch(pid_t pid) { return (int)syscall(SYS_pidfd_open, pid, 0); }

void vonk_process_kill(int pidfd) { syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0); }

bool vonk_await_readable(int fd, int timeout_ms) {
    int ready = 0;
    while ((ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms)) < 0 && errno == EINTR) continue;
    return ready > 0;
}

typedef VONK_VEC(char *) words;

typedef struct {
    vonk_launcher launcher;
    int folder;
    words arguments, environment; /* the first of the latter is kept for the invitation; both end in NULL */
} self_launcher;

/* Takes over `word`, which is NULL if it could not be made. */
static bool add_word(words *list, char *word) {
    if (word && vonk_vec_push(list, word)) return true;
    free(word);
    return false;
}

static char *assignment(const char *name, const char *value) {
    char *text = NULL;
    return asprintf(&text, "%s=%s", name, value) < 0 ? NULL : text;
}

/* A program may look at its arguments before vonk_start, and may have changed `argv` since. */
static bool copy_arguments(words *arguments) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    size_t capacity = 0;
    bool copied = file;
    while (copied && getdelim(&word, &capacity, '\0', file) >= 0) copied = add_word(arguments, strdup(word));
    copied = copied && feof(file) && vonk_vec_push(arguments, NULL);
    free(word);
    if (file) (void)fclose(file);
    return copied;
}

static bool copy_environment(words *environment, const vonk_properties *settings) {
    bool copied = vonk_vec_push(environment, NULL);
    for (size_t i = 0; copied && i < settings->len; i++)
        if (!strncmp(settings->at[i].key, VONK_ENVIRONMENT_PREFIX, strlen(VONK_ENVIRONMENT_PREFIX)))
            copied = add_word(environment,
                              assignment(settings->at[i].key + strlen(VONK_ENVIRONMENT_PREFIX), settings->at[i].value));
    size_t overrides = environment->len;
    for (char **variable = environ; copied && variable && *variable; variable++) {
        bool left_out = vonk_is_secret_variable(*variable); /* keys for S3 come with the tasks */
        for (size_t i = 1; i < overrides; i++)
            left_out |= !strncmp(*variable, environment->at[i], strcspn(environment->at[i], "=") + 1);
        copied = left_out || add_word(environment, strdup(*variable));
    }
    return copied && vonk_vec_push(environment, NULL);
}

static vonk_status spawn(vonk_launcher *launcher, const char *invitation, pid_t *pid, vonk_error *err) {
    self_launcher *self = (self_launcher *)launcher;
    free(self->environment.at[0]);
    if (!(self->environment.at[0] = assignment(VONK_INVITATION_VARIABLE, invitation))) return vonk_error_nomem(err);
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
    errno = cause;
    return cause ? vonk_error_errno(err, "running /proc/self/exe") : VONK_OK;
}

static int reap(vonk_launcher *launcher, pid_t pid) {
    (void)launcher;
    int status = -1; /* if the program ignores SIGCHLD, or has waited for it itself */
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

vonk_launcher *vonk_self_launcher_create(const vonk_properties *settings, vonk_error *err) {
    self_launcher *self = calloc(1, sizeof *self);
    if (self) *self = (self_launcher){{.spawn = spawn, .reap = reap}, .folder = open(".", O_PATH | O_CLOEXEC)};
    if (self && self->folder >= 0 && copy_arguments(&self->arguments) && copy_environment(&self->environment, settings))
        return &self->launcher;
    vonk_error_describe_errno(err, "preparing to start executors");
    vonk_self_launcher_destroy((vonk_launcher *)self);
    return NULL;
}

static void free_words(words *list) {
    for (size_t i = 0; i < list->len; i++) free(list->at[i]);
    vonk_vec_free(list);
}

void vonk_self_launcher_destroy(vonk_launcher *launcher) {
    self_launcher *self = (self_launcher *)launcher;
    if (!self) return;
    if (self->folder >= 0) close(self->folder);
    free_words(&self->arguments);
    free_words(&self->environment);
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
