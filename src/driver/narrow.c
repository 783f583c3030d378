/* The public operators that do not shuffle, and caching. */
#include "driver/handles.h"
#include "driver/local.h"
#include "graph/operators.h"

static vonk_rdd *apply(const char *name, vonk_op_kind op, vonk_rdd *rdd, const vonk_fn *fn, bool keeps_partitioner) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, name, rdd);
    return vonk_end(&b, vonk_build_apply(&b, op, parent, fn, keeps_partitioner));
}

vonk_rdd *vonk_map(vonk_rdd *rdd, vonk_map_fn f) { return apply("map", VONK_OP_MAP, rdd, &f.fn, false); }

vonk_rdd *vonk_flat_map(vonk_rdd *rdd, vonk_flat_map_fn f) {
    return apply("flatMap", VONK_OP_FLAT_MAP, rdd, &f.fn, false);
}

vonk_rdd *vonk_filter(vonk_rdd *rdd, vonk_filter_fn f) { return apply("filter", VONK_OP_FILTER, rdd, &f.fn, true); }

vonk_rdd *vonk_map_values(vonk_rdd *pairs, vonk_map_fn f) {
    return apply("mapValues", VONK_OP_MAP_VALUES, pairs, &f.fn, true);
}

vonk_rdd *vonk_flat_map_values(vonk_rdd *pairs, vonk_flat_map_fn f) {
    return apply("flatMapValues", VONK_OP_FLAT_MAP_VALUES, pairs, &f.fn, true);
}

vonk_rdd *vonk_map_partitions(vonk_rdd *rdd, vonk_partitions_fn f, bool keeps_partitioner) {
    return apply("mapPartitions", VONK_OP_PARTITIONS, rdd, &f.fn, keeps_partitioner);
}

static vonk_rdd *unary(const char *name, vonk_node *(*build)(vonk_builder *, vonk_node *), vonk_rdd *rdd) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, name, rdd);
    return vonk_end(&b, build(&b, parent));
}

vonk_rdd *vonk_keys(vonk_rdd *rdd) { return unary("keys", vonk_build_keys, rdd); }
vonk_rdd *vonk_values(vonk_rdd *pairs) { return unary("values", vonk_build_values, pairs); }
vonk_rdd *vonk_zip_with_index(vonk_rdd *rdd) { return unary("zipWithIndex", vonk_build_zip_with_index, rdd); }

static vonk_rdd *binary(const char *name, vonk_node *(*build)(vonk_builder *, vonk_node *, vonk_node *),
                        vonk_rdd *first, vonk_rdd *second) {
    vonk_builder b;
    vonk_node *left = vonk_begin(&b, name, first), *right = vonk_input_node(&b, second);
    return vonk_end(&b, build(&b, left, right));
}

static vonk_node *build_union_of_two(vonk_builder *b, vonk_node *left, vonk_node *right) {
    return vonk_build_union(b, (vonk_node *[]){left, right}, 2);
}

vonk_rdd *vonk_union(vonk_rdd *a, vonk_rdd *b) { return binary("union", build_union_of_two, a, b); }
vonk_rdd *vonk_zip(vonk_rdd *a, vonk_rdd *b) { return binary("zip", vonk_build_zip, a, b); }
vonk_rdd *vonk_cartesian(vonk_rdd *a, vonk_rdd *b) { return binary("cartesian", vonk_build_cartesian, a, b); }

vonk_rdd *vonk_union_all(vonk_rdd *const *rdds, size_t count) {
    vonk_builder b;
    vonk_node **inputs = vonk_begin_many(&b, "union", rdds, count);
    vonk_node *result = vonk_build_union(&b, inputs, count);
    free((void *)inputs);
    return vonk_end(&b, result);
}

vonk_rdd *vonk_sample(vonk_rdd *rdd, bool with_replacement, double fraction, uint64_t seed) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "sample", rdd);
    return vonk_end(&b, vonk_build_sample(&b, parent, with_replacement, fraction, seed));
}

vonk_rdd *vonk_coalesce(vonk_rdd *rdd, int64_t partitions) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "coalesce", rdd);
    return vonk_end(&b, vonk_build_coalesce(&b, parent, partitions));
}

vonk_rdd *vonk_prune_partitions(vonk_rdd *rdd, vonk_filter_fn keep) {
    vonk_builder b;
    vonk_node *parent = vonk_begin(&b, "prunePartitions", rdd);
    const vonk_schema *index = vonk_build_schema(&b, VONK_TYPE(int64_t));
    vonk_function filter = vonk_build_function(&b, &keep.fn, "a partition's index is", index);
    vonk_encoded all = {0}, kept = {0};
    for (int64_t i = 0; !vonk_build_failed(&b) && i < parent->partitions; i++)
        vonk_build_encode(&b, index, &i, 1, &all);
    if (!vonk_build_failed(&b))
        vonk_compute_here(rdd->ctx, index, all, &(vonk_node){.op = VONK_OP_FILTER, .schema = index, .function = filter},
                          &vonk_collect_all, &kept, &b.error);
    vonk_node *pruned = vonk_build_pruned(&b, parent, (const int64_t *)kept.at, kept.len / sizeof(int64_t));
    vonk_buffer_free(&all);
    vonk_buffer_free(&kept);
    return vonk_end(&b, pruned);
}

vonk_rdd *vonk_persist(vonk_rdd *rdd, vonk_storage_level level) {
    if (!rdd) return &vonk_null_rdd;
    if (rdd->node) rdd->node->keep = level == VONK_DISK_ONLY ? VONK_KEEP_ON_DISK : VONK_KEEP_IN_MEMORY;
    return rdd;
}

vonk_rdd *vonk_cache(vonk_rdd *rdd) { return vonk_persist(rdd, VONK_MEMORY_AND_DISK); }

vonk_rdd *vonk_unpersist(vonk_rdd *rdd) {
    if (!rdd) return &vonk_null_rdd;
    if (!rdd->node) return rdd;
    vonk_lock(rdd->ctx);
    rdd->node->keep = VONK_KEEP_NOTHING;
    vonk_tell_locked(rdd->ctx, &(vonk_event){VONK_EVENT_UNPERSIST, .node = rdd->node});
    vonk_unlock(rdd->ctx);
    return rdd;
}
