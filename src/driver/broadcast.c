#include "base/log.h"
#include "driver/handles.h"

int64_t vonk_broadcast(vonk_ctx *ctx, vonk_ref value) {
    vonk_builder b;
    vonk_begin_source(&b, "broadcast", ctx);
    const vonk_schema *schema = vonk_ref_schema(&b, value);
    int64_t id =
        schema ? vonk_broadcasts_add(&ctx->graph.broadcasts, ctx->host.memory, schema, value.at, &b.error) : -1;
    vonk_builder_end(&b, NULL);
    if (id < 0 && !b.inherited) vonk_log(VONK_LOG_WARN, "%s", b.error.message);
    return id;
}

void vonk_broadcast_destroy(vonk_ctx *ctx, int64_t id) {
    if (vonk_usable(ctx)) vonk_broadcasts_remove(&ctx->graph.broadcasts, id);
}
