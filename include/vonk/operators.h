/* Sources and transformations. They only record lineage, and each returns a new handle unless it says otherwise.
 * Part of <vonk.h>.
 *
 * The key of a record is its first field; a value that is no record is its own key. A pair is a record of two fields,
 * written (K, V). Types match when their kinds, sizes and offsets do, so to read a result such as (K, (V, W)), declare
 * any records of that shape. Wherever a number of partitions is asked for, 0 picks the default; the most is 2^24. */
#ifndef VONK_OPERATORS_H
#define VONK_OPERATORS_H

#include <vonk/context.h>
#include <vonk/files.h>
#include <vonk/functions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a by-key operator places keys. An input that already has an equal partitioner (the same count, function and env)
 * is not shuffled again. */
typedef struct {
    int64_t count;
    vonk_fn fn;
} vonk_partitioner;

VONK_API vonk_partitioner vonk_hashed(int64_t partitions);
/* `place` maps a key to an int64_t, which is taken modulo the count. */
VONK_API vonk_partitioner vonk_custom(int64_t partitions, vonk_map_fn place);
/* The partitioner that the largest partitioned input has, unless it has under a tenth of another input's partitions.
 * Otherwise hashing, into spark.default.parallelism partitions if that is set, else as many as the inputs have. */
#define VONK_AUTO vonk_hashed(0)

/* ---- Sources ---- */

/* The records of `span`, in order, split evenly. */
VONK_API vonk_rdd *vonk_parallelize(vonk_ctx *ctx, vonk_span span, int64_t partitions);

/* A vonk_str for each line, without its line end. `path` is a file, a folder, a glob, or a comma-separated list of
 * them; it is listed now and read when a job runs. `partitions` is a least count. `options` may be NULL. */
VONK_API vonk_rdd *vonk_text_file(vonk_ctx *ctx, const char *path, int64_t partitions);
VONK_API vonk_rdd *vonk_text_file_with(vonk_ctx *ctx, const char *path, const vonk_text_options *options);
/* A vonk_whole_file for each file. */
VONK_API vonk_rdd *vonk_whole_files(vonk_ctx *ctx, const char *path, int64_t partitions);
/* A vonk_str for each `record_bytes` bytes. */
VONK_API vonk_rdd *vonk_fixed_records(vonk_ctx *ctx, const char *path, size_t record_bytes, int64_t partitions);
/* What vonk_save_as_record_file wrote. `type` must match the saved one. */
VONK_API vonk_rdd *vonk_record_file(vonk_ctx *ctx, const char *path, const vonk_type *type, int64_t partitions);

/* A source of your own. There is one partition for each record of `splits`, and `read` gets that record as its whole
 * input. `hosts` is NULL, or holds for each split NULL or a comma-separated list of preferred hosts. */
VONK_API vonk_rdd *vonk_source(vonk_ctx *ctx, vonk_span splits, const char *const *hosts, vonk_partitions_fn read);

/* ---- Narrow: no shuffle ---- */

VONK_API vonk_rdd *vonk_map(vonk_rdd *rdd, vonk_map_fn f);
VONK_API vonk_rdd *vonk_flat_map(vonk_rdd *rdd, vonk_flat_map_fn f);
/* These three keep the partitioner. The last two take pairs, and give `f` only the value. */
VONK_API vonk_rdd *vonk_filter(vonk_rdd *rdd, vonk_filter_fn f);
VONK_API vonk_rdd *vonk_map_values(vonk_rdd *pairs, vonk_map_fn f);
VONK_API vonk_rdd *vonk_flat_map_values(vonk_rdd *pairs, vonk_flat_map_fn f);
/* `f` finds its index with vonk_partition_index(). Keep the partitioner only if it leaves the keys as they are. */
VONK_API vonk_rdd *vonk_map_partitions(vonk_rdd *rdd, vonk_partitions_fn f, bool keeps_partitioner);
VONK_API vonk_rdd *vonk_keys(vonk_rdd *rdd);
VONK_API vonk_rdd *vonk_values(vonk_rdd *pairs);
/* Each record with probability `fraction`, or with replacement that many times on average. A seed fixes the draw. */
VONK_API vonk_rdd *vonk_sample(vonk_rdd *rdd, bool with_replacement, double fraction, uint64_t seed);

