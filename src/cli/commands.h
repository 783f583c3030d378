/* The subcommands of `vonk`. Each has a file of its own and a row in main.c. */
#ifndef VONK_CLI_COMMANDS_H
#define VONK_CLI_COMMANDS_H

#include <stdbool.h>

#include "base/error.h"

enum { VONK_EXIT_USAGE = 2 };

/* argv[0] is the subcommand's name. Each returns an exit status. */
int vonk_submit_command(int argc, char **argv);
int vonk_run_command(int argc, char **argv);
int vonk_shell_command(int argc, char **argv);
int vonk_executor_command(int argc, char **argv);
int vonk_ui_command(int argc, char **argv);
int vonk_report_command(int argc, char **argv);

/* Returns the exit status. */
int vonk_print_version(void);
/* Prints the error, and where help for `command` is. Returns VONK_EXIT_USAGE. */
int vonk_refuse_usage(const char *command, const vonk_error *err);
/* Becomes the program argv[0], which is looked for as spark-submit and then as a shell would. If that fails it says
 * why, and returns a shell's exit status for it. */
int vonk_become(char **argv);
/* If the exported master is slurm and there is no allocation, becomes salloc running `program`. False, after saying
 * why, on failure. */
bool vonk_enter_allocation(char **program);
/* `vonk --allocated PROGRAM...` is what that salloc runs. */
#define VONK_ALLOCATED "--allocated"
int vonk_run_allocated(char **program);
/* Becomes Python, running the package's launcher with `mode` and `arguments`. It fails like vonk_become. */
int vonk_become_python(const char *mode, char **arguments);

#endif
