#include "driver/rows.h"

#include "driver/checkpoint.h"
#include "driver/job.h"
#include "record/codec.h"

#define BATCH_BYTES (64 * VONK_KIB)

static vonk_job *job_of(vonk_rows *rows) { return VONK_CONTAINER(rows, vonk_job, rows.base); }

/* False at the end, or after a failure. */
static bool run_next_partition(vonk_job *job) {
    vonk_result_rows *rows = &job->rows;
    vonk_job_clear_results(job);
    rows->next_result = 0;
    rows->iterates = rows->next_part < job->node->partitions;
    if (vonk_in_task())
        vonk_job_fail(job, &(vonk_error){VONK_EINVAL, "a task cannot read an iterator"});
    else if (rows->iterates)
        vonk_job_await(vonk_job_submit(job, (int32_t[]){rows->next_part++}, 1));
    else
        vonk_checkpoint_marked(job);
    if (job->error.status) rows->error = job->error;
    return rows->iterates && !job->error.status;
}

static bool next(vonk_rows *base, vonk_batch *batch) {
    vonk_job *job = job_of(base);
    vonk_result_rows *rows = &job->rows;
    if (rows->error.status || !rows->most) return false;
    while (!rows->rest.len) {
        if (rows->next_result == job->results.len && !(rows->iterates && run_next_partition(job))) return false;
        const vonk_encoded *result = &job->results.at[rows->next_result++];
        rows->rest = (vonk_str){result->at, result->len};
    }
    const vonk_schema *schema = base->schema;
    size_t size = schema->type.size, count = vonk_min(rows->most, rows->rest.len / schema->least_bytes);
    if (schema->dense && count) {
        *batch = (vonk_batch){rows->rest.at, size, count};
        rows->rest = (vonk_str){rows->rest.at + count * size, rows->rest.len - count * size};
    } else {
        if (rows->iterates) vonk_arena_reset(&rows->arena);
        count = vonk_max(1, vonk_min(count, BATCH_BYTES / size));
        char *records = vonk_arena_alloc(&rows->arena, count * size, schema->align, &rows->error);
        if (!records || vonk_decode(schema, &rows->rest, records, &count, &rows->arena, &rows->error)) return false;
        *batch = (vonk_batch){records, size, count};
    }
    rows->most -= count;
    return true;
}

static void fail(vonk_rows *base, const vonk_error *error) {
    vonk_result_rows *rows = &job_of(base)->rows;
    if (!rows->error.status) rows->error = *error;
}

static vonk_status close_rows(vonk_rows *base, vonk_error *err) {
    vonk_job *job = job_of(base);
    *err = job->rows.error;
    vonk_result_rows_free(&job->rows);
    vonk_job_clear_results(job);
    vonk_job_release(job);
    return err->status;
}

vonk_rows *vonk_result_rows_open(vonk_job *job) {
    vonk_result_rows *rows = &job->rows;
    const vonk_schema *schema = rows->base.schema ? rows->base.schema : job->node->schema;
    rows->base = (vonk_rows){.schema = schema, .next = next, .fail = fail, .close = close_rows};
    rows->most = job->wanted ? job->wanted : UINT64_MAX;
    rows->arena.memory = job->ctx->host.memory;
    return &rows->base;
}

void vonk_result_rows_free(vonk_result_rows *rows) { vonk_arena_free(&rows->arena); }

vonk_status vonk_rows_close(vonk_rows *rows, vonk_error *err) {
    vonk_error outcome = {VONK_OK, ""};
    if (rows && rows->close)
        rows->close(rows, &outcome);
    else if (rows)
        vonk_error_set(&outcome, VONK_EINVAL, "rows that a task lends to a function cannot be closed");
    return vonk_report(&outcome, err);
}
