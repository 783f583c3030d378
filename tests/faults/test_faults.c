/* Fails a job's first allocation or system call, then its second, and so on until a run meets no fault. Every run must
 * give the right answer, or an error and no output, and must leak nothing. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vonk.h>

#include "faults.h"
#include "support/testing.h"

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */
#define allocated_bytes __sanitizer_get_current_allocated_bytes
#else
static size_t allocated_bytes(void) { return 0; }
#endif

enum { KEYS = 40, BALLAST_BYTES = 8000 };

VONK_RECORD(Row, (int64_t, key), (int64_t, value));
VONK_RECORD(Heavy, (int64_t, key), (vonk_str, ballast));
VONK_LIST(Ballasts, vonk_str);
VONK_RECORD(Both, (int64_t, sum), (Ballasts, ballasts));
VONK_RECORD(Tools, (vonk_str, ballast), (vonk_acc, lines));

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static void parse(vonk_str line, vonk_out_Row out) {
    int64_t fields[2];
    if (vonk_scan_row_i64(line, ',', fields, 2)) vonk_emit_Row(out, (Row){fields[0], fields[1]});
}
VONK_FLAT_MAP(parse, vonk_str, Row);

static Heavy load(Row row, Tools tools) {
    vonk_acc_add(tools.lines, vonk_ref_int64_t(&(int64_t){1}));
    return (Heavy){row.key, tools.ballast};
}
VONK_MAP_ENV(load, Row, Heavy, Tools);

static vonk_str summarise(Both both) {
    size_t bytes = 0;
    for (size_t i = 0; i < both.ballasts.len; i++)
        bytes += both.ballasts.at[i].at[BALLAST_BYTES - 1] == 'b' ? both.ballasts.at[i].len : 0;
    vonk_text text = {0};
    vonk_put_i64(&text, both.sum);
    vonk_put_char(&text, ' ');
    vonk_put_u64(&text, bytes);
    return text.str;
}
VONK_MAP(summarise, Both, vonk_str);

typedef struct {
    char *dir;
    char input[PATH_MAX], parent[PATH_MAX], output[PATH_MAX];
    char expected[KEYS * 32];
} files;

enum { ROWS_A_KEY = 5 }; /* with the ballast, more than the budget */

/* Reads, caches, combines, groups, spills, joins, sorts and saves. */
static vonk_status run_job(const files *paths, bool syncs, vonk_error *err) {
    static char ballast[BALLAST_BYTES];
    memset(ballast, 'b', sizeof ballast);
    vonk_setting settings[] = {{"spark.master", "local[2]"},
                               {"vonk.memory", "1m"},
                               {"spark.local.dir", paths->dir},
                               {"vonk.output.sync", syncs ? "true" : "false"},
                               {"spark.log.level", "OFF"}};
    vonk_ctx *ctx = vonk_open(settings, sizeof settings / sizeof *settings);
    int64_t lines = 0;
    Tools tools = {{ballast, sizeof ballast}, vonk_accumulator(ctx, vonk_ref_int64_t(&lines), add_fn())};
    vonk_broadcast(ctx, vonk_ref_vonk_str(&tools.ballast));

    vonk_rdd *rows = vonk_cache(vonk_flat_map(vonk_text_file(ctx, paths->input, 2), parse_fn()));
    vonk_rdd *sums = vonk_reduce_by_key(rows, add_fn(), vonk_hashed(2));
    vonk_rdd *groups = vonk_group_by_key(vonk_map(rows, load_fn(tools)), vonk_hashed(2));
    vonk_rdd *summaries = vonk_map_values(vonk_join(sums, groups, VONK_AUTO), summarise_fn());
    vonk_rdd *sorted = vonk_coalesce(vonk_sort_by_key(summaries, VONK_ASCENDING, 2), 1);

    vonk_rows *collected;
    int64_t keys = 0;
    vonk_status status = vonk_collect(sums, &collected, err);
    while (vonk_next_Row(collected)) keys++;
    if (!status) status = vonk_rows_close(collected, err);
    if (!status) assert_int_equal(keys, KEYS);
    if (!status) status = vonk_count(groups, &keys, err);
    if (!status) status = vonk_acc_value(ctx, tools.lines, vonk_ref_int64_t(&lines), err);
    if (!status) assert_int_equal(lines, KEYS * ROWS_A_KEY);
    if (!status) status = vonk_save_as_text_file(sorted, paths->output, err);
    vonk_stop(ctx);
    return status;
}

