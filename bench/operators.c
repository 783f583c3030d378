/* Times every operator and action, in wall-clock nanoseconds for each input record: with integer, string, tuple and
 * opaque keys, on a small and a large input. Arguments choose operators and kinds of key by name, and a number sets the
 * size of the large input:   operators join distinct string 8000000
 *
 * Inputs are cached pairs with four records for each key; a second input has each key once. A transformation's time
 * includes building it and counting its result. */
#include <ftw.h>
#include <math.h>
#include <stdio.h>

#include "operator_inputs.h"

enum { SMALL = 10000, LARGE = 1000000, KINDS = 4, SIZES = 2, FEW = 100, PATH_BYTES = 512, MOST_RUNS = 20 };
enum { FIXED_BYTES = 16 };
/* No more runs of one case are begun after this. */
#define ENOUGH_SECONDS 0.02

typedef struct {
    vonk_ctx *ctx;
    const key_kind *kind;
    int64_t count;
    vonk_rdd *pairs, *unique, *few;
    vonk_rows *collected; /* holds the strings of `array` */
    void *array;          /* the records of `pairs` */
    vonk_acc sum;
    char text[PATH_BYTES], fixed[PATH_BYTES], records[PATH_BYTES], output[PATH_BYTES];
} inputs;

static int64_t next(int64_t x) { return x + 1; }
VONK_MAP(next, int64_t, int64_t);
static void both_signs(int64_t x, vonk_out_int64_t out) {
    vonk_emit_int64_t(out, x);
    vonk_emit_int64_t(out, -x);
}
VONK_FLAT_MAP(both_signs, int64_t, int64_t);
static bool is_odd(int64_t index) { return index % 2; }
VONK_FILTER(is_odd, int64_t);
static void accumulate(int64_t x, vonk_acc sum) { vonk_acc_add(sum, vonk_ref_int64_t(&x)); }
VONK_FOREACH_ENV(accumulate, int64_t, vonk_acc);

static void read_and_close(const inputs *in, vonk_rows *rows) {
    in->kind->read_all(rows, NULL);
    must(vonk_rows_close(rows, NULL));
}

static void close_unread(const inputs *in, vonk_rows *rows) {
    (void)in;
    must(vonk_rows_close(rows, NULL));
}

#define ZERO vonk_ref_int64_t(&(int64_t){0})
#define ONE_RECORD ((vonk_ref){in->kind->record, (int64_t[8]){0}})
#define ALL_THREE ((vonk_rdd *[]){in->pairs, in->unique, in->unique})
#define HASHED vonk_hashed(PARTITIONS)

