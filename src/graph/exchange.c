/* Shuffles that only move records, and sorting. */
#include "graph/operators.h"

static vonk_dep add_exchange(vonk_builder *b, vonk_node *parent, vonk_partitioning partitioning) {
    return vonk_add_shuffle(b, &(vonk_shuffle){.parent = parent,
                                               .schema = parent->schema,
                                               .key = vonk_schema_key(parent->schema),
                                               .partitioning = partitioning,
                                               .fan_out = 1});
}

vonk_node *vonk_build_partition_by(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p) {
    if (vonk_build_failed(b)) return NULL;
    vonk_partitioning wanted = vonk_resolve_partitioner(b, p, vonk_schema_key(parent->schema), &parent, 1);
    if (vonk_build_failed(b)) return NULL;
    if (vonk_same_partitioning(&parent->partitioning, &wanted)) return parent;
    vonk_dep dep = add_exchange(b, parent, wanted);
    vonk_node spec = {
        .op = VONK_OP_CONCAT, .schema = parent->schema, .partitions = wanted.count, .partitioning = wanted};
    return vonk_add_node(b, &spec, &dep, 1);
}

vonk_node *vonk_build_repartition(vonk_builder *b, vonk_node *parent, int64_t partitions) {
    if (vonk_build_failed(b)) return NULL;
    int32_t count = vonk_build_count(b, partitions, vonk_graph_parallelism(b->graph));
    vonk_dep dep = add_exchange(b, parent, (vonk_partitioning){VONK_PLACE_DEAL, .count = count});
    return vonk_add_node(b, &(vonk_node){.op = VONK_OP_CONCAT, .schema = parent->schema, .partitions = count}, &dep, 1);
}

static vonk_node *add_sort(vonk_builder *b, vonk_dep dep, vonk_partitioning partitioning, vonk_order order) {
    if (order != VONK_ASCENDING && order != VONK_DESCENDING)
        vonk_build_fail(b, VONK_EINVAL, "the order must be VONK_ASCENDING or VONK_DESCENDING");
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = VONK_OP_SORT,
                      .schema = vonk_dep_schema(&dep),
                      .key = vonk_schema_key(vonk_dep_schema(&dep)),
                      .partitions = partitioning.count,
                      .partitioning = partitioning,
                      .descending = order == VONK_DESCENDING};
    return vonk_add_node(b, &spec, &dep, 1);
}

vonk_node *vonk_build_sort_within(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p, vonk_order order) {
    if (vonk_build_failed(b)) return NULL;
    vonk_partitioning wanted = vonk_resolve_partitioner(b, p, vonk_schema_key(parent->schema), &parent, 1);
    if (vonk_build_failed(b)) return NULL;
    bool placed = vonk_same_partitioning(&parent->partitioning, &wanted);
    return add_sort(b, placed ? vonk_one_to_one(parent) : add_exchange(b, parent, wanted), wanted, order);
}

/* The construction that vonk_op_kind draws. */
static vonk_dep add_range_shuffle(vonk_builder *b, vonk_node *parent, int32_t count, int32_t fan_out, bool descending) {
    const vonk_schema *key = vonk_schema_key(parent->schema);
    vonk_node spec = {.key = key, .number = (int64_t)count * fan_out, .descending = descending};

    spec.op = VONK_OP_KEY_SAMPLE;
    spec.schema = vonk_build_pair(b, key, vonk_build_schema(b, VONK_TYPE(double)));
    vonk_dep sample = vonk_add_gather(b, vonk_add_child(b, parent, spec), true);

    spec.op = VONK_OP_BOUNDS;
    spec.schema = key;
    spec.partitions = 1;
    vonk_node *bounds = vonk_add_node(b, &spec, &sample, 1);

    spec.op = VONK_OP_ROUTE;
    spec.schema = parent->schema;
    spec.partitions = parent->partitions;
    vonk_node *route =
        vonk_add_node(b, &spec, (vonk_dep[]){vonk_one_to_one(parent), vonk_add_gather(b, bounds, true)}, 2);
    if (!route) return (vonk_dep){0};
    return vonk_add_shuffle(b, &(vonk_shuffle){.parent = route,
                                               .schema = parent->schema,
                                               .key = key,
                                               .partitioning = {VONK_PLACE_RANGE, count, .bounds_id = bounds->id},
                                               .fan_out = fan_out,
                                               .descending = descending});
}

/* A lookup needs the very bounds that placed the records, but the scheduler frees a shuffle that lies behind a finished
 * one. So the result depends on them directly, through a range that none of its partitions reads. */
static vonk_node *keep_bounds(vonk_builder *b, vonk_node *sorted) {
    vonk_dep deps[] = {
        vonk_one_to_one(sorted),
        {VONK_DEP_RANGE, .parent = vonk_build_bounds(b, sorted->deps->shuffle), .offset = sorted->partitions}};
    vonk_node spec = {.op = VONK_OP_CONCAT,
                      .schema = sorted->schema,
                      .partitions = sorted->partitions,
                      .partitioning = sorted->partitioning};
    return vonk_add_node(b, &spec, deps, 2);
}

vonk_node *vonk_build_sort(vonk_builder *b, vonk_node *parent, vonk_order order, int64_t partitions) {
    if (vonk_build_failed(b)) return NULL;
    int32_t count = vonk_build_count(b, partitions, vonk_default_count(b, parent->partitions));
    if (!count) return NULL;
    int32_t fan_out = b->graph->fan_out(parent->bytes_hint, count, b->graph->working_bytes);
    /* One piece needs no bounds, and so no sample. */
    vonk_dep dep = count == 1 && fan_out == 1
                       ? add_exchange(b, parent, (vonk_partitioning){VONK_PLACE_HASH, .count = 1})
                       : add_range_shuffle(b, parent, count, fan_out, order == VONK_DESCENDING);
    vonk_node *sorted = dep.shuffle ? add_sort(b, dep, dep.shuffle->partitioning, order) : NULL;
    return sorted && sorted->partitioning.placement == VONK_PLACE_RANGE ? keep_bounds(b, sorted) : sorted;
}

vonk_shuffle *vonk_range_shuffle_of(const vonk_node *node) {
    /* A node has this partitioner only if its first input has it. */
    while (!node->checkpoint && node->deps->parent) node = node->deps->parent;
    return node->checkpoint ? NULL : node->deps->shuffle;
}

vonk_node *vonk_build_bounds(vonk_builder *b, const vonk_shuffle *range_shuffle) {
    vonk_node spec = {.op = VONK_OP_CONCAT, .schema = range_shuffle->key, .partitions = 1};
    return vonk_add_node(b, &spec, &range_shuffle->parent->deps[1], 1);
}
