#include "exec/router.h"

#include "record/fingerprint.h"

vonk_router vonk_router_for(vonk_op *op, const vonk_schema *key, vonk_partitioning partitioning, size_t fan_out) {
    vonk_arena empty = {.memory = op->task->memory};
    return (vonk_router){.op = op,
                         .key = key,
                         .partitioning = partitioning,
                         .fan_out = fan_out,
                         .bounds = vonk_resident_for(op->task, key),
                         .bound_bytes = empty,
                         .scratch = empty};
}

void vonk_router_free(vonk_router *router) {
    vonk_ranges_free(&router->ranges);
    vonk_resident_free(&router->bounds);
    vonk_arena_free(&router->bound_bytes);
    vonk_arena_free(&router->scratch);
}

VONK_ALWAYS_INLINE void route_prints(vonk_batch prints, size_t words, size_t count, uint64_t salt, uint32_t *streams) {
    for (size_t i = 0; i < prints.count; i++) {
        uint64_t hash = vonk_fingerprint_hash(vonk_fingerprint_at(vonk_batch_row(&prints, i), words));
        streams[i] = (uint32_t)vonk_scale(salt ? vonk_mix(hash + salt) : hash, count);
    }
}

static void route_by_hash(const vonk_router *router, vonk_batch batch, size_t partitions, uint32_t *streams) {
    if (partitions * router->fan_out == 1) {
        memset(streams, 0, batch.count * sizeof *streams);
        return;
    }
    uint64_t room[2 * VONK_BATCH_ROWS];
    vonk_batch prints = vonk_fingerprints(router->key, batch, room);
    size_t words = vonk_fingerprint_words(router->key->key_form);
    size_t count = partitions * router->fan_out * vonk_max(router->one_of, 1);
    if (router->salt)
        route_prints(prints, words, count, router->salt, streams);
    else if (words == 1)
        route_prints(prints, 1, count, 0, streams);
    else
        route_prints(prints, 2, count, 0, streams);
    for (size_t i = 0; router->one_of && i < batch.count; i++) streams[i] &= (uint32_t)router->fan_out - 1;
}

static void route_by_function(vonk_router *router, vonk_batch batch, uint32_t *streams) {
    int64_t chosen[VONK_BATCH_ROWS], count = router->partitioning.count;
    vonk_call call = {
        .in = batch.at, .in_step = batch.step, .count = batch.count, .out = (char *)chosen, .out_step = 8};
    size_t done = vonk_op_call(router->op, &router->partitioning.function, &call, &router->scratch);
    route_by_hash(router, batch, 1, streams);
    for (size_t i = 0; i < done; i++) {
        int64_t partition = chosen[i] % count;
        streams[i] += (uint32_t)((size_t)(partition < 0 ? partition + count : partition) * router->fan_out);
    }
}

static void deal(vonk_router *router, size_t count, uint32_t *streams) {
    uint64_t next = router->dealt, partitions = (uint64_t)router->partitioning.count;
    for (size_t i = 0; i < count; i++, next = next + 1 < partitions ? next + 1 : 0)
        streams[i] = (uint32_t)(next * router->fan_out);
    router->dealt = next;
}

bool vonk_router_take_bounds(vonk_router *router) {
    vonk_task *task = router->op->task;
    vonk_ordered_keys bounds;
    return !vonk_task_failed(task) &&
           !vonk_ordered_keys_of(router->key, router->descending, vonk_resident_rows(&router->bounds),
                                 &router->bound_bytes, &bounds, task->error) &&
           !vonk_ranges_init(&router->ranges, &bounds, task->error);
}

static void route_by_range(vonk_router *router, vonk_batch batch, uint32_t *streams) {
    vonk_ordered_keys keys;
    if (vonk_ordered_keys_of(router->key, router->descending, batch, &router->scratch, &keys, router->op->task->error))
        return;
    vonk_ranges_find(&router->ranges, &keys, streams);
    if (!router->marks_equal)
        for (size_t i = 0; i < batch.count; i++) streams[i] /= 2;
}

bool vonk_route(vonk_router *router, vonk_batch batch, uint32_t *streams) {
    vonk_arena_reset(&router->scratch);
    switch (router->partitioning.placement) {
    case VONK_PLACE_CUSTOM: route_by_function(router, batch, streams); break;
    case VONK_PLACE_RANGE: route_by_range(router, batch, streams); break;
    case VONK_PLACE_DEAL: deal(router, batch.count, streams); break;
    default: route_by_hash(router, batch, (size_t)router->partitioning.count, streams); break;
    }
    return !vonk_task_failed(router->op->task);
}

typedef struct {
    const vonk_partitioning *partitioning;
    const vonk_schema *schema;
    const void *key;
    uint32_t stream;
} placing;

static void place_one(void *argument) {
    placing *one = argument;
    vonk_op caller = {.task = vonk_this_task(), .partition = -1};
    vonk_router router = vonk_router_for(&caller, one->schema, *one->partitioning, 1);
    vonk_route(&router, (vonk_batch){one->key, one->schema->type.size, 1}, &one->stream);
    vonk_router_free(&router);
}

vonk_status vonk_partition_of(const vonk_host *host, const vonk_partitioning *partitioning,
                              const vonk_schema *key_schema, const void *key, int32_t *partition, vonk_error *err) {
    placing one = {partitioning, key_schema, key, 0};
    vonk_status status = vonk_call_as_task(host, place_one, &one, err);
    *partition = (int32_t)one.stream;
    return status;
}
