#include "graph/operators.h"

static const char values_are[] = "the RDD's values are", accumulator_is[] = "the accumulator is";

static vonk_node *add_combine(vonk_builder *b, vonk_node *pairs, const vonk_schema *accumulator, vonk_combiner combiner,
                              const vonk_partitioner *p) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = VONK_OP_COMBINE, .key = vonk_schema_key(pairs->schema), .combiner = combiner};
    bool same = accumulator == vonk_schema_field(pairs->schema, 1);
    spec.schema = same ? pairs->schema : vonk_build_pair(b, spec.key, accumulator);
    return vonk_add_kernel(b, spec, &pairs, 1, p);
}

vonk_node *vonk_build_reduce_by_key(vonk_builder *b, vonk_node *pairs, const vonk_fn *f, const vonk_partitioner *p) {
    const vonk_schema *value = vonk_value_schema(b, pairs);
    vonk_function reduce = vonk_build_reducer(b, f, values_are, value);
    return add_combine(b, pairs, value, (vonk_combiner){.add = reduce, .merge = reduce}, p);
}

vonk_node *vonk_build_combine_by_key(vonk_builder *b, vonk_node *pairs, const vonk_fn *create, vonk_ref zero,
                                     const vonk_fn *add, const vonk_fn *merge, const vonk_partitioner *p) {
    const vonk_schema *value = vonk_value_schema(b, pairs), *accumulator = NULL;
    vonk_combiner combiner = {0};
    if (create) {
        combiner.create = vonk_build_function(b, create, values_are, value);
        accumulator = vonk_result_schema(b, combiner.create);
    } else {
        accumulator = vonk_ref_schema(b, zero);
        vonk_build_encode(b, accumulator, zero.at, 1, &combiner.zero);
    }
    combiner.add = vonk_build_function(b, add, values_are, value);
    vonk_expect_result(b, combiner.add, accumulator_is, accumulator);
    combiner.merge = vonk_build_reducer(b, merge, accumulator_is, accumulator);
    vonk_node *node = add_combine(b, pairs, accumulator, combiner, p);
    vonk_buffer_free(&combiner.zero);
    return node;
}

/* It reads nothing of the value, so it serves every type. */
static int64_t count_one(int8_t value) { return (void)value, 1; }
static int64_t add_counts(int64_t a, int64_t b) { return a + b; }
VONK_MAP(count_one, int8_t, int64_t);
VONK_REDUCE(add_counts, int64_t);

vonk_node *vonk_build_count_by_key(vonk_builder *b, vonk_node *pairs) {
    if (!vonk_value_schema(b, pairs)) return NULL;
    vonk_node ones = {
        .op = VONK_OP_MAP_VALUES, .function = {&count_one_code, NULL}, .partitioning = pairs->partitioning};
    ones.schema = vonk_build_pair(b, vonk_schema_key(pairs->schema), vonk_build_schema(b, VONK_TYPE(int64_t)));
    vonk_fold_fn add = add_counts_fn();
    return vonk_build_reduce_by_key(b, vonk_add_child(b, pairs, ones), &add.fn, &(vonk_partitioner){0});
}

vonk_node *vonk_build_distinct(vonk_builder *b, vonk_node *parent, const vonk_partitioner *p) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = VONK_OP_COMBINE, .schema = parent->schema, .key = parent->schema};
    return vonk_add_kernel(b, spec, &parent, 1, p);
}

/* The key that all inputs share. */
static const vonk_schema *common_key(vonk_builder *b, vonk_node *const *inputs, size_t count) {
    if (vonk_build_failed(b)) return NULL;
    const vonk_schema *key = vonk_schema_key(inputs[0]->schema);
    for (size_t i = 1; i < count; i++)
        vonk_expect_same(b, "one RDD's keys are", key, "another's are", vonk_schema_key(inputs[i]->schema));
    return vonk_build_failed(b) ? NULL : key;
}

vonk_node *vonk_build_group(vonk_builder *b, vonk_op_kind op, vonk_node *const *inputs, size_t count,
                            const vonk_partitioner *p) {
    if (count > VONK_MAX_GROUPED)
        return vonk_build_fail(b, VONK_ELIMIT, "%zu RDDs; at most %d can be grouped", count, VONK_MAX_GROUPED);
    const vonk_schema *key = common_key(b, inputs, count), *lists[VONK_MAX_GROUPED] = {NULL};
    for (size_t i = 0; key && i < count; i++) {
        const vonk_schema *value = vonk_value_schema(b, inputs[i]);
        if (value) lists[i] = vonk_schema_list(b->graph->schemas, value, &b->error);
    }
    if (vonk_build_failed(b)) return NULL;
    const vonk_schema *value =
        op == VONK_OP_GROUP ? lists[0] : vonk_schema_record(b->graph->schemas, lists, count, &b->error);
    return vonk_add_kernel(b, (vonk_node){.op = op, .key = key, .schema = vonk_build_pair(b, key, value)}, inputs,
                           count, p);
}

static const vonk_schema *join_side(vonk_builder *b, const vonk_node *input, bool can_be_missing) {
    const vonk_schema *value = vonk_value_schema(b, input);
    return value && can_be_missing ? vonk_schema_option(b->graph->schemas, value, &b->error) : value;
}

vonk_node *vonk_build_join(vonk_builder *b, vonk_node *const inputs[2], bool keeps_left, bool keeps_right,
                           const vonk_partitioner *p) {
    const vonk_schema *left = join_side(b, inputs[0], keeps_right), *right = join_side(b, inputs[1], keeps_left);
    vonk_node spec = {.op = VONK_OP_JOIN, .key = common_key(b, inputs, 2), .keeps = {keeps_left, keeps_right}};
    spec.schema = vonk_build_pair(b, spec.key, vonk_build_pair(b, left, right));
    return vonk_add_kernel(b, spec, inputs, 2, p);
}

vonk_node *vonk_build_set_op(vonk_builder *b, vonk_op_kind op, vonk_node *const inputs[2], bool whole_records,
                             const vonk_partitioner *p) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node spec = {.op = op, .schema = inputs[0]->schema};
    if (whole_records) vonk_expect_same(b, "one RDD holds", spec.schema, "the other holds", inputs[1]->schema);
    spec.key = whole_records ? spec.schema : common_key(b, inputs, 2);
    return vonk_add_kernel(b, spec, inputs, 2, p);
}
