#include "workers.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/util.h"

/* The server's end of the socket, and its requests; _worker.py has the same numbers. */
enum { SERVER_SOCKET = 3, SPAWN = 0, REAP = 1, HASH_NONE = 2 };

static struct {
    pthread_mutex_t lock; /* for all below, and for a request with its reply */
    pid_t driver, pid;
    int socket;
    char **arguments, **environment;
    int64_t none_hash; /* the first server's, for the workers of any that replaces it: see stable_hash.c */
} server = {.socket = -1};

/* ---- The server ---- */

static int spawn_server(int socket) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t blocked; /* Ctrl-C is the driver's business */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawn_file_actions_adddup2(&files, socket, SERVER_SOCKET);
    if (!failure) failure = posix_spawn_file_actions_addclosefrom_np(&files, SERVER_SOCKET + 1);
    if (!failure) failure = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure) failure = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!failure)
        failure =
            posix_spawn(&server.pid, *server.arguments, &files, &attributes, server.arguments, server.environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* With the lock held. */
static vonk_status start_server(vonk_error *err) {
    int ends[2];
    if (server.socket >= 0) return VONK_OK;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return vonk_error_errno(err, "cannot start Python workers");
    int failure = spawn_server(ends[1]);
    close(ends[1]);
    if (!failure) {
        server.socket = ends[0];
        return VONK_OK;
    }
    close(ends[0]);
    errno = failure;
    return vonk_error_errno(err, "cannot start Python workers with %s", *server.arguments);
}

static void lose_server(void) {
    close(server.socket);
    server.socket = -1;
    while (waitpid(server.pid, NULL, 0) < 0 && errno == EINTR) {
    }
}

/* The array points into the list's bytes, and both last as long as the process. */
static char **strings_of(PyObject *list) {
    char **strings = calloc((size_t)Py_SIZE(list) + 1, sizeof *strings);
    for (Py_ssize_t i = 0; strings && i < Py_SIZE(list); i++) strings[i] = PyBytes_AS_STRING(PyList_GET_ITEM(list, i));
    return strings ? strings : (char **)PyErr_NoMemory();
}

/* A forked copy of a driver gets a server of its own. */
static bool describe_server(void) {
    static vonk_py_import server_command = {VONK_PY_WORKER, "server_command", NULL};
    static PyObject *command;
    if (server.driver == getpid()) return true;
    PyObject *made = vonk_py_call(&server_command, "()");
    if (!made || server.driver == getpid()) return vonk_py_done(made); /* another thread came first */
    Py_XSETREF(command, made);
    if (server.socket >= 0) close(server.socket);
    free((void *)server.arguments);
    free((void *)server.environment);
    pthread_mutex_init(&server.lock, NULL);
    server.socket = -1;
    server.arguments = strings_of(PyTuple_GET_ITEM(command, 0));
    server.environment = strings_of(PyTuple_GET_ITEM(command, 1));
    if (server.arguments && server.environment) server.driver = getpid();
    return server.arguments && server.environment;
}

PyObject *vonk_py_start_workers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    if (!describe_server()) return NULL;
    vonk_error error;
    pthread_mutex_lock(&server.lock);
    vonk_status status = start_server(&error);
    pthread_mutex_unlock(&server.lock);
    return status ? vonk_py_raise(&error) : Py_NewRef(Py_None);
}

/* ---- Requests ---- */

static bool send_all(vonk_str bytes) {
    for (ssize_t sent = 0; bytes.len; bytes = (vonk_str){bytes.at + sent, bytes.len - (size_t)sent})
        if ((sent = send(server.socket, bytes.at, bytes.len, MSG_NOSIGNAL)) < 0) return false;
    return true;
}

