#include <pthread.h>

#include "driver/fixture.h"

typedef struct {
    vonk_ctx *ctx;
    vonk_rdd *shared;
    int wrong;
} worker;

/* Mixes every kind of call, on shared and on private RDDs. */
static void *work(void *argument) {
    worker *w = argument;
    vonk_marker mark = vonk_mark(w->ctx);
    for (int64_t round = 1; round <= 40; round++) {
        vonk_rdd *joined = vonk_join(w->shared, pairs(w->ctx, round, 10, 2), VONK_AUTO);
        vonk_job *doomed = vonk_take_async(vonk_sort_by_key(joined, VONK_ASCENDING, 3), 1000);
        vonk_job *counting = vonk_count_async(vonk_cache(joined));
        int64_t sum = 0;
        w->wrong += vonk_reduce(vonk_values(w->shared), adding(), vonk_ref_int64_t(&sum), NULL) || sum != 4950;
        vonk_job_free(doomed);
        if (round % 8 == 0) vonk_cache(vonk_unpersist(w->shared));
        vonk_release_since(mark, NULL);
        vonk_rows *rows = vonk_job_rows(counting);
        vonk_job_free(counting);
        const int64_t *count = vonk_next_int64_t(rows);
        w->wrong += !count || *count != round;
        vonk_rows_close(rows, NULL);
    }
    return NULL;
}

static void many_threads_share_a_context(void **state) {
    (void)state;
    char *dir = make_temp_dir();
    vonk_ctx *ctx = OPEN("spark.master", "local[4]", "spark.checkpoint.dir", dir);
    vonk_rdd *shared = vonk_cache(vonk_reduce_by_key(pairs(ctx, 100, 10, 4), adding(), VONK_AUTO));
    for (int pass = 0; pass < 2; pass++) {
        pthread_t threads[6];
        worker workers[6];
        for (int i = 0; i < 6; i++) {
            workers[i] = (worker){ctx, shared, 0};
            assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
        }
        if (pass) vonk_checkpoint(shared);
        for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
        for (int i = 0; i < 6; i++) assert_int_equal(workers[i].wrong, 0);
    }
    vonk_stop(ctx);
    remove_temp_dir(dir);
}

static void wait_times_out_and_cancel_releases_the_caller(void **state) {
    vonk_rdd *held = behind_gate(numbers(*state, 4, 4), 0);
    vonk_job *job = vonk_count_async(held), *taking = vonk_take_async(held, 3);
    await_arrivals(0, 2);
    expect_error(vonk_job_wait(job, 5, &err), VONK_ETIMEOUT, "still running");
    vonk_job_cancel(job);
    expect_error(vonk_job_wait(job, VONK_FOREVER, &err), VONK_ECANCELLED, "Job 0 cancelled");
    assert_null(vonk_job_rows(job));
    expect_error(vonk_job_wait(taking, 0, &err), VONK_ETIMEOUT, "");
    open_gate(0);
    expect_ok(vonk_job_wait(taking, VONK_FOREVER, &err));
    vonk_job_cancel(taking);
    assert_string_equal(text_of(vonk_job_rows(taking)), "0 1 2");
    vonk_count_async(behind_gate(held, 1)); /* stopping cancels this one, and frees all three */
    await_arrivals(1, 1);
}

static void *read_group(void *ctx) { return (void *)vonk_get_local_property(ctx, "spark.jobGroup.id"); }

