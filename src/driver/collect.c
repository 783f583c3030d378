/* Actions that return records. */
#include <inttypes.h>

#include "driver/job.h"
#include "driver/local.h"
#include "graph/operators.h"

vonk_job *vonk_new_collect(vonk_builder *b, vonk_node *node, void (*finish)(vonk_job *job)) {
    vonk_action action = vonk_collect_all;
    if (!vonk_build_failed(b)) action.most_result_bytes = vonk_most_result_bytes(vonk_ctx_of(b->graph));
    return vonk_job_new(b, node, action, finish);
}

static vonk_job *start_collect(vonk_rdd *rdd) {
    vonk_builder b;
    return vonk_job_submit_all(vonk_new_collect(&b, vonk_begin(&b, "collect", rdd), NULL));
}

vonk_job *vonk_collect_async(vonk_rdd *rdd) { return vonk_job_async(start_collect(rdd)); }

vonk_status vonk_collect(vonk_rdd *rdd, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_collect(rdd), rows, err);
}

static vonk_job *start_count_by_key(vonk_rdd *pairs) {
    vonk_builder b;
    vonk_node *counts = vonk_build_count_by_key(&b, vonk_begin(&b, "countByKey", pairs));
    return vonk_job_submit_all(vonk_new_collect(&b, counts, NULL));
}

vonk_job *vonk_count_by_key_async(vonk_rdd *pairs) { return vonk_job_async(start_count_by_key(pairs)); }

vonk_status vonk_count_by_key(vonk_rdd *pairs, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_count_by_key(pairs), rows, err);
}

vonk_job *vonk_submit(vonk_rdd *rdd, const int64_t *partitions, size_t count) {
    vonk_builder b;
    vonk_node *node = vonk_begin(&b, "runJob", rdd);
    vonk_build_count(&b, (int64_t)vonk_min(count, INT64_MAX), 0);
    if (count && !partitions) vonk_build_fail(&b, VONK_EINVAL, "the list of partitions is NULL");
    int32_t *picks = vonk_build_failed(&b) ? NULL : calloc(count + 1, sizeof *picks);
    if (!picks) vonk_build_fail(&b, VONK_ENOMEM, "out of memory");
    for (size_t i = 0; picks && partitions && i < count; i++) {
        if (partitions[i] < 0 || partitions[i] >= node->partitions)
            vonk_build_fail(&b, VONK_EINVAL, "there is no partition %" PRId64 "; the RDD has %d", partitions[i],
                            node->partitions);
        picks[i] = (int32_t)partitions[i];
    }
    vonk_job *job = vonk_job_submit(vonk_new_collect(&b, node, NULL), picks, (int32_t)count);
    free(picks);
    return vonk_job_async(job);
}

vonk_status vonk_to_local_iterator(vonk_rdd *rdd, vonk_rows **rows, vonk_error *err) {
    vonk_builder b;
    vonk_job *job = vonk_new_collect(&b, vonk_begin(&b, "toLocalIterator", rdd), NULL);
    if (job->error.status || !rows) return vonk_job_sync(job, rows, err);
    job->rows.iterates = job->finishing = job->finished = true; /* the rows do the rest */
    *rows = vonk_result_rows_open(job);
    return vonk_report(&job->error, err);
}

/* How many more partitions to read, after `read` of them gave `found` records: Spark's rule. */
static int64_t next_take_size(uint64_t wanted, int64_t read, uint64_t found) {
    double most = 4 * (double)read;
    double guess = found ? 1.5 * (double)wanted * (double)read / (double)found - (double)read : most;
    return guess < 1 ? 1 : (int64_t)(guess < most ? guess : most);
}

/* Whether reading partition 0 would compute all of it for a cache. With the lock held. */
static bool fills_cache(const vonk_ctx *ctx, const vonk_node *node) {
    while (!node->keep && !node->checkpoint && node->dep_count == 1 && node->deps->kind == VONK_DEP_ONE_TO_ONE)
        node = node->deps->parent;
    return node->keep && vonk_sched_cached_at(ctx->sched, node->id, 0).executor < 0;
}

