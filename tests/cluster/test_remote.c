/* A driver and executors over loopback TCP, all of this build, so that the sanitizers see that path. The test plays the
 * part of `vonk executor`. */
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "cluster/executor.h"
#include "cluster/fleet.h"
#include "cluster/ticket.h"
#include "driver/context.h"
#include "support/testing.h"

enum { EXECUTORS = 2, ITEMS = 40000, PARTITIONS = 8, THIN_PARTITIONS = 1500 };

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));
VONK_LIST(Table, int64_t);

static Pair look_up(int64_t number, Table table) { return (Pair){number, table.at[number]}; }
VONK_MAP_ENV(look_up, int64_t, Pair, Table);

typedef struct {
    pid_t pid;
    int news;
} child;

static child start_executor(vonk_ticket ticket, int number) {
    int ends[2];
    ticket.means = (vonk_means){1, number, .cores = 2, .budget_bytes = VONK_GIB};
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    assert_int_equal(write(ends[0], &ticket, sizeof ticket), sizeof ticket);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    child started = {.news = ends[0]};
    char *words[] = {"test_remote", "serve", NULL}, news = 0;
    assert_int_equal(posix_spawn(&started.pid, "/proc/self/exe", &actions, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    assert_true(read(started.news, &news, 1) == 1 && news == VONK_NEWS_JOINED);
    return started;
}

static void expect_every_pair(vonk_rdd *pairs) {
    vonk_rows *rows = NULL;
    assert_int_equal(vonk_collect(pairs, &rows, NULL), VONK_OK);
    int64_t count = 0, keys = 0;
    for (const Pair *pair; (pair = vonk_next_Pair(rows)); count++) {
        assert_int_equal(pair->value, pair->key);
        keys += pair->key;
    }
    assert_true(count == ITEMS && keys == (int64_t)ITEMS * (ITEMS - 1) / 2);
    assert_int_equal(vonk_rows_close(rows, NULL), VONK_OK);
}

static void a_broadcast_shuffles_and_large_results(void **state) {
    (void)state;
    static vonk_ticket ticket = {.tcp = {.bind_host = "127.0.0.1", .host = "127.0.0.1"}, .wait_ms = 60000};
    char *folder = make_temp_dir(), key_file[PATH_MAX + 32];
    (void)snprintf(key_file, sizeof key_file, "--conf=vonk.keyFile=%s/key", folder);
    char *words[] = {"test_remote",
                     "--master=listen",
                     "--conf=spark.driver.host=127.0.0.1",
                     "--conf=spark.log.level=ERROR",
                     key_file,
                     NULL};
    vonk_ctx *ctx = vonk_start(&(int){VONK_LENGTH(words) - 1}, words);
    assert_int_equal(vonk_check_context(ctx, NULL), VONK_OK);
    const vonk_fleet *fleet = (vonk_fleet *)ctx->backend;
    ticket.tcp.secret = fleet->door->tcp.secret;
    ticket.parent = getpid();
    (void)snprintf(ticket.driver, sizeof ticket.driver, "%s", vonk_net_address(fleet->net));
    (void)snprintf(ticket.folder, sizeof ticket.folder, "%s", folder);
    (void)snprintf(ticket.spill_dir, sizeof ticket.spill_dir, "%s", folder);
    child executors[EXECUTORS];
    for (int i = 0; i < EXECUTORS; i++) executors[i] = start_executor(ticket, i);

    static int64_t numbers[ITEMS];
    for (int64_t i = 0; i < ITEMS; i++) numbers[i] = i;
    Table table = {numbers, ITEMS};
    int64_t id = vonk_broadcast(ctx, vonk_ref_Table(&table));
    vonk_rdd *pairs = vonk_map(vonk_parallelize(ctx, vonk_span_int64_t(numbers, ITEMS), PARTITIONS), look_up_fn(table));
    expect_every_pair(vonk_partition_by(pairs, vonk_hashed(PARTITIONS)));
    expect_every_pair(vonk_partition_by(pairs, vonk_hashed(THIN_PARTITIONS)));
    expect_every_pair(vonk_cache(pairs));
    expect_every_pair(vonk_coalesce(pairs, 1));
    vonk_broadcast_destroy(ctx, id);
    vonk_stop(ctx);
    for (int i = 0, status = -1; i < EXECUTORS; i++) {
        waitpid(executors[i].pid, &status, 0);
        assert_int_equal(status, 0);
        close(executors[i].news);
    }
    remove_temp_dir(folder);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 2) _exit(vonk_executor_main(&(vonk_executor_config){.invitation = VONK_INVITED_BY_TICKET}));
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_broadcast_shuffles_and_large_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
