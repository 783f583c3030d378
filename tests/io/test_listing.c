/* Which files a path names, and how they are divided. */
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

/* Each file holds its own name. */
static void put_named(const char *paths) {
    char copy[1000];
    (void)snprintf(copy, sizeof copy, "%s", paths);
    for (char *rest = copy, *path; (path = strsep(&rest, ";"));) {
        if (path[strlen(path) - 1] == '/')
            assert_false(mkdir(path, 0700));
        else
            put_file(path, vonk_cstr(path));
    }
}

static void assert_lists(const char *path, const char *wanted) {
    assert_reads((vonk_input_config){.path = path}, vonk_cstr(wanted));
}

static void assert_refused(const char *path, vonk_status status, const char *words) {
    assert_failed(read_input((vonk_input_config){.path = path}), status, words);
}

static void folders_globs_and_lists(void **state) {
    (void)state;
    put_named("d/;d/b;d/a;d/c10;d/_SUCCESS;d/.crc;d/_temporary/;d/_temporary/a;e/;e/a;none/");
    assert_lists("d", "d/a|d/b|d/c10|");
    assert_lists("./d//", "d/a|d/b|d/c10|");
    assert_lists("d/*", "d/a|d/b|d/c10|");
    assert_lists("./d/../d/?", "d/a|d/b|");
    assert_lists("*", "d/a|d/b|d/c10|e/a|");
    assert_lists("*/a", "d/a|e/a|");
    assert_lists("d/[b-c]*", "d/b|d/c10|");
    assert_lists("{e,d}/{a,{a,b},missing}", "d/a|d/b|e/a|");
    assert_lists("e,d/{b,a},e/a", "e/a|d/a|d/b|e/a|");
    assert_lists("d/_SUCCESS,d/.*,d/_S*,d/_temporary", "d/_SUCCESS|d/.crc|d/_SUCCESS|d/_temporary/a|");
    assert_lists("none", "");
    assert_int_equal(the.partitions, 0);
    assert_refused("d/*/a", VONK_EIO, "nothing matches d/*/a");

    char uris[1000];
    (void)snprintf(uris, sizeof uris, "file:%s/d/a,file://%s/d/b*,file://localhost%s/e", the.dir, the.dir, the.dir);
    assert_lists(uris, "d/a|d/b|e/a|");
}

static void a_path_that_exists_is_literal(void **state) {
    (void)state;
    put_named("a;b;a,b;[a];{a,b};x y/;x y/*;back\\slash");
    assert_lists("a,b", "a,b|");
    assert_lists("b,[a],{a,b}", "b|[a]|{a,b}|");
    assert_lists("x y,back\\slash", "x y/*|back\\slash|");
    assert_false(mkdir("[x]", 0700) || chdir("[x]"));
    put_named("inside");
    assert_lists("in*", "inside|");
}

static void what_cannot_be_read_is_named(void **state) {
    (void)state;
    put_named("a;d/;d/sub/;links/");
    assert_false(mkfifo("pipe", 0600) || symlink("nowhere", "links/broken"));
    assert_refused("missing", VONK_EIO, "cannot read missing: No such file");
    assert_refused("a,missing", VONK_EIO, "cannot read missing");
    assert_refused("a,*.csv", VONK_EIO, "nothing matches *.csv");
    assert_refused("{a", VONK_EIO, "nothing matches {a");
    assert_refused("d", VONK_EIO, "/d/sub is a folder");
    assert_refused("pipe", VONK_EIO, "/pipe is a pipe");
    assert_refused("links", VONK_EIO, "/links/broken: No such file");
    assert_refused("", VONK_EINVAL, "empty");
    assert_refused("a,", VONK_EINVAL, "empty");
    assert_refused("hdfs://name/a", VONK_EINVAL, "hdfs://name/a is not supported");
    char braces[400] = "";
    for (size_t i = 0; i < 70; i++) stpcpy(braces + 5 * i, "{a,b}");
    assert_refused(braces, VONK_ELIMIT, "braces");
}

static void put_sparse(const char *path, size_t bytes) {
    put_file(path, BYTES(""));
    assert_false(truncate(path, (off_t)bytes));
}

