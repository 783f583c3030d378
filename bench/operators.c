/* Times each operator, or those named, in wall-clock nanoseconds for each input record, on a small and a large input.
 *
 * Inputs are cached pairs of 64-bit integers with four records for each key; a second input has each key once. A
 * transformation's time includes building it and counting its result. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "timing.h"

enum { SMALL = 10000, LARGE = 8000000, PARTITIONS = 8, BATCH = 1024 };

typedef struct {
    vonk_rdd *pairs, *unique, *few;
} inputs;

VONK_RECORD(Range, (int64_t, first), (int64_t, end), (int64_t, keys));

typedef struct {
    bool begun;
    Range left;
} generator;

static bool generate(generator *state, vonk_rows *in, vonk_out_Pair out) {
    const Range *range = state->begun ? NULL : vonk_next_Range(in);
    if (range) *state = (generator){true, *range};
    Range *left = &state->left;
    for (int i = 0; i < BATCH && left->first < left->end; i++, left->first++) {
        uint64_t key = (uint64_t)(left->first % left->keys) * 0x9e3779b97f4a7c15;
        vonk_emit_Pair(out, (Pair){(int64_t)key, left->first});
    }
    return left->first < left->end;
}
VONK_PARTITIONS(generate, Range, Pair, generator);

static vonk_rdd *cached_pairs(vonk_ctx *ctx, int64_t count, int64_t keys, int64_t partitions) {
    Range ranges[PARTITIONS];
    for (int64_t p = 0; p < partitions; p++)
        ranges[p] = (Range){count * p / partitions, count * (p + 1) / partitions, keys};
    vonk_rdd *pairs = vonk_cache(vonk_source(ctx, vonk_span_Range(ranges, (size_t)partitions), NULL, generate_fn()));
    count_of(pairs);
    return pairs;
}

static Pair swap(Pair pair) { return (Pair){pair.value, pair.key}; }
VONK_MAP(swap, Pair, Pair);
static int64_t next(int64_t x) { return x + 1; }
VONK_MAP(next, int64_t, int64_t);
static bool is_even(Pair pair) { return pair.value % 2 == 0; }
VONK_FILTER(is_even, Pair);
static void both_ways(Pair pair, vonk_out_Pair out) {
    vonk_emit_Pair(out, pair);
    vonk_emit_Pair(out, swap(pair));
}
VONK_FLAT_MAP(both_ways, Pair, Pair);
static void both_signs(int64_t x, vonk_out_int64_t out) {
    vonk_emit_int64_t(out, x);
    vonk_emit_int64_t(out, -x);
}
VONK_FLAT_MAP(both_signs, int64_t, int64_t);
static bool copy(char *state, vonk_rows *in, vonk_out_Pair out) {
    (void)state;
    const Pair *pair = NULL;
    for (int i = 0; i < BATCH && (pair = vonk_next_Pair(in)); i++) vonk_emit_Pair(out, *pair);
    return pair != NULL;
}
VONK_PARTITIONS(copy, Pair, Pair, char);
static void check(Pair pair) {
    if (pair.value < 0) vonk_fail("a value is negative");
}
VONK_FOREACH(check, Pair);

/* Expands to a function `time_NAME(inputs in)` that runs one job. */
#define TRANSFORMATION(name, ...) \
    static void time_##name(inputs in) { count_of(vonk_##name(in.pairs, __VA_ARGS__)); }
#define UNARY(name) \
    static void time_##name(inputs in) { count_of(vonk_##name(in.pairs)); }
#define READER(name, call)                 \
    static void time_##name(inputs in) {   \
        vonk_rows *rows;                   \
        must(call);                        \
        while (vonk_next_Pair(rows)) {     \
        }                                  \
        must(vonk_rows_close(rows, NULL)); \
    }

