/* Building the nodes of one operator. Failure is sticky: once `error` is set every call does nothing and returns NULL
 * or zero, so a builder reads as straight-line code. The builder holds all that it makes until vonk_builder_end. */
#ifndef VONK_GRAPH_BUILDER_H
#define VONK_GRAPH_BUILDER_H

#include "graph/graph.h"

enum { VONK_MAX_GROUPED = 16 };

typedef struct vonk_builder {
    vonk_graph *graph;
    /* May be NULL. Takes the place of vonk_add_gather's shuffle, for a binding that gathers by a job of its own. */
    vonk_dep (*gather)(struct vonk_builder *b, vonk_node *parent);
    vonk_site site;
    vonk_node *nodes[8];
    vonk_shuffle *shuffles[VONK_MAX_GROUPED];
    const void *captures[4];
    size_t node_count, shuffle_count, capture_count;
    bool inherited; /* the error is an input's, and already says where it arose */
    vonk_error error;
} vonk_builder;

static inline bool vonk_build_failed(const vonk_builder *b) { return b->error.status != VONK_OK; }
/* Returns NULL. */
void *vonk_build_fail(vonk_builder *b, vonk_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
/* Returns a new reference to `result`, or NULL after a failure, whose message then starts with the site. */
vonk_node *vonk_builder_end(vonk_builder *b, vonk_node *result);

/* As in "reduceByKey at wordcount.c:21". */
typedef struct {
    char text[200];
} vonk_site_text;
vonk_site_text vonk_site_describe(vonk_site site);

/* ---- Types and functions ---- */

const vonk_schema *vonk_build_schema(vonk_builder *b, const vonk_type *type);
const vonk_schema *vonk_build_pair(vonk_builder *b, const vonk_schema *key, const vonk_schema *value);
/* The V of a node of (K, V). */
const vonk_schema *vonk_value_schema(vonk_builder *b, const vonk_node *pairs);
/* Otherwise fails with "A_IS a, but B_IS b". */
bool vonk_expect_same(vonk_builder *b, const char *a_is, const vonk_schema *a, const char *b_is, const vonk_schema *c);

/* Checks that it takes `in`, of which the message says `in_is`, and captures its env. */
vonk_function vonk_build_function(vonk_builder *b, const vonk_fn *fn, const char *in_is, const vonk_schema *in);
const vonk_schema *vonk_result_schema(vonk_builder *b, vonk_function function);
void vonk_expect_result(vonk_builder *b, vonk_function function, const char *out_is, const vonk_schema *out);
/* A function that takes two of `schema` and returns a third. */
vonk_function vonk_build_reducer(vonk_builder *b, const vonk_fn *fn, const char *schema_is, const vonk_schema *schema);

/* The schema of a value that a user passed. */
const vonk_schema *vonk_ref_schema(vonk_builder *b, vonk_ref ref);
const void *vonk_build_capture(vonk_builder *b, const vonk_schema *schema, const void *value);
/* Appends the records to `out`, which the caller frees. */
void vonk_build_encode(vonk_builder *b, const vonk_schema *schema, const void *records, size_t count,
                       vonk_encoded *out);

/* ---- Nodes and shuffles ---- */

/* Checks a user's number of partitions; 0 gives `fallback`. */
int32_t vonk_build_count(vonk_builder *b, int64_t count, int64_t fallback);
/* spark.default.parallelism if set, else the input's count, but at least 1. */
int64_t vonk_default_count(const vonk_builder *b, int64_t input_partitions);

/* These copy `spec`, with its functions and its combiner's zero, and fill in the id, site and depth. A node's
 * `bytes_hint` becomes at least each input's. Whatever else a node owns is set on it afterwards. */
vonk_node *vonk_add_node(vonk_builder *b, const vonk_node *spec, const vonk_dep *deps, size_t dep_count);
vonk_dep vonk_add_shuffle(vonk_builder *b, const vonk_shuffle *spec);

static inline vonk_dep vonk_one_to_one(vonk_node *parent) { return (vonk_dep){VONK_DEP_ONE_TO_ONE, .parent = parent}; }
/* A node with one partition for each of its parent's. */
vonk_node *vonk_add_child(vonk_builder *b, vonk_node *parent, vonk_node spec);
/* A shuffle of all that `parent` holds into one partition, in order. */
vonk_dep vonk_add_gather(vonk_builder *b, vonk_node *parent, bool engine_pass);

/* Whether both place keys, and in the same way. */
bool vonk_same_partitioning(const vonk_partitioning *a, const vonk_partitioning *b);

#endif