static int32_t partitions_of(const char *path, vonk_file_format format, int32_t least, int32_t parallelism) {
    vonk_input_config config = {.path = path, .format = format, .min_partitions = least, .parallelism = parallelism};
    vonk_input *input = vonk_input_plan(&config, &the.err);
    assert_non_null(input);
    int32_t partitions = vonk_input_partitions(input);
    vonk_input_free(input);
    return partitions;
}

static void a_named_count_follows_hadoops_rule(void **state) {
    (void)state;
    for (int round = 0; round < 300; round++) {
        size_t scale = (size_t)1 << below(30), sizes[] = {below(scale), below(scale)}, least = 1 + below(20);
        put_sparse("a", sizes[0]);
        put_sparse("b", sizes[1]);
        size_t split = vonk_clamp((sizes[0] + sizes[1]) / least, 1, 32 * VONK_MIB), wanted = 2;
        for (size_t i = 0; i < 2; i++)
            for (size_t left = sizes[i]; (double)left / (double)split > 1.1; left -= split) wanted++;
        assert_int_equal(partitions_of("a,b", VONK_FORMAT_TEXT, (int32_t)least, 2), wanted);
    }
}

static void the_default_follows_size_and_cores(void **state) {
    (void)state;
    put_sparse("small", 3 * VONK_MIB);
    put_sparse("middle", 200000001);
    put_sparse("large", VONK_GIB);
    put_sparse("large.gz", VONK_GIB);
    assert_int_equal(partitions_of("small", VONK_FORMAT_TEXT, 0, 8), 3);
    assert_int_equal(partitions_of("middle", VONK_FORMAT_TEXT, 0, 2), 8);
    assert_int_equal(partitions_of("large", VONK_FORMAT_TEXT, 0, 2), 32);
    assert_int_equal(partitions_of("large.gz", VONK_FORMAT_TEXT, 9, 2), 1);
    assert_int_equal(partitions_of("small,small,small,small", VONK_FORMAT_WHOLE_FILES, 2, 8), 2);
}

static void small_files_share_partitions(void **state) {
    (void)state;
    enum { FILES = 3000 };
    static char wanted[FILES * 5 + 1];
    for (size_t i = 0; i < FILES; i++) {
        char name[8];
        (void)snprintf(name, sizeof name, "%04zu", i);
        put_named(name);
        stpcpy(stpcpy(wanted + 5 * i, name), "|");
    }
    assert_reads((vonk_input_config){.path = ".", .parallelism = 2}, vonk_cstr(wanted));
    assert_in_range(the.partitions, 8, 9);
}

static void a_large_folder_is_looked_at_in_parallel(void **state) {
    (void)state;
    vonk_wire_out wanted = {0};
    put_named("d/");
    for (int i = 0; i < 1100; i++) {
        char name[24];
        vonk_wire_put_raw(&wanted, name, (size_t)snprintf(name, sizeof name, "d/%04d-%.*s", i, i % 7, "abcdefg"));
        vonk_wire_put_raw(&wanted, "|", 1);
        put_named(name);
    }
    vonk_wire_put_raw(&wanted, "", 1);
    assert_lists("d", wanted.at);
    assert_lists("d/*", wanted.at);
    assert_false(symlink("nowhere", "d/link"));
    assert_refused("d", VONK_EIO, "d/link: No such file");
    free(wanted.at);
}

static void checkpoints_keep_their_parts(void **state) {
    (void)state;
    put_named("part-99999;part-100000;part-10001");
    assert_reads((vonk_input_config){.path = ".", .keeps_parts = true}, BYTES("part-10001|part-99999|part-100000|"));
    assert_int_equal(the.partitions, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(folders_globs_and_lists),
        FILE_TEST(a_path_that_exists_is_literal),
        FILE_TEST(what_cannot_be_read_is_named),
        FILE_TEST(a_named_count_follows_hadoops_rule),
        FILE_TEST(the_default_follows_size_and_cores),
        FILE_TEST(small_files_share_partitions),
        FILE_TEST(a_large_folder_is_looked_at_in_parallel),
        FILE_TEST(checkpoints_keep_their_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
