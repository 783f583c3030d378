/* Reading through dependencies, and the operator that only does that. */
#include "exec/operators.h"
#include "exec/stash.h"

typedef struct {
    vonk_op op;
    size_t dep;
    int32_t opened; /* of that dependency's partitions */
} concat_op;

static vonk_op *open_through(vonk_op *op, const vonk_dep *dep, int32_t index) {
    if (dep->kind != VONK_DEP_SHUFFLE)
        return vonk_op_open(op->task, dep->parent, vonk_dep_partitions(op->node, dep, op->partition).first + index);
    vonk_stash stash = {0};
    vonk_stash_fetch(op, dep, &stash);
    return vonk_open_stash(op->task, &stash, op->partition);
}

vonk_op *vonk_op_open_dep(vonk_op *op, size_t dep_index) { return open_through(op, &op->node->deps[dep_index], 0); }

static bool next(vonk_op *op, vonk_batch *batch) {
    concat_op *concat = (concat_op *)op;
    const vonk_node *node = op->node;
    while (!vonk_op_next(op->input, batch)) {
        vonk_op_close(op->input);
        op->input = NULL;
        while (concat->dep < node->dep_count &&
               concat->opened == vonk_dep_partitions(node, &node->deps[concat->dep], op->partition).count) {
            concat->dep++;
            concat->opened = 0;
        }
        if (concat->dep == node->dep_count || vonk_task_failed(op->task)) return false;
        op->input = open_through(op, &node->deps[concat->dep], concat->opened++);
    }
    return true;
}

vonk_op *vonk_open_concat(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, NULL, NULL};
    /* A loop can nest thousands of unions, which need no operator. */
    while (vonk_is_union(node)) {
        const vonk_dep *dep = &node->deps[vonk_union_dep(node, partition)];
        node = dep->parent;
        partition -= dep->offset;
        if (node->keep || node->checkpoint || !vonk_is_union(node)) return vonk_op_open(task, node, partition);
    }
    return vonk_op_for(task, &class, sizeof(concat_op), node, partition);
}
