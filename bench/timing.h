/* What the C programs of the benchmark share. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdlib.h>
#include <time.h>
#include <vonk.h>

static inline double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A time for work that failed is worth nothing. The action has already printed why. */
static inline void must(vonk_status status) {
    if (status) exit(status);
}

static inline int64_t count_of(vonk_rdd *rdd) {
    int64_t count = 0;
    must(vonk_count(rdd, &count, NULL));
    return count;
}

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

#endif