/* The partitions of a, then those of b. If both have the same partitioner it is kept, and partition i holds both i. */
VONK_API vonk_rdd *vonk_union(vonk_rdd *a, vonk_rdd *b);
VONK_API vonk_rdd *vonk_union_all(vonk_rdd *const *rdds, size_t count);
/* Only the partitions whose int64_t index passes `keep`, which is called now, on this thread. */
VONK_API vonk_rdd *vonk_prune_partitions(vonk_rdd *rdd, vonk_filter_fn keep);
/* Merges neighbouring partitions. It never shuffles, and so never raises the count. */
VONK_API vonk_rdd *vonk_coalesce(vonk_rdd *rdd, int64_t partitions);
/* (A, B). Both need the same number of partitions, and of records in each. */
VONK_API vonk_rdd *vonk_zip(vonk_rdd *a, vonk_rdd *b);
/* (T, int64_t), counting from 0. Two extra stages count the partitions first. */
VONK_API vonk_rdd *vonk_zip_with_index(vonk_rdd *rdd);
/* Every (A, B). */
VONK_API vonk_rdd *vonk_cartesian(vonk_rdd *a, vonk_rdd *b);

/* ---- Wide: a shuffle, unless the input already has the partitioner ---- */

/* (K, V) with one record for each key. `f` is a VONK_REDUCE of V, and must be associative. */
VONK_API vonk_rdd *vonk_reduce_by_key(vonk_rdd *pairs, vonk_fold_fn f, vonk_partitioner p);
/* (K, Acc). `create` maps V to Acc, `add` folds a V into an Acc, and `merge` is a VONK_REDUCE of Acc. */
VONK_API vonk_rdd *vonk_combine_by_key(vonk_rdd *pairs, vonk_map_fn create, vonk_fold_fn add, vonk_fold_fn merge,
                                       vonk_partitioner p);
/* The same, with each Acc starting as `zero`. That may happen several times for a key, so `zero` must be neutral. */
VONK_API vonk_rdd *vonk_aggregate_by_key(vonk_rdd *pairs, vonk_ref zero, vonk_fold_fn add, vonk_fold_fn merge,
                                         vonk_partitioner p);
/* (K, list of V). A group larger than the memory budget is mapped from a spill file. */
VONK_API vonk_rdd *vonk_group_by_key(vonk_rdd *pairs, vonk_partitioner p);
/* (K, (list of V, list of W, ...)), from 1 to 16 RDDs of pairs. */
VONK_API vonk_rdd *vonk_cogroup(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
VONK_API vonk_rdd *vonk_group_with(vonk_rdd *const *rdds, size_t count, vonk_partitioner p);
/* (K, (V, W)) from (K, V) and (K, W). A side that can be missing is a VONK_OPTION. */
VONK_API vonk_rdd *vonk_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
VONK_API vonk_rdd *vonk_left_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
VONK_API vonk_rdd *vonk_right_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
VONK_API vonk_rdd *vonk_full_outer_join(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
/* The records of a whose key is no key of b. */
VONK_API vonk_rdd *vonk_subtract_by_key(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);

/* These three compare whole records, and a custom partitioner is given the whole record. The first two drop
 * duplicates; vonk_subtract keeps each record of a that is not in b, as often as it occurs. */
VONK_API vonk_rdd *vonk_distinct(vonk_rdd *rdd, vonk_partitioner p);
VONK_API vonk_rdd *vonk_intersection(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);
VONK_API vonk_rdd *vonk_subtract(vonk_rdd *a, vonk_rdd *b, vonk_partitioner p);

VONK_API vonk_rdd *vonk_partition_by(vonk_rdd *rdd, vonk_partitioner p);
/* Deals the records out evenly, whatever their keys. */
VONK_API vonk_rdd *vonk_repartition(vonk_rdd *rdd, int64_t partitions);
/* A stable sort across all partitions. The ranges come from a sample, which an extra stage draws first. */
VONK_API vonk_rdd *vonk_sort_by_key(vonk_rdd *rdd, vonk_order order, int64_t partitions);
VONK_API vonk_rdd *vonk_repartition_and_sort_within_partitions(vonk_rdd *rdd, vonk_partitioner p, vonk_order order);

/* ---- Keeping results. Each returns the handle that it was given. ---- */

typedef enum {
    VONK_MEMORY_AND_DISK, /* in memory until the budget is spent, then on disk */
    VONK_DISK_ONLY,
} vonk_storage_level;

/* Keeps each partition once a job has computed it. vonk_cache means VONK_MEMORY_AND_DISK. */
VONK_API vonk_rdd *vonk_cache(vonk_rdd *rdd);
VONK_API vonk_rdd *vonk_persist(vonk_rdd *rdd, vonk_storage_level level);
/* Frees the kept partitions, and keeps no more. */
VONK_API vonk_rdd *vonk_unpersist(vonk_rdd *rdd);

/* After the next action that uses the RDD, one more job writes it under the checkpoint folder; cache it to avoid
 * computing it twice. From then on it is read from there and its lineage is freed. The files go when the RDD does.
 * Without a checkpoint folder, vonk_checkpoint returns a failed RDD. */
VONK_API vonk_status vonk_set_checkpoint_dir(vonk_ctx *ctx, const char *dir, vonk_error *err);
VONK_API vonk_rdd *vonk_checkpoint(vonk_rdd *rdd);

#ifdef __cplusplus
}
#endif

#endif
