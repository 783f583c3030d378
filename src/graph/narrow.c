#include <inttypes.h>

#include "graph/operators.h"

vonk_node *vonk_build_apply(vonk_builder *b, vonk_op_kind op, vonk_node *parent, const vonk_fn *fn,
                            bool keeps_partitioner) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = op};
    const vonk_schema *key = vonk_schema_key(parent->schema);
    if (op == VONK_OP_MAP_VALUES || op == VONK_OP_FLAT_MAP_VALUES) {
        spec.function = vonk_build_function(b, fn, "the RDD's values are", vonk_value_schema(b, parent));
        spec.schema = vonk_build_pair(b, key, vonk_result_schema(b, spec.function));
    } else {
        spec.function = vonk_build_function(b, fn, "the RDD holds", parent->schema);
        spec.schema = op == VONK_OP_FILTER ? parent->schema : vonk_result_schema(b, spec.function);
    }
    if (keeps_partitioner && parent->partitioning.placement != VONK_PLACE_NONE && spec.schema) {
        vonk_expect_same(b, "the kept partitioner places", key, "the new keys are", vonk_schema_key(spec.schema));
        spec.partitioning = parent->partitioning;
    }
    return vonk_add_child(b, parent, spec);
}

vonk_node *vonk_build_keys(vonk_builder *b, vonk_node *parent) {
    if (vonk_build_failed(b)) return NULL;
    const vonk_schema *key = vonk_schema_key(parent->schema);
    vonk_op_kind op = key == parent->schema ? VONK_OP_CONCAT : VONK_OP_FIELD;
    return vonk_add_child(b, parent, (vonk_node){.op = op, .schema = key, .number = 0});
}

vonk_node *vonk_build_values(vonk_builder *b, vonk_node *pairs) {
    return vonk_add_child(b, pairs,
                          (vonk_node){.op = VONK_OP_FIELD, .schema = vonk_value_schema(b, pairs), .number = 1});
}

vonk_node *vonk_build_lookup(vonk_builder *b, vonk_node *pairs, vonk_ref key) {
    if (!vonk_value_schema(b, pairs)) return NULL;
    vonk_node spec = {.op = VONK_OP_MATCH_KEY, .schema = pairs->schema, .key = vonk_schema_key(pairs->schema)};
    vonk_expect_same(b, "the key is", vonk_ref_schema(b, key), "the RDD's keys are", spec.key);
    vonk_node *matches = vonk_add_child(b, pairs, spec);
    if (matches) vonk_build_encode(b, spec.key, key.at, 1, &matches->value);
    return vonk_build_values(b, matches);
}

vonk_node *vonk_build_top(vonk_builder *b, vonk_node *parent, int64_t count, bool descending) {
    if (count < 0) vonk_build_fail(b, VONK_EINVAL, "cannot take %" PRId64 " records", count);
    if (vonk_build_failed(b)) return NULL;
    const vonk_schema *whole = parent->schema;
    return vonk_add_child(
        b, parent,
        (vonk_node){.op = VONK_OP_TOP, .schema = whole, .key = whole, .number = count, .descending = descending});
}

vonk_node *vonk_build_sample(vonk_builder *b, vonk_node *parent, bool with_replacement, double fraction,
                             uint64_t seed) {
    double most = with_replacement ? 1e9 : 1;
    if (!(fraction >= 0 && fraction <= most))
        vonk_build_fail(b, VONK_EINVAL, "the fraction is %g, but must be from 0 to %g", fraction, most);
    if (vonk_build_failed(b)) return NULL;
    return vonk_add_child(b, parent,
                          (vonk_node){.op = VONK_OP_SAMPLE,
                                      .schema = parent->schema,
                                      .partitioning = parent->partitioning,
                                      .with_replacement = with_replacement,
                                      .fraction = fraction,
                                      .seed = seed});
}
