/* What is kept and what is freed: caches, checkpoints, loops and very long lineages. */
#include "driver/fixture.h"

#include "driver/handles.h"

static size_t used_bytes(const vonk_ctx *ctx) { return vonk_memory_used(ctx->host.memory); }

static void a_cache_lasts_until_unpersist_or_the_last_reference(void **state) {
    (void)state;
    vonk_ctx *ctx = OPEN("spark.master", "local");
    vonk_rdd *source = numbers(ctx, 100000, 2), *cached = vonk_cache(counted(source)), *child = vonk_keys(cached);
    size_t empty = used_bytes(ctx) + 4096;
    assert_int_equal(count_of(cached) + count_of(child), 200000);
    assert_int_equal(computed, 100000);
    assert_true(used_bytes(ctx) > empty + 700000);
    vonk_unpersist(cached);
    assert_true(used_bytes(ctx) < empty);

    assert_int_equal(count_of(vonk_cache(cached)), 100000);
    vonk_release(cached);
    assert_int_equal(count_of(child), 100000);
    assert_int_equal(computed, 200000);
    vonk_release(child);
    assert_true(used_bytes(ctx) < empty);
    vonk_stop(ctx);
}

static size_t most_used;
static int64_t note_memory(int64_t x, uint64_t ctx) {
    most_used = vonk_max(most_used, used_bytes((const vonk_ctx *)(uintptr_t)ctx));
    return x;
}
VONK_MAP_ENV(note_memory, int64_t, int64_t, uint64_t);

/* The most memory in use during a loop of shuffles, with an action in every round or only at the end. */
static size_t peak_of_loop(int rounds, bool acts) {
    vonk_ctx *ctx = OPEN("spark.master", "local");
    vonk_rdd *ints = numbers(ctx, 2000, 2);
    vonk_marker mark = vonk_mark(ctx);
    most_used = 0;
    for (int i = 0; i < rounds; i++) {
        ints = vonk_repartition(ints, 2);
        if (acts) assert_int_equal(count_of(vonk_cache(vonk_keys(ints))), 2000);
        vonk_release_since(mark, ints);
    }
    assert_int_equal(count_of(vonk_map(ints, note_memory_fn((uintptr_t)ctx))), 2000);
    vonk_stop(ctx);
    return most_used;
}

static void a_loop_runs_in_flat_memory(void **state) {
    (void)state;
    assert_true(peak_of_loop(1000, false) < 2 * peak_of_loop(3, false));
    assert_true(peak_of_loop(300, true) < 2 * peak_of_loop(3, true));
}

static void a_checkpoint_frees_the_lineage_and_goes_with_its_rdd(void **state) {
    vonk_ctx *ctx = *state;
    char *dir = make_temp_dir(), own[4096];
    (void)snprintf(own, sizeof own, "%s/%s", dir, vonk_get_setting(ctx, "spark.app.id"));
    expect_ok(vonk_set_checkpoint_dir(ctx, dir, &err));
    vonk_marker mark = vonk_mark(ctx);
    vonk_rdd *source = numbers(ctx, 100000, 3);
    vonk_rdd *placed = vonk_checkpoint(vonk_partition_by(counted(source), vonk_hashed(4)));
    assert_int_equal(count_of(source), 100000);
    assert_int_equal(count_dir_entries(own), 0);
    expect_trace("J R3");

    assert_int_equal(count_of(vonk_keys(placed)), 100000);
    expect_trace("J M3 R4 J R4");
    assert_int_equal(count_dir_entries(own), 1);
    vonk_release_since(mark, placed);
    assert_int_equal(count_of(vonk_distinct(vonk_checkpoint(placed), vonk_hashed(4))), 100000);
    expect_trace("J R4");
    assert_int_equal(computed, 100000);

    vonk_stop(ctx);
    assert_int_equal(count_dir_entries(dir), 0);
    ctx = *state = OPEN("spark.checkpoint.dir", dir, "spark.master", "local");
    (void)snprintf(own, sizeof own, "%s/%s", dir, vonk_get_setting(ctx, "spark.app.id"));
    mark = vonk_mark(ctx);
    vonk_rdd *ints = numbers(ctx, 100000, 2);
    for (int i = 0; i < 20; i++) {
        ints = vonk_checkpoint(vonk_repartition(ints, 2));
        vonk_release_since(mark, ints);
        assert_int_equal(count_of(ints), 100000);
        /* The task's thread frees things after it has released the action, but before it runs another task. */
        assert_int_equal(count_of(ints), 100000);
        assert_int_equal(count_dir_entries(own), 1);
        assert_true(used_bytes(ctx) < 100000);
    }
    remove_temp_dir(dir);
}

static void a_failed_checkpoint_fails_the_action_and_is_tried_again(void **state) {
    vonk_ctx *ctx = *state;
    char *dir = make_temp_dir();
    expect_ok(vonk_set_checkpoint_dir(ctx, VONK_SOURCE_DIR "/LICENSE", &err));
    vonk_rdd *marked = vonk_checkpoint(counted(numbers(ctx, 5, 7)));
    expect_error(vonk_count(marked, &(int64_t){0}, &err), VONK_EIO, "checkpoint");
    expect_ok(vonk_set_checkpoint_dir(ctx, dir, &err));
    vonk_rows *rows = NULL;
    for (int i = 0; i < 2; i++) {
        expect_ok(vonk_collect(marked, &rows, &err));
        assert_string_equal(text_of(rows), "0 1 2 3 4");
    }
    assert_int_equal(computed, 15);
    assert_int_equal(count_of(vonk_checkpoint(vonk_union_all(&marked, 1))), 5);
    remove_temp_dir(dir);
}

static void long_lineages_need_no_deep_stack(void **state) {
    vonk_ctx *ctx = *state;
    vonk_listen(ctx, NULL, NULL);
    vonk_marker mark = vonk_mark(ctx);
    vonk_rdd *chain = numbers(ctx, 3, 1);
    for (int i = 0; i < 10000; i++) chain = vonk_repartition(chain, 1);
    vonk_release_since(mark, chain);
    assert_int_equal(count_of(chain), 3);

    for (int i = 0; i < VONK_MAX_DEPTH; i++) {
        chain = counted(chain);
        vonk_release_since(mark, chain);
        /* ThreadSanitizer cannot follow calls as deep as the limit. */
        if (i == 1000) assert_int_equal(count_of(chain), 3);
    }
    expect_ok(vonk_check(chain, &err));
    expect_error(vonk_check(counted(chain), &err), VONK_ELIMIT, "narrow operators in a row");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_lasts_until_unpersist_or_the_last_reference),
        cmocka_unit_test(a_loop_runs_in_flat_memory),
        WITH_CONTEXT(a_checkpoint_frees_the_lineage_and_goes_with_its_rdd),
        WITH_CONTEXT(a_failed_checkpoint_fails_the_action_and_is_tried_again),
        WITH_CONTEXT(long_lineages_need_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
