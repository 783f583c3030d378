/* Hosts and pools by name. */
#ifndef VONK_SCHED_NAMES_H
#define VONK_SCHED_NAMES_H

#include <vonk/records.h>

#include "base/idmap.h"

/* The entry of that name, which is made if there is none: `bytes` zeroed bytes in which a `const char *` at
 * `name_offset` points to a copy of the name. An entry is one allocation, to free(). NULL when out of memory. */
void *vonk_sched_named(vonk_idmap *table, vonk_str name, size_t bytes, size_t name_offset);

/* Takes the next name off a comma-separated list, which may be NULL. False at its end. */
bool vonk_sched_next_name(const char **list, vonk_str *name);

#endif
