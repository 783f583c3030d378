#include "base/util.h"
#include "graph/operators.h"

vonk_node *vonk_build_union(vonk_builder *b, vonk_node *const *inputs, size_t count) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = VONK_OP_CONCAT, .schema = inputs[0]->schema};
    bool aligned = true;
    for (size_t i = 0; i < count; i++) {
        if (!vonk_expect_same(b, "one RDD holds", spec.schema, "another holds", inputs[i]->schema)) return NULL;
        aligned = aligned && vonk_same_partitioning(&inputs[0]->partitioning, &inputs[i]->partitioning);
        if (__builtin_add_overflow(spec.bytes_hint, inputs[i]->bytes_hint, &spec.bytes_hint))
            spec.bytes_hint = SIZE_MAX;
    }
    vonk_dep *deps = calloc(vonk_max(count, 1), sizeof *deps);
    if (!deps) return vonk_build_fail(b, VONK_ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) {
        deps[i] = aligned ? vonk_one_to_one(inputs[i])
                          : (vonk_dep){VONK_DEP_RANGE, .parent = inputs[i], .offset = spec.partitions};
        spec.partitions = vonk_build_count(b, (int64_t)deps[i].offset + inputs[i]->partitions, 0);
    }
    if (aligned) spec.partitioning = inputs[0]->partitioning;
    vonk_node *node = vonk_add_node(b, &spec, deps, count);
    free(deps);
    return node;
}

static vonk_node *add_concat(vonk_builder *b, vonk_dep dep, int32_t partitions) {
    vonk_node spec = {.op = VONK_OP_CONCAT, .schema = dep.parent->schema, .partitions = partitions};
    return vonk_add_node(b, &spec, &dep, 1);
}

vonk_node *vonk_build_pruned(vonk_builder *b, vonk_node *parent, const int64_t *picks, size_t count) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node *node = add_concat(b, (vonk_dep){VONK_DEP_PRUNED, .parent = parent}, (int32_t)count);
    if (!node) return NULL;
    node->deps->picks = calloc(count + 1, sizeof *node->deps->picks);
    if (!node->deps->picks) return vonk_build_fail(b, VONK_ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) node->deps->picks[i] = (int32_t)picks[i];
    return node;
}

vonk_node *vonk_build_coalesce(vonk_builder *b, vonk_node *parent, int64_t partitions) {
    if (vonk_build_failed(b)) return NULL;
    if (!partitions) partitions = vonk_graph_parallelism(b->graph);
    int32_t count = vonk_build_count(b, partitions < parent->partitions ? partitions : parent->partitions, 0);
    return add_concat(b, (vonk_dep){VONK_DEP_GROUPED, .parent = parent}, count);
}

static vonk_node *add_paired(vonk_builder *b, vonk_op_kind op, const vonk_dep deps[2], int64_t partitions) {
    vonk_node spec = {.op = op,
                      .bytes_hint = vonk_dep_node(&deps[0])->bytes_hint + vonk_dep_node(&deps[1])->bytes_hint};
    spec.partitions = vonk_build_count(b, partitions, 0);
    spec.schema = vonk_build_pair(b, vonk_dep_schema(&deps[0]), vonk_dep_schema(&deps[1]));
    return vonk_add_node(b, &spec, deps, 2);
}

vonk_node *vonk_build_zip(vonk_builder *b, vonk_node *left, vonk_node *right) {
    if (vonk_build_failed(b)) return NULL;
    if (left->partitions != right->partitions)
        return vonk_build_fail(b, VONK_EINVAL, "both RDDs need the same number of partitions, but they have %d and %d",
                               left->partitions, right->partitions);
    return add_paired(b, VONK_OP_ZIP, (vonk_dep[]){vonk_one_to_one(left), vonk_one_to_one(right)}, left->partitions);
}

/* Gathers the counts in one task, which deals each partition its first index. A binding's gather does all of that. */
static vonk_dep add_first_indexes(vonk_builder *b, vonk_node *counts) {
    vonk_dep all = vonk_add_gather(b, counts, true);
    if (b->gather || vonk_build_failed(b)) return all;
    vonk_node spec = {.op = VONK_OP_OFFSETS, .schema = counts->schema, .partitions = 1};
    vonk_shuffle deal = {.parent = vonk_add_node(b, &spec, &all, 1),
                         .schema = counts->schema,
                         .key = counts->schema,
                         .partitioning = {VONK_PLACE_DEAL, .count = counts->partitions ? counts->partitions : 1},
                         .fan_out = 1,
                         .engine_pass = true};
    return vonk_add_shuffle(b, &deal);
}

vonk_node *vonk_build_zip_with_index(vonk_builder *b, vonk_node *parent) {
    vonk_node count = {.op = VONK_OP_COUNT, .schema = vonk_build_schema(b, VONK_TYPE(int64_t))};
    vonk_dep deps[] = {vonk_one_to_one(parent), add_first_indexes(b, vonk_add_child(b, parent, count))};
    return vonk_build_failed(b) ? NULL : add_paired(b, VONK_OP_WITH_INDEX, deps, parent->partitions);
}

vonk_node *vonk_build_cartesian(vonk_builder *b, vonk_node *left, vonk_node *right) {
    if (vonk_build_failed(b)) return NULL;
    vonk_dep deps[] = {{VONK_DEP_CARTESIAN, .parent = left, .divisor = right->partitions ? right->partitions : 1},
                       {VONK_DEP_CARTESIAN, .parent = right, .divisor = 1}};
    return add_paired(b, VONK_OP_CARTESIAN, deps, (int64_t)left->partitions * right->partitions);
}
