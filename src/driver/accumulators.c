#include "driver/accumulators.h"

#include <inttypes.h>

#include "driver/handles.h"
#include "driver/local.h"

typedef struct vonk_accumulator_state {
    vonk_acc_definition definition;
    vonk_error *failure; /* why it could not be made */

    pthread_mutex_t merging;
    vonk_encoded total;

    /* Under the context's lock. */
    vonk_acc_update *queued; /* newest first */
    bool listed;
    SLIST_ENTRY(vonk_accumulator_state) link;
    vonk_captures values;
} state;

static void free_state(state *s) {
    vonk_capture_release(s->definition.add.env);
    vonk_buffer_free(&s->total);
    vonk_acc_updates_free(s->queued);
    vonk_captures_free(&s->values);
    pthread_mutex_destroy(&s->merging);
    free(s);
}

vonk_acc vonk_accumulator(vonk_ctx *ctx, vonk_ref zero, vonk_fold_fn add) {
    vonk_builder b;
    vonk_begin_source(&b, "accumulator", ctx);
    const vonk_schema *schema = vonk_ref_schema(&b, zero);
    vonk_function function = vonk_build_reducer(&b, &add.fn, "the zero is", schema);
    vonk_encoded total = {0};
    vonk_build_encode(&b, schema, zero.at, 1, &total);
    vonk_capture_retain(function.env);
    vonk_builder_end(&b, NULL);

    vonk_acc acc = {-1};
    state *s = vonk_usable(ctx) ? calloc(1, sizeof *s + (b.error.status ? sizeof b.error : 0)) : NULL;
    if (!s) {
        vonk_capture_release(function.env);
        vonk_buffer_free(&total);
        return acc;
    }
    *s = (state){.definition = {schema, function}, .merging = PTHREAD_MUTEX_INITIALIZER, .total = total};
    if (b.error.status) s->failure = memcpy(s + 1, &b.error, sizeof b.error);
    vonk_lock(ctx);
    if (vonk_vec_push(&ctx->accumulators, s)) acc.id = (int64_t)ctx->accumulators.len - 1;
    vonk_unlock(ctx);
    if (acc.id < 0) free_state(s);
    return acc;
}

static state *find(vonk_ctx *ctx, int64_t id, vonk_error *err) {
    pthread_mutex_lock(&ctx->lock);
    state *s = (uint64_t)id < ctx->accumulators.len ? ctx->accumulators.at[id] : NULL;
    pthread_mutex_unlock(&ctx->lock);
    if (s && s->failure)
        *err = *s->failure;
    else if (id == -1)
        vonk_error_set(err, VONK_ENOMEM, "the accumulator could not be made: out of memory");
    else if (!s)
        vonk_error_set(err, VONK_EINVAL, "this context has no accumulator %" PRId64, id);
    return s && !s->failure ? s : NULL;
}

const vonk_acc_definition *vonk_accumulators_find(void *ctx, int64_t id, vonk_error *err) {
    const state *s = find(ctx, id, err);
    return s ? &s->definition : NULL;
}

static vonk_acc_update *unlink_update(vonk_acc_update **place) {
    vonk_acc_update *update = *place;
    *place = update->next;
    update->next = NULL;
    return update;
}

void vonk_accumulators_drop_repeats(vonk_ctx *ctx, vonk_acc_update **updates) {
    while (*updates) {
        if ((*updates)->node_id >= 0 && vonk_sched_was_cached(ctx->sched, (*updates)->node_id, (*updates)->partition))
            vonk_acc_updates_free(unlink_update(updates));
        else
            updates = &(*updates)->next;
    }
}

void vonk_accumulators_accept(vonk_ctx *ctx, vonk_acc_update **updates, bool counts) {
    while (*updates) {
        bool bound = (*updates)->id == VONK_BINDING_UPDATES;
        if ((!counts && (*updates)->node_id < 0) || (!bound && (uint64_t)(*updates)->id >= ctx->accumulators.len)) {
            updates = &(*updates)->next;
            continue;
        }
        vonk_acc_update *update = unlink_update(updates);
        if (bound) {
            update->next = ctx->binding_updates;
            ctx->binding_updates = update;
            continue;
        }
        state *s = ctx->accumulators.at[update->id];
        update->next = s->queued;
        s->queued = update;
        if (!s->listed) SLIST_INSERT_HEAD(&ctx->unsettled, s, link);
        s->listed = true;
    }
}

/* With `merging` held. After a failure the updates are queued again, so that the total is never silently short. */
static vonk_status merge_queued(vonk_ctx *ctx, state *s, vonk_error *err) {
    pthread_mutex_lock(&ctx->lock);
    vonk_acc_update *updates = s->queued;
    s->queued = NULL;
    pthread_mutex_unlock(&ctx->lock);
    if (!updates) return VONK_OK;

    vonk_encoded all = {0}, merged = {0};
    vonk_status status = VONK_OK;
    for (const vonk_acc_update *update = updates; !status && update; update = update->next)
        status = vonk_buffer_append(&all, ctx->host.memory, update->value.at, update->value.len, err);
    const vonk_schema *schema = s->definition.schema;
    vonk_action fold = {VONK_ACTION_FOLD, s->definition.add, .accumulator = schema, .zero = s->total};
    if (!status) status = vonk_compute_here(ctx, schema, all, NULL, &fold, &merged, err);
    vonk_buffer_free(&all);
    if (status) {
        pthread_mutex_lock(&ctx->lock);
        vonk_acc_update **end = &s->queued;
        while (*end) end = &(*end)->next;
        *end = updates;
        pthread_mutex_unlock(&ctx->lock);
        return vonk_error_prefix(err, "merging an accumulator");
    }
    vonk_acc_updates_free(updates);
    vonk_buffer_free(&s->total);
    s->total = merged;
    return VONK_OK;
}

void vonk_accumulators_settle(vonk_ctx *ctx) {
    for (;;) {
        vonk_lock(ctx);
        state *s = SLIST_FIRST(&ctx->unsettled);
        if (s) {
            SLIST_REMOVE_HEAD(&ctx->unsettled, link);
            s->listed = false;
        }
        vonk_unlock(ctx);
        if (!s) return;
        if (pthread_mutex_trylock(&s->merging)) continue;
        vonk_error error; /* vonk_acc_value tries again, and reports it */
        merge_queued(ctx, s, &error);
        pthread_mutex_unlock(&s->merging);
    }
}

vonk_status vonk_acc_value(vonk_ctx *ctx, vonk_acc acc, vonk_ref value, vonk_error *err) {
    vonk_builder b;
    vonk_begin_source(&b, "reading an accumulator", ctx);
    state *s = vonk_build_failed(&b) ? NULL : find(ctx, acc.id, &b.error);
    const vonk_schema *schema = s ? s->definition.schema : NULL;
    if (s && vonk_expect_same(&b, "the result is declared as", vonk_ref_schema(&b, value), "it holds", schema)) {
        pthread_mutex_lock(&s->merging);
        if (!merge_queued(ctx, s, &b.error)) vonk_decode_value(ctx, schema, s->total, value.at, &s->values, &b.error);
        pthread_mutex_unlock(&s->merging);
    }
    vonk_builder_end(&b, NULL);
    return vonk_report(&b.error, err);
}

void vonk_accumulators_destroy(vonk_ctx *ctx) {
    for (size_t i = 0; i < ctx->accumulators.len; i++) free_state(ctx->accumulators.at[i]);
    vonk_vec_free(&ctx->accumulators);
    vonk_acc_updates_free(ctx->binding_updates);
}