static bool send_head(int32_t kind, int32_t number, const int files[3]) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(3 * sizeof(int))];
    } control = {{.cmsg_len = CMSG_LEN(3 * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), files, 3 * sizeof *files);
    struct iovec head = {(int32_t[]){kind, number}, 2 * sizeof(int32_t)};
    struct msghdr message = {.msg_iov = &head, .msg_iovlen = 1};
    if (kind == SPAWN) message.msg_control = &control, message.msg_controllen = sizeof control;
    return sendmsg(server.socket, &message, MSG_NOSIGNAL) == (ssize_t)head.iov_len;
}

static bool receive(int32_t *reply) { return recv(server.socket, reply, sizeof *reply, MSG_WAITALL) == sizeof *reply; }

static bool learn_none_hash(const int files[3]) {
    int64_t hash = server.none_hash;
    if (!hash &&
        !(send_head(HASH_NONE, 0, files) && recv(server.socket, &hash, sizeof hash, MSG_WAITALL) == sizeof hash))
        return false;
    server.none_hash = hash;
    return true;
}

static vonk_status request_worker(const vonk_py_launcher *self, const char *invitation, pid_t *pid, vonk_error *err) {
    vonk_str line = {invitation, strlen(invitation) + 1}, surroundings = vonk_py_view(self->surroundings);
    if (start_server(err)) return err->status;
    vonk_str hash = {(const char *)&server.none_hash, sizeof server.none_hash};
    if (!learn_none_hash(self->files) ||
        !send_head(SPAWN, (int32_t)(hash.len + line.len + surroundings.len), self->files) || !send_all(hash) ||
        !send_all(line) || !send_all(surroundings) || !receive(pid)) {
        lose_server();
        return vonk_error_set(err, VONK_EIO, "the process that forks Python workers (%s) has ended", *server.arguments);
    }
    errno = -*pid;
    return *pid < 0 ? vonk_error_errno(err, "cannot fork a Python worker") : VONK_OK;
}

static vonk_status spawn(vonk_launcher *launcher, const char *invitation, pid_t *pid, vonk_error *err) {
    const vonk_py_launcher *self = (vonk_py_launcher *)launcher;
    pthread_mutex_lock(&server.lock);
    vonk_status status = request_worker(self, invitation, pid, err);
    if (status && server.socket < 0) status = request_worker(self, invitation, pid, err); /* with a new server */
    pthread_mutex_unlock(&server.lock);
    return status;
}

static int reap(vonk_launcher *launcher, pid_t pid) {
    int32_t status = -1;
    pthread_mutex_lock(&server.lock);
    if (server.socket >= 0 && !(send_head(REAP, pid, ((vonk_py_launcher *)launcher)->files) && receive(&status)))
        lose_server();
    pthread_mutex_unlock(&server.lock);
    return status;
}

/* ---- A context's launcher ---- */

bool vonk_py_launcher_open(vonk_py_launcher *launcher, PyObject *settings) {
    static vonk_py_import surroundings = {VONK_PY_WORKER, "surroundings", NULL};
    static vonk_py_import description = {VONK_PY_WORKER, "description", NULL};
    *launcher = (vonk_py_launcher){{.spawn = spawn, .reap = reap}, NULL, {-1, -1, -1}, NULL};
    for (int i = 0; i < 3; i++) {
        int *file = &launcher->files[i];
        *file = i ? fcntl(i, F_DUPFD_CLOEXEC, 3) : open(".", O_PATH | O_CLOEXEC);
        if (*file < 0 && errno == EBADF) *file = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (*file < 0) return PyErr_SetFromErrno(PyExc_OSError);
    }
    return vonk_py_done(vonk_py_start_workers(NULL, NULL)) &&
           (launcher->surroundings = vonk_py_call(&surroundings, "(O)", settings)) &&
           (launcher->description = vonk_py_call(&description, "(O)", settings));
}

void vonk_py_launcher_close(vonk_py_launcher *launcher) {
    for (size_t i = 0; launcher->base.spawn && i < VONK_LENGTH(launcher->files); i++)
        if (launcher->files[i] >= 0) close(launcher->files[i]);
    Py_XDECREF(launcher->surroundings);
    Py_XDECREF(launcher->description);
    *launcher = (vonk_py_launcher){0};
}
