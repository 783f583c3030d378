#include "driver/fixture.h"

VONK_RECORD(Named, (vonk_str, name), (double, weight));

static Named name(int64_t x) { return (Named){{"x", 1}, (double)x}; }
enum { HALVE_LINE = __LINE__ + 2 };
static double halve(double x) { return x / 2; }
VONK_MAP(halve, double, double);
static double add_real(double a, double b) { return a + b; }
VONK_MAP(name, int64_t, Named);
VONK_REDUCE(add_real, double);

static const char *at_line(const char *format, int line) {
    static char text[200];
    (void)snprintf(text, sizeof text, format, line);
    return text;
}

static void a_type_error_names_both_types_the_function_and_the_call(void **state) {
    vonk_rdd *bad = vonk_map(pairs(*state, 4, 2, 1), halve_fn());
    expect_error(vonk_check(bad, &err), VONK_ETYPE, at_line("map at test_errors.c:%d: halve", __LINE__ - 1));
    expect_error(vonk_check(bad, &err), VONK_ETYPE,
                 at_line("halve (test_errors.c:%d) takes double, but the RDD holds Pair", HALVE_LINE));

    vonk_error first = err;
    vonk_rows *rows = (vonk_rows *)&first;
    vonk_rdd *later = vonk_union(numbers(*state, 1, 1), vonk_distinct(vonk_cache(bad), VONK_AUTO));
    assert_int_equal(vonk_collect(later, &rows, &err), VONK_ETYPE);
    assert_string_equal(err.message, first.message);
    assert_null(vonk_next_double(rows));
    expect_ok(vonk_rows_close(rows, &err));
    assert_int_equal(vonk_partition_count(later), 0);
    assert_int_equal(heard.jobs, 0);
}

