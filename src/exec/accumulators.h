/* A task's side of accumulators: it sums what user code adds, and reports each sum as one update. */
#ifndef VONK_EXEC_ACCUMULATORS_H
#define VONK_EXEC_ACCUMULATORS_H

#include "graph/node.h"

typedef struct {
    const vonk_schema *schema;
    vonk_function add;
} vonk_acc_definition;

/* The id of a binding's updates, which the driver only keeps for it: the binding has its own accumulators. */
#define VONK_BINDING_UPDATES INT64_MAX

typedef struct vonk_acc_update {
    struct vonk_acc_update *next;
    int64_t id;
    /* The cached partition in whose computing it was added; `node_id` is -1 if it is the task's own. */
    int64_t node_id;
    int32_t partition;
    vonk_encoded value;
} vonk_acc_update;

/* Frees the whole list. */
void vonk_acc_updates_free(vonk_acc_update *updates);

/* When a task's user code is done: frees its sums, and unless it has failed puts them in its report. */
struct vonk_task;
void vonk_task_report_updates(struct vonk_task *task);

#endif
