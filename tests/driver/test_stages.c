/* Which jobs and stages each action and operator gives, as the listener hears them. */
#include "driver/fixture.h"

static void ignore(int64_t x) { (void)x; }
static void ignore_all(vonk_rows *rows) { (void)rows; }
static int64_t same(int64_t x) { return x; }
static Pair same_pair(Pair p) { return p; }
static bool at_least(int64_t x, int64_t least) { return x >= least; }
static bool any(Pair p) { return (void)p, true; }
static void twice(int64_t x, vonk_out_int64_t out) { vonk_emit_int64_t(out, x), vonk_emit_int64_t(out, x); }
static bool copy(bool *unused, vonk_rows *in, vonk_out_Pair out) {
    for (const Pair *p; (p = vonk_next_Pair(in));) vonk_emit_Pair(out, *p);
    return *unused;
}
static int64_t shifted(int64_t key, int64_t by) { return key + by; }
static int64_t append_digit(int64_t number, int64_t digit) { return number * 10 + digit; }
VONK_FOREACH(ignore, int64_t);
VONK_FOREACH_PARTITION(ignore_all, int64_t);
VONK_MAP(same, int64_t, int64_t);
VONK_MAP(same_pair, Pair, Pair);
VONK_FILTER_ENV(at_least, int64_t, int64_t);
VONK_FILTER(any, Pair);
VONK_FLAT_MAP(twice, int64_t, int64_t);
VONK_PARTITIONS(copy, Pair, Pair, bool);
VONK_MAP_ENV(shifted, int64_t, int64_t, int64_t);
VONK_REDUCE(append_digit, int64_t);

#define expect_stages(rdd, wanted) (assert_true(count_of(rdd) >= 0), expect_trace(wanted))

static void each_action_is_one_job(void **state) {
    vonk_rdd *ints = numbers(*state, 6, 3);
    vonk_zip_with_index(vonk_sort_by_key(ints, VONK_ASCENDING, 2));
    expect_trace("");
    vonk_rows *rows = NULL;
    int64_t sum = 0;
    expect_ok(vonk_foreach(ints, ignore_fn(), &err));
    expect_ok(vonk_foreach_partition(ints, ignore_all_fn(), &err));
    expect_ok(vonk_reduce(ints, adding(), vonk_ref_int64_t(&sum), &err));
    assert_int_equal(sum, 15);
    sum = 100;
    expect_ok(vonk_fold(ints, adding(), vonk_ref_int64_t(&sum), &err));
    assert_int_equal(sum, 415);
    expect_ok(vonk_top(ints, 2, &rows, &err));
    assert_string_equal(text_of(rows), "5 4");
    expect_ok(vonk_collect(ints, &rows, &err));
    assert_string_equal(text_of(rows), "0 1 2 3 4 5");
    expect_trace("J R3 J R3 J R3 J R3 J R3 J R3");

    vonk_job *job = vonk_submit(ints, (int64_t[]){2, 0}, 2);
    assert_int_equal(vonk_job_id(job), 6);
    assert_string_equal(text_of(vonk_job_rows(job)), "4 5 0 1");
    assert_null(vonk_job_rows(job));
    vonk_job_free(job);
    expect_trace("J R2");
}

static void results_merge_in_partition_order(void **state) {
    vonk_rdd *late_first = vonk_union(behind_gate(vonk_filter(numbers(*state, 8, 1), at_least_fn(7)), 0),
                                      behind_gate(numbers(*state, 4, 4), 1));
    open_gate(1);
    vonk_job *job = vonk_reduce_async(late_first, append_digit_fn());
    await_arrivals(1, 4);
    open_gate(0);
    assert_string_equal(text_of(vonk_job_rows(job)), "70123");
    vonk_job_free(job);
}

static void take_reads_more_and_more(void **state) {
    vonk_rdd *ints = numbers(*state, 1000, 100);
    vonk_rows *rows = NULL;
    expect_ok(vonk_take(ints, 0, &rows, &err));
    assert_string_equal(text_of(rows), "");
    expect_ok(vonk_take(ints, 3, &rows, &err));
    assert_string_equal(text_of(rows), "0 1 2");
    expect_trace("J R1");
    expect_ok(vonk_take(ints, 100, NULL, &err));
    expect_trace("J R1 J R4 J R10");
    expect_ok(vonk_take(vonk_filter(ints, at_least_fn(997)), 2, &rows, &err));
    assert_string_equal(text_of(rows), "997 998");
    expect_trace("J R1 J R4 J R20 J R75");
}

