/* How the scheduler and the executors name stored data to each other. */
#ifndef VONK_BASE_PLACES_H
#define VONK_BASE_PLACES_H

#include <stddef.h>
#include <stdint.h>

/* Where the accepted copy of a map output or cached partition is, and which task wrote it. */
typedef struct {
    int64_t task_id;
    int32_t executor; /* -1 if there is none */
} vonk_location;

typedef struct {
    int64_t node_id;
    int32_t partition;
    size_t bytes;
} vonk_cached_partition;

#endif
