#include "driver/local.h"

#include "driver/accumulators.h"
#include "record/codec.h"

const vonk_action vonk_collect_all = {VONK_ACTION_COLLECT, .limit = UINT64_MAX};

vonk_status vonk_compute_here(vonk_ctx *ctx, const vonk_schema *schema, vonk_encoded records, vonk_node *step,
                              const vonk_action *action, vonk_encoded *result, vonk_error *err) {
    vonk_site site = {.name = "the driver"};
    char padding[VONK_PADDING] = "";
    if (!records.at) records.at = padding;
    vonk_node source = {.id = -1,
                        .site = site,
                        .op = VONK_OP_INLINE,
                        .partitions = 1,
                        .schema = schema,
                        .inline_data = records,
                        .inline_ends = &records.len};
    vonk_dep dep = vonk_one_to_one(&source);
    if (step) {
        step->id = -1;
        step->site = site;
        step->partitions = 1;
        step->deps = &dep;
        step->dep_count = 1;
    }
    vonk_task_spec spec = {.id = -1, .node = step ? step : &source, .action = action};
    vonk_task_report report;
    vonk_status status = vonk_task_run(&ctx->host, &spec, &report);
    if (step) step->deps = NULL;
    if (status) {
        *err = report.error;
    } else {
        *result = report.result;
        report.result = (vonk_encoded){0};
    }
    if (!status && report.updates) {
        vonk_lock(ctx);
        vonk_accumulators_accept(ctx, &report.updates, true);
        vonk_unlock(ctx);
    }
    vonk_task_report_free(&report);
    return status;
}

static const void *keep(vonk_ctx *ctx, const vonk_schema *schema, const void *value, vonk_captures *kept,
                        vonk_error *err) {
    const void *capture = vonk_capture(ctx->host.memory, NULL, schema, value, err);
    if (!capture) return NULL;
    vonk_lock(ctx);
    bool added = vonk_vec_push(kept, capture);
    vonk_unlock(ctx);
    if (added) return capture;
    vonk_capture_release(capture);
    vonk_error_nomem(err);
    return NULL;
}

vonk_status vonk_decode_value(vonk_ctx *ctx, const vonk_schema *schema, vonk_encoded encoded, void *value,
                              vonk_captures *kept, vonk_error *err) {
    vonk_arena arena = {.memory = ctx->host.memory};
    vonk_str bytes = {encoded.at, encoded.len};
    size_t count = 1;
    void *room = vonk_arena_alloc(&arena, schema->type.size, schema->align, err);
    const void *decoded = room && !vonk_decode(schema, &bytes, room, &count, &arena, err) ? room : NULL;
    if (decoded && schema->has_views) decoded = keep(ctx, schema, decoded, kept, err);
    if (decoded) memcpy(value, decoded, schema->type.size);
    vonk_arena_free(&arena);
    return decoded ? VONK_OK : err->status;
}