static int make_files(void **state) {
    static files paths;
    *state = &paths;
    paths.dir = make_temp_dir();
    snprintf(paths.input, PATH_MAX, "%s/input", paths.dir);
    snprintf(paths.parent, PATH_MAX, "%s/parent", paths.dir);
    snprintf(paths.output, PATH_MAX, "%s/parent/output", paths.dir);
    FILE *input = fopen(paths.input, "w"), *expected = fmemopen(paths.expected, sizeof paths.expected, "w");
    for (int row = 0; row < KEYS * ROWS_A_KEY; row++) fprintf(input, "%d,%d\n", row % KEYS, row % KEYS);
    for (int key = 0; key < KEYS; key++)
        fprintf(expected, "%d\t%d %d\n", key, key * ROWS_A_KEY, ROWS_A_KEY * BALLAST_BYTES);
    return fclose(input) | fclose(expected);
}

static int remove_files(void **state) {
    disarm_faults();
    remove_temp_dir(((files *)*state)->dir);
    return 0;
}

static bool output_is_right(const files *paths) {
    char path[PATH_MAX + 16], text[sizeof paths->expected] = "";
    snprintf(path, sizeof path, "%s/part-00000", paths->output);
    FILE *part = fopen(path, "r");
    if (!part) return false;
    size_t len = fread(text, 1, sizeof text - 1, part);
    fclose(part);
    return len && strcmp(text, paths->expected) == 0 && count_dir_entries(paths->output) == 2;
}

/* Returns what went wrong, or NULL. */
static const char *judge(const files *paths, vonk_status status, const vonk_error *err, bool can_clean_up) {
    if (!status) return output_is_right(paths) ? NULL : "it succeeded with the wrong output";
    if (err->status != status || !err->message[0]) return "it failed without a message";
    if (access(paths->output, F_OK) == 0) return "it failed, but left an output folder";
    return can_clean_up && count_dir_entries(paths->parent) ? "it left its staging folder" : NULL;
}

/* Returns the call that was failed, or NULL if the job made too few. */
static const char *run_with_fault(const files *paths, fault_kind kind, size_t spared, bool permanent) {
    vonk_error err = {0};
    size_t descriptors = count_dir_entries("/proc/self/fd"), bytes = allocated_bytes();
    long mappings = open_mappings();
    arm_faults(kind, spared, permanent);
    vonk_status status = run_job(paths, kind == FAULT_SYSTEM && !permanent, &err); /* syncing is slow */
    const char *failed = disarm_faults();

    const char *problem = judge(paths, status, &err, !permanent);
    if (status && !failed) problem = "it failed for no reason";
    if (count_dir_entries("/proc/self/fd") != descriptors) problem = "it leaked a file descriptor";
    if (open_mappings() != mappings) problem = "it leaked a mapping";
    if (failed && allocated_bytes() > bytes) problem = "it leaked memory";
    if (problem)
        fail_msg("after failing call %zu (%s), %s: %s", spared, failed ? failed : "none", problem, err.message);
    if (access(paths->parent, F_OK) == 0) remove_temp_dir(strdup(paths->parent));
    return failed;
}

static void fail_each_call(const files *paths, fault_kind kind, bool permanent) {
    run_with_fault(paths, kind, LONG_MAX, permanent); /* lets the C library make what it keeps for good */
    size_t spared = 0, writes = 0;
    for (const char *failed; (failed = run_with_fault(paths, kind, spared, permanent)); spared++)
        writes += strcmp(failed, "pwrite") == 0;
    print_message("failed each of %zu calls\n", spared);
    assert_true(kind == FAULT_MEMORY ? spared > 100 : writes > 2); /* more writes than the output needs: it spilled */
}

static void one_allocation_fails(void **state) { fail_each_call(*state, FAULT_MEMORY, false); }
static void allocations_keep_failing(void **state) { fail_each_call(*state, FAULT_MEMORY, true); }
static void one_system_call_fails(void **state) { fail_each_call(*state, FAULT_SYSTEM, false); }
static void system_calls_keep_failing(void **state) { fail_each_call(*state, FAULT_SYSTEM, true); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_allocation_fails, make_files, remove_files),
        cmocka_unit_test_setup_teardown(allocations_keep_failing, make_files, remove_files),
        cmocka_unit_test_setup_teardown(one_system_call_fails, make_files, remove_files),
        cmocka_unit_test_setup_teardown(system_calls_keep_failing, make_files, remove_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
