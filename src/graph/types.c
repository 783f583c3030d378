/* The part of the builder that checks types and takes in users' functions and values. */
#include <assert.h>
#include <stdio.h>

#include "base/util.h"
#include "graph/builder.h"
#include "record/codec.h"

const vonk_schema *vonk_build_schema(vonk_builder *b, const vonk_type *type) {
    if (!type) vonk_build_fail(b, VONK_EINVAL, "a record type is NULL");
    return vonk_build_failed(b) ? NULL : vonk_schema_of(b->graph->schemas, type, &b->error);
}

const vonk_schema *vonk_build_pair(vonk_builder *b, const vonk_schema *key, const vonk_schema *value) {
    return vonk_build_failed(b) ? NULL : vonk_schema_pair(b->graph->schemas, key, value, &b->error);
}

const vonk_schema *vonk_value_schema(vonk_builder *b, const vonk_node *pairs) {
    if (vonk_build_failed(b)) return NULL;
    if (vonk_schema_is_pair(pairs->schema) && !pairs->schema->type.rules) return vonk_schema_field(pairs->schema, 1);
    return vonk_build_fail(b, VONK_ETYPE, "it needs pairs (records of two fields), but the RDD holds %s",
                           vonk_type_describe(&pairs->schema->type).text);
}

static void *mismatch(vonk_builder *b, const char *a_is, const vonk_type *a, const char *b_is, const vonk_type *c) {
    return vonk_build_fail(b, VONK_ETYPE, "%s %s, but %s %s", a_is, vonk_type_describe(a).text, b_is,
                           vonk_type_describe(c).text);
}

bool vonk_expect_same(vonk_builder *b, const char *a_is, const vonk_schema *a, const char *b_is, const vonk_schema *c) {
    if (!vonk_build_failed(b) && !vonk_type_matches(&a->type, &c->type)) mismatch(b, a_is, &a->type, b_is, &c->type);
    return !vonk_build_failed(b);
}

static void expect_of_function(vonk_builder *b, const vonk_code *code, const char *verb, const vonk_type *declared,
                               const char *wanted_is, const vonk_schema *wanted) {
    if (!vonk_build_schema(b, declared) || vonk_type_matches(declared, &wanted->type)) return;
    char subject[320];
    const char *file = code->file ? code->file : "?", *slash = strrchr(file, '/');
    (void)snprintf(subject, sizeof subject, "%.100s (%.140s:%d) %s", code->name, slash ? slash + 1 : file, code->line,
                   verb);
    mismatch(b, subject, declared, wanted_is, &wanted->type);
}

const void *vonk_build_capture(vonk_builder *b, const vonk_schema *schema, const void *value) {
    if (vonk_build_failed(b)) return NULL;
    assert(b->capture_count < VONK_LENGTH(b->captures));
    return b->captures[b->capture_count++] =
               vonk_capture(b->graph->memory, &b->graph->broadcasts, schema, value, &b->error);
}

vonk_function vonk_build_function(vonk_builder *b, const vonk_fn *fn, const char *in_is, const vonk_schema *in) {
    vonk_function function = {fn->code, NULL};
    if (!fn->code) {
        vonk_build_fail(b, VONK_EINVAL, "a function is missing; pass f_fn() for a function f");
        return function;
    }
    expect_of_function(b, fn->code, "takes", fn->code->in, in_is, in);
    if (fn->code->env && fn->code->env->size > sizeof fn->env)
        vonk_build_fail(b, VONK_ELIMIT, "the env of %s is over %zu bytes", fn->code->name, sizeof fn->env);
    if (fn->code->env) function.env = vonk_build_capture(b, vonk_build_schema(b, fn->code->env), fn->env);
    return function;
}

const vonk_schema *vonk_result_schema(vonk_builder *b, vonk_function function) {
    return vonk_build_failed(b) ? NULL : vonk_build_schema(b, function.code->out);
}

void vonk_expect_result(vonk_builder *b, vonk_function function, const char *out_is, const vonk_schema *out) {
    if (!vonk_build_failed(b)) expect_of_function(b, function.code, "returns", function.code->out, out_is, out);
}

vonk_function vonk_build_reducer(vonk_builder *b, const vonk_fn *fn, const char *schema_is, const vonk_schema *schema) {
    vonk_function function = vonk_build_function(b, fn, schema_is, schema);
    vonk_expect_result(b, function, schema_is, schema);
    return function;
}

const vonk_schema *vonk_ref_schema(vonk_builder *b, vonk_ref ref) {
    if (!ref.at) vonk_build_fail(b, VONK_EINVAL, "a vonk_ref points at NULL");
    return vonk_build_schema(b, ref.type);
}

void vonk_build_encode(vonk_builder *b, const vonk_schema *schema, const void *records, size_t count,
                       vonk_encoded *out) {
    if (vonk_build_failed(b)) return;
    vonk_batch batch = {records, schema->type.size, count};
    while (batch.count && !vonk_encode(schema, &batch, SIZE_MAX, out, b->graph->memory, NULL, &b->error)) {
    }
}