TRANSFORMATION(map, swap_fn())
TRANSFORMATION(map_values, next_fn())
TRANSFORMATION(filter, is_even_fn())
TRANSFORMATION(flat_map, both_ways_fn())
TRANSFORMATION(flat_map_values, both_signs_fn())
TRANSFORMATION(map_partitions, copy_fn(), false)
TRANSFORMATION(sample, false, 0.5, 1)
TRANSFORMATION(union, in.unique)
TRANSFORMATION(coalesce, 2)
TRANSFORMATION(zip, in.pairs)
TRANSFORMATION(cartesian, in.few)
TRANSFORMATION(reduce_by_key, add_fn(), VONK_AUTO)
TRANSFORMATION(combine_by_key, next_fn(), add_fn(), add_fn(), VONK_AUTO)
TRANSFORMATION(aggregate_by_key, vonk_ref_int64_t(&(int64_t){0}), add_fn(), add_fn(), VONK_AUTO)
TRANSFORMATION(group_by_key, VONK_AUTO)
TRANSFORMATION(cogroup, in.unique, VONK_AUTO)
TRANSFORMATION(join, in.unique, VONK_AUTO)
TRANSFORMATION(left_outer_join, in.unique, VONK_AUTO)
TRANSFORMATION(right_outer_join, in.unique, VONK_AUTO)
TRANSFORMATION(full_outer_join, in.unique, VONK_AUTO)
TRANSFORMATION(subtract_by_key, in.unique, VONK_AUTO)
TRANSFORMATION(distinct, VONK_AUTO)
TRANSFORMATION(intersection, in.unique, VONK_AUTO)
TRANSFORMATION(subtract, in.unique, VONK_AUTO)
TRANSFORMATION(partition_by, vonk_hashed(PARTITIONS))
TRANSFORMATION(repartition, PARTITIONS)
TRANSFORMATION(sort_by_key, VONK_ASCENDING, 0)
TRANSFORMATION(repartition_and_sort_within_partitions, vonk_hashed(PARTITIONS), VONK_ASCENDING)
UNARY(keys)
UNARY(values)
UNARY(zip_with_index)
READER(collect, vonk_collect(in.pairs, &rows, NULL))
READER(to_local_iterator, vonk_to_local_iterator(in.pairs, &rows, NULL))
READER(top, vonk_top(in.pairs, 100, &rows, NULL))
READER(count_by_key, vonk_count_by_key(in.pairs, &rows, NULL))

static void time_count(inputs in) { count_of(in.pairs); }
static void time_cache(inputs in) { count_of(vonk_cache(vonk_map(in.pairs, swap_fn()))); }
static void time_foreach(inputs in) { must(vonk_foreach(in.pairs, check_fn(), NULL)); }
static void time_fold(inputs in) {
    must(vonk_fold(vonk_values(in.pairs), add_fn(), vonk_ref_int64_t(&(int64_t){0}), NULL));
}
static void time_lookup(inputs in) {
    vonk_rows *rows;
    must(vonk_lookup(in.pairs, vonk_ref_int64_t(&(int64_t){0}), &rows, NULL));
    must(vonk_rows_close(rows, NULL));
}

#define ROW(name) \
    { #name, time_##name }
/* clang-format off */
static const struct {
    const char *name;
    void (*run)(inputs in);
} operators[] = {
    ROW(count), ROW(foreach), ROW(fold), ROW(lookup), ROW(top), ROW(collect), ROW(to_local_iterator), ROW(count_by_key),
    ROW(map), ROW(map_values), ROW(filter), ROW(flat_map), ROW(flat_map_values), ROW(map_partitions), ROW(keys),
    ROW(values), ROW(sample), ROW(union), ROW(coalesce), ROW(zip), ROW(zip_with_index), ROW(cartesian), ROW(cache),
    ROW(reduce_by_key), ROW(combine_by_key), ROW(aggregate_by_key), ROW(group_by_key), ROW(cogroup), ROW(join),
    ROW(left_outer_join), ROW(right_outer_join), ROW(full_outer_join), ROW(subtract_by_key), ROW(distinct),
    ROW(intersection), ROW(subtract), ROW(partition_by), ROW(repartition), ROW(sort_by_key),
    ROW(repartition_and_sort_within_partitions),
};
/* clang-format on */

static inputs make_inputs(vonk_ctx *ctx, int64_t count) {
    return (inputs){.pairs = cached_pairs(ctx, count, count / 4, PARTITIONS),
                    .unique = cached_pairs(ctx, count / 4, count / 4, PARTITIONS),
                    .few = cached_pairs(ctx, 4, 4, 1)};
}

static double best_seconds(vonk_ctx *ctx, void (*run)(inputs in), inputs in, int runs) {
    double best = INFINITY;
    vonk_marker mark = vonk_mark(ctx);
    while (runs--) {
        double start = now_seconds();
        run(in);
        vonk_release_since(mark, NULL);
        best = fmin(best, now_seconds() - start);
    }
    return best;
}

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    inputs small = make_inputs(ctx, SMALL), large = make_inputs(ctx, LARGE);
    printf("Operator\tns a record, of %d\tns a record, of %d\n", SMALL, LARGE);
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        bool wanted = argc == 1;
        for (int arg = 1; arg < argc; arg++) wanted |= strcmp(argv[arg], operators[i].name) == 0;
        if (!wanted) continue;
        double few = best_seconds(ctx, operators[i].run, small, 20);
        double many = best_seconds(ctx, operators[i].run, large, 3);
        printf("%s\t%.1f\t%.1f\n", operators[i].name, few / SMALL * 1e9, many / LARGE * 1e9);
    }
    vonk_stop(ctx);
    return 0;
}
