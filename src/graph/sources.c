#include "base/util.h"
#include "graph/operators.h"
#include "record/codec.h"

/* Nothing tells how much a user's source will produce. */
#define GUESSED_PARTITION_BYTES (64 * VONK_MIB)

static size_t encoded_bytes(const vonk_schema *schema, vonk_span span) {
    if (schema->dense) return span.len * schema->type.size;
    size_t bytes = 0;
    for (size_t i = 0; i < span.len; i++)
        bytes += vonk_encoded_bytes(schema, (const char *)span.at + i * schema->type.size);
    return bytes;
}

static vonk_node *add_inline(vonk_builder *b, vonk_span span, int32_t partitions) {
    const vonk_schema *schema = vonk_build_schema(b, span.type);
    if (!schema) return NULL;
    if ((span.len && !span.at) || span.len > SIZE_MAX / 4 / schema->type.size)
        return vonk_build_fail(b, VONK_EINVAL, "a span of %zu records at %p is not an array", span.len, span.at);
    vonk_node spec = {.op = VONK_OP_INLINE, .schema = schema, .partitions = partitions};
    vonk_node *node = vonk_add_node(b, &spec, NULL, 0);
    if (!node) return NULL;
    /* One allocation of the final size: past the budget it is mapped from a spill file, and never copied. */
    node->bytes_hint = encoded_bytes(schema, span);
    if (vonk_buffer_reserve(&node->inline_data, b->graph->memory, node->bytes_hint, &b->error)) return NULL;
    node->inline_ends = calloc((size_t)partitions + 1, sizeof *node->inline_ends);
    if (!node->inline_ends) return vonk_build_fail(b, VONK_ENOMEM, "out of memory");

    for (size_t i = 0, first = 0, n = (size_t)partitions; i < n; i++) {
        size_t end = span.len / n * (i + 1) + span.len % n * (i + 1) / n;
        if (end > first)
            vonk_build_encode(b, schema, (const char *)span.at + first * schema->type.size, end - first,
                              &node->inline_data);
        node->inline_ends[i] = node->inline_data.len;
        first = end;
    }
    return vonk_build_failed(b) || vonk_buffer_shelve(&node->inline_data, b->graph->memory, &b->error) ? NULL : node;
}

vonk_node *vonk_build_inline(vonk_builder *b, vonk_span span, int64_t partitions) {
    if (vonk_build_failed(b)) return NULL;
    return add_inline(b, span, vonk_build_count(b, partitions, vonk_graph_parallelism(b->graph)));
}

vonk_node *vonk_build_files(vonk_builder *b, vonk_input_config config, const vonk_type *type) {
    if (!config.path) vonk_build_fail(b, VONK_EINVAL, "the path is NULL");
    vonk_node spec = {.op = VONK_OP_FILES, .schema = vonk_build_schema(b, type)};
    vonk_node *node = vonk_add_node(b, &spec, NULL, 0);
    if (!node) return NULL;
    config.settings = b->graph->settings;
    config.parallelism = vonk_graph_parallelism(b->graph);
    if (config.format == VONK_FORMAT_RECORDS) config.schema = node->schema;
    node->input = vonk_input_plan(&config, &b->error);
    if (!node->input) return NULL;
    node->partitions = vonk_build_count(b, vonk_input_partitions(node->input), 0);
    node->bytes_hint = vonk_input_bytes(node->input);
    return vonk_build_failed(b) ? NULL : node;
}

vonk_node *vonk_build_source(vonk_builder *b, vonk_span splits, const char *const *hosts, const vonk_fn *read) {
    vonk_node *node = add_inline(b, splits, vonk_build_count(b, (int64_t)vonk_min(splits.len, INT64_MAX), 0));
    if (!node) return NULL;
    node->bytes_hint = splits.len * GUESSED_PARTITION_BYTES;
    if (hosts && splits.len) {
        node->hosts = calloc(splits.len, sizeof *node->hosts);
        bool copied = node->hosts;
        for (size_t i = 0; copied && i < splits.len; i++) copied = !hosts[i] || (node->hosts[i] = strdup(hosts[i]));
        if (!copied) vonk_error_nomem(&b->error);
    }
    return vonk_build_apply(b, VONK_OP_PARTITIONS, node, read, false);
}
