#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"
#include "cli/commands.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"submit", "run a program, with spark-submit's flags", vonk_submit_command},
    {"run", "run any command, with `import pyspark` meaning vonk", vonk_run_command},
    {"shell", "start Python with a SparkContext in `sc`", vonk_shell_command},
    {"executor", "join an application from this host", vonk_executor_command},
    {"ui", "serve the page of a running or finished application", vonk_ui_command},
    {"report", "write that page as one file", vonk_report_command},
};

int vonk_print_version(void) { return puts("vonk " VONK_VERSION) < 0; }

int vonk_refuse_usage(const char *command, const vonk_error *err) {
    vonk_log_failure(err->message);
    (void)fprintf(stderr, "See `vonk %s%s--help`.\n", command, *command ? " " : "");
    return VONK_EXIT_USAGE;
}

int vonk_become(char **argv) {
    if (!vonk_enter_allocation(argv)) return EXIT_FAILURE;
    struct stat file;
    if (!stat(argv[0], &file) && S_ISREG(file.st_mode))
        execv(argv[0], argv);
    else
        execvp(argv[0], argv);
    int status = errno == ENOENT ? 127 : 126;
    vonk_error err;
    vonk_error_describe_errno(&err, "running %s", argv[0]);
    vonk_log_failure(err.message);
    return status;
}

static void print_help(FILE *to) {
    (void)fputs("usage: vonk COMMAND [ARGUMENTS...]\n\nSpark Core without the JVM. The commands are:\n", to);
    for (size_t i = 0; i < VONK_LENGTH(commands); i++)
        (void)fprintf(to, "  %-10s%s\n", commands[i].name, commands[i].summary);
    (void)fputs("\n`vonk COMMAND --help` describes one, and `vonk --version` prints the version.\n", to);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return VONK_EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
        return 0;
    }
    if (!strcmp(argv[1], VONK_ALLOCATED) && argc > 2) return vonk_run_allocated(argv + 2);
    if (!strcmp(argv[1], "--version")) return vonk_print_version();
    for (size_t i = 0; i < VONK_LENGTH(commands); i++)
        if (!strcmp(argv[1], commands[i].name)) return commands[i].run(argc - 1, argv + 1);
    vonk_error err;
    vonk_error_set(&err, VONK_EINVAL, "there is no command \"%s\"", argv[1]);
    return vonk_refuse_usage("", &err);
}
