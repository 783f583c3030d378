/* spark-submit's flags, for every subcommand that starts a driver. */
#ifndef VONK_CLI_FLAGS_H
#define VONK_CLI_FLAGS_H

#include "base/properties.h"
#include "cli/commands.h"

/* Reads the flags that follow argv[0] and puts their settings in the environment, where vonk_start finds them. Returns
 * the words after the flags, which may be none. After --help, which prints `usage` and then the flags, after --version
 * and after a mistake it returns NULL, and the command should end with *exit_status. With --ui or --report it forks:
 * the child gets the words, and the parent NULL once the child has ended. `takes_conf`, which may be NULL, says
 * whether a program reads --conf among its own arguments. */
char **vonk_apply_flags(char **argv, const char *usage, bool (*takes_conf)(const char *program), int *exit_status);

/* properties_file.c. Adds the entries of a Java properties file, such as spark-defaults.conf. */
vonk_status vonk_read_properties_file(const char *path, vonk_properties *properties, vonk_error *err);

#endif
