/* An action's results, read as records. */
#ifndef VONK_DRIVER_ROWS_H
#define VONK_DRIVER_ROWS_H

#include "base/arena.h"
#include "driver/context.h"
#include "exec/rows.h"

/* Part of its job. */
typedef struct {
    vonk_rows base; /* an action whose results are not its node's records sets the schema beforehand */
    size_t next_result;
    vonk_str rest;     /* of the current result */
    uint64_t most;     /* records still to give */
    int32_t next_part; /* for an iterator, which runs a job for each partition */
    bool iterates;
    vonk_arena arena;
    vonk_error error; /* the first met while reading */
} vonk_result_rows;

/* Takes over a reference to the job. */
vonk_rows *vonk_result_rows_open(vonk_job *job);
void vonk_result_rows_free(vonk_result_rows *rows);

#endif
