/* Jobs that press on the engine's limits, for test_resources.py. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <vonk.h>

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));

static void count_up(int64_t first, vonk_out_Pair out) {
    for (int64_t i = 0; i < 1000; i++) vonk_emit_Pair(out, (Pair){first * 1000 + i, 0});
}
VONK_FLAT_MAP(count_up, int64_t, Pair);

static vonk_rdd *thousands_of_pairs(vonk_ctx *ctx, size_t thousands) {
    static int64_t firsts[20000];
    for (size_t i = 0; i < thousands; i++) firsts[i] = (int64_t)i;
    return vonk_flat_map(vonk_parallelize(ctx, vonk_span_int64_t(firsts, thousands), 4), count_up_fn());
}

static Pair advance(Pair pair) { return (Pair){pair.key + 1, pair.value + 1}; }
VONK_MAP(advance, Pair, Pair);

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

/* If nothing were freed, the shuffles and cached partitions of all rounds would come to 640 MB. */
static vonk_status loop(vonk_ctx *ctx) {
    enum { ROUNDS = 1000, THOUSANDS = 20 };
    vonk_marker mark = vonk_mark(ctx);
    vonk_rdd *pairs = thousands_of_pairs(ctx, THOUSANDS);
    for (int64_t round = 1; round <= ROUNDS; round++) {
        vonk_rdd *next = vonk_cache(vonk_reduce_by_key(vonk_map(pairs, advance_fn()), add_fn(), VONK_AUTO));
        int64_t sum = 0;
        vonk_status status = vonk_fold(vonk_values(next), add_fn(), vonk_ref_int64_t(&sum), NULL);
        if (status || sum != round * THOUSANDS * 1000) return status ? status : VONK_ETASK;
        vonk_release_since(mark, pairs = next);
    }
    return VONK_OK;
}

static vonk_status collect(vonk_ctx *ctx) {
    vonk_rows *rows;
    return vonk_collect(thousands_of_pairs(ctx, 20000), &rows, NULL);
}

static bool wait_halfway(Pair pair) {
    if (pair.key != 250000) return true;
    puts("saving");
    fflush(stdout);
    while (!vonk_cancelled()) usleep(1000);
    return true;
}
VONK_FILTER(wait_halfway, Pair);

/* Spills, writes some of its output, says so, and waits to be killed. */
static vonk_status hang(vonk_ctx *ctx, const char *output) {
    vonk_rdd *sorted = vonk_sort_by_key(thousands_of_pairs(ctx, 500), VONK_ASCENDING, 3);
    return vonk_save_as_text_file(vonk_filter(sorted, wait_halfway_fn()), output, NULL);
}

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    vonk_status status;
    if (argc == 2 && strcmp(argv[1], "loop") == 0)
        status = loop(ctx);
    else if (argc == 2 && strcmp(argv[1], "collect") == 0)
        status = collect(ctx);
    else if (argc == 3 && strcmp(argv[1], "hang") == 0)
        status = hang(ctx, argv[2]);
    else
        return vonk_usage(ctx, "limits loop | collect | hang OUTPUT_DIR");
    vonk_stop(ctx);
    return status;
}
