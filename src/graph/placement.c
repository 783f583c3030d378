/* Which partitioner a by-key operator gets, and which of its inputs must be shuffled. */
#include "base/util.h"
#include "graph/operators.h"

static bool all_placed(vonk_node *const *inputs, size_t count, const vonk_partitioning *partitioning) {
    for (size_t i = 0; i < count; i++)
        if (!vonk_same_partitioning(&inputs[i]->partitioning, partitioning)) return false;
    return true;
}

static bool is_auto(const vonk_partitioner *p) { return !p->count && !p->fn.code; }

/* Whether `key` is what the node's own partitioner looks at, and not the whole of a longer record. */
static bool is_own_key(const vonk_node *node, const vonk_schema *key) {
    return vonk_type_matches(&vonk_schema_key(node->schema)->type, &key->type);
}

/* The input's partitioner that VONK_AUTO adopts, if any. */
static const vonk_partitioning *reusable(const vonk_builder *b, vonk_node *const *inputs, size_t count) {
    const vonk_partitioning *best = NULL;
    int64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        const vonk_partitioning *own = &inputs[i]->partitioning;
        /* Ranges serve only inputs that are already in them. */
        bool usable = own->placement == VONK_PLACE_RANGE ? all_placed(inputs, count, own) : own->placement;
        if (usable && (!best || own->count > best->count)) best = own;
        if (inputs[i]->partitions > most) most = inputs[i]->partitions;
    }
    return best && (10 * (int64_t)best->count > most || best->count >= vonk_default_count(b, most)) ? best : NULL;
}

vonk_partitioning vonk_resolve_partitioner(vonk_builder *b, const vonk_partitioner *p, const vonk_schema *key,
                                           vonk_node *const *inputs, size_t count) {
    vonk_partitioning wanted = {.placement = p->fn.code ? VONK_PLACE_CUSTOM : VONK_PLACE_HASH};
    if (vonk_build_failed(b)) return wanted;
    const vonk_partitioning *existing = is_auto(p) ? reusable(b, inputs, count) : NULL;
    if (existing && (is_own_key(inputs[0], key) || all_placed(inputs, count, existing))) return *existing;

    int64_t partitions = 0;
    for (size_t i = 0; i < count; i++) partitions += inputs[i]->partitions;
    wanted.count = vonk_build_count(b, p->count, vonk_default_count(b, partitions));
    if (p->fn.code) {
        wanted.function = vonk_build_function(b, &p->fn, "the keys are", key);
        vonk_expect_result(b, wanted.function, "a partition is", vonk_build_schema(b, VONK_TYPE(int64_t)));
    }
    return wanted;
}

vonk_node *vonk_add_kernel(vonk_builder *b, vonk_node spec, vonk_node *const *inputs, size_t count,
                           const vonk_partitioner *p) {
    vonk_partitioning wanted = vonk_resolve_partitioner(b, p, spec.key, inputs, count);
    if (vonk_build_failed(b)) return NULL;
    /* Equal records have equal keys, so inputs that are all placed by key serve a kernel on whole records too. But a
     * shuffle by whole records meets no input placed by key, and leaves no partitioner. */
    bool comparable = is_own_key(inputs[0], spec.key) || all_placed(inputs, count, &wanted);
    if (comparable) spec.partitioning = wanted;
    spec.partitions = wanted.count;

    for (size_t i = 0; i < count; i++) spec.bytes_hint = vonk_max(spec.bytes_hint, inputs[i]->bytes_hint);
    vonk_shuffle shuffle = {.key = spec.key,
                            .partitioning = wanted,
                            .fan_out = b->graph->fan_out(spec.bytes_hint, wanted.count, b->graph->working_bytes),
                            .combines = spec.op == VONK_OP_COMBINE,
                            .combiner = spec.combiner};
    vonk_dep deps[VONK_MAX_GROUPED];
    for (size_t i = 0; i < count; i++) {
        shuffle.parent = inputs[i];
        shuffle.schema = shuffle.combines ? spec.schema : inputs[i]->schema;
        bool placed = comparable && vonk_same_partitioning(&inputs[i]->partitioning, &wanted);
        deps[i] = placed ? vonk_one_to_one(inputs[i]) : vonk_add_shuffle(b, &shuffle);
    }
    return vonk_add_node(b, &spec, deps, count);
}
