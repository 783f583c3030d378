/* What the driver's tests share: a context with a recording listener, small RDDs, and gates that hold tasks. */
#ifndef DRIVER_FIXTURE_H
#define DRIVER_FIXTURE_H

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vonk.h>

#include "support/testing.h"

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));

typedef struct {
    int jobs, failed_jobs, stages, map_stages, tasks;
    char trace[4096]; /* "J" for a job's start; "M3" or "R2" for a stage that is submitted, with its tasks */
} heard_so_far;
extern heard_so_far heard;

/* Keys and values in turn. The master is local[2] unless they name another. */
#define OPEN(...) open_context((const char *const[]){__VA_ARGS__, NULL})
vonk_ctx *open_context(const char *const *settings);
/* A test whose state is a context with the default settings. */
#define WITH_CONTEXT(test) cmocka_unit_test_setup_teardown(test, set_up_context, tear_down_context)
int set_up_context(void **state);
int tear_down_context(void **state);

/* Checks the trace since the last call, and clears `heard`. */
#define expect_trace(wanted) (assert_string_equal(heard.trace, wanted), (void)memset(&heard, 0, sizeof heard))

/* Calls write their errors here. */
extern vonk_error err;
#define expect_ok(call) check_outcome(call, VONK_OK, "", __FILE__, __LINE__)
#define expect_error(call, status, part) check_outcome(call, status, part, __FILE__, __LINE__)
void check_outcome(vonk_status got, vonk_status wanted, const char *part, const char *file, int line);

/* 0 to count - 1; and the pairs (i % keys, i) of those. */
vonk_rdd *numbers(vonk_ctx *ctx, int64_t count, int64_t partitions);
vonk_rdd *pairs(vonk_ctx *ctx, int64_t count, int64_t keys, int64_t partitions);
vonk_fold_fn adding(void);
int64_t count_of(vonk_rdd *rdd);
/* Reads rows of int64_t as "1 2 3", and closes them. Valid until the next call. */
const char *text_of(vonk_rows *rows);

/* Each record waits until the gate is open, or its task is killed. Opening a context closes all gates. */
enum { GATES = 4 };
vonk_rdd *behind_gate(vonk_rdd *numbers, int gate);
void open_gate(int gate);
void await_arrivals(int gate, int count);

/* Counts in `computed` the records that pass. */
extern atomic_int computed;
vonk_rdd *counted(vonk_rdd *numbers);
/* Fails on that record, in the first `tries` tries of its task. */
vonk_rdd *failing_at(vonk_rdd *numbers, int64_t record, int64_t tries);

#endif
