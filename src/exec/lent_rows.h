/* An operator's records as a vonk_rows, for a user's function to read. */
#ifndef VONK_EXEC_LENT_ROWS_H
#define VONK_EXEC_LENT_ROWS_H

#include "exec/op.h"
#include "exec/rows.h"

typedef struct {
    vonk_rows rows;
    vonk_op *op;
    uint64_t records; /* pulled so far */
} vonk_lent_rows;

vonk_lent_rows vonk_lend_rows(vonk_op *op);

#endif
