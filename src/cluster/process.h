/* Processes on this host: watching any, and starting this program again as an executor. */
#ifndef VONK_CLUSTER_PROCESS_H
#define VONK_CLUSTER_PROCESS_H

#include "base/properties.h"
#include "cluster/launcher.h"

#define VONK_INVITATION_VARIABLE "VONK_EXECUTOR"

/* A pidfd, which is readable once the process has ended; or -1 with errno set. */
int vonk_process_watch(pid_t pid);
void vonk_process_kill(int pidfd);
/* False if the time ran out first. A negative `fd` is never readable. */
bool vonk_await_readable(int fd, int timeout_ms);

/* Starts /proc/self/exe with this process's arguments, and with the folder and the environment that it has now plus
 * the settings spark.executorEnv.*. NULL, with `err` set, on failure. */
vonk_launcher *vonk_self_launcher_create(const vonk_properties *settings, vonk_error *err);
/* Accepts NULL. */
void vonk_self_launcher_destroy(vonk_launcher *launcher);
/* In a process that such a launcher started, it runs the executor and never returns. */
void vonk_become_executor_if_invited(void);

#endif