static void take_fills_a_cache_on_every_core_unless_that_would_show(void **state) {
    vonk_rdd *cached = vonk_cache(counted(numbers(*state, 8, 4)));
    vonk_rows *rows = NULL;
    for (int time = 0; time < 2; time++) {
        expect_ok(vonk_take(vonk_map(cached, same_fn()), 2, &rows, &err));
        assert_string_equal(text_of(rows), "0 1");
    }
    expect_trace("J R2 J R1");
    assert_int_equal(count_of(cached), 8);
    assert_int_equal(computed, 8);
    expect_trace("J R4");

    expect_ok(vonk_take(vonk_cache(failing_at(numbers(*state, 8, 4), 3, 9)), 2, &rows, &err));
    assert_string_equal(text_of(rows), "0 1");
    expect_trace("J R2 J R1");
    expect_error(vonk_take(vonk_cache(failing_at(numbers(*state, 8, 4), 3, 9)), 3, &rows, &err), VONK_ETASK, "over 3");
    expect_trace("J R2 J R1 J R1");
    vonk_rdd *late = vonk_cache(vonk_filter(failing_at(numbers(*state, 12, 12), 5, 9), at_least_fn(4)));
    expect_ok(vonk_take(late, 1, &rows, &err));
    assert_string_equal(text_of(rows), "4");
    expect_trace("J R2 J R8 J R1 J R4");

    vonk_accumulator(*state, vonk_ref_int64_t(&(int64_t){0}), adding());
    expect_ok(vonk_take(vonk_cache(numbers(*state, 8, 4)), 2, NULL, &err));
    expect_trace("J R1");
}

static void unions_nest_with_empty_and_cached_parts(void **state) {
    vonk_rdd *none = vonk_prune_partitions(numbers(*state, 1, 1), at_least_fn(1));
    vonk_rdd *inner = vonk_cache(vonk_union_all((vonk_rdd *[]){none, counted(numbers(*state, 2, 2)), none}, 3));
    vonk_rdd *middle = vonk_union_all((vonk_rdd *[]){numbers(*state, 3, 1), none, none, inner}, 4);
    for (int time = 0; time < 2; time++) {
        vonk_rows *rows = NULL;
        expect_ok(vonk_collect(vonk_union(numbers(*state, 1, 2), vonk_union(middle, none)), &rows, &err));
        assert_string_equal(text_of(rows), "0 0 1 2 0 1");
    }
    assert_int_equal(computed, 2);
}

static void an_iterator_runs_a_job_as_it_reaches_each_partition(void **state) {
    vonk_rows *rows = NULL;
    expect_ok(
        vonk_to_local_iterator(failing_at(vonk_filter(numbers(*state, 4, 4), at_least_fn(1)), 3, 1), &rows, &err));
    expect_trace("");
    assert_int_equal(*vonk_next_int64_t(rows), 1);
    expect_trace("J R1 J R1");
    assert_int_equal(*vonk_next_int64_t(rows), 2);
    assert_null(vonk_next_int64_t(rows));
    assert_null(vonk_next_int64_t(rows));
    expect_error(vonk_rows_close(rows, &err), VONK_ETASK, "stumbled over 3");
}

static void narrow_operators_make_one_stage(void **state) {
    vonk_rdd *keyed = pairs(*state, 9, 4, 3);
    vonk_rdd *chain = vonk_map_partitions(vonk_filter(vonk_map_values(keyed, same_fn()), any_fn()), copy_fn(), false);
    expect_stages(vonk_flat_map(vonk_values(chain), twice_fn()), "J R3");
    expect_stages(vonk_union(keyed, keyed), "J R6");
    expect_stages(vonk_prune_partitions(keyed, at_least_fn(1)), "J R2");
    expect_stages(vonk_prune_partitions(keyed, at_least_fn(3)), "J");
    expect_stages(vonk_coalesce(keyed, 2), "J R2");
    expect_stages(vonk_coalesce(keyed, 9), "J R3");
    expect_stages(vonk_cartesian(vonk_zip(keyed, keyed), keyed), "J R9");
}

static void wide_operators_cut_stages(void **state) {
    vonk_rdd *a = pairs(*state, 9, 4, 3), *b = pairs(*state, 9, 4, 2);
    expect_stages(vonk_reduce_by_key(a, adding(), VONK_AUTO), "J M3 R3");
    expect_stages(vonk_combine_by_key(a, same_fn(), adding(), adding(), vonk_hashed(2)), "J M3 R2");
    expect_stages(vonk_group_by_key(a, VONK_AUTO), "J M3 R3");
    expect_stages(vonk_distinct(a, VONK_AUTO), "J M3 R3");
    expect_stages(vonk_repartition(a, 7), "J M3 R7");
    expect_stages(vonk_join(a, b, VONK_AUTO), "J M3 M2 R5");
    expect_stages(vonk_left_outer_join(a, b, vonk_hashed(4)), "J M3 M2 R4");
    expect_stages(vonk_intersection(a, b, VONK_AUTO), "J M3 M2 R5");
    expect_stages(vonk_group_with((vonk_rdd *[]){a, b, a}, 3, VONK_AUTO), "J M3 M2 M3 R8");
    expect_stages(vonk_zip_with_index(a), "J M3 M1 R3");
    expect_stages(vonk_sort_by_key(a, VONK_ASCENDING, 2), "J M3 M1 M3 R2");

    vonk_ctx *ctx = OPEN("spark.default.parallelism", "6");
    expect_stages(vonk_group_by_key(pairs(ctx, 9, 4, 3), VONK_AUTO), "J M3 R6");
    vonk_stop(ctx);
}

