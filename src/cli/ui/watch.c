#include "cli/ui/watch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "cli/ui/page.h"
#include "io/fs.h"
#include "io/s3/url.h"

static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/* So that a slip in its name is known before a long run, not after. */
static vonk_status check_writable(const char *path, vonk_error *err) {
    if (vonk_is_s3(path)) return vonk_s3_check_path(path, err);
    bool existed = !access(path, F_OK);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return vonk_error_errno(err, "writing %s", path);
    close(fd);
    if (!existed) unlink(path);
    return VONK_OK;
}

/* Returns the folder for the log, to be freed; NULL on failure. */
static char *turn_log_on(vonk_properties *settings, bool *temporary, vonk_error *err) {
    const char *given = vonk_properties_get(settings, "spark.eventLog.dir"), *tmp = getenv("TMPDIR");
    char *folder = NULL;
    *temporary = !given;
    if (given) {
        const char *path = vonk_fs_local_path(given, err);
        if (!path || !(folder = vonk_fs_absolute(path, err))) return NULL;
    } else {
        vonk_ui_need(asprintf(&folder, "%s/vonk-events-XXXXXX", tmp && *tmp == '/' ? tmp : "/tmp") >= 0);
        if (!mkdtemp(folder)) {
            vonk_error_describe_errno(err, "making %s", folder);
            free(folder);
            return NULL;
        }
    }
    vonk_ui_need(vonk_properties_set(settings, "spark.eventLog.dir", folder) &&
                 vonk_properties_set(settings, "spark.eventLog.enabled", "true"));
    return folder;
}

/* Returns its wait status. A signal from the terminal has reached it already; any other is passed on. */
static int wait_for_program(pid_t program, const sigset_t *awaited, bool *told_to_stop) {
    int status = 0;
    while (!waitpid(program, &status, WNOHANG)) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
        if (signal.si_code != SI_KERNEL) kill(program, signal.si_signo);
        *told_to_stop |= signal.si_signo == SIGTERM || signal.si_signo == SIGHUP;
    }
    return status;
}

/* Ends as the program did, so that a shell's loop stops at Ctrl-C. */
static int mirror(int status) {
    if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int supervise(vonk_ui_server *server, const char *report, bool temporary, sigset_t *awaited) {
    vonk_ui_source *source = server->source;
    vonk_error err;
    bool serving = server->port && !vonk_ui_serve(server, &err), stop = false;
    if (server->port && !serving) vonk_log_failure(err.message);
    int status = wait_for_program(source->process, awaited, &stop);
    server->writer_gone = true;
    stop |= WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : WEXITSTATUS(status) == 128 + SIGINT;

    vonk_ui_source own = {.path = source->path, .since_ms = source->since_ms, .process = source->process};
    bool unreported = report && vonk_ui_write_report(&own, report, &err);
    if (unreported) vonk_log_failure(err.message);
    bool keep_log = serving || (unreported && own.file);
    vonk_ui_source_close(&own);
    if (serving && !stop) {
        (void)fprintf(stderr, "vonk: the program has ended; serving http://127.0.0.1:%d/ until Ctrl-C\n", server->port);
        sigdelset(awaited, SIGCHLD);
        sigwait(awaited, &(int){0});
    }
    vonk_ui_stop(server);
    if (temporary && !keep_log) vonk_remove_tree(source->path);
    if (temporary && keep_log && rmdir(source->path))
        (void)fprintf(stderr, "vonk: to see it again: vonk ui %s\n", source->path);
    vonk_ui_source_close(source);
    return unreported && !status ? EXIT_FAILURE : mirror(status);
}

static vonk_status prepare_server(vonk_ui_server *server, const vonk_properties *settings, vonk_error *err) {
    const char *port_text = vonk_properties_get(settings, "spark.ui.port");
    int port = VONK_UI_USUAL_PORT;
    if ((port_text && vonk_ui_parse_port(port_text, &port, err)) || vonk_ui_listen(server, port, err))
        return err->status;
    (void)fprintf(stderr, "vonk: serving http://127.0.0.1:%d/\n", server->port);
    return VONK_OK;
}

bool vonk_ui_watch(vonk_properties *settings, bool serve, const char *report, int *exit_status) {
    vonk_ui_source source = {.since_ms = vonk_wall_clock_ms()};
    vonk_ui_server server = {.source = &source};
    vonk_error err;
    bool temporary = false;
    char *folder = NULL;
    *exit_status = EXIT_FAILURE;
    if ((report && check_writable(report, &err)) || (serve && prepare_server(&server, settings, &err)) ||
        !(source.path = folder = turn_log_on(settings, &temporary, &err))) {
        vonk_log_failure(err.message);
        return false;
    }
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < VONK_LENGTH(passed_on); i++) sigaddset(&awaited, passed_on[i]);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    source.process = fork();
    if (source.process > 0) {
        *exit_status = supervise(&server, report, temporary, &awaited);
    } else if (source.process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* killing the command kills the program, as it does without these flags */
        sigprocmask(SIG_SETMASK, &before, NULL);
    } else {
        vonk_error_describe_errno(&err, "starting the program");
        vonk_log_failure(err.message);
    }
    free(folder);
    return source.process == 0;
}
