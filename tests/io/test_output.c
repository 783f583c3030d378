/* All or nothing. */
#include <errno.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults/faults.h"
#include "fixture.h"

/* These two stand in for the C library's, to act like a network file system with no RENAME_NOREPLACE and no locks. */
static bool plain_disk;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int renameat2(int from_dir, const char *from, int to_dir, const char *to, unsigned flags) {
    errno = EINVAL;
    return plain_disk ? -1 : (int)syscall(SYS_renameat2, from_dir, from, to_dir, to, flags);
}

int flock(int fd, int operation) {
    errno = ENOSYS;
    return plain_disk ? -1 : (int)syscall(SYS_flock, fd, operation);
}

/* Hundreds of real syncs on a busy disk would take a minute. These only count, and check the descriptor. */
static size_t syncs;

static int count_sync(int fd) {
    syncs++;
    return fcntl(fd, F_GETFD) < 0 ? -1 : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int fsync(int fd) { return count_sync(fd); }
int fdatasync(int fd) { return count_sync(fd); }
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static const int64_t numbers[] = {1, 2, 3, 4};
#define NUMBERS(first, count) vonk_span_int64_t(numbers + (first), count)
static const vonk_output_config out = {.path = "out"};

static vonk_output *set_up_with_a_part(receipt *result) {
    vonk_output *output = vonk_output_set_up(&out, &the.err);
    assert_non_null(output);
    assert_false(write_part(output, 0, 0, NUMBERS(0, 2), result));
    return output;
}

static vonk_status commit_one(vonk_output *output, const char *text) {
    vonk_str one = vonk_cstr(text);
    vonk_status status = vonk_output_commit(output, &one, 1, &the.err);
    vonk_output_free(output);
    return status;
}

static vonk_output *send_to_executor(const vonk_output *output) {
    vonk_wire_out wire = {0};
    vonk_output_write(output, &wire);
    vonk_output *sent = vonk_output_read(&(vonk_wire_in){.rest = as_str(wire)}, &the.err);
    assert_non_null(sent);
    free(wire.at);
    return sent;
}

static void only_accepted_runs_appear(void **state) {
    (void)state;
    receipt lost, accepted;
    vonk_output *output = set_up_with_a_part(&lost), *sent = send_to_executor(output);
    assert_false(write_part(sent, 0, 1, NUMBERS(2, 2), &accepted));
    assert_false(vonk_fs_exists("out"));
    assert_false(commit_one(output, accepted.text));
    assert_failed(write_part(sent, 0, 2, NUMBERS(0, 1), &lost), VONK_EIO, "cannot write");
    vonk_output_free(sent);

    assert_reads((vonk_input_config){.path = "out/part-00000,out/_SUCCESS"}, BYTES("3|4|"));
    assert_int_equal(count_dir_entries("out"), 2);
    assert_int_equal(count_dir_entries("."), 1);
}

/* Whichever of two overlapping runs wins, the other may go on writing, and fail, after the commit. */
static void a_late_run_cannot_touch_the_output(void **state) {
    (void)state;
    for (size_t winner = 0; winner < 2; winner++) {
        vonk_output *output = vonk_output_set_up(&out, &the.err);
        vonk_writer runs[2];
        for (size_t i = 0; i < 2; i++) {
            vonk_writer_config config = {output, schema_of(VONK_TYPE(int64_t)), the.memory, 1, .task_id = (int64_t)i};
            assert_false(vonk_writer_open(&runs[i], &config, &the.err));
        }
        vonk_batch one = {(const char *)numbers, sizeof *numbers, 1}, all = {one.at, sizeof *numbers, 4};
        assert_false(vonk_writer_add(&runs[winner], &one) || vonk_writer_finish(&runs[winner]));
        vonk_str accepted = vonk_writer_receipt(&runs[winner]);
        assert_false(vonk_output_commit(output, &accepted, 1, &the.err));
        assert_false(vonk_writer_add(&runs[!winner], &all));
        for (size_t i = 0; i < 2; i++) vonk_writer_close(&runs[i]);
        vonk_output_free(output);
        assert_reads((vonk_input_config){.path = "out"}, BYTES("1|"));
        assert_int_equal(count_dir_entries("out"), 2);
        remove_temp_dir(strdup("out"));
    }
}

static void overwriting_replaces_parts_and_keeps_the_rest(void **state) {
    (void)state;
    vonk_output_config again = {.path = "out", .overwrites = true};
    assert_false(save(again, NUMBERS(0, 2), 2));
    vonk_output_free(vonk_output_set_up(&again, &the.err));
    assert_reads((vonk_input_config){.path = "out,out/_SUCCESS"}, BYTES("1|2|"));
    assert_false(save(again, NUMBERS(2, 1), 1));
    again.reducer_names = true;
    assert_false(save(again, NUMBERS(3, 1), 1));
    assert_reads((vonk_input_config){.path = "out/part-0000?,out/part-r-00000,out/_SUCCESS"}, BYTES("3|2|4|"));
    assert_int_equal(count_dir_entries("out"), 4);
    again.path = "out/part-00000";
    assert_failed(save(again, NUMBERS(0, 1), 1), VONK_EIO, "Not a directory");
}

static void an_existing_path_is_refused_untouched(void **state) {
    (void)state;
    put_file("file", BYTES("mine"));
    assert_false(mkdir("empty", 0700) || symlink("nowhere", "link"));
    const char *paths[] = {"file", "empty", "empty/", "link", ".", "/"};
    for (size_t i = 0; i < VONK_LENGTH(paths); i++)
        assert_failed(save((vonk_output_config){.path = paths[i]}, NUMBERS(0, 4), 1), VONK_EEXIST, "already exists");
    assert_failed(save((vonk_output_config){.path = "file/out"}, NUMBERS(0, 4), 1), VONK_EIO, "Not a directory");
    assert_failed(save((vonk_output_config){.path = "link/out"}, NUMBERS(0, 4), 1), VONK_EIO, "No such file");
    assert_reads((vonk_input_config){.path = "file,empty"}, BYTES("mine|"));
    assert_int_equal(count_dir_entries("."), 3);
}

static void so_is_one_that_appears_during_the_save(void **state) {
    (void)state;
    for (int plain = 0; plain < 2; plain++) {
        plain_disk = plain;
        receipt result;
        vonk_output *output = set_up_with_a_part(&result);
        assert_false(mkdir("out", 0700));
        assert_failed(commit_one(output, result.text), VONK_EEXIST, "/out already exists");
        assert_false(rmdir("out"));
        assert_int_equal(count_dir_entries("."), 0);
    }
    assert_false(save(out, NUMBERS(0, 4), 2));
    plain_disk = false;
    assert_reads((vonk_input_config){.path = "out"}, BYTES("1|2|3|4|"));
}

static void a_live_save_is_left_alone(void **state) {
    (void)state;
    for (int plain = 1; plain >= 0; plain--) {
        plain_disk = plain;
        receipt result;
        vonk_output *output = set_up_with_a_part(&result);
        assert_failed(save(out, NUMBERS(0, 4), 1), VONK_EEXIST, "another save is writing");
        assert_false(commit_one(output, result.text));
        assert_reads((vonk_input_config){.path = "out"}, BYTES("1|2|"));
        remove_temp_dir(strdup("out"));
    }
}

static void a_killed_save_is_swept_by_the_next(void **state) {
    (void)state;
    pid_t child = fork();
    if (!child) {
        receipt result;
        set_up_with_a_part(&result);
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(vonk_fs_exists(".out.vonk-staging") && !vonk_fs_exists("out"));
    assert_false(save(out, NUMBERS(2, 2), 1));
    assert_reads((vonk_input_config){.path = "out"}, BYTES("3|4|"));
    assert_int_equal(count_dir_entries("."), 1);
}

static void sweeping_follows_no_link(void **state) {
    (void)state;
    assert_false(mkdir("mine", 0700) || symlink("mine", ".out.vonk-staging"));
    put_file("mine/file", BYTES("kept"));
    assert_failed(save(out, NUMBERS(0, 4), 1), VONK_EIO, "cannot write");
    assert_false(unlink(".out.vonk-staging") || mkdir(".out.vonk-staging", 0700) ||
                 symlink("../mine", ".out.vonk-staging/x"));
    assert_false(save(out, NUMBERS(0, 4), 1));
    assert_reads((vonk_input_config){.path = "mine"}, BYTES("kept|"));
}

static void bad_receipts_publish_nothing(void **state) {
    (void)state;
    const char *texts[] = {"", "1-0", "0-7", "0-0/../../lock"};
    for (size_t i = 0; i < VONK_LENGTH(texts); i++) {
        receipt result;
        assert_failed(commit_one(set_up_with_a_part(&result), texts[i]), i == 2 ? VONK_EIO : VONK_ECORRUPT,
                      "cannot write");
        assert_int_equal(count_dir_entries("."), 0);
    }
}

static void any_name_will_do(void **state) {
    (void)state;
    char longest[NAME_MAX + 1] = "";
    memset(longest, 'n', NAME_MAX);
    const char *paths[] = {longest, "new/and deep/a,b[1]/"};
    for (size_t i = 0; i < VONK_LENGTH(paths); i++) {
        assert_false(save((vonk_output_config){.path = paths[i]}, NUMBERS(0, 4), i * 7 + 1));
        assert_reads((vonk_input_config){.path = paths[i]}, BYTES("1|2|3|4|"));
    }
    assert_false(save(out, NUMBERS(0, 0), 0));
    assert_true(vonk_fs_exists("out/_SUCCESS"));
}

static void syncing_covers_each_part_and_both_folders(void **state) {
    (void)state;
    syncs = 0;
    assert_false(save(out, NUMBERS(0, 4), 3));
    assert_int_equal(syncs, 0);
    assert_false(save((vonk_output_config){.path = "synced", .sync = true}, NUMBERS(0, 4), 3));
    assert_int_equal(syncs, 3 + 2);
}

/* Saves and reads back with the first call failing, then the second, until none does. */
static void fail_each_call(vonk_output_config config, fault_kind kind, bool permanent) {
    vonk_input_config back = {.path = config.path, .format = config.format, .min_partitions = 3};
    if (back.format == VONK_FORMAT_RECORDS) back.schema = schema_of(VONK_TYPE(int64_t));
    vonk_str wanted = back.schema ? (vonk_str){(const char *)numbers, sizeof numbers} : BYTES("1|2|3|4|");
    size_t descriptors = count_dir_entries("/proc/self/fd"), spared = 0;
    for (const char *failed = ""; failed; spared++) {
        arm_faults(kind, spared, permanent);
        vonk_status saving = save(config, NUMBERS(0, 4), 2), reading = saving ? saving : read_input(back);
        failed = disarm_faults();
        assert_true(reading ? failed && reading == the.err.status : vonk_str_equal(as_str(the.text), wanted));
        if (!saving) {
            assert_reads(back, wanted);
            assert_int_equal(count_dir_entries("new"), 1);
            remove_temp_dir(strdup("new"));
        }
        if (count_dir_entries(".")) fail_msg("call %zu, to %s, left a folder", spared, failed);
        assert_int_equal(count_dir_entries("/proc/self/fd"), descriptors);
    }
}

static void every_call_may_fail(void **state) {
    (void)state;
    const vonk_output_config configs[] = {
        {.path = "new/out", .sync = true},
        {.path = "new/out", .text.compression = VONK_GZIP},
        {.path = "new/out", .format = VONK_FORMAT_RECORDS},
    };
    the.transfer_bytes = 16;
    for (size_t i = 0; i < VONK_LENGTH(configs); i++) {
        fail_each_call(configs[i], FAULT_SYSTEM, false);
        fail_each_call(configs[i], FAULT_MEMORY, false);
        fail_each_call(configs[i], FAULT_MEMORY, true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(only_accepted_runs_appear),
        FILE_TEST(a_late_run_cannot_touch_the_output),
        FILE_TEST(overwriting_replaces_parts_and_keeps_the_rest),
        FILE_TEST(an_existing_path_is_refused_untouched),
        FILE_TEST(so_is_one_that_appears_during_the_save),
        FILE_TEST(a_live_save_is_left_alone),
        FILE_TEST(a_killed_save_is_swept_by_the_next),
        FILE_TEST(sweeping_follows_no_link),
        FILE_TEST(bad_receipts_publish_nothing),
        FILE_TEST(any_name_will_do),
        FILE_TEST(syncing_covers_each_part_and_both_folders),
        FILE_TEST(every_call_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