static void placed_data_is_not_shuffled_again(void **state) {
    vonk_rdd *loose = pairs(*state, 9, 4, 3), *placed = vonk_partition_by(loose, vonk_hashed(4));
    expect_stages(placed, "J M3 R4");
    vonk_rdd *kept = vonk_flat_map_values(vonk_filter(vonk_map_values(placed, same_fn()), any_fn()), twice_fn());
    kept = vonk_union(vonk_map_partitions(kept, copy_fn(), true), placed);
    expect_stages(vonk_join(vonk_reduce_by_key(kept, adding(), vonk_hashed(4)), placed, VONK_AUTO), "J R4");
    expect_stages(vonk_group_by_key(vonk_distinct(placed, VONK_AUTO), VONK_AUTO), "J R4");
    expect_stages(vonk_join(loose, placed, VONK_AUTO), "J M3 R4");
    expect_stages(vonk_group_by_key(placed, vonk_hashed(5)), "J M4 R5");
    expect_stages(vonk_group_by_key(vonk_map(placed, same_pair_fn()), vonk_hashed(4)), "J M4 R4");
    /* Placing whole records is not placing keys. */
    expect_stages(vonk_group_by_key(vonk_distinct(loose, vonk_hashed(4)), vonk_hashed(4)), "J M3 M4 R4");
    expect_stages(vonk_intersection(placed, loose, vonk_hashed(4)), "J M4 M3 R4");

    vonk_rdd *custom = vonk_partition_by(loose, vonk_custom(2, shifted_fn(1)));
    expect_stages(vonk_group_by_key(custom, vonk_custom(2, shifted_fn(1))), "J M3 R2");
    expect_stages(vonk_group_by_key(custom, vonk_custom(2, shifted_fn(2))), "J M2 R2");
}

static void lookup_computes_one_partition(void **state) {
    vonk_rdd *loose = pairs(*state, 100, 50, 3);
    vonk_rdd *kinds[] = {
        vonk_partition_by(loose, vonk_hashed(5)), vonk_partition_by(loose, vonk_custom(5, shifted_fn(-9))),
        vonk_sort_by_key(loose, VONK_ASCENDING, 5), vonk_filter(vonk_sort_by_key(loose, VONK_DESCENDING, 5), any_fn())};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        for (int64_t key = -1; key <= 50; key++) {
            vonk_rows *rows = NULL;
            char wanted[50] = "";
            if (key >= 0 && key < 50) (void)snprintf(wanted, sizeof wanted, "%d %d", (int)key, (int)key + 50);
            memset(&heard, 0, sizeof heard);
            expect_ok(vonk_lookup(kinds[i], vonk_ref_int64_t(&key), &rows, &err));
            assert_string_equal(text_of(rows), wanted);
            if (key >= 0) expect_trace("J R1");
        }
    }
    expect_ok(vonk_lookup(loose, vonk_ref_int64_t(&(int64_t){1}), NULL, &err));
    expect_trace("J R3");
}

/* Sampling again could give other bounds, and so the wrong partition. */
static void lookup_reads_the_bounds_that_the_sort_used(void **state) {
    vonk_rdd *sorted = vonk_sort_by_key(pairs(*state, 100, 50, 3), VONK_ASCENDING, 5);
    expect_stages(sorted, "J M3 M1 M3 R5");
    expect_ok(vonk_lookup(sorted, vonk_ref_int64_t(&(int64_t){1}), NULL, &err));
    expect_trace("J R1 J R1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(each_action_is_one_job),
        WITH_CONTEXT(results_merge_in_partition_order),
        WITH_CONTEXT(take_reads_more_and_more),
        WITH_CONTEXT(take_fills_a_cache_on_every_core_unless_that_would_show),
        WITH_CONTEXT(unions_nest_with_empty_and_cached_parts),
        WITH_CONTEXT(an_iterator_runs_a_job_as_it_reaches_each_partition),
        WITH_CONTEXT(narrow_operators_make_one_stage),
        WITH_CONTEXT(wide_operators_cut_stages),
        WITH_CONTEXT(placed_data_is_not_shuffled_again),
        WITH_CONTEXT(lookup_computes_one_partition),
        WITH_CONTEXT(lookup_reads_the_bounds_that_the_sort_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
