/* An executor's last moments. A thread that crashes or calls exit() can do next to nothing safely, so it leaves a note,
 * wakes the service thread to pass that on, and waits briefly for the driver to kill the process. */
#ifndef VONK_CLUSTER_CRASH_H
#define VONK_CLUSTER_CRASH_H

#include <stdint.h>

#include "base/error.h"

/* Returns a descriptor that becomes readable when there is a note, or -1 with `err` set. */
int vonk_crash_watch(vonk_error *err);
/* Gives the calling thread a stack for the handler, in case its own has overflowed. */
void vonk_crash_prepare_thread(void);
/* Describes the crash, and returns the task that was running, or -1. */
int64_t vonk_crash_describe(vonk_error *description);

/* As in "it was killed by SIGSEGV (signal 11)", from a status of waitpid's, or -1. */
void vonk_describe_exit(int status, vonk_error *description);

#endif
