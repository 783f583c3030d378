#include "driver/handles.h"

const vonk_error vonk_null_argument = {VONK_EINVAL, "a context, an RDD or a job is NULL, or a list of RDDs is empty"};
const vonk_error vonk_no_memory = {VONK_ENOMEM, "out of memory"};
vonk_rdd vonk_null_rdd = {.error = &vonk_null_argument};
static vonk_rdd no_memory_rdd = {.error = &vonk_no_memory};

static void inherit(vonk_builder *b, const vonk_error *error) {
    if (vonk_build_failed(b)) return;
    b->error = *error;
    b->inherited = true;
}

static void begin(vonk_builder *b, vonk_site site, vonk_ctx *ctx) {
    memset(b, 0, offsetof(vonk_builder, error.message) + 1);
    b->site = site;
    if (!vonk_ctx_is_missing(ctx)) b->graph = &ctx->graph;
    if (ctx && ctx->error.status) inherit(b, &ctx->error);
    if (vonk_in_task()) vonk_build_fail(b, VONK_EINVAL, "a task cannot build RDDs or run actions");
}

void vonk_begin_source(vonk_builder *b, const char *name, vonk_ctx *ctx) {
    begin(b, vonk_take_call_site(name, ctx), ctx);
    if (!ctx) inherit(b, &vonk_null_argument);
}

vonk_node *vonk_input_node(vonk_builder *b, vonk_rdd *rdd) {
    if (!rdd) rdd = &vonk_null_rdd;
    if (rdd->error)
        inherit(b, rdd->error);
    else if (b->graph != &rdd->ctx->graph)
        vonk_build_fail(b, VONK_EINVAL, "the RDDs belong to different contexts");
    return vonk_build_failed(b) ? NULL : rdd->node;
}

vonk_node *vonk_begin(vonk_builder *b, const char *name, vonk_rdd *rdd) {
    begin(b, vonk_take_call_site(name, rdd), rdd ? rdd->ctx : NULL);
    return vonk_input_node(b, rdd);
}

vonk_node **vonk_begin_many(vonk_builder *b, const char *name, vonk_rdd *const *rdds, size_t count) {
    vonk_rdd *first = rdds && count ? rdds[0] : NULL;
    begin(b, vonk_take_call_site(name, NULL), first ? first->ctx : NULL);
    if (!first || !vonk_input_node(b, first)) {
        inherit(b, &vonk_null_argument);
        return NULL;
    }
    vonk_node **nodes = calloc(count, sizeof *nodes);
    if (!nodes) return vonk_build_fail(b, VONK_ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) nodes[i] = vonk_input_node(b, rdds[i]);
    return nodes;
}

vonk_caller *vonk_this_caller(vonk_ctx *ctx, bool make) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t id; /* unlike a pthread_t, never used again */
    if (!id) id = ++threads;
    vonk_caller *caller = vonk_idmap_get(&ctx->callers, id);
    if (caller || !make || !(caller = calloc(1, sizeof *caller))) return caller;
    caller->id = id;
    if (vonk_idmap_put(&ctx->callers, id, caller)) return caller;
    free(caller);
    return NULL;
}

static void free_caller(vonk_caller *caller) {
    vonk_properties_free(&caller->properties);
    free(caller);
}

void vonk_caller_tidy(vonk_ctx *ctx, vonk_caller *caller) {
    if (LIST_EMPTY(&caller->handles) && !caller->properties.len)
        free_caller(vonk_idmap_remove(&ctx->callers, caller->id));
}

static void free_handle(vonk_rdd *rdd) {
    vonk_captures_free(&rdd->results);
    vonk_capture_release(rdd->bounds);
    vonk_node_release(rdd->node);
    free(rdd);
}

vonk_rdd *vonk_end(vonk_builder *b, vonk_node *result) {
    vonk_node *node = vonk_builder_end(b, result);
    if (!b->graph) return b->error.status == VONK_ENOMEM ? &no_memory_rdd : &vonk_null_rdd;
    vonk_ctx *ctx = vonk_ctx_of(b->graph);
    vonk_rdd *rdd = calloc(1, sizeof *rdd + (node ? 0 : sizeof b->error));
    if (!rdd) {
        vonk_node_release(node);
        return &no_memory_rdd;
    }
    rdd->ctx = ctx;
    rdd->node = node;
    if (!node) rdd->error = memcpy(rdd + 1, &b->error, sizeof b->error);

    vonk_lock(ctx);
    vonk_caller *caller = rdd->caller = vonk_this_caller(ctx, true);
    if (caller) {
        rdd->serial = ++ctx->serial;
        LIST_INSERT_HEAD(&caller->handles, rdd, link);
        if (node) vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_HOLD, .node = node});
    }
    vonk_unlock(ctx);
    if (caller) return rdd;
    free_handle(rdd);
    return &no_memory_rdd;
}

void vonk_release(vonk_rdd *rdd) {
    if (!rdd || !rdd->ctx) return;
    vonk_ctx *ctx = rdd->ctx;
    vonk_lock(ctx);
    LIST_REMOVE(rdd, link);
    vonk_caller_tidy(ctx, rdd->caller);
    if (rdd->node) vonk_tell_locked(ctx, &(vonk_event){VONK_EVENT_RELEASE, .node = rdd->node});
    vonk_unlock(ctx);
    free_handle(rdd);
}

vonk_marker vonk_mark(vonk_ctx *ctx) {
    if (vonk_ctx_is_missing(ctx)) return (vonk_marker){NULL, 0};
    vonk_lock(ctx);
    vonk_marker mark = {ctx, ctx->serial};
    vonk_unlock(ctx);
    return mark;
}

/* This thread's newest handle since the mark, apart from `keep`. */
static vonk_rdd *newest_since(vonk_marker mark, const vonk_rdd *keep) {
    vonk_lock(mark.ctx);
    const vonk_caller *caller = vonk_this_caller(mark.ctx, false);
    vonk_rdd *rdd = caller ? LIST_FIRST(&caller->handles) : NULL;
    if (rdd && rdd == keep) rdd = LIST_NEXT(rdd, link);
    if (rdd && rdd->serial <= mark.serial) rdd = NULL;
    vonk_unlock(mark.ctx);
    return rdd;
}

void vonk_release_since(vonk_marker mark, vonk_rdd *keep) {
    for (vonk_rdd *rdd; mark.ctx && (rdd = newest_since(mark, keep));) vonk_release(rdd);
}

static void free_caller_and_handles(void *caller) {
    for (vonk_rdd *rdd = LIST_FIRST(&((vonk_caller *)caller)->handles), *next = NULL; rdd; rdd = next) {
        next = LIST_NEXT(rdd, link);
        free_handle(rdd);
    }
    free_caller(caller);
}

void vonk_handles_destroy(vonk_ctx *ctx) { vonk_idmap_free_with(&ctx->callers, free_caller_and_handles); }

vonk_status vonk_check(vonk_rdd *rdd, vonk_error *err) {
    static const vonk_error none;
    return vonk_report(!rdd ? &vonk_null_argument : rdd->error ? rdd->error : &none, err);
}

int64_t vonk_partition_count(vonk_rdd *rdd) { return rdd && rdd->node ? rdd->node->partitions : 0; }

const vonk_type *vonk_record_type(vonk_rdd *rdd) { return rdd && rdd->node ? &rdd->node->schema->type : NULL; }
