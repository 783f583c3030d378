#include "graph/builder.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "record/key.h"

/* Hints are added up, and a loop can double one in every round. */
#define MOST_HINTED_BYTES ((uint64_t)1 << 48)

void *vonk_build_fail(vonk_builder *b, vonk_status status, const char *format, ...) {
    if (vonk_build_failed(b)) return NULL;
    va_list args;
    va_start(args, format);
    vonk_error_vset(&b->error, status, format, args);
    va_end(args);
    return NULL;
}

vonk_site_text vonk_site_describe(vonk_site site) {
    vonk_site_text out;
    const char *slash = site.file ? strrchr(site.file, '/') : NULL;
    if (site.file)
        (void)snprintf(out.text, sizeof out.text, "%s at %.140s:%d", site.name, slash ? slash + 1 : site.file,
                       site.line);
    else
        (void)snprintf(out.text, sizeof out.text, "%s", site.name);
    return out;
}

vonk_node *vonk_builder_end(vonk_builder *b, vonk_node *result) {
    result = vonk_build_failed(b) ? NULL : vonk_node_retain(result);
    while (b->node_count) vonk_node_release(b->nodes[--b->node_count]);
    while (b->shuffle_count) vonk_shuffle_release(b->shuffles[--b->shuffle_count]);
    while (b->capture_count) vonk_capture_release(b->captures[--b->capture_count]);
    if (vonk_build_failed(b) && !b->inherited) vonk_error_prefix(&b->error, "%s", vonk_site_describe(b->site).text);
    return result;
}

int32_t vonk_build_count(vonk_builder *b, int64_t count, int64_t fallback) {
    if (count == 0) count = fallback;
    if (count < 0 || count > VONK_MAX_PARTITIONS)
        vonk_build_fail(b, count < 0 ? VONK_EINVAL : VONK_ELIMIT, "%" PRId64 " partitions; an RDD can have 0 to %d",
                        count, VONK_MAX_PARTITIONS);
    return vonk_build_failed(b) ? 0 : (int32_t)count;
}

int64_t vonk_default_count(const vonk_builder *b, int64_t input_partitions) {
    if (b->graph->default_parallelism) return b->graph->default_parallelism;
    return (int64_t)vonk_clamp((size_t)input_partitions, 1, VONK_MAX_PARTITIONS);
}

/* Makes a bitwise copy into one that owns its parts. */
static void own_combiner(vonk_builder *b, vonk_combiner *combiner) {
    vonk_capture_retain(combiner->create.env);
    vonk_capture_retain(combiner->add.env);
    vonk_capture_retain(combiner->merge.env);
    vonk_encoded zero = combiner->zero;
    combiner->zero = (vonk_encoded){0};
    if (zero.len) vonk_buffer_append(&combiner->zero, b->graph->memory, zero.at, zero.len, &b->error);
}

static void attach(vonk_node *node, vonk_dep dep) {
    node->bytes_hint = vonk_max(node->bytes_hint, vonk_dep_node(&dep)->bytes_hint);
    if (dep.parent && !dep.parent->checkpoint) node->depth = vonk_max(node->depth, dep.parent->depth + 1);
    vonk_node_retain(dep.parent);
    vonk_shuffle_retain(dep.shuffle);
    node->deps[node->dep_count++] = dep;
}

static int32_t ordered_fan_out(const vonk_node *node) {
    if (node->dep_count != 1 || !node->partitioning.placement) return 0;
    if (node->op == VONK_OP_MAP_VALUES || node->op == VONK_OP_FILTER) return node->deps->parent->ordered_fan_out;
    bool by_sub = node->deps->shuffle && (node->op == VONK_OP_COMBINE || node->op == VONK_OP_GROUP);
    return by_sub ? node->deps->shuffle->fan_out : 0;
}

vonk_node *vonk_add_node(vonk_builder *b, const vonk_node *spec, const vonk_dep *deps, size_t dep_count) {
    if (vonk_build_failed(b)) return NULL;
    vonk_node *node = malloc(sizeof *node);
    vonk_dep *own_deps = dep_count ? calloc(dep_count, sizeof *deps) : NULL;
    if (!node || (dep_count && !own_deps)) {
        free(node);
        free(own_deps);
        vonk_error_nomem(&b->error);
        return NULL;
    }
    assert(b->node_count < VONK_LENGTH(b->nodes));
    b->nodes[b->node_count++] = memcpy(node, spec, sizeof *node);
    node->id = b->graph->next_node_id++;
    node->refs = 1;
    node->site = b->site;
    node->graph = b->graph;
    node->deps = own_deps;
    node->bytes_hint = vonk_min(node->bytes_hint, MOST_HINTED_BYTES);
    for (size_t i = 0; i < dep_count; i++) attach(node, deps[i]);
    node->ordered_fan_out = ordered_fan_out(node);
    vonk_capture_retain(node->function.env);
    vonk_capture_retain(node->partitioning.function.env);
    own_combiner(b, &node->combiner);
    if (node->depth > VONK_MAX_DEPTH)
        vonk_build_fail(b, VONK_ELIMIT, "more than %d narrow operators in a row; checkpoint or shuffle on the way",
                        VONK_MAX_DEPTH);
    return vonk_build_failed(b) ? NULL : node;
}

vonk_dep vonk_add_shuffle(vonk_builder *b, const vonk_shuffle *spec) {
    vonk_shuffle *shuffle = vonk_build_failed(b) ? NULL : malloc(sizeof *shuffle);
    if (shuffle) {
        assert(b->shuffle_count < VONK_LENGTH(b->shuffles));
        b->shuffles[b->shuffle_count++] = memcpy(shuffle, spec, sizeof *shuffle);
        shuffle->id = b->graph->next_shuffle_id++;
        shuffle->refs = 1;
        vonk_node_retain(shuffle->parent);
        vonk_capture_retain(shuffle->partitioning.function.env);
        own_combiner(b, &shuffle->combiner);
    } else if (!vonk_build_failed(b)) {
        vonk_error_nomem(&b->error);
    }
    return (vonk_dep){VONK_DEP_SHUFFLE, .shuffle = shuffle};
}

vonk_node *vonk_add_child(vonk_builder *b, vonk_node *parent, vonk_node spec) {
    if (vonk_build_failed(b)) return NULL;
    vonk_dep dep = vonk_one_to_one(parent);
    spec.partitions = parent->partitions;
    return vonk_add_node(b, &spec, &dep, 1);
}

vonk_dep vonk_add_gather(vonk_builder *b, vonk_node *parent, bool engine_pass) {
    if (vonk_build_failed(b)) return (vonk_dep){0};
    if (b->gather) return b->gather(b, parent);
    return vonk_add_shuffle(b, &(vonk_shuffle){.parent = parent,
                                               .schema = parent->schema,
                                               .key = vonk_schema_key(parent->schema),
                                               .partitioning = {VONK_PLACE_DEAL, .count = 1},
                                               .fan_out = 1,
                                               .engine_pass = engine_pass});
}

bool vonk_same_partitioning(const vonk_partitioning *a, const vonk_partitioning *b) {
    if (a->placement == VONK_PLACE_NONE || a->placement != b->placement || a->count != b->count ||
        a->bounds_id != b->bounds_id || a->function.code != b->function.code)
        return false;
    const void *env = a->function.env;
    return env == b->function.env || vonk_key_equal(vonk_capture_head_of(env)->schema, env, b->function.env);
}
