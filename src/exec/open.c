/* From nodes to operators. */
#include "exec/files.h"
#include "exec/operators.h"

static vonk_op *open_files(vonk_task *task, const vonk_node *node, int32_t partition) {
    return vonk_files_open(task, node, node->input, partition);
}

static vonk_op *open_route(vonk_task *task, const vonk_node *node, int32_t partition) {
    return vonk_op_open(task, node->deps[0].parent, partition);
}

static vonk_op *open_bound(vonk_task *task, const vonk_node *node, int32_t partition) {
    vonk_opening opening = {task, node, partition, NULL};
    node->function.code->loop(&(vonk_call){.state = &opening, .env = node->function.env});
    return opening.op;
}

vonk_op *vonk_op_compute(vonk_task *task, const vonk_node *node, int32_t partition) {
    static vonk_op_opener *const openers[] = {
        [VONK_OP_INLINE] = vonk_open_inline,
        [VONK_OP_FILES] = open_files,
        [VONK_OP_MAP] = vonk_open_map,
        [VONK_OP_MAP_VALUES] = vonk_open_map,
        [VONK_OP_FILTER] = vonk_open_map,
        [VONK_OP_FLAT_MAP] = vonk_open_flat_map,
        [VONK_OP_FLAT_MAP_VALUES] = vonk_open_flat_map,
        [VONK_OP_PARTITIONS] = vonk_open_partitions,
        [VONK_OP_FIELD] = vonk_open_field,
        [VONK_OP_MATCH_KEY] = vonk_open_match_key,
        [VONK_OP_SAMPLE] = vonk_open_sample,
        [VONK_OP_TOP] = vonk_open_top,
        [VONK_OP_CONCAT] = vonk_open_concat,
        [VONK_OP_ZIP] = vonk_open_zip,
        [VONK_OP_CARTESIAN] = vonk_open_cartesian,
        [VONK_OP_COUNT] = vonk_open_count,
        [VONK_OP_OFFSETS] = vonk_open_offsets,
        [VONK_OP_WITH_INDEX] = vonk_open_with_index,
        [VONK_OP_COMBINE] = vonk_open_combine,
        [VONK_OP_GROUP] = vonk_open_group,
        [VONK_OP_COGROUP] = vonk_open_group,
        [VONK_OP_INTERSECT] = vonk_open_sift,
        [VONK_OP_SUBTRACT] = vonk_open_sift,
        [VONK_OP_JOIN] = vonk_open_join,
        [VONK_OP_SORT] = vonk_open_sort,
        [VONK_OP_KEY_SAMPLE] = vonk_open_key_sample,
        [VONK_OP_BOUNDS] = vonk_open_bounds,
        [VONK_OP_ROUTE] = open_route,
        [VONK_OP_BOUND] = open_bound,
    };
    const struct vonk_input *checkpoint = atomic_load(&node->checkpoint);
    return checkpoint ? vonk_files_open(task, node, checkpoint, partition) : openers[node->op](task, node, partition);
}

vonk_op *vonk_op_open(vonk_task *task, const vonk_node *node, int32_t partition) {
    if (!vonk_task_alive(task)) return NULL;
    vonk_op *op =
        atomic_load(&node->keep) ? vonk_open_cached(task, node, partition) : vonk_op_compute(task, node, partition);
    if (!vonk_task_failed(task)) return op;
    vonk_op_close(op);
    return NULL;
}
