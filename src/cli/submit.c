/* vonk submit. It becomes the program, so signals, the standard streams and the exit status are the driver's own. */
#include <string.h>

#include "cli/flags.h"

static const char usage[] = "usage: vonk submit [FLAGS] PROGRAM [ARGUMENTS...]\n\n"
                            "Runs a PySpark script, or a C program that was built with vonk. Settings that the\n"
                            "program makes itself override these flags. For example:\n\n"
                            "  vonk submit examples/wordcount.py README.md\n"
                            "  vonk submit --master 'local-cluster[3,1,4096]' build/examples/join a.csv b.csv out\n";

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static bool is_compiled(const char *program) { return !ends_with(program, ".py"); }

int vonk_submit_command(int argc, char **argv) {
    (void)argc;
    int status = 0;
    char **program = vonk_apply_flags(argv, usage, is_compiled, &status);
    if (!program) return status;
    vonk_error err;
    if (!*program)
        vonk_error_set(&err, VONK_EINVAL, "name a program to run");
    else if (ends_with(*program, ".jar") || ends_with(*program, ".R"))
        vonk_error_set(&err, VONK_EINVAL, "%s cannot be run: vonk has neither a JVM nor R", *program);
    else
        return is_compiled(*program) ? vonk_become(program) : vonk_become_python("submit", program);
    return vonk_refuse_usage(argv[0], &err);
}