static void each_family_checks_its_types(void **state) {
    vonk_rdd *ints = numbers(*state, 4, 2), *keyed = pairs(*state, 4, 2, 2), *named = vonk_map(ints, name_fn());
    double real = 0;
    const struct {
        vonk_rdd *rdd;
        const char *part;
    } cases[] = {
        {vonk_values(ints), "needs pairs"},
        {vonk_group_by_key(ints, VONK_AUTO), "needs pairs"},
        {vonk_map_values(keyed, halve_fn()), "the RDD's values are int64_t"},
        {vonk_reduce_by_key(named, adding(), VONK_AUTO), "the RDD's values are double"},
        {vonk_aggregate_by_key(keyed, vonk_ref_double(&real), adding(), adding(), VONK_AUTO), "accumulator is double"},
        {vonk_combine_by_key(named, halve_fn(), add_real_fn(), adding(), VONK_AUTO), "accumulator is double"},
        {vonk_join(keyed, named, VONK_AUTO), "keys are int64_t, but another's are vonk_str"},
        {vonk_cogroup(keyed, named, VONK_AUTO), "keys are int64_t"},
        {vonk_union(keyed, named), "another holds Named"},
        {vonk_subtract(keyed, ints, VONK_AUTO), "the other holds int64_t"},
        {vonk_partition_by(keyed, vonk_custom(2, halve_fn())), "the keys are int64_t"},
        {vonk_partition_by(keyed, vonk_custom(2, name_fn())), "a partition is int64_t"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_error(vonk_check(cases[i].rdd, &err), VONK_ETYPE, cases[i].part);

    vonk_rows *rows = NULL;
    expect_error(vonk_first(ints, vonk_ref_double(&real), &err), VONK_ETYPE, "declared as double");
    expect_error(vonk_fold(ints, adding(), vonk_ref_double(&real), &err), VONK_ETYPE, "accumulator is double");
    expect_error(vonk_lookup(keyed, vonk_ref_double(&real), &rows, &err), VONK_ETYPE, "the key is double");
    expect_ok(vonk_collect(ints, &rows, &err));
    assert_null(vonk_next_double(rows));
    expect_error(vonk_rows_close(rows, &err), VONK_ETYPE, "the rows hold int64_t");
}

static void bad_arguments_are_refused(void **state) {
    vonk_ctx *other = OPEN(NULL);
    vonk_rdd *ints = numbers(*state, 4, 2), *wide = numbers(*state, 1, 5000);
    expect_error(vonk_check(vonk_repartition(ints, -1), &err), VONK_EINVAL, "-1 partitions");
    expect_error(vonk_check(vonk_repartition(ints, (1 << 24) + 1), &err), VONK_ELIMIT, "16777216");
    expect_error(vonk_check(vonk_distinct(ints, vonk_hashed(1L << 40)), &err), VONK_ELIMIT, "16777216");
    expect_error(vonk_check(vonk_cartesian(wide, wide), &err), VONK_ELIMIT, "25000000 partitions");
    expect_error(vonk_check(vonk_zip(ints, wide), &err), VONK_EINVAL, "2 and 5000");
    expect_error(vonk_check(vonk_sample(ints, false, 1.5, 0), &err), VONK_EINVAL, "fraction");
    expect_error(vonk_check(vonk_union(ints, numbers(other, 1, 1)), &err), VONK_EINVAL, "different contexts");
    expect_error(vonk_check(vonk_union(ints, NULL), &err), VONK_EINVAL, "NULL");
    expect_error(vonk_check(vonk_keys(vonk_cache(NULL)), &err), VONK_EINVAL, "NULL");
    expect_error(vonk_check(vonk_union_all(&ints, 0), &err), VONK_EINVAL, "empty");
    expect_error(vonk_check(vonk_map(ints, (vonk_map_fn){0}), &err), VONK_EINVAL, "function is missing");
    expect_error(vonk_check(vonk_text_file(*state, NULL, 0), &err), VONK_EINVAL, "NULL");
    expect_error(vonk_check(vonk_checkpoint(ints), &err), VONK_EINVAL, "no checkpoint folder");
    expect_error(vonk_count(ints, NULL, &err), VONK_EINVAL, "NULL");
    expect_error(vonk_take(ints, -1, NULL, &err), VONK_EINVAL, "-1 records");
    expect_error(vonk_job_wait(vonk_submit(ints, (int64_t[]){2}, 1), VONK_FOREVER, &err), VONK_EINVAL,
                 "no partition 2");
    expect_error(vonk_job_wait(vonk_count_async(NULL), 0, &err), VONK_EINVAL, "NULL");
    int64_t value = 7;
    expect_error(vonk_first(numbers(*state, 0, 3), vonk_ref_int64_t(&value), &err), VONK_EEMPTY, "first at");
    expect_error(vonk_reduce(numbers(*state, 0, 3), adding(), vonk_ref_int64_t(&value), &err), VONK_EEMPTY, "empty");
    assert_int_equal(value, 7);
    vonk_stop(other);
}

static void a_failed_task_gives_its_cause_first_and_then_its_place(void **state) {
    vonk_rdd *bad = vonk_repartition(failing_at(numbers(*state, 6, 3), 5, 9), 2);
    vonk_status status = vonk_count(bad, &(int64_t){0}, &err);
    expect_error(status, VONK_ETASK, at_line(", for count at test_errors.c:%d)", __LINE__ - 1));
    assert_ptr_equal(strstr(err.message, "stumble ("), err.message);
    assert_non_null(strstr(err.message, "stumbled over 5 (partition 2 of stage 0: map at fixture.c:"));

    vonk_ctx *patient = OPEN("spark.master", "local[2,3]");
    assert_int_equal(count_of(failing_at(numbers(patient, 6, 3), 5, 2)), 6);
    expect_error(vonk_count(failing_at(numbers(patient, 6, 3), 5, 3), &(int64_t){0}, &err), VONK_ETASK,
                 "tried 3 times");
    vonk_stop(patient);
}

static void nested_calls_keep_their_own_sites(void **state) {
    vonk_rdd *ints = numbers(*state, 4, 2);
    /* Compilers differ on which line of a call is "its" line, so this one is written by hand. */
    vonk_note_call_site(ints, "dir/outer.c", 7);
    vonk_rdd *inner = vonk_map(ints, name_fn());
    expect_error(vonk_check((vonk_union)(ints, inner), &err), VONK_ETYPE, "union at outer.c:7: ");
    expect_error(vonk_check((vonk_union)(ints, inner), &err), VONK_ETYPE, "union: ");
}

static vonk_rdd *outer_rdd;
static void build_inside(int64_t x) {
    vonk_error inside;
    if (vonk_count(vonk_keys(outer_rdd), &x, &inside)) vonk_fail("%s", inside.message);
}
VONK_FOREACH(build_inside, int64_t);

static void a_task_cannot_build_or_run(void **state) {
    outer_rdd = numbers(*state, 2, 2);
    expect_error(vonk_foreach(outer_rdd, build_inside_fn(), &err), VONK_ETASK, "a task cannot build RDDs");
}

static void large_results_are_errors(void **state) {
    (void)state;
    vonk_ctx *ctx = OPEN("vonk.memory", "1m");
    vonk_rows *rows = NULL;
    expect_error(vonk_collect(numbers(ctx, 100000, 1), &rows, &err), VONK_ELIMIT, "vonk.memory");
    vonk_rdd *spread = numbers(ctx, 100000, 50);
    expect_error(vonk_collect(spread, &rows, &err), VONK_ELIMIT, "half of vonk.memory");
    expect_error(vonk_take(spread, 90000, &rows, &err), VONK_ELIMIT, "half of vonk.memory");
    expect_ok(vonk_to_local_iterator(spread, &rows, &err));
    int64_t next = 0;
    for (const int64_t *x; (x = vonk_next_int64_t(rows)); next++) assert_int_equal(*x, next);
    assert_int_equal(next, 100000);
    vonk_stop(ctx); /* with the rows still open */

    ctx = OPEN("spark.driver.maxResultSize", "10k");
    expect_error(vonk_collect(numbers(ctx, 2000, 10), &rows, &err), VONK_ELIMIT, "spark.driver.maxResultSize");
    vonk_stop(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(a_type_error_names_both_types_the_function_and_the_call),
        WITH_CONTEXT(each_family_checks_its_types),
        WITH_CONTEXT(bad_arguments_are_refused),
        WITH_CONTEXT(a_failed_task_gives_its_cause_first_and_then_its_place),
        WITH_CONTEXT(nested_calls_keep_their_own_sites),
        WITH_CONTEXT(a_task_cannot_build_or_run),
        cmocka_unit_test(large_results_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
