/* Jobs with next to no data, so that only the engine's own costs are left. Prints one figure with its unit. */
#include <stdio.h>
#include <string.h>

#include "timing.h"

enum { MANY = 10000, FEW = 100 };

static vonk_rdd *pairs(vonk_ctx *ctx, int64_t count, int64_t partitions) {
    static Pair records[MANY];
    for (int64_t i = 0; i < count; i++) records[i] = (Pair){i, 1};
    return vonk_parallelize(ctx, vonk_span_Pair(records, (size_t)count), partitions);
}

static void expect_count(vonk_rdd *rdd, int64_t count) {
    if (count_of(rdd) == count) return;
    fputs("scheduling: a job gave the wrong count\n", stderr);
    exit(1);
}

static void empty_tasks(vonk_ctx *ctx) {
    const int64_t tasks = 200000;
    vonk_rdd *nothing = pairs(ctx, 0, tasks);
    double start = now_seconds();
    expect_count(nothing, 0);
    printf("%.0f a second\n", (double)tasks / (now_seconds() - start));
}

static void two_stages(vonk_ctx *ctx) {
    const int jobs = 2000;
    vonk_marker mark = vonk_mark(ctx);
    double start = now_seconds();
    for (int job = 0; job < jobs; job++) {
        expect_count(vonk_reduce_by_key(pairs(ctx, FEW, 2), add_fn(), VONK_AUTO), FEW);
        vonk_release_since(mark, NULL);
    }
    printf("%.0f µs\n", (now_seconds() - start) / jobs * 1e6);
}

static void tiny_jobs(vonk_ctx *ctx) {
    vonk_rdd *few = pairs(ctx, FEW, 2);
    double start = now_seconds();
    for (int job = 0; job < MANY; job++) expect_count(few, FEW);
    printf("%.1f µs\n", (now_seconds() - start) / MANY * 1e6);
}

/* As an iterative program does, to see whether it has converged. */
static void action_each_round(vonk_ctx *ctx) {
    vonk_marker mark = vonk_mark(ctx);
    double start = now_seconds();
    vonk_rdd *rdd = pairs(ctx, FEW, 2);
    for (int round = 0; round < MANY / 2; round++) {
        rdd = vonk_repartition(rdd, 2);
        vonk_release_since(mark, rdd);
        expect_count(rdd, FEW);
    }
    printf("%.2f s\n", now_seconds() - start);
}

static void chained_shuffles(vonk_ctx *ctx) {
    vonk_marker mark = vonk_mark(ctx);
    double start = now_seconds();
    vonk_rdd *rdd = pairs(ctx, FEW, 2);
    for (int i = 0; i < MANY; i++) rdd = vonk_repartition(rdd, 2);
    vonk_release_since(mark, rdd);
    expect_count(rdd, FEW);
    printf("%.2f s\n", now_seconds() - start);
}

static void wide_shuffle(vonk_ctx *ctx) {
    double start = now_seconds();
    expect_count(vonk_reduce_by_key(pairs(ctx, MANY, MANY), add_fn(), vonk_hashed(MANY)), MANY);
    printf("%.2f s\n", now_seconds() - start);
}

static const struct {
    const char *name;
    void (*run)(vonk_ctx *ctx);
} tests[] = {{"empty-tasks", empty_tasks},
             {"two-stages", two_stages},
             {"tiny-jobs", tiny_jobs},
             {"action-each-round", action_each_round},
             {"chained-shuffles", chained_shuffles},
             {"wide-shuffle", wide_shuffle}};

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; i++) {
        if (strcmp(argv[1], tests[i].name) != 0) continue;
        expect_count(pairs(ctx, FEW, FEW), FEW); /* starts the threads or processes */
        tests[i].run(ctx);
        vonk_stop(ctx);
        return 0;
    }
    return vonk_usage(ctx,
                      "scheduling empty-tasks|two-stages|tiny-jobs|action-each-round|chained-shuffles|wide-shuffle");
}