/* ACTION(name, call), READER(name, what to do with `rows`, call) or RDD(name, what to count). */
#define OPERATORS(ACTION, READER, RDD)                                                                          \
    RDD(count, in->pairs)                                                                                       \
    ACTION(first, vonk_first(in->pairs, ONE_RECORD, NULL))                                                      \
    ACTION(reduce, vonk_reduce(in->pairs, in->kind->larger, ONE_RECORD, NULL))                                  \
    ACTION(fold, vonk_fold(vonk_values(in->pairs), add_fn(), ZERO, NULL))                                       \
    ACTION(aggregate, vonk_aggregate(in->pairs, in->kind->total, add_fn(), ZERO, NULL))                         \
    ACTION(foreach, vonk_foreach(in->pairs, in->kind->check, NULL))                                             \
    ACTION(foreach_partition, vonk_foreach_partition(in->pairs, in->kind->check_all, NULL))                     \
    ACTION(acc_add, vonk_foreach(vonk_values(in->pairs), accumulate_fn(in->sum), NULL))                         \
    ACTION(save_as_text_file, vonk_save_as_text_file(in->pairs, in->output, NULL))                              \
    ACTION(save_as_record_file, vonk_save_as_record_file(in->pairs, in->output, NULL))                          \
    READER(collect, read_and_close, vonk_collect(in->pairs, &rows, NULL))                                       \
    READER(to_local_iterator, read_and_close, vonk_to_local_iterator(in->pairs, &rows, NULL))                   \
    READER(take, read_and_close, vonk_take(in->pairs, in->count / 2, &rows, NULL))                              \
    READER(take_ordered, read_and_close, vonk_take_ordered(in->pairs, FEW, &rows, NULL))                        \
    READER(top, read_and_close, vonk_top(in->pairs, FEW, &rows, NULL))                                          \
    READER(count_by_key, read_and_close, vonk_count_by_key(in->pairs, &rows, NULL))                             \
    READER(lookup, close_unread, vonk_lookup(in->pairs, (vonk_ref){in->kind->key, in->array}, &rows, NULL))     \
    RDD(parallelize, vonk_parallelize(in->ctx, (vonk_span){in->kind->record, in->array, (size_t)in->count}, 0)) \
    RDD(source, cached_pairs(in->ctx, in->kind, in->count, in->count, PARTITIONS))                              \
    RDD(text_file, vonk_text_file(in->ctx, in->text, 0))                                                        \
    RDD(whole_files, vonk_whole_files(in->ctx, in->text, 0))                                                    \
    RDD(fixed_records, vonk_fixed_records(in->ctx, in->fixed, FIXED_BYTES, 0))                                  \
    RDD(record_file, vonk_record_file(in->ctx, in->records, in->kind->record, 0))                               \
    RDD(map, vonk_map(in->pairs, in->kind->negate))                                                             \
    RDD(map_values, vonk_map_values(in->pairs, next_fn()))                                                      \
    RDD(filter, vonk_filter(in->pairs, in->kind->is_even))                                                      \
    RDD(flat_map, vonk_flat_map(in->pairs, in->kind->twice))                                                    \
    RDD(flat_map_values, vonk_flat_map_values(in->pairs, both_signs_fn()))                                      \
    RDD(map_partitions, vonk_map_partitions(in->pairs, in->kind->copy, false))                                  \
    RDD(keys, vonk_keys(in->pairs))                                                                             \
    RDD(values, vonk_values(in->pairs))                                                                         \
    RDD(sample, vonk_sample(in->pairs, false, 0.5, 1))                                                          \
    RDD(sample_with_replacement, vonk_sample(in->pairs, true, 0.5, 1))                                          \
    RDD(union, vonk_union(in->pairs, in->unique))                                                               \
    RDD(union_all, vonk_union_all(ALL_THREE, 3))                                                                \
    RDD(prune_partitions, vonk_prune_partitions(in->pairs, is_odd_fn()))                                        \
    RDD(coalesce, vonk_coalesce(in->pairs, 2))                                                                  \
    RDD(zip, vonk_zip(in->pairs, in->pairs))                                                                    \
    RDD(zip_with_index, vonk_zip_with_index(in->pairs))                                                         \
    RDD(cartesian, vonk_cartesian(in->pairs, in->few))                                                          \
    RDD(cache, vonk_cache(vonk_map(in->pairs, in->kind->negate)))                                               \
    RDD(persist_on_disk, vonk_persist(vonk_map(in->pairs, in->kind->negate), VONK_DISK_ONLY))                   \
    RDD(checkpoint, vonk_checkpoint(vonk_map(in->pairs, in->kind->negate)))                                     \
    RDD(reduce_by_key, vonk_reduce_by_key(in->pairs, add_fn(), VONK_AUTO))                                      \
    RDD(combine_by_key, vonk_combine_by_key(in->pairs, next_fn(), add_fn(), add_fn(), VONK_AUTO))               \
    RDD(aggregate_by_key, vonk_aggregate_by_key(in->pairs, ZERO, add_fn(), add_fn(), VONK_AUTO))                \
    RDD(group_by_key, vonk_group_by_key(in->pairs, VONK_AUTO))                                                  \
    RDD(cogroup, vonk_cogroup(in->pairs, in->unique, VONK_AUTO))                                                \
    RDD(group_with, vonk_group_with(ALL_THREE, 3, VONK_AUTO))                                                   \
    RDD(join, vonk_join(in->pairs, in->unique, VONK_AUTO))                                                      \
    RDD(left_outer_join, vonk_left_outer_join(in->pairs, in->unique, VONK_AUTO))                                \
    RDD(right_outer_join, vonk_right_outer_join(in->pairs, in->unique, VONK_AUTO))                              \
    RDD(full_outer_join, vonk_full_outer_join(in->pairs, in->unique, VONK_AUTO))                                \
    RDD(subtract_by_key, vonk_subtract_by_key(in->pairs, in->unique, VONK_AUTO))                                \
    RDD(distinct, vonk_distinct(in->pairs, VONK_AUTO))                                                          \
    RDD(intersection, vonk_intersection(in->pairs, in->unique, VONK_AUTO))                                      \
    RDD(subtract, vonk_subtract(in->pairs, in->unique, VONK_AUTO))                                              \
    RDD(partition_by, vonk_partition_by(in->pairs, HASHED))                                                     \
    RDD(partition_by_custom, vonk_partition_by(in->pairs, vonk_custom(PARTITIONS, in->kind->place)))            \
    RDD(repartition, vonk_repartition(in->pairs, PARTITIONS))                                                   \
    RDD(sort_by_key, vonk_sort_by_key(in->pairs, VONK_ASCENDING, 0))                                            \
    RDD(repartition_and_sort_within_partitions,                                                                 \
        vonk_repartition_and_sort_within_partitions(in->pairs, HASHED, VONK_ASCENDING))

