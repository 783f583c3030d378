/* A driver and executors over loopback TCP, all of this build, so that the sanitizers see that path. The test plays the
 * part of `vonk executor`. */
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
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
enum { MANY_ITEMS = 400000, MAPS = 2 * EXECUTORS, BUDGET_MIB = 8 }; /* so that what arrives must spill */
#define MEMORY "--conf=vonk.memory=12m"

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));
VONK_LIST(Table, int64_t);

static Pair look_up(int64_t number, Table table) { return (Pair){number, table.at[number]}; }
VONK_MAP_ENV(look_up, int64_t, Pair, Table);

typedef struct {
    pid_t pid;
    int news;
} child;

typedef struct {
    vonk_ctx *ctx;
    const vonk_ticket *ticket;
    char *folder;
    child executors[EXECUTORS];
} cluster;

static child start_executor(vonk_ticket ticket, int number) {
    int ends[2];
    /* Each has an address of its own, and so counts as another host. */
    (void)snprintf(ticket.tcp.host, sizeof ticket.tcp.host, "127.0.0.%d", number + 1);
    memcpy(ticket.tcp.bind_host, ticket.tcp.host, sizeof ticket.tcp.host);
    ticket.means = (vonk_means){1, number, .cores = 2, .budget_bytes = BUDGET_MIB * VONK_MIB};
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

static cluster start_cluster(void) {
    static vonk_ticket ticket = {.wait_ms = 60000};
    char *folder = make_temp_dir(), key_file[PATH_MAX + 32];
    (void)snprintf(key_file, sizeof key_file, "--conf=vonk.keyFile=%s/key", folder);
    char *words[] = {"test_remote",
                     "--master=listen",
                     "--conf=spark.driver.host=127.0.0.1",
                     "--conf=spark.log.level=ERROR",
                     "--conf=spark.shuffle.io.retryWait=1ms",
                     MEMORY,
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
    cluster made = {ctx, &ticket, .folder = folder};
    for (int i = 0; i < EXECUTORS; i++) made.executors[i] = start_executor(ticket, i);
    return made;
}

static void stop_cluster(const cluster *old) {
    vonk_stop(old->ctx);
    for (int i = 0, status = -1; i < EXECUTORS; i++) {
        waitpid(old->executors[i].pid, &status, 0);
        assert_int_equal(status, 0);
        close(old->executors[i].news);
    }
    remove_temp_dir(old->folder);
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
    cluster all = start_cluster();
    vonk_ctx *ctx = all.ctx;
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
    stop_cluster(&all);
}

/* What the test and its executors share. Holders may send so much, and are then held back until they are let go. */
typedef enum { GOES_ON, BREAKS, DIES } sequel;
static struct {
    atomic_long allowance;
    _Atomic sequel then;
    atomic_bool held, let_go, reducing, reducer_ended;
    _Atomic uint64_t digest; /* of the records that the reducer saw, in their order */
} * scene;

static void await(const atomic_bool *flag) {
    while (!*flag) usleep(1000);
}

/* In place of the C library's. ZeroMQ sends without this flag. */
ssize_t send(int fd, const void *bytes, size_t len, int flags) { /* NOLINT(*-parameter-name) */
    if (flags & MSG_NOSIGNAL && atomic_fetch_sub(&scene->allowance, (long)len) < (long)len) {
        scene->held = true;
        await(&scene->let_go);
        scene->allowance = LONG_MAX;
        sequel then = atomic_exchange(&scene->then, GOES_ON);
        if (then == BREAKS) shutdown(fd, SHUT_RDWR);
        if (then == DIES) _exit(EXIT_FAILURE);
    }
    return sendto(fd, bytes, len, flags, NULL, 0);
}

/* Of the half of the records that the one reducer lacks, a little more than one map's get through. */
static void hold_back(sequel then) {
    scene->held = scene->let_go = scene->reducing = scene->reducer_ended = false;
    scene->then = then;
    scene->allowance = MANY_ITEMS * sizeof(Pair) / MAPS * 5 / 4;
}

static Pair scatter(int64_t number) { return (Pair){(int64_t)(vonk_mix((uint64_t)number) % MANY_ITEMS), number}; }
VONK_MAP(scatter, int64_t, Pair);

static void note_end(void *unused) {
    (void)unused;
    scene->reducing = false;
    scene->reducer_ended = true;
}

static void begin_reducer(bool lets_go) {
    vonk_on_task_end(note_end, NULL);
    await(&scene->held); /* which it would not live to see if fetching came first */
    scene->let_go = lets_go;
    scene->digest = 0;
    scene->reducing = true;
}

static Pair watch(Pair pair, int64_t lets_go) {
    if (!scene->reducing) begin_reducer(lets_go);
    scene->digest = vonk_mix(vonk_mix(scene->digest ^ (uint64_t)pair.key) ^ (uint64_t)pair.value);
    return pair;
}
VONK_MAP_ENV(watch, Pair, Pair, int64_t);

static int64_t blend(int64_t a, int64_t b) { return a ^ b; }
VONK_REDUCE(blend, int64_t);

typedef enum { STREAMED, SORTED, REDUCED, SHAPES } shape;

static vonk_rdd *one_reducer(vonk_ctx *ctx, shape which, bool lets_go) {
    static int64_t numbers[MANY_ITEMS];
    for (int64_t i = 0; i < MANY_ITEMS; i++) numbers[i] = i;
    vonk_rdd *pairs = vonk_map(vonk_parallelize(ctx, vonk_span_int64_t(numbers, MANY_ITEMS), MAPS), scatter_fn());
    vonk_rdd *shuffled = which == STREAMED ? vonk_partition_by(pairs, vonk_hashed(1))
                         : which == SORTED ? vonk_sort_by_key(pairs, VONK_ASCENDING, 1)
                                           : vonk_reduce_by_key(pairs, blend_fn(), vonk_hashed(1));
    return vonk_map(shuffled, watch_fn(lets_go));
}

static uint64_t digest_of(vonk_rdd *watched) {
    assert_int_equal(vonk_count(watched, &(int64_t){0}, NULL), VONK_OK);
    return scene->digest;
}

static void a_reducer_works_while_its_records_arrive(void **state) {
    (void)state;
    vonk_ctx *threads = vonk_start(&(int){3}, (char *[]){"test_remote", "--master=local[4]", MEMORY, NULL});
    uint64_t wanted[SHAPES];
    scene->held = true;
    for (shape which = 0; which < SHAPES; which++) wanted[which] = digest_of(one_reducer(threads, which, true));
    vonk_stop(threads);

    cluster all = start_cluster();
    for (shape which = 0; which < SHAPES; which++) {
        hold_back(which == SORTED ? BREAKS : GOES_ON);
        assert_int_equal(digest_of(one_reducer(all.ctx, which, true)), wanted[which]);
    }

    hold_back(DIES);
    vonk_job *job = vonk_count_async(one_reducer(all.ctx, SORTED, true));
    int dead = wait(NULL) != all.executors[0].pid;
    close(all.executors[dead].news);
    all.executors[dead] = start_executor(*all.ticket, dead);
    assert_int_equal(vonk_job_wait(job, VONK_FOREVER, NULL), VONK_OK);
    assert_int_equal(scene->digest, wanted[SORTED]);
    vonk_job_free(job);
    stop_cluster(&all);
}

static void a_reducer_can_end_before_its_records_have_arrived(void **state) {
    (void)state;
    cluster all = start_cluster();
    hold_back(GOES_ON);
    Pair first;
    assert_int_equal(vonk_first(one_reducer(all.ctx, SORTED, false), vonk_ref_Pair(&first), NULL), VONK_OK);
    assert_true(scene->held && !scene->let_go);

    hold_back(GOES_ON);
    vonk_job *job = vonk_count_async(one_reducer(all.ctx, SORTED, false));
    await(&scene->reducing);
    vonk_job_cancel(job);
    await(&scene->reducer_ended);
    scene->let_go = true;
    vonk_job_free(job);
    stop_cluster(&all);
}

int main(int argc, char **argv) {
    (void)argv;
    enum { SCENE_FD = 100, MOST_SECONDS = 300 };
    alarm(MOST_SECONDS);
    if (argc == 1 && (dup2(memfd_create("scene", MFD_CLOEXEC), SCENE_FD) < 0 || ftruncate(SCENE_FD, sizeof *scene)))
        return 1;
    scene = mmap(NULL, sizeof *scene, PROT_READ | PROT_WRITE, MAP_SHARED, SCENE_FD, 0);
    if (argc == 2) _exit(vonk_executor_main(&(vonk_executor_config){.invitation = VONK_INVITED_BY_TICKET}));
    scene->allowance = LONG_MAX;
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_broadcast_shuffles_and_large_results),
                                       cmocka_unit_test(a_reducer_works_while_its_records_arrive),
                                       cmocka_unit_test(a_reducer_can_end_before_its_records_have_arrived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
