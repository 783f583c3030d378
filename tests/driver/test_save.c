/* A user's output format, and what becomes of a save that is cancelled or interrupted. */
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checksum.h"
#include "driver/fixture.h"

static char calls[400];

/* The env names the callback that fails. */
static bool fails(const void *env, const char *step) {
    const vonk_str *name = env;
    bool chosen = name->len == strlen(step) && memcmp(name->at, step, name->len) == 0;
    if (chosen) vonk_fail("%s went wrong", step);
    return chosen;
}

static void note(vonk_str text) {
    size_t len = strlen(calls);
    (void)snprintf(calls + len, sizeof calls - len, "%s%.*s", len ? " " : "", (int)text.len, text.at);
}

static void setup_job(const void *env) { note(vonk_cstr("setup")), fails(env, "setup"); }
static void abort_job(const void *env) { note(vonk_cstr("abort")), fails(env, "abort"); }

static vonk_str write_task(const void *env, vonk_rows *rows) {
    int64_t sum = 0;
    for (const int64_t *x; (x = vonk_next_int64_t(rows));) sum += *x;
    char receipt[50];
    (void)snprintf(receipt, sizeof receipt, "%" PRId64 ".%d=%" PRId64, vonk_partition_index(), vonk_attempt(), sum);
    fails(env, "write");
    return vonk_str_copy(vonk_cstr(receipt));
}

static void commit_job(const void *env, const vonk_str *receipts, size_t count) {
    if (fails(env, "commit")) return;
    for (size_t i = 0; i < count; i++) note(receipts[i]);
}

static vonk_status save(vonk_rdd *rdd, const char *failing) {
    const vonk_output_format format = {VONK_TYPE(int64_t), VONK_TYPE(vonk_str), setup_job,
                                       abort_job,          write_task,          commit_job};
    calls[0] = '\0';
    vonk_str env = vonk_cstr(failing);
    return vonk_save(rdd, &format, vonk_ref_vonk_str(&env), &err);
}

static void a_format_commits_one_receipt_for_each_partition_or_aborts(void **state) {
    (void)state;
    vonk_ctx *ctx = OPEN("spark.master", "local[2,2]");
    vonk_rdd *ints = numbers(ctx, 6, 3);
    expect_ok(save(failing_at(ints, 2, 1), ""));
    assert_string_equal(calls, "setup 0.0=1 1.1=5 2.0=9");
    expect_trace("J R3");
    expect_error(save(ints, "setup"), VONK_ETASK, "setup went wrong");
    assert_string_equal(calls, "setup");
    expect_trace("");
    expect_error(save(ints, "write"), VONK_ETASK, "write went wrong");
    assert_string_equal(calls, "setup abort");
    expect_error(save(ints, "commit"), VONK_ETASK, "commit went wrong");
    assert_string_equal(calls, "setup abort");
    expect_error(save(failing_at(ints, 2, 2), "abort"), VONK_ETASK, "aborting failed too: abort went wrong");
    assert_non_null(strstr(err.message, "stumbled over 2"));
    expect_error(save(pairs(ctx, 1, 1, 1), ""), VONK_ETYPE, "the output format takes int64_t");
    assert_string_equal(calls, "");

    const vonk_output_format bare = {VONK_TYPE(int64_t), VONK_TYPE(vonk_str), .write_task = write_task};
    expect_ok(vonk_save(ints, &bare, vonk_ref_vonk_str(&(vonk_str){"", 0}), &err));
    expect_error(vonk_save(ints, &bare, vonk_no_env(), &err), VONK_EINVAL, "NULL");
    vonk_stop(ctx);
}

static const char *inside(const char *dir) {
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/out", dir);
    return path;
}

