/* Actions that return one value, or nothing. */
#include "driver/job.h"
#include "driver/local.h"

/* Like vonk_job_sync, for an action whose first result starts with the value. */
static vonk_status sync_value(vonk_job *job, vonk_rdd *rdd, void *value, vonk_error *err) {
    vonk_job_complete(job);
    if (job->error.status) return vonk_job_sync(job, NULL, err);
    vonk_ctx *ctx = job->ctx;
    const vonk_schema *schema = job->rows.base.schema ? job->rows.base.schema : job->node->schema;
    const vonk_encoded *result = job->results.at;
    while (!result->len) result++;

    vonk_error error;
    if (vonk_decode_value(ctx, schema, *result, value, &rdd->results, &error)) vonk_job_fail(job, &error);
    return vonk_job_sync(job, NULL, err);
}

static void expect_a_record(vonk_job *job) {
    if (!vonk_job_await(job) && !job->result_bytes) vonk_job_fail(job, &(vonk_error){VONK_EEMPTY, "the RDD is empty"});
}

static void finish_count(vonk_job *job) {
    if (vonk_job_await(job)) return;
    vonk_encoded count = {0};
    vonk_error error;
    if (vonk_buffer_append(&count, job->ctx->host.memory, &job->records, sizeof job->records, &error))
        vonk_job_fail(job, &error);
    else
        vonk_job_set_result(job, count);
}

static vonk_job *start_count(vonk_rdd *rdd, bool has_place) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "count", rdd);
    if (!has_place) vonk_build_fail(&b, VONK_EINVAL, "the place for the count is NULL");
    const vonk_schema *schema = vonk_build_schema(&b, VONK_TYPE(int64_t));
    vonk_job *job = vonk_job_new(&b, node, (vonk_action){.kind = VONK_ACTION_COUNT}, finish_count);
    if (job->node) job->rows.base.schema = schema;
    return vonk_job_submit_all(job);
}

vonk_job *vonk_count_async(vonk_rdd *rdd) { return vonk_job_async(start_count(rdd, true)); }

vonk_status vonk_count(vonk_rdd *rdd, int64_t *count, vonk_error *err) {
    return sync_value(start_count(rdd, count), rdd, count, err);
}

static const char rdd_holds[] = "the RDD holds", accumulator_is[] = "the accumulator is";

/* `value` is NULL in an asynchronous action. */
static void expect_place(vonk_builder *b, const vonk_ref *value, const vonk_node *node) {
    if (value && node)
        vonk_expect_same(b, "the result is declared as", vonk_ref_schema(b, *value), rdd_holds, node->schema);
}

static void finish_first(vonk_job *job) {
    vonk_finish_take(job);
    expect_a_record(job);
}

static vonk_job *start_first(vonk_rdd *rdd, const vonk_ref *value) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "first", rdd);
    expect_place(&b, value, node);
    return vonk_start_take(&b, node, 1, finish_first);
}

vonk_job *vonk_first_async(vonk_rdd *rdd) { return vonk_job_async(start_first(rdd, NULL)); }

vonk_status vonk_first(vonk_rdd *rdd, vonk_ref value, vonk_error *err) {
    return sync_value(start_first(rdd, &value), rdd, value.at, err);
}

static void finish_fold(vonk_job *job) {
    vonk_action merge = job->action;
    merge.function = job->merge;
    if (!vonk_job_await(job)) vonk_job_merge(job, merge.accumulator, NULL, &merge);
    expect_a_record(job);
}

static vonk_job *submit_fold(vonk_builder *b, vonk_node *node, vonk_action action, vonk_function merge) {
    action.kind = VONK_ACTION_FOLD;
    vonk_capture_retain(merge.env);
    vonk_job *job = vonk_job_new(b, node, action, finish_fold);
    if (job->node) {
        job->merge = merge;
        job->rows.base.schema = action.accumulator;
    } else {
        vonk_capture_release(merge.env);
    }
    return vonk_job_submit_all(job);
}

static vonk_job *start_reduce(vonk_rdd *rdd, const vonk_fn *f, const vonk_ref *value) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "reduce", rdd);
    vonk_action action = {.accumulator = node ? node->schema : NULL};
    action.function = vonk_build_reducer(&b, f, rdd_holds, action.accumulator);
    expect_place(&b, value, node);
    return submit_fold(&b, node, action, action.function);
}

vonk_job *vonk_reduce_async(vonk_rdd *rdd, vonk_fold_fn f) { return vonk_job_async(start_reduce(rdd, &f.fn, NULL)); }

vonk_status vonk_reduce(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref value, vonk_error *err) {
    return sync_value(start_reduce(rdd, &f.fn, &value), rdd, value.at, err);
}

static vonk_job *start_aggregate(const char *name, vonk_rdd *rdd, const vonk_fn *add, const vonk_fn *merge,
                                 vonk_ref zero) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, name, rdd);
    vonk_action action = {.accumulator = vonk_ref_schema(&b, zero)};
    action.function = vonk_build_function(&b, add, rdd_holds, node ? node->schema : NULL);
    vonk_expect_result(&b, action.function, accumulator_is, action.accumulator);
    vonk_build_encode(&b, action.accumulator, zero.at, 1, &action.zero);
    return submit_fold(&b, node, action, vonk_build_reducer(&b, merge, accumulator_is, action.accumulator));
}

vonk_job *vonk_fold_async(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref zero) {
    return vonk_job_async(start_aggregate("fold", rdd, &f.fn, &f.fn, zero));
}

vonk_status vonk_fold(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref value, vonk_error *err) {
    return sync_value(start_aggregate("fold", rdd, &f.fn, &f.fn, value), rdd, value.at, err);
}

vonk_job *vonk_aggregate_async(vonk_rdd *rdd, vonk_fold_fn add, vonk_fold_fn merge, vonk_ref zero) {
    return vonk_job_async(start_aggregate("aggregate", rdd, &add.fn, &merge.fn, zero));
}

vonk_status vonk_aggregate(vonk_rdd *rdd, vonk_fold_fn add, vonk_fold_fn merge, vonk_ref value, vonk_error *err) {
    return sync_value(start_aggregate("aggregate", rdd, &add.fn, &merge.fn, value), rdd, value.at, err);
}

static vonk_job *start_foreach(vonk_action_kind kind, vonk_rdd *rdd, const vonk_fn *f) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, kind == VONK_ACTION_FOREACH ? "foreach" : "foreachPartition", rdd);
    vonk_action action = {kind, .function = vonk_build_function(&b, f, rdd_holds, node ? node->schema : NULL)};
    return vonk_job_submit_all(vonk_job_new(&b, node, action, NULL));
}

vonk_job *vonk_foreach_async(vonk_rdd *rdd, vonk_foreach_fn f) {
    return vonk_job_async(start_foreach(VONK_ACTION_FOREACH, rdd, &f.fn));
}

vonk_status vonk_foreach(vonk_rdd *rdd, vonk_foreach_fn f, vonk_error *err) {
    return vonk_job_sync(start_foreach(VONK_ACTION_FOREACH, rdd, &f.fn), NULL, err);
}

vonk_job *vonk_foreach_partition_async(vonk_rdd *rdd, vonk_foreach_partition_fn f) {
    return vonk_job_async(start_foreach(VONK_ACTION_FOREACH_PARTITION, rdd, &f.fn));
}

vonk_status vonk_foreach_partition(vonk_rdd *rdd, vonk_foreach_partition_fn f, vonk_error *err) {
    return vonk_job_sync(start_foreach(VONK_ACTION_FOREACH_PARTITION, rdd, &f.fn), NULL, err);
}