/* While one core fills the cache, the others may as well, unless an accumulator could tell. */
static int32_t first_take_size(const vonk_job *job) {
    enum { MOST_RECORDS = 10000 }; /* as each partition returns that many */
    vonk_ctx *ctx = job->ctx;
    vonk_lock(ctx);
    bool wide = job->wanted <= MOST_RECORDS && !ctx->accumulators.len && fills_cache(ctx, job->node);
    vonk_unlock(ctx);
    size_t cores = vonk_min((size_t)vonk_graph_parallelism(&ctx->graph), (size_t)ctx->graph.cores);
    return wide ? (int32_t)vonk_clamp(cores, 1, (size_t)job->node->partitions) : 1;
}

static void take_enough(vonk_job *job) {
    while (!vonk_job_await(job) && job->records < job->wanted && job->results.len < (size_t)job->node->partitions) {
        size_t read = job->results.len;
        size_t count = vonk_min((size_t)next_take_size(job->wanted, (int64_t)read, job->records),
                                (size_t)job->node->partitions - read);
        int32_t *partitions = calloc(count, sizeof *partitions);
        if (!partitions) {
            vonk_job_fail(job, &vonk_no_memory);
            return;
        }
        for (size_t i = 0; i < count; i++) partitions[i] = (int32_t)(read + i);
        job->action.limit = job->wanted - job->records;
        vonk_job_submit(job, partitions, (int32_t)count);
        free(partitions);
    }
}

/* A wide start makes every later round wider too. A partition that only this reached must not fail the action. */
void vonk_finish_take(vonk_job *job) {
    bool began_wide = job->results.len > 1;
    take_enough(job);
    if (!began_wide || !job->error.status || job->error.status == VONK_ECANCELLED) return;
    vonk_job_clear_results(job);
    job->error.status = VONK_OK;
    job->too_large = false;
    job->records = job->mark = 0;
    job->action.limit = job->wanted;
    take_enough(vonk_job_submit(job, NULL, 1));
}

vonk_job *vonk_start_take(vonk_builder *b, vonk_node *node, int64_t count, void (*finish)(vonk_job *job)) {
    if (count < 0) vonk_build_fail(b, VONK_EINVAL, "cannot take %" PRId64 " records", count);
    vonk_job *job = vonk_new_collect(b, node, finish);
    if (job->error.status || !count || !job->node->partitions) return job;
    job->wanted = job->action.limit = (uint64_t)count;
    job->eager = true;
    return vonk_job_submit(job, NULL, first_take_size(job));
}

static vonk_job *start_take(vonk_rdd *rdd, int64_t count) {
    vonk_builder b;
    return vonk_start_take(&b, vonk_begin(&b, "take", rdd), count, vonk_finish_take);
}

vonk_job *vonk_take_async(vonk_rdd *rdd, int64_t count) { return vonk_job_async(start_take(rdd, count)); }

vonk_status vonk_take(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_take(rdd, count), rows, err);
}

static void finish_top(vonk_job *job) {
    const vonk_node *top = job->node;
    vonk_node again = {.op = VONK_OP_TOP,
                       .schema = top->schema,
                       .key = top->key,
                       .number = top->number,
                       .descending = top->descending};
    if (!vonk_job_await(job)) vonk_job_merge(job, top->schema, &again, &vonk_collect_all);
}

static vonk_job *start_top(vonk_rdd *rdd, int64_t count, bool descending) {
    vonk_builder b;
    vonk_node *top = vonk_build_top(&b, vonk_begin(&b, descending ? "top" : "takeOrdered", rdd), count, descending);
    vonk_job *job = vonk_new_collect(&b, top, count ? finish_top : NULL);
    return count ? vonk_job_submit_all(job) : job;
}

vonk_job *vonk_take_ordered_async(vonk_rdd *rdd, int64_t count) { return vonk_job_async(start_top(rdd, count, false)); }
vonk_job *vonk_top_async(vonk_rdd *rdd, int64_t count) { return vonk_job_async(start_top(rdd, count, true)); }

vonk_status vonk_take_ordered(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_top(rdd, count, false), rows, err);
}

vonk_status vonk_top(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err) {
    return vonk_job_sync(start_top(rdd, count, true), rows, err);
}