/* Each defines `time_NAME(const inputs *in)`. */
#define DEFINE_ACTION(name, call) \
    static void time_##name(const inputs *in) { must(call); }
#define DEFINE_READER(name, use, call)          \
    static void time_##name(const inputs *in) { \
        vonk_rows *rows;                        \
        must(call);                             \
        use(in, rows);                          \
    }
#define DEFINE_RDD(name, rdd) \
    static void time_##name(const inputs *in) { count_of(rdd); }
OPERATORS(DEFINE_ACTION, DEFINE_READER, DEFINE_RDD)

#define ROW(name, ...) {#name, time_##name},
static const struct {
    const char *name;
    void (*run)(const inputs *in);
} operators[] = {OPERATORS(ROW, ROW, ROW)};
enum { OPERATOR_COUNT = sizeof operators / sizeof *operators };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static char folder[PATH_BYTES / 2];
static void remove_folder(void) { remove_tree(folder); }

static void make_inputs(inputs *in, vonk_ctx *ctx, const key_kind *kind, int64_t count) {
    int64_t keys = count / RECORDS_FOR_EACH_KEY;
    *in = (inputs){ctx, kind, count, .array = malloc((size_t)count * kind->record->size)};
    if (!in->array) must(VONK_ENOMEM);
    in->pairs = cached_pairs(ctx, kind, count, keys, PARTITIONS);
    in->unique = cached_pairs(ctx, kind, keys, keys, PARTITIONS);
    in->few = cached_pairs(ctx, kind, 4, 4, 1);
    in->sum = vonk_accumulator(ctx, ZERO, add_fn());
    must(vonk_collect(in->pairs, &in->collected, NULL));
    kind->read_all(in->collected, in->array);
    (void)snprintf(in->text, PATH_BYTES, "%s/text", folder);
    (void)snprintf(in->records, PATH_BYTES, "%s/records", folder);
    (void)snprintf(in->output, PATH_BYTES, "%s/output", folder);
    (void)snprintf(in->fixed, PATH_BYTES, "%s/fixed", folder);
    FILE *fixed = fopen(in->fixed, "w");
    if (!fixed || fwrite(in->array, FIXED_BYTES, (size_t)count, fixed) != (size_t)count || fclose(fixed))
        must(VONK_EIO);
    must(vonk_save_as_text_file(in->pairs, in->text, NULL));
    must(vonk_save_as_record_file(in->pairs, in->records, NULL));
}

