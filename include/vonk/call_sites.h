/* Lets failures and stage names say where in your program an operator or action was called. Part of <vonk.h>.
 *
 * Each macro has the name of its function, evaluates every argument once, and only notes __FILE__ and __LINE__ on the
 * way. The functions work without them: write (vonk_map)(...), or define VONK_NO_CALL_SITES. */
#ifndef VONK_CALL_SITES_H
#define VONK_CALL_SITES_H

#include <vonk/jobs.h>
#include <vonk/operators.h>
#include <vonk/shared.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Notes the place of this thread's next call whose first argument is `first`. `file` must outlive the context. */
VONK_API void vonk_note_call_site(const void *first, const char *file, int line);

#ifdef __cplusplus
}
#endif

#ifndef VONK_NO_CALL_SITES

VONK_INLINE_ vonk_ctx *vonk_ctx_at_(vonk_ctx *ctx, const char *file, int line) {
    vonk_note_call_site(ctx, file, line);
    return ctx;
}
VONK_INLINE_ vonk_rdd *vonk_rdd_at_(vonk_rdd *rdd, const char *file, int line) {
    vonk_note_call_site(rdd, file, line);
    return rdd;
}
#define VONK_CTX_(ctx) vonk_ctx_at_(ctx, __FILE__, __LINE__)
#define VONK_RDD_(rdd) vonk_rdd_at_(rdd, __FILE__, __LINE__)
/* An array may be a literal, whose commas would split a macro argument, so its place is noted under NULL. */
#define VONK_ARRAY_CALL_(call) (vonk_note_call_site(NULL, __FILE__, __LINE__), call)

#define vonk_parallelize(ctx, ...) vonk_parallelize(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_text_file(ctx, ...) vonk_text_file(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_text_file_with(ctx, ...) vonk_text_file_with(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_whole_files(ctx, ...) vonk_whole_files(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_fixed_records(ctx, ...) vonk_fixed_records(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_record_file(ctx, ...) vonk_record_file(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_source(ctx, ...) vonk_source(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_map(rdd, ...) vonk_map(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_flat_map(rdd, ...) vonk_flat_map(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_filter(rdd, ...) vonk_filter(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_map_values(rdd, ...) vonk_map_values(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_flat_map_values(rdd, ...) vonk_flat_map_values(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_map_partitions(rdd, ...) vonk_map_partitions(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_keys(rdd) vonk_keys(VONK_RDD_(rdd))
#define vonk_values(rdd) vonk_values(VONK_RDD_(rdd))
#define vonk_sample(rdd, ...) vonk_sample(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_union(rdd, ...) vonk_union(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_union_all(...) VONK_ARRAY_CALL_(vonk_union_all(__VA_ARGS__))
#define vonk_prune_partitions(rdd, ...) vonk_prune_partitions(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_coalesce(rdd, ...) vonk_coalesce(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_zip(rdd, ...) vonk_zip(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_zip_with_index(rdd) vonk_zip_with_index(VONK_RDD_(rdd))
#define vonk_cartesian(rdd, ...) vonk_cartesian(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_reduce_by_key(rdd, ...) vonk_reduce_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_combine_by_key(rdd, ...) vonk_combine_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_aggregate_by_key(rdd, ...) vonk_aggregate_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_group_by_key(rdd, ...) vonk_group_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_cogroup(rdd, ...) vonk_cogroup(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_group_with(...) VONK_ARRAY_CALL_(vonk_group_with(__VA_ARGS__))
#define vonk_join(rdd, ...) vonk_join(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_left_outer_join(rdd, ...) vonk_left_outer_join(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_right_outer_join(rdd, ...) vonk_right_outer_join(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_full_outer_join(rdd, ...) vonk_full_outer_join(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_subtract_by_key(rdd, ...) vonk_subtract_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_distinct(rdd, ...) vonk_distinct(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_intersection(rdd, ...) vonk_intersection(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_subtract(rdd, ...) vonk_subtract(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_partition_by(rdd, ...) vonk_partition_by(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_repartition(rdd, ...) vonk_repartition(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_sort_by_key(rdd, ...) vonk_sort_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_repartition_and_sort_within_partitions(rdd, ...) \
    vonk_repartition_and_sort_within_partitions(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_checkpoint(rdd) vonk_checkpoint(VONK_RDD_(rdd))
#define vonk_count(rdd, ...) vonk_count(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_collect(rdd, ...) vonk_collect(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_take(rdd, ...) vonk_take(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_take_ordered(rdd, ...) vonk_take_ordered(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_top(rdd, ...) vonk_top(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_lookup(rdd, ...) vonk_lookup(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_count_by_key(rdd, ...) vonk_count_by_key(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_to_local_iterator(rdd, ...) vonk_to_local_iterator(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_first(rdd, ...) vonk_first(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_reduce(rdd, ...) vonk_reduce(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_fold(rdd, ...) vonk_fold(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_aggregate(rdd, ...) vonk_aggregate(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_foreach(rdd, ...) vonk_foreach(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_foreach_partition(rdd, ...) vonk_foreach_partition(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_as_text_file(rdd, ...) vonk_save_as_text_file(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_as_text_file_with(rdd, ...) vonk_save_as_text_file_with(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_as_record_file(rdd, ...) vonk_save_as_record_file(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save(rdd, ...) vonk_save(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_count_async(rdd) vonk_count_async(VONK_RDD_(rdd))
#define vonk_collect_async(rdd) vonk_collect_async(VONK_RDD_(rdd))
#define vonk_take_async(rdd, ...) vonk_take_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_take_ordered_async(rdd, ...) vonk_take_ordered_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_top_async(rdd, ...) vonk_top_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_lookup_async(rdd, ...) vonk_lookup_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_count_by_key_async(rdd) vonk_count_by_key_async(VONK_RDD_(rdd))
#define vonk_first_async(rdd) vonk_first_async(VONK_RDD_(rdd))
#define vonk_reduce_async(rdd, ...) vonk_reduce_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_fold_async(rdd, ...) vonk_fold_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_aggregate_async(rdd, ...) vonk_aggregate_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_foreach_async(rdd, ...) vonk_foreach_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_foreach_partition_async(rdd, ...) vonk_foreach_partition_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_as_text_file_async(rdd, ...) vonk_save_as_text_file_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_as_record_file_async(rdd, ...) vonk_save_as_record_file_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_save_async(rdd, ...) vonk_save_async(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_submit(rdd, ...) vonk_submit(VONK_RDD_(rdd), __VA_ARGS__)
#define vonk_broadcast(ctx, ...) vonk_broadcast(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_accumulator(ctx, ...) vonk_accumulator(VONK_CTX_(ctx), __VA_ARGS__)
#define vonk_acc_value(ctx, ...) vonk_acc_value(VONK_CTX_(ctx), __VA_ARGS__)

#endif
#endif
