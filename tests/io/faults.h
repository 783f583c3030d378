/* Makes the library's calls to the system fail; options.cmake routes them through faults.c. */
#ifndef TESTS_IO_FAULTS_H
#define TESTS_IO_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    long countdown;  /* if positive, the call that brings it to 0 fails */
    bool plain_disk; /* like some network file systems: no RENAME_NOREPLACE, no locks */
    uint64_t bytes_read;
} faults;
extern faults fault;

#endif
