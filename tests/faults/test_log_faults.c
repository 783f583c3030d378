/* Whichever allocation or system call fails, an event log that has its final name is whole. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <vonk.h>

#include "faults.h"
#include "support/testing.h"

static vonk_status run_job(const char *dir) {
    vonk_setting settings[] = {{"spark.master", "local[2]"},
                               {"spark.eventLog.enabled", "true"},
                               {"spark.eventLog.dir", dir},
                               {"spark.log.level", "OFF"}};
    vonk_ctx *ctx = vonk_open(settings, sizeof settings / sizeof *settings);
    vonk_rdd *cached = vonk_cache(vonk_parallelize(ctx, vonk_span_int64_t((int64_t[]){7, 8, 9}, 3), 2));
    int64_t first = 0;
    vonk_error err;
    vonk_status status = vonk_first(cached, vonk_ref_int64_t(&first), &err);
    vonk_stop(ctx);
    assert_true(status || first == 7);
    return status;
}

/* False if there is no finished log. */
static bool check_finished_log(const char *dir) {
    char pattern[PATH_MAX], text[1 << 16];
    (void)snprintf(pattern, sizeof pattern, "%s/*[0-9]", dir);
    glob_t found;
    FILE *log = glob(pattern, 0, NULL, &found) ? NULL : fopen(found.gl_pathv[0], "r");
    globfree(&found);
    if (!log) return false;
    text[fread(text, 1, sizeof text - 1, log)] = '\0';
    (void)fclose(log);
    const char *last = strstr(text, "\n{\"Event\":\"SparkListenerApplicationEnd\"");
    assert_non_null(last);
    assert_string_equal(strchr(last, '}'), "}\n");
    assert_int_equal(!strstr(text, "JobStart"), !strstr(text, "JobEnd"));
    return true;
}

static void fail_each_call(fault_kind kind) {
    size_t descriptors = count_dir_entries("/proc/self/fd"), jobs_that_outlived_the_log = 0;
    const char *failed = "";
    for (size_t spared = 0; failed; spared++) {
        char *dir = make_temp_dir();
        arm_faults(kind, spared, false);
        vonk_status status = run_job(dir);
        failed = disarm_faults();
        bool finished = check_finished_log(dir);
        assert_true(failed || (finished && !status));
        jobs_that_outlived_the_log += !status && !finished;
        remove_temp_dir(dir);
        assert_int_equal(count_dir_entries("/proc/self/fd"), descriptors);
    }
    assert_true(jobs_that_outlived_the_log > 0);
}

static void one_call_fails(void **state) {
    (void)state;
    fail_each_call(FAULT_MEMORY);
    fail_each_call(FAULT_SYSTEM);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_call_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
