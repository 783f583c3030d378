/* The arguments and variables with which executors are started, as runs of words that each end in a zero byte. */
#ifndef VONK_CLUSTER_COMMAND_LINE_H
#define VONK_CLUSTER_COMMAND_LINE_H

#include "base/properties.h"
#include "base/vec.h"
#include "base/wire.h"

/* Each is false, with errno set, on failure. */

/* As the kernel has them: a program may look at its arguments before vonk_start, and may have changed `argv` since. */
bool vonk_add_own_arguments(vonk_wire_out *run);
/* NAME=VALUE for each setting spark.executorEnv.NAME. */
bool vonk_add_executor_variables(vonk_wire_out *run, const vonk_properties *settings);
/* This process's variables, except for those that `run` sets, and for secrets: keys for S3 come with the tasks. */
bool vonk_add_inherited_variables(vonk_wire_out *run);

typedef VONK_VEC(char *) vonk_words;
/* Appends a pointer to each word, and NULL, as exec takes them. */
bool vonk_split_words(vonk_str run, vonk_words *words);

#endif
