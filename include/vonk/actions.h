/* Actions: each submits a job and waits for it. Part of <vonk.h>.
 *
 * Results are merged in partition order, so they do not depend on which task ended first. With `err` NULL, a failure's
 * message goes to stderr. */
#ifndef VONK_ACTIONS_H
#define VONK_ACTIONS_H

#include <vonk/context.h>
#include <vonk/files.h>
#include <vonk/functions.h>

#ifdef __cplusplus
extern "C" {
#endif

VONK_API vonk_status vonk_count(vonk_rdd *rdd, int64_t *count, vonk_error *err);

/* ---- Records as rows ----
 * Read them with vonk_next_T, then call vonk_rows_close. Records stay valid until then. After a failure *rows is NULL,
 * which reads as empty and may be closed. Results past spark.driver.maxResultSize, or past half of vonk.memory, are
 * VONK_ELIMIT. */

VONK_API vonk_status vonk_collect(vonk_rdd *rdd, vonk_rows **rows, vonk_error *err);
/* The first `count` records. It runs partition 0, then more and more partitions until it has enough. If partition 0
 * is still to be cached, the other cores may cache the next ones meanwhile. */
VONK_API vonk_status vonk_take(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err);
/* The `count` smallest whole records, smallest first; and the largest, largest first. */
VONK_API vonk_status vonk_take_ordered(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err);
VONK_API vonk_status vonk_top(vonk_rdd *rdd, int64_t count, vonk_rows **rows, vonk_error *err);
/* The values of the pairs with this key. If the RDD has a partitioner, only one partition is computed; for a sorted
 * one, the first lookup also runs a small job that fetches its ranges. */
VONK_API vonk_status vonk_lookup(vonk_rdd *pairs, vonk_ref key, vonk_rows **rows, vonk_error *err);
/* (K, int64_t) for each key. */
VONK_API vonk_status vonk_count_by_key(vonk_rdd *pairs, vonk_rows **rows, vonk_error *err);
/* All records, one partition at a time: reading runs a job for each. A record is valid only until the next read. If a
 * job fails the rows end early, and vonk_rows_close returns the error. */
VONK_API vonk_status vonk_to_local_iterator(vonk_rdd *rdd, vonk_rows **rows, vonk_error *err);
/* Frees the rows, and returns the first error met while reading, such as vonk_next_T with the wrong T. */
VONK_API vonk_status vonk_rows_close(vonk_rows *rows, vonk_error *err);

/* ---- One value ----
 * It is written to `value`, which is left alone after a failure. Its strings and lists are valid until the RDD is
 * released. */

/* Both are VONK_EEMPTY if there is no record. `f` is an associative VONK_REDUCE. */
VONK_API vonk_status vonk_first(vonk_rdd *rdd, vonk_ref value, vonk_error *err);
VONK_API vonk_status vonk_reduce(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref value, vonk_error *err);
/* `value` holds the zero going in. Each partition starts from it, and so does the merge, so it must be neutral. */
VONK_API vonk_status vonk_fold(vonk_rdd *rdd, vonk_fold_fn f, vonk_ref value, vonk_error *err);
/* The same, where `add` folds a record into an Acc and `merge` is a VONK_REDUCE of Acc. */
VONK_API vonk_status vonk_aggregate(vonk_rdd *rdd, vonk_fold_fn add, vonk_fold_fn merge, vonk_ref value,
                                    vonk_error *err);

/* ---- Side effects ---- After a failure, `f` may run again for a partition. */

VONK_API vonk_status vonk_foreach(vonk_rdd *rdd, vonk_foreach_fn f, vonk_error *err);
VONK_API vonk_status vonk_foreach_partition(vonk_rdd *rdd, vonk_foreach_partition_fn f, vonk_error *err);

/* ---- Saving ----
 * `dir` must not exist. It appears whole, with a part-NNNNN file for each partition and _SUCCESS, or not at all.
 * `options` may be NULL. */

/* A line for each record, with fields joined by tabs and list items by commas. */
VONK_API vonk_status vonk_save_as_text_file(vonk_rdd *rdd, const char *dir, vonk_error *err);
VONK_API vonk_status vonk_save_as_text_file_with(vonk_rdd *rdd, const char *dir, const vonk_save_options *options,
                                                 vonk_error *err);
/* Typed records in vonk's binary format, for vonk_record_file. */
VONK_API vonk_status vonk_save_as_record_file(vonk_rdd *rdd, const char *dir, vonk_error *err);

/* An output of your own. The callbacks report trouble with vonk_fail, and may use vonk_alloc. All but write_task run
 * on the driver and may be NULL.
 *
 * write_task writes one partition to a place private to this run, and returns a receipt that names it. Only commit_job
 * publishes; it gets one receipt for each partition, in order. If the job or the commit fails after setup_job has
 * succeeded, abort_job is called. A partition can run more than once and a killed executor cleans nothing up, so both
 * commit_job and abort_job remove what other runs left. */
typedef struct {
    const vonk_type *record, *env; /* `env` is NULL if there is none */
    void (*setup_job)(const void *env), (*abort_job)(const void *env);
    vonk_str (*write_task)(const void *env, vonk_rows *rows);
    void (*commit_job)(const void *env, const vonk_str *receipts, size_t count);
} vonk_output_format;

/* `env` is ignored if the format has none; pass vonk_no_env(). */
VONK_API vonk_status vonk_save(vonk_rdd *rdd, const vonk_output_format *format, vonk_ref env, vonk_error *err);
VONK_INLINE_ vonk_ref vonk_no_env(void) {
    vonk_ref none = {NULL, NULL};
    return none;
}

#ifdef __cplusplus
}
#endif

#endif
