/* What a result task does with its partition, and what it returns. */
#ifndef VONK_GRAPH_ACTION_H
#define VONK_GRAPH_ACTION_H

#include "graph/node.h"

typedef enum {
    VONK_ACTION_COUNT,             /* returns only the number of records */
    VONK_ACTION_COLLECT,           /* returns the first `limit` records, encoded */
    VONK_ACTION_FOLD,              /* returns the encoded accumulator: from `zero`, or if that is empty from the first
                                      record; then an empty partition returns nothing */
    VONK_ACTION_FOREACH,           /* calls `function` */
    VONK_ACTION_FOREACH_PARTITION, /* calls `function` */
    VONK_ACTION_WRITE_FILE,        /* writes one part of `output`; returns a receipt */
    VONK_ACTION_WRITE_CUSTOM,      /* calls `write_task` with function.env; returns its receipt */
} vonk_action_kind;

typedef struct {
    vonk_action_kind kind;
    vonk_function function;
    const vonk_schema *accumulator; /* FOLD */
    vonk_encoded zero;
    uint64_t limit;
    size_t most_result_bytes; /* a task that passes it stops, with VONK_ELIMIT; 0 for no limit */
    const struct vonk_output *output;
    vonk_str (*write_task)(const void *env, vonk_rows *rows);
} vonk_action;

#endif
