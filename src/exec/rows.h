/* What lies behind a vonk_rows. Each kind of reader starts with this struct. */
#ifndef VONK_EXEC_ROWS_H
#define VONK_EXEC_ROWS_H

#include "record/schema.h"

struct vonk_rows {
    vonk_rows_head_ head; /* zeroed at first */
    const vonk_schema *schema;
    /* False at the end, or after an error. A batch is never empty. */
    bool (*next)(vonk_rows *rows, vonk_batch *batch);
    /* Told when vonk_next_T is called with the wrong T. */
    void (*fail)(vonk_rows *rows, const vonk_error *error);
    /* Frees it and returns the first error met while reading. NULL for rows that a task lends to a function. */
    vonk_status (*close)(vonk_rows *rows, vonk_error *err);
};

#endif