static void free_inputs(inputs *in) {
    must(vonk_rows_close(in->collected, NULL));
    free(in->array);
    vonk_release(in->pairs);
    vonk_release(in->unique);
    vonk_release(in->few);
    remove_tree(in->text);
    remove_tree(in->records);
}

static double best_ns(void (*run)(const inputs *in), const inputs *in) {
    double best = INFINITY, began = now_seconds();
    vonk_marker mark = vonk_mark(in->ctx);
    for (int runs = 0; runs < 2 || (runs < MOST_RUNS && now_seconds() - began < ENOUGH_SECONDS); runs++) {
        double start = now_seconds();
        run(in);
        vonk_release_since(mark, NULL);
        best = fmin(best, now_seconds() - start);
        remove_tree(in->output);
    }
    return best / (double)in->count * 1e9;
}

typedef struct {
    bool operators[OPERATOR_COUNT], kinds[KINDS];
    int64_t sizes[SIZES];
} choice;

static void all_if_none(bool *chosen, size_t count) {
    if (!memchr(chosen, true, count)) memset(chosen, true, count);
}

/* False if an argument means nothing. */
static bool choose(choice *chosen, const key_kind *kinds, char **arguments) {
    for (; *arguments; arguments++) {
        char *end;
        int64_t size = strtoll(*arguments, &end, 10);
        bool known = !*end && size >= SMALL;
        if (known) chosen->sizes[1] = size;
        for (size_t i = 0; i < OPERATOR_COUNT; i++)
            if (strcmp(*arguments, operators[i].name) == 0) known = chosen->operators[i] = true;
        for (size_t k = 0; k < KINDS; k++)
            if (strcmp(*arguments, kinds[k].name) == 0) known = chosen->kinds[k] = true;
        if (!known) return false;
    }
    all_if_none(chosen->operators, OPERATOR_COUNT);
    all_if_none(chosen->kinds, KINDS);
    return true;
}

static void print_table(const choice *chosen, const key_kind *kinds, double ns[][SIZES * KINDS]) {
    printf("Operator, ns a record");
    for (size_t column = 0; column < (size_t)SIZES * KINDS; column++)
        if (chosen->kinds[column % KINDS])
            printf("\t%s, %lld", kinds[column % KINDS].name, (long long)chosen->sizes[column / KINDS]);
    for (size_t i = 0; i < OPERATOR_COUNT; i++) {
        if (!chosen->operators[i]) continue;
        printf("\n%s", operators[i].name);
        for (size_t column = 0; column < (size_t)SIZES * KINDS; column++)
            if (chosen->kinds[column % KINDS]) printf("\t%.1f", ns[i][column]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    const key_kind kinds[KINDS] = {integer_kind(), string_kind(), tuple_kind(), bytes_kind()};
    choice chosen = {.sizes = {SMALL, LARGE}};
    if (!choose(&chosen, kinds, argv + 1))
        return vonk_usage(ctx, "operators [OPERATOR]... [integer|string|tuple|bytes]... [RECORDS]");
    (void)snprintf(folder, sizeof folder, "%s/vonk-operators-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(folder) || atexit(remove_folder)) {
        perror(folder);
        return 1;
    }
    must(vonk_set_checkpoint_dir(ctx, folder, NULL));

    static double ns[OPERATOR_COUNT][SIZES * KINDS];
    for (size_t column = 0; column < (size_t)SIZES * KINDS; column++) {
        if (!chosen.kinds[column % KINDS]) continue;
        inputs in;
        make_inputs(&in, ctx, &kinds[column % KINDS], chosen.sizes[column / KINDS]);
        for (size_t i = 0; i < OPERATOR_COUNT; i++)
            if (chosen.operators[i]) ns[i][column] = best_ns(operators[i].run, &in);
        free_inputs(&in);
    }
    print_table(&chosen, kinds, ns);
    vonk_stop(ctx);
    return 0;
}
