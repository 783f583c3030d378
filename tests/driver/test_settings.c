#include "base/settings.h"
#include "driver/fixture.h"

static vonk_settings resolved(const char *assignment) {
    vonk_settings settings = {0};
    expect_ok(vonk_settings_assign(&settings, assignment, &err));
    expect_ok(vonk_settings_resolve(&settings, &err));
    vonk_settings_free(&settings);
    return settings;
}

static void values_have_sparks_syntax(void **state) {
    (void)state;
    assert_int_equal(resolved("vonk.memory=1m").memory_bytes, 1 << 20);
    assert_int_equal(resolved("vonk.memory=3GB").memory_bytes, 3L << 30);
    assert_int_equal(resolved("vonk.memory=70000").memory_bytes, 70000);
    assert_int_equal(resolved("spark.locality.wait=3s").node_wait_ms, 3000);
    assert_int_equal(resolved("spark.locality.wait.process=2min").process_wait_ms, 120000);
    assert_true(resolved("spark.speculation=TRUE").speculation);
    assert_true(resolved("spark.scheduler.mode=fair").fair);
    assert_true(resolved("spark.speculation.quantile=0.75").speculation_quantile == 0.75);
    assert_false(resolved("vonk.memory=255m").huge_pages);
    assert_true(resolved("vonk.memory=256m").huge_pages);
    assert_true(resolved("spark.executor.extraJavaOptions=-Dx=y").memory_bytes > 0);
}

static void masters(void **state) {
    (void)state;
    assert_int_equal(resolved("spark.master=local").master.cores, 1);
    assert_int_equal(resolved("spark.master=local[7]").master.cores, 7);
    assert_int_equal(resolved("spark.master=local[7]").task_max_failures, 1);
    assert_int_equal(resolved("spark.master=local[*, 3]").task_max_failures, 3);
    vonk_settings cluster = resolved("spark.master=local-cluster[3, 2, 512]");
    assert_int_equal(cluster.master.executors, 3);
    assert_int_equal(cluster.master.cores, 2);
    assert_int_equal(cluster.master.executor_bytes, 512 << 20);
    assert_int_equal(cluster.task_max_failures, 4);
}

static void a_bad_setting_fails_the_context_and_its_actions(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"vonk.memroy", "1g", "no setting \"vonk.memroy\""},
        {"memory", "1g", "no setting \"memory\""},
        {"vonk.memory", "1.5g", "a size such as"},
        {"vonk.memory", "512", "add a unit"},
        {"vonk.memory", "99999999999p", "a size such as"},
        {"spark.default.parallelism", "0", "at least 1"},
        {"spark.default.parallelism", "-1", "a whole number"},
        {"spark.speculation", "yes", "true or false"},
        {"spark.speculation.quantile", "1.5", "at most 1"},
        {"spark.scheduler.mode", "", "FIFO|FAIR"},
        {"spark.task.cpus", "3", "more than the cores"},
        {"spark.master", "yarn", "the master is \"yarn\""},
        {"spark.master", "local[0]", "the master is"},
        {"spark.master", "local[2]x", "the master is"},
        {"spark.master", "local[99999999999999999999]", "the master is"},
        {"spark.master", "local-cluster[2,1]", "the master is"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        vonk_ctx *ctx = OPEN(cases[i][0], cases[i][1]);
        int64_t count = 0;
        expect_error(vonk_check_context(ctx, &err), VONK_EINVAL, cases[i][2]);
        expect_error(vonk_count(vonk_cache(pairs(ctx, 3, 2, 1)), &count, &err), VONK_EINVAL, cases[i][2]);
        expect_error(vonk_job_wait(vonk_collect_async(numbers(ctx, 1, 1)), 0, &err), VONK_EINVAL, cases[i][2]);
        vonk_release_since(vonk_mark(ctx), NULL);
        vonk_cancel_all_jobs(ctx);
        vonk_stop(ctx);
    }
}

static void start_takes_its_options_over_those_of_the_environment(void **state) {
    (void)state;
    vonk_settings submitted = {0};
    expect_ok(vonk_settings_assign(&submitted, "spark.master=local[5]", &err));
    expect_ok(vonk_settings_assign(&submitted, "spark.x=a=b\nc", &err));
    expect_ok(vonk_settings_export(&submitted, &err));
    vonk_settings_free(&submitted);

    char *argv[] = {"bin/app", "in", "--master=local[3]", "--conf", "vonk.memory=8m", "--masterly", "--",
                    "--conf",  NULL};
    int argc = 8;
    vonk_ctx *ctx = vonk_start(&argc, argv);
    expect_ok(vonk_settings_export(&submitted, &err));
    assert_int_equal(argc, 4);
    assert_string_equal(argv[1], "in");
    assert_string_equal(argv[2], "--masterly");
    assert_string_equal(argv[3], "--conf");
    assert_null(argv[4]);
    assert_int_equal(vonk_default_parallelism(ctx), 3);
    assert_string_equal(vonk_get_setting(ctx, "spark.x"), "a=b\nc");
    assert_string_equal(vonk_get_setting(ctx, "spark.app.name"), "app");
    assert_string_equal(vonk_get_setting(ctx, "vonk.memory"), "8m");
    assert_string_equal(vonk_get_setting(ctx, "spark.driver.maxResultSize"), "1g");
    assert_null(vonk_get_setting(ctx, "spark.y"));
    vonk_stop(ctx);

    ctx = vonk_start(&(int){2}, (char *[]){"app", "--conf", NULL});
    expect_error(vonk_check_context(ctx, &err), VONK_EINVAL, "--conf needs a value");
    vonk_stop(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_have_sparks_syntax),
        cmocka_unit_test(masters),
        cmocka_unit_test(a_bad_setting_fails_the_context_and_its_actions),
        cmocka_unit_test(start_takes_its_options_over_those_of_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
