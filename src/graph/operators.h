/* One builder for each family of operators. Each checks its arguments and returns the operator's last node, which the
 * builder holds. After a failure each returns NULL, and reads none of its nodes. */
#ifndef VONK_GRAPH_OPERATORS_H
#define VONK_GRAPH_OPERATORS_H

#include <vonk/operators.h>

#include "graph/builder.h"
#include "io/input.h"

/* sources.c */
vonk_node *vonk_build_inline(vonk_builder *b, vonk_span span, int64_t partitions);
/* Fills in the parallelism and the schema of `config`. */
vonk_node *vonk_build_files(vonk_builder *b, vonk_input_config config, const vonk_type *type);
vonk_node *vonk_build_source(vonk_builder *b, vonk_span splits, const char *const *hosts, const vonk_fn *read);

/* narrow.c. `op` is one of the six that apply a function. */
vonk_node *vonk_build_apply(vonk_builder *b, vonk_op_kind op, vonk_node *parent, const vonk_fn *fn,
                            bool keeps_partitioner);
vonk_node *vonk_build_keys(vonk_builder *b, vonk_node *parent);
vonk_node *vonk_build_values(vonk_builder *b, vonk_node *pairs);
vonk_node *vonk_build_lookup(vonk_builder *b, vonk_node *pairs, vonk_ref key);
vonk_node *vonk_build_top(vonk_builder *b, vonk_node *parent, int64_t count, bool descending);
vonk_node *vonk_build_sample(vonk_builder *b, vonk_node *parent, bool with_replacement, double fraction, uint64_t seed);

/* regroup.c: narrow operators that rearrange partitions. */
vonk_node *vonk_build_union(vonk_builder *b, vonk_node *const *inputs, size_t count);
vonk_node *vonk_build_pruned(vonk_builder *b, vonk_node *parent, const int64_t *picks, size_t count);
vonk_node *vonk_build_coalesce(vonk_builder *b, vonk_node *parent, int64_t partitions);
vonk_node *vonk_build_zip(vonk_builder *b, vonk_node *left, vonk_node *right);
vonk_node *vonk_build_zip_with_index(vonk_builder *b, vonk_node *parent);
vonk_node *vonk_build_cartesian(vonk_builder *b, vonk_node *left, vonk_node *right);

/* by_key.c */
vonk_node *vonk_build_reduce_by_key(vonk_builder *b, vonk_node *pairs, const vonk_fn *f, const vonk_partitioner *p);
/* With `create` NULL, accumulators start from `zero`. */
vonk_node *vonk_build_combine_by_key(vonk_builder *b, vonk_node *pairs, const vonk_fn *create, vonk_ref zero,
                                     const vonk_fn *add, const vonk_fn *merge, const vonk_partitioner *p);
vonk_node *vonk_build_count_by_key(vonk_builder *b, vonk_node *pairs);
vonk_node *vonk_build_distinct(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p);
/* `op` is GROUP or COGROUP. */
vonk_node *vonk_build_group(vonk_builder *b, vonk_op_kind op, vonk_node *const *inputs, size_t count,
                            const vonk_partitioner *p);
vonk_node *vonk_build_join(vonk_builder *b, vonk_node *const inputs[2], bool keeps_left, bool keeps_right,
                           const vonk_partitioner *p);
/* `op` is INTERSECT or SUBTRACT. */
vonk_node *vonk_build_set_op(vonk_builder *b, vonk_op_kind op, vonk_node *const inputs[2], bool whole_records,
                             const vonk_partitioner *p);

/* exchange.c */
vonk_node *vonk_build_partition_by(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p);
vonk_node *vonk_build_repartition(vonk_builder *b, vonk_node *parent, int64_t partitions);
vonk_node *vonk_build_sort(vonk_builder *b, vonk_node *parent, vonk_order order, int64_t partitions);
vonk_node *vonk_build_sort_within(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p, vonk_order order);
/* The range shuffle behind a node that is partitioned by range, or NULL if a checkpoint hides it. */
vonk_shuffle *vonk_range_shuffle_of(const vonk_node *node);
/* One partition that holds its bounds. */
vonk_node *vonk_build_bounds(vonk_builder *b, const vonk_shuffle *range_shuffle);

/* placement.c. What `p` means for these inputs, whose keys are `key`. */
vonk_partitioning vonk_resolve_partitioner(vonk_builder *b, const vonk_partitioner *p, const vonk_schema *key,
                                           vonk_node *const *inputs, size_t count);
/* Completes `spec`, a kernel with its `key`, and shuffles those inputs that are not yet placed as `p` asks. */
vonk_node *vonk_add_kernel(vonk_builder *b, vonk_node spec, vonk_node *const *inputs, size_t count,
                           const vonk_partitioner *p);

#endif
