/* One constructor for each family of node. Each returns NULL, or an operator that may be half built, if the task fails.
 */
#ifndef VONK_EXEC_OPERATORS_H
#define VONK_EXEC_OPERATORS_H

#include "exec/op.h"

typedef vonk_op *vonk_op_opener(vonk_task *task, const vonk_node *node, int32_t partition);

vonk_op_opener vonk_open_inline;
vonk_op_opener vonk_open_map, vonk_open_flat_map, vonk_open_partitions;
vonk_op_opener vonk_open_field, vonk_open_match_key, vonk_open_sample;
vonk_op_opener vonk_open_concat, vonk_open_zip, vonk_open_cartesian, vonk_open_count, vonk_open_offsets,
    vonk_open_with_index;
vonk_op_opener vonk_open_combine, vonk_open_group, vonk_open_sift, vonk_open_join, vonk_open_sort, vonk_open_top;
vonk_op_opener vonk_open_key_sample, vonk_open_bounds;

/* Computes a node from its dependencies, whether or not it is cached. */
vonk_op_opener vonk_op_compute;
/* Reads it from the cache, after computing all of it if it is not there. */
vonk_op_opener vonk_open_cached;

/* The map side of a combining shuffle. Takes over `input`. */
vonk_op *vonk_open_precombine(vonk_op *input, const vonk_shuffle *shuffle);

/* The two kinds of task. The map task leaves its output in `written`. */
void vonk_run_action(vonk_task *task);
void vonk_run_map_task(vonk_task *task, vonk_segments *written);

#endif
