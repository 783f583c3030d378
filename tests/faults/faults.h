/* Makes the allocations and system calls of everything linked statically into this program fail on demand. */
#ifndef FAULTS_FAULTS_H
#define FAULTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { FAULT_MEMORY, FAULT_SYSTEM } fault_kind;

/* Lets `spared` calls of this kind through and fails the next; if `permanent`, all later ones too. */
void arm_faults(fault_kind kind, size_t spared, bool permanent);
/* Returns the name of the first call that was failed, or NULL. */
const char *disarm_faults(void);
/* Mappings made through mmap and not yet unmapped, which LeakSanitizer does not see. */
long open_mappings(void);

#endif
