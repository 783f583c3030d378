/* vonk run and vonk shell, and the Python half of vonk submit.
 *
 * All three put the package's hook folder first on PYTHONPATH and PATH. Its sitecustomize.py makes `import pyspark`
 * mean vonk in every Python process below this one, and its spark-submit is vonk. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/flags.h"

static const char run_usage[] = "usage: vonk run [FLAGS] COMMAND [ARGUMENTS...]\n\n"
                                "Runs any command with `import pyspark` and spark-submit meaning vonk. For example:\n\n"
                                "  vonk run pytest tests\n"
                                "  vonk run --conf vonk.memory=2g jupyter lab\n";

static const char shell_usage[] = "usage: vonk shell [FLAGS]\n\n"
                                  "Starts Python with a SparkContext in `sc`. PYSPARK_DRIVER_PYTHON can name another\n"
                                  "front end, such as ipython, and PYSPARK_DRIVER_PYTHON_OPTS its arguments.\n";

/* NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread */
static bool put_first(const char *variable, const char *folder) {
    const char *rest = getenv(variable);
    char *joined = NULL;
    if (asprintf(&joined, "%s%s%s", folder, rest && *rest ? ":" : "", rest ? rest : "") < 0) return false;
    bool set = !setenv(variable, joined, 1);
    free(joined);
    return set;
}

typedef struct {
    char path[PATH_MAX + 64];
} package_file;

/* The package lies at a fixed place beside this program, in a build folder and when it is installed. */
static bool set_up_environment(package_file *launcher) {
    char command[PATH_MAX], package[PATH_MAX];
    package_file hook;
    if (!realpath("/proc/self/exe", command)) return false;
    int folder_len = (int)(strrchr(command, '/') - command);
    (void)snprintf(hook.path, sizeof hook.path, "%.*s/%s", folder_len, command, VONK_PACKAGE_FOLDER);
    if (!realpath(hook.path, package)) return false;
    (void)snprintf(hook.path, sizeof hook.path, "%s/compat/hook", package);
    (void)snprintf(launcher->path, sizeof launcher->path, "%s/compat/hook/vonk_launch.py", package);
    /* With the workers' seed, the driver knows which partition holds a key. */
    return put_first("PYTHONPATH", hook.path) && put_first("PATH", hook.path) && !setenv("VONK_COMMAND", command, 1) &&
           !setenv("PYTHONHASHSEED", "0", 0);
}

static int fail_to_set_up(void) {
    vonk_error err;
    vonk_error_describe_errno(&err, "finding vonk's Python package in %s beside the command", VONK_PACKAGE_FOLDER);
    vonk_log_failure(err.message);
    return EXIT_FAILURE;
}

int vonk_become_python(const char *mode, char **arguments) {
    size_t count = 0;
    while (arguments[count]) count++;
    package_file launcher;
    char **words = set_up_environment(&launcher) ? (char **)calloc(count + 4, sizeof *words) : NULL;
    if (!words) return fail_to_set_up();
    char *installed_for = getenv("VONK_PYTHON");
    words[0] = installed_for ? installed_for : VONK_PYTHON;
    words[1] = launcher.path;
    words[2] = (char *)mode;
    for (size_t i = 0; i < count; i++) words[3 + i] = arguments[i];
    int status = vonk_become(words);
    free((void *)words);
    return status;
}
/* NOLINTEND(concurrency-mt-unsafe) */

int vonk_run_command(int argc, char **argv) {
    (void)argc;
    int status = 0;
    char **command = vonk_apply_flags(argv, run_usage, NULL, &status);
    if (!command) return status;
    package_file launcher;
    if (*command) return set_up_environment(&launcher) ? vonk_become(command) : fail_to_set_up();
    vonk_error err;
    vonk_error_set(&err, VONK_EINVAL, "name a command to run");
    return vonk_refuse_usage(argv[0], &err);
}

int vonk_shell_command(int argc, char **argv) {
    (void)argc;
    int status = 0;
    char **rest = vonk_apply_flags(argv, shell_usage, NULL, &status);
    if (!rest) return status;
    if (!*rest) return vonk_become_python("shell", rest);
    vonk_error err;
    vonk_error_set(&err, VONK_EINVAL, "the shell takes only flags; use `vonk submit %s` to run a script", *rest);
    return vonk_refuse_usage(argv[0], &err);
}