static void a_save_that_is_freed_or_stopped_leaves_nothing(void **state) {
    char *dir = make_temp_dir();
    vonk_job *job = vonk_save_as_text_file_async(behind_gate(numbers(*state, 2, 2), 0), inside(dir), NULL);
    await_arrivals(0, 2);
    assert_int_equal(count_dir_entries(dir), 1);
    vonk_job_free(job);
    assert_int_equal(count_dir_entries(dir), 0);

    vonk_save_as_record_file_async(behind_gate(numbers(*state, 2, 2), 1), inside(dir));
    await_arrivals(1, 2);
    vonk_stop(*state);
    assert_int_equal(count_dir_entries(dir), 0);

    *state = OPEN(NULL);
    job = vonk_save_as_text_file_async(numbers(*state, 2, 2), inside(dir), NULL);
    expect_ok(vonk_job_wait(job, VONK_FOREVER, &err));
    assert_string_equal(text_of(vonk_job_rows(job)), "");
    assert_int_equal(count_dir_entries(inside(dir)), 3);
    expect_error(vonk_save_as_text_file(numbers(*state, 2, 2), inside(dir), &err), VONK_EEXIST, "already exists");
    remove_temp_dir(dir);
}

static int64_t signal_and_hang(int64_t x, int32_t number) {
    kill(getpid(), number);
    pause(); /* for ever, as a task's thread takes no signals */
    return x;
}
VONK_MAP_ENV(signal_and_hang, int64_t, int64_t, int32_t);

static void own_handler(int number) { _exit(number + 40); }

/* The wait status of a program that gets the signal while a task of its save is stuck. */
static int interrupt_save(const char *dir, int number, void (*handler)(int)) {
    pid_t child = fork();
    if (child == 0) {
        (void)signal(number, handler);
        vonk_ctx *ctx = vonk_start(NULL, NULL);
        vonk_save_as_text_file(vonk_map(numbers(ctx, 1, 1), signal_and_hang_fn(number)), inside(dir), &err);
        vonk_stop(ctx);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_signal_cleans_up_unless_the_program_handles_it(void **state) {
    (void)state;
    char *dir = make_temp_dir();
    for (int i = 0; i < 2; i++) {
        int number = i ? SIGTERM : SIGINT, status = interrupt_save(dir, number, SIG_DFL);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == number);
        assert_int_equal(count_dir_entries(dir), 0);
    }
    assert_int_equal(WEXITSTATUS(interrupt_save(dir, SIGINT, own_handler)), SIGINT + 40);
    remove_temp_dir(dir);
}

static uint64_t checksum_of_lone_part(const char *master, vonk_compression compression) {
    char *dir = make_temp_dir(), path[PATH_MAX];
    static char bytes[8 << 20];
    vonk_ctx *ctx = OPEN("spark.master", master, "vonk.memory", "1g");
    (void)snprintf(path, sizeof path, "%s/out", dir);
    expect_ok(
        vonk_save_as_text_file_with(numbers(ctx, 1000000, 1), path, &(vonk_save_options){NULL, compression}, &err));
    vonk_stop(ctx);
    (void)snprintf(path, sizeof path, "%s/out/part-00000%s", dir, compression ? ".gz" : "");
    FILE *part = fopen(path, "rb");
    size_t len = fread(bytes, 1, sizeof bytes, part);
    assert_true(!fclose(part) && (compression || len == 6888890));
    remove_temp_dir(dir);
    return vonk_checksum(bytes, len);
}

static void idle_cores_that_help_to_write_change_no_byte(void **state) {
    (void)state;
    for (vonk_compression compression = VONK_UNCOMPRESSED; compression <= VONK_GZIP; compression++)
        assert_int_equal(checksum_of_lone_part("local[1]", compression),
                         checksum_of_lone_part("local[3]", compression));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_cleans_up_unless_the_program_handles_it), /* first: it forks */
        cmocka_unit_test(a_format_commits_one_receipt_for_each_partition_or_aborts),
        cmocka_unit_test(idle_cores_that_help_to_write_change_no_byte),
        WITH_CONTEXT(a_save_that_is_freed_or_stopped_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