static void groups_and_tags_select_jobs(void **state) {
    vonk_ctx *ctx = *state;
    vonk_rdd *held = behind_gate(numbers(ctx, 1, 1), 0);
    vonk_job *jobs[5];
    expect_ok(vonk_set_job_group(ctx, "g"));
    pthread_t other;
    void *others_group = ctx;
    assert_int_equal(pthread_create(&other, NULL, read_group, ctx), 0);
    pthread_join(other, &others_group);
    assert_null(others_group);

    jobs[0] = vonk_count_async(held);
    expect_ok(vonk_add_job_tag(ctx, "t"));
    jobs[1] = vonk_count_async(held);
    expect_ok(vonk_set_job_group(ctx, NULL));
    expect_ok(vonk_add_job_tag(ctx, "tt"));
    expect_ok(vonk_add_job_tag(ctx, "t"));
    assert_string_equal(vonk_get_local_property(ctx, "spark.job.tags"), "tt,t");
    jobs[2] = vonk_count_async(held);
    expect_ok(vonk_remove_job_tag(ctx, "t"));
    assert_int_equal(vonk_add_job_tag(ctx, "a,b"), VONK_EINVAL);
    jobs[3] = vonk_count_async(held);
    jobs[4] = vonk_count_async(held);

    vonk_cancel_job_group(ctx, "g");
    expect_error(vonk_job_wait(jobs[0], 0, &err), VONK_ECANCELLED, "part of cancelled job group g");
    expect_error(vonk_job_wait(jobs[1], 0, &err), VONK_ECANCELLED, "part of cancelled job group g");
    vonk_cancel_jobs_with_tag(ctx, "t");
    expect_error(vonk_job_wait(jobs[2], 0, &err), VONK_ECANCELLED, "part of cancelled job tags t");
    vonk_cancel_stage(ctx, 3);
    expect_error(vonk_job_wait(jobs[3], 0, &err), VONK_ECANCELLED, "Job 3 cancelled");
    expect_error(vonk_job_wait(jobs[4], 0, &err), VONK_ETIMEOUT, "");
    vonk_cancel_all_jobs(ctx);
    expect_error(vonk_job_wait(jobs[4], 0, &err), VONK_ECANCELLED, "cancellation of all jobs");
    open_gate(0);
    assert_int_equal(count_of(held), 1);
}

static void cancel_at_first_task(const vonk_progress *event, void *ctx) {
    if (event->kind == VONK_TASK_STARTED) vonk_cancel_stage(ctx, event->stages->id);
}

static void a_listener_may_cancel(void **state) {
    vonk_listen(*state, cancel_at_first_task, *state);
    expect_error(vonk_count(behind_gate(numbers(*state, 9, 9), 0), &(int64_t){0}, &err), VONK_ECANCELLED, "count at");
}

static vonk_ctx *open_with_pools(const char *dir, const char *xml) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/pools.xml", dir);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(xml, file) >= 0 && fclose(file) == 0);
    return OPEN("spark.master", "local[5]", "spark.scheduler.mode", "FAIR", "spark.scheduler.allocation.file", path);
}

static void fair_pools_come_from_the_allocation_file(void **state) {
    (void)state;
    char *dir = make_temp_dir();
    vonk_ctx *ctx =
        open_with_pools(dir, "<?xml version='1.0'?><allocations><pool name='a'><weight>\n 2 </weight></pool>"
                             "<pool name='c'><schedulingMode>FAIR</schedulingMode><minShare>2</minShare>"
                             "</pool></allocations>");
    vonk_count_async(behind_gate(numbers(ctx, 5, 5), 3));
    for (int i = 0; i < 3; i++) {
        vonk_set_local_property(ctx, "spark.scheduler.pool", (char[]){(char)('a' + i), 0});
        vonk_count_async(behind_gate(numbers(ctx, 9, 9), i));
    }
    open_gate(3); /* five slots come free, and nothing else ends */
    await_arrivals(0, 2);
    await_arrivals(1, 1);
    await_arrivals(2, 2);
    vonk_stop(ctx);

    static const char *const bad[][2] = {
        {"<allocations>\n<pool name='a'><weight>x</weight></pool></allocations>", "line 2: weight is \"x\""},
        {"<allocations><pool/></allocations>", "no name"},
        {"<allocations>", "pools.xml"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ctx = open_with_pools(dir, bad[i][0]);
        expect_error(vonk_check_context(ctx, &err), VONK_EINVAL, bad[i][1]);
        vonk_stop(ctx);
    }
    remove_temp_dir(dir);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_threads_share_a_context),
        WITH_CONTEXT(wait_times_out_and_cancel_releases_the_caller),
        WITH_CONTEXT(groups_and_tags_select_jobs),
        WITH_CONTEXT(a_listener_may_cancel),
        cmocka_unit_test(fair_pools_come_from_the_allocation_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
