/* The public operators that shuffle. */
#include "driver/handles.h"
#include "graph/operators.h"

vonk_partitioner vonk_hashed(int64_t partitions) { return (vonk_partitioner){.count = partitions}; }
vonk_partitioner vonk_custom(int64_t partitions, vonk_map_fn place) { return (vonk_partitioner){partitions, place.fn}; }

vonk_rdd *vonk_reduce_by_key(vonk_rdd *pairs, vonk_fold_fn f, vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "reduceByKey", pairs);
    return vonk_end(&b, vonk_build_reduce_by_key(&b, parent, &f.fn, &p));
}

vonk_rdd *vonk_combine_by_key(vonk_rdd *pairs, vonk_map_fn create, vonk_fold_fn add, vonk_fold_fn merge,
                              vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "combineByKey", pairs);
    return vonk_end(&b, vonk_build_combine_by_key(&b, parent, &create.fn, vonk_no_env(), &add.fn, &merge.fn, &p));
}

vonk_rdd *vonk_aggregate_by_key(vonk_rdd *pairs, vonk_ref zero, vonk_fold_fn add, vonk_fold_fn merge,
                                vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "aggregateByKey", pairs);
    return vonk_end(&b, vonk_build_combine_by_key(&b, parent, NULL, zero, &add.fn, &merge.fn, &p));
}

vonk_rdd *vonk_group_by_key(vonk_rdd *pairs, vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "groupByKey", pairs);
    return vonk_end(&b, vonk_build_group(&b, VONK_OP_GROUP, &parent, 1, &p));
}

vonk_rdd *vonk_cogroup(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    vonk_builder builder;
    vonk_node *left = vonk_begin(&builder, "cogroup", a), *inputs[] = {left, vonk_input_node(&builder, b)};
    return vonk_end(&builder, vonk_build_group(&builder, VONK_OP_COGROUP, inputs, 2, &p));
}

vonk_rdd *vonk_group_with(vonk_rdd *const *rdds, size_t count, vonk_partitioner p) {
    vonk_builder b;
    vonk_node **inputs = vonk_begin_many(&b, "groupWith", rdds, count);
    vonk_node *result = vonk_build_group(&b, VONK_OP_COGROUP, inputs, count, &p);
    free((void *)inputs);
    return vonk_end(&b, result);
}

static vonk_rdd *join(const char *name, vonk_rdd *first, vonk_rdd *second, bool keeps_left, bool keeps_right,
                      const vonk_partitioner *p) {
    vonk_builder b;
    vonk_node *left = vonk_begin(&b, name, first), *inputs[] = {left, vonk_input_node(&b, second)};
    return vonk_end(&b, vonk_build_join(&b, inputs, keeps_left, keeps_right, p));
}

vonk_rdd *vonk_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) { return join("join", a, b, false, false, &p); }

vonk_rdd *vonk_left_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return join("leftOuterJoin", a, b, true, false, &p);
}

vonk_rdd *vonk_right_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return join("rightOuterJoin", a, b, false, true, &p);
}

vonk_rdd *vonk_full_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return join("fullOuterJoin", a, b, true, true, &p);
}

static vonk_rdd *set_op(const char *name, vonk_op_kind op, vonk_rdd *first, vonk_rdd *second, bool whole_records,
                        const vonk_partitioner *p) {
    vonk_builder b;
    vonk_node *left = vonk_begin(&b, name, first), *inputs[] = {left, vonk_input_node(&b, second)};
    return vonk_end(&b, vonk_build_set_op(&b, op, inputs, whole_records, p));
}

vonk_rdd *vonk_subtract_by_key(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return set_op("subtractByKey", VONK_OP_SUBTRACT, a, b, false, &p);
}

vonk_rdd *vonk_subtract(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return set_op("subtract", VONK_OP_SUBTRACT, a, b, true, &p);
}

vonk_rdd *vonk_intersection(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p) {
    return set_op("intersection", VONK_OP_INTERSECT, a, b, true, &p);
}

vonk_rdd *vonk_distinct(vonk_rdd *rdd, vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "distinct", rdd);
    return vonk_end(&b, vonk_build_distinct(&b, parent, &p));
}

vonk_rdd *vonk_partition_by(vonk_rdd *rdd, vonk_partitioner p) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "partitionBy", rdd);
    return vonk_end(&b, vonk_build_partition_by(&b, parent, &p));
}

vonk_rdd *vonk_repartition(vonk_rdd *rdd, int64_t partitions) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "repartition", rdd);
    return vonk_end(&b, vonk_build_repartition(&b, parent, partitions));
}

vonk_rdd *vonk_sort_by_key(vonk_rdd *rdd, vonk_order order, int64_t partitions) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "sortByKey", rdd);
    return vonk_end(&b, vonk_build_sort(&b, parent, order, partitions));
}

vonk_rdd *vonk_repartition_and_sort_within_partitions(vonk_rdd *rdd, vonk_partitioner p, vonk_order order) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "repartitionAndSortWithinPartitions", rdd);
    return vonk_end(&b, vonk_build_sort_within(&b, parent, &p, order));
}
