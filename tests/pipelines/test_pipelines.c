#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "dataset.h"
#include "support/testing.h"

enum { LONGEST_TYPE_NAME = 48, MOST_PARTITIONS = 200 };

typedef struct {
    const char *memory;
    size_t collectable_bytes, least_records, most_records, most_steps;
    uint64_t seeds;
} regime;

static const step *random_step(trial *t, const step *steps) {
    size_t count = 0;
    while (steps[count].name) count++;
    return &steps[below(t, count)];
}

static const vonk_type *random_pair_type(trial *t) {
    const vonk_type *key = random_type(&t->random, 2);
    return pair_type(key, random_type(&t->random, 2));
}

static dataset take_step(trial *t, const step *next, dataset in) {
    if (strlen(in.type->name) > LONGEST_TYPE_NAME || (next->needs_pairs && !is_pair(in.type))) {
        dataset pairs = mapped(in, REMAKE, random_function(t, in.type, random_pair_type(t)));
        tell(t, "map", &pairs);
        if (pairs.rows.too_large) return in;
        in = pairs;
    }
    size_t told = strlen(t->story);
    tell(t, next->name, NULL);
    size_t begun = strlen(t->story);
    dataset out = next->apply(t, in);
    expect_ok(t, vonk_check(out.rdd, NULL));
    if (strlen(t->story) == begun) t->story[told] = '\0';
    tell(t, next->name, &out);
    return out.rows.too_large || vonk_partition_count(out.rdd) > MOST_PARTITIONS ? in : out;
}

static void start(trial *t, const regime *limits, uint64_t seed) {
    char master[64], memory[64], parallelism[64];
    snprintf(master, sizeof master, "local[%zu]", 1 + below(t, 4));
    if (getenv("VONK_TEST_MASTER")) snprintf(master, sizeof master, "%s", getenv("VONK_TEST_MASTER"));
    snprintf(memory, sizeof memory, "vonk.memory=%s", limits->memory);
    snprintf(parallelism, sizeof parallelism, "spark.default.parallelism=%zu", 1 + below(t, 6));
    char *argv[] = {"test_pipelines", "--master", master, "--conf", memory, "--conf", parallelism, NULL};
    int argc = coin(t) ? 7 : 5;
    argv[argc] = NULL;
    snprintf(t->story, sizeof t->story, "VONK_TEST_SEED=%" PRIu64 ": %s, %s, %" PRIu64 " keys%s\n", seed, master,
             memory, t->keys, t->skewed ? ", skewed" : "");
    prepare_functions();
    t->ctx = vonk_start(&argc, argv);
    expect_ok(t, vonk_set_checkpoint_dir(t->ctx, new_path(t), NULL));
}

static trial current;

static void run_pipeline(const regime *limits, uint64_t seed) {
    trial *t = &current;
    *t = (trial){.random = vonk_mix(seed), .collectable_bytes = limits->collectable_bytes, .dir = make_temp_dir()};
    t->records = limits->least_records + below(t, below(t, limits->most_records - limits->least_records) + 1);
    t->keys = 1 + below(t, coin(t) ? 4 * t->records + 1 : t->records / 8 + 2);
    t->skewed = !below(t, 3);
    start(t, limits, seed);

    vonk_marker mark = vonk_mark(t->ctx);
    dataset data = new_source(t, random_pair_type(t), t->records);
    for (size_t left = 1 + below(t, limits->most_steps); left; left--) {
        const step *const kinds[] = {narrow_steps, narrow_steps, wide_steps, wide_steps, wide_steps, action_steps};
        data = take_step(t, random_step(t, kinds[below(t, VONK_LENGTH(kinds))]), data);
        if (coin(t)) vonk_release_since(mark, data.rdd);
    }
    data = take_step(t, random_step(t, action_steps), data);
    pin(t, &data);
}

static int end_pipeline(void **state) {
    (void)state;
    if (current.ctx) vonk_stop(current.ctx);
    if (current.dir) remove_temp_dir(current.dir);
    current = (trial){0};
    free_scratch();
    return 0;
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void run_pipelines(regime limits) {
#ifdef __SANITIZE_THREAD__
    limits.seeds /= 4;
#endif
    uint64_t first = number_from("VONK_TEST_SEED", 0), end = first + number_from("VONK_TEST_SEEDS", limits.seeds);
    for (uint64_t seed = first; seed < end; seed++) {
        run_pipeline(&limits, seed);
        end_pipeline(NULL);
    }
}

static void few_records_and_many_steps(void **state) {
    (void)state;
    run_pipelines((regime){"512m", 64 * VONK_MIB, 0, 200, 10, 600});
}

static void many_batches_in_memory(void **state) {
    (void)state;
    run_pipelines((regime){"2g", 64 * VONK_MIB, 2000, 30000, 4, 30});
}

static void more_than_fits_in_memory(void **state) {
    (void)state;
    run_pipelines((regime){"1m", 128 * VONK_KIB, 10000, 40000, 4, 40});
}

/* A sanitizer ends the process without passing through give_up. */
VONK_API void __sanitizer_report_error_summary(const char *summary) { /* NOLINT(bugprone-reserved-identifier) */
    fprintf(stderr, "%s\n%s", summary, current.story);
}

int main(int argc, char **argv) {
    prepare_functions();
    vonk_stop(vonk_start(&argc, argv)); /* an executor process gets no further */
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(few_records_and_many_steps, end_pipeline),
        cmocka_unit_test_teardown(many_batches_in_memory, end_pipeline),
        cmocka_unit_test_teardown(more_than_fits_in_memory, end_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
