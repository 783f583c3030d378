/* The master slurm outside an allocation: the program runs under salloc, which keeps the terminal and the exit status,
 * and gives the allocation back when the program ends. */
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/util.h"
#include "base/vec.h"
#include "cli/commands.h"

typedef VONK_VEC(const char *) words;

static bool add_all(words *list, const char *const *more) {
    for (; *more; more++)
        if (!vonk_vec_push(list, *more)) return false;
    return true;
}

/* NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread */
static vonk_status become_salloc(const vonk_settings *settings, const char *command, char **program, vonk_error *err) {
    char tasks[48], cores[48], memory[48];
    int64_t each = settings->master.cores, unit = each * (int64_t)VONK_MIB;
    (void)snprintf(tasks, sizeof tasks, "--ntasks=%" PRId64, settings->master.executors);
    (void)snprintf(cores, sizeof cores, "--cpus-per-task=%" PRId64, each);
    (void)snprintf(memory, sizeof memory, "--mem-per-cpu=%" PRId64 "M", (settings->executor_bytes - 1) / unit + 1);
    char *options = strdup(settings->slurm_options ? settings->slurm_options : "");
    words list = {0};
    bool ready = options && add_all(&list, (const char *[]){"salloc", "--no-kill", "--kill-command=TERM", "--job-name",
                                                            settings->app_name, tasks, cores,
                                                            settings->executor_bytes > 0 ? memory : NULL, NULL});
    /* The user's come last, and so win. */
    for (char *word = ready ? strtok(options, " \t") : NULL; ready && word; word = strtok(NULL, " \t"))
        ready = vonk_vec_push(&list, word);
    if (ready && add_all(&list, (const char *[]){"--", command, VONK_ALLOCATED, NULL}) &&
        add_all(&list, (const char **)program) && vonk_vec_push(&list, NULL))
        execvp(*list.at, (char **)list.at);
    vonk_error_describe_errno(err, "running salloc, which the master slurm needs");
    vonk_vec_free(&list);
    free(options);
    return VONK_EIO;
}

bool vonk_enter_allocation(char **program) {
    vonk_settings settings = {0};
    vonk_error err;
    vonk_status status = vonk_settings_import(&settings, &err);
    const char *master = vonk_settings_get(&settings, "vonk.master");
    if (!master) master = vonk_settings_get(&settings, "spark.master");
    if (!status && !strcmp(master, "slurm")) {
        char command[PATH_MAX];
        if (!realpath("/proc/self/exe", command) || setenv("VONK_COMMAND", command, 1))
            status = vonk_error_errno(&err, "finding this command, for srun");
        else if (!getenv("SLURM_JOB_ID") && !(status = vonk_settings_resolve(&settings, &err)))
            status = become_salloc(&settings, command, program, &err);
    }
    if (status) vonk_log_failure(err.message);
    vonk_settings_free(&settings);
    return !status;
}
/* NOLINTEND(concurrency-mt-unsafe) */

/* salloc reports success if its own child is ended by SIGINT or SIGKILL, so this stands between the two. */
int vonk_run_allocated(char **program) {
    enum { SIGNALLED = 128 };
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < VONK_LENGTH(numbers); i++) sigaddset(&awaited, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &awaited, &before);
    pid_t child = fork();
    if (child < 0) {
        perror("vonk: starting the program");
        return EXIT_FAILURE;
    }
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        return vonk_become(program);
    }
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    /* What the terminal sends reaches the child by itself. */
    for (siginfo_t got; !waitpid(child, &status, WNOHANG);)
        if (sigwaitinfo(&awaited, &got) > 0 && got.si_signo != SIGCHLD && got.si_code != SI_KERNEL)
            kill(child, got.si_signo);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
