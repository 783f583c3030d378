/* Looking up a key: in one partition, where the RDD's partitioner says which. */
#include "driver/job.h"
#include "driver/local.h"
#include "graph/operators.h"
#include "record/codec.h"
#include "record/key.h"

enum { ANY_PARTITION = -1 };

/* Runs a job that reads the bounds of a range shuffle, and returns them as a captured list. */
static const void *fetch_bounds(vonk_job *lookup, const vonk_shuffle *ranges) {
    vonk_ctx *ctx = lookup->ctx;
    vonk_builder b = {.graph = &ctx->graph, .site = lookup->site};
    const vonk_schema *list = vonk_schema_list(ctx->graph.schemas, ranges->key, &b.error);
    vonk_node *node = vonk_build_bounds(&b, ranges);
    vonk_job *job = node ? vonk_job_new_for(lookup, "lookup", node, vonk_collect_all, NULL) : NULL;
    const void *bounds = NULL;
    if (job && vonk_job_await(vonk_job_submit_all(job))) {
        lookup->error = job->error;
    } else if (job) {
        vonk_arena arena = {.memory = ctx->host.memory};
        vonk_str bytes = {job->results.at->at, job->results.at->len};
        size_t count = job->records;
        char *keys = vonk_arena_alloc(&arena, count * ranges->key->type.size, ranges->key->align, &b.error);
        if (keys && !(count && vonk_decode(ranges->key, &bytes, keys, &count, &arena, &b.error)))
            bounds = vonk_capture(arena.memory, NULL, list, &(vonk_list){keys, count}, &b.error);
        vonk_arena_free(&arena);
    }
    if (job) vonk_job_release(job);
    vonk_builder_end(&b, NULL);
    if (b.error.status) lookup->error = b.error;
    return bounds;
}

typedef struct {
    const vonk_shuffle *ranges;
    const vonk_list *bounds;
    const void *key;
    size_t before; /* how many bounds come before the key */
} search;

/* As if in a task, because a binding may do the comparing. */
static void search_bounds(void *argument) {
    search *s = argument;
    const vonk_schema *schema = s->ranges->key;
    for (size_t high = s->bounds->len; s->before < high;) {
        size_t middle = (s->before + high) / 2;
        int order = vonk_key_compare(schema, s->bounds->at + middle * schema->type.size, s->key);
        if (s->ranges->descending ? order > 0 : order < 0)
            s->before = middle + 1;
        else
            high = middle;
    }
}

static int32_t partition_in_ranges(vonk_job *job, vonk_rdd *pairs, const void *key) {
    vonk_ctx *ctx = job->ctx;
    vonk_lock(ctx);
    search s = {vonk_shuffle_retain(vonk_range_shuffle_of(pairs->node)), pairs->bounds, key, 0};
    vonk_unlock(ctx);
    if (!s.ranges) return ANY_PARTITION;
    if (!s.bounds && (s.bounds = fetch_bounds(job, s.ranges))) {
        vonk_lock(ctx);
        if (pairs->bounds)
            vonk_capture_release(s.bounds);
        else
            pairs->bounds = s.bounds;
        s.bounds = pairs->bounds;
        vonk_unlock(ctx);
    }
    vonk_error error;
    if (s.bounds && vonk_call_as_task(&ctx->host, search_bounds, &s, &error)) vonk_job_fail(job, &error);
    int32_t partition = (int32_t)(s.before / (size_t)s.ranges->fan_out);
    vonk_shuffle_release(s.ranges);
    return partition;
}

static int32_t partition_of(vonk_job *job, vonk_rdd *pairs, const void *key) {
    const vonk_partitioning *partitioning = &pairs->node->partitioning;
    if (partitioning->placement == VONK_PLACE_NONE) return ANY_PARTITION;
    if (partitioning->placement == VONK_PLACE_RANGE) return partition_in_ranges(job, pairs, key);
    int32_t partition = 0;
    vonk_error error;
    if (vonk_partition_of(&job->ctx->host, partitioning, vonk_schema_key(pairs->node->schema), key, &partition, &error))
        vonk_job_fail(job, &error);
    return partition;
}

static vonk_job *start_lookup(vonk_rdd *pairs, vonk_ref key) {
    vonk_builder b;
    vonk_job *job = vonk_new_collect(&b, vonk_build_lookup(&b, vonk_begin(&b, "lookup", pairs), key), NULL);
    if (job->error.status) return job;
    int32_t partition = pairs->node->partitions > 1 ? partition_of(job, pairs, key.at) : ANY_PARTITION;
    return partition == ANY_PARTITION ? vonk_job_submit_all(job) : vonk_job_submit(job, &partition, 1);
}

vonk_job *vonk_lookup_async(vonk_rdd *pairs, vonk_ref key) { return vonk_job_async(start_lookup(pairs, key)); }

vonk_status vonk_lookup(vonk_rdd *pairs, vonk_ref key, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_lookup(pairs, key), rows, err);
}
