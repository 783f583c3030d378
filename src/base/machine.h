/* What this process may use of the machine. */
#ifndef VONK_BASE_MACHINE_H
#define VONK_BASE_MACHINE_H

#include <stdint.h>

/* The processors it may run on, or its cgroup's quota rounded up if that is less. */
int64_t vonk_machine_cores(void);
/* The RAM, or its cgroup's limit if that is less. */
int64_t vonk_machine_bytes(void);

#endif
