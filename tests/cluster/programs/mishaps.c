/* Jobs that misbehave on purpose: `mishaps SCENARIO FOLDER [HOW]`. Each prints what it found. FOLDER is for notes
 * between processes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vonk.h>

enum { RECORDS = 60000, PARTITIONS = 6 };

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));
VONK_RECORD(Plan, (vonk_str, folder), (vonk_str, how), (vonk_acc, seen), (bool, always));
VONK_LIST(Table, int64_t);

static vonk_ctx *ctx;
static Plan plan;

static void check(vonk_status status) {
    if (!status) return;
    vonk_stop(ctx);
    exit(1);
}

static bool is(vonk_str text, const char *word) { return text.len == strlen(word) && !memcmp(text.at, word, text.len); }

static int open_note(Plan in, int64_t name, int flags) {
    char path[4096];
    snprintf(path, sizeof path, "%.*s/%" PRId64, (int)in.folder.len, in.folder.at, name);
    int fd = open(path, flags, 0600);
    if (fd >= 0) close(fd);
    return fd;
}

/* True for only one caller, in any process. */
static bool leave_note(Plan in, int64_t name) { return open_note(in, name, O_CREAT | O_EXCL | O_WRONLY) >= 0; }

static void await_note(Plan in, int64_t name) {
    while (open_note(in, name, O_RDONLY) < 0 && !vonk_cancelled()) usleep(1000);
}

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static vonk_rdd *numbers(size_t count, int64_t partitions) {
    static int64_t all[RECORDS];
    for (size_t i = 0; i < count; i++) all[i] = (int64_t)i;
    return vonk_parallelize(ctx, vonk_span_int64_t(all, count), partitions);
}

static int64_t sum(vonk_rdd *rdd) {
    int64_t total = 0;
    check(vonk_reduce(rdd, add_fn(), vonk_ref_int64_t(&total), NULL));
    return total;
}

static void print_sum_and_seen(vonk_rdd *rdd) {
    int64_t total = sum(rdd), seen = 0;
    check(vonk_acc_value(ctx, plan.seen, vonk_ref_int64_t(&seen), NULL));
    printf("sum %" PRId64 " seen %" PRId64 "\n", total, seen);
}

static int64_t recurse(volatile int64_t depth) { return depth < 0 ? 0 : recurse(depth + 1) ^ depth; }

static void die(vonk_str how) {
    static volatile uintptr_t nowhere = 8;
    if (is(how, "segfault")) *(volatile int *)nowhere = 1;
    if (is(how, "overflow")) recurse(0);
    if (is(how, "exit")) exit(3);
    if (is(how, "abort")) abort();
    raise(is(how, "freeze") ? SIGSTOP : SIGKILL);
}

/* With "random" every run deals the records out differently. */
static Pair deal(int64_t number, Plan in) {
    vonk_acc_add(in.seen, vonk_ref_int64_t(&(int64_t){1}));
    if (!is(in.how, "random")) return (Pair){number, number};
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (Pair){now.tv_nsec, number};
}
VONK_MAP_ENV(deal, int64_t, Pair, Plan);

static int64_t fragile(Pair pair, Plan in) {
    static _Thread_local bool survived;
    if (vonk_partition_index() == PARTITIONS - 2 && !survived) {
        if (in.always || leave_note(in, 0)) die(in.how);
        survived = true;
    }
    return pair.value;
}
VONK_MAP_ENV(fragile, Pair, int64_t, Plan);

/* A late reducer takes its executor down, and with it map outputs that earlier reducers have read. */
static void crash_once(void) {
    vonk_rdd *dealt = vonk_partition_by(vonk_map(numbers(RECORDS, 12), deal_fn(plan)), vonk_hashed(PARTITIONS));
    print_sum_and_seen(vonk_map(dealt, fragile_fn(plan)));
}

static void crash_always(void) {
    plan.always = true;
    int64_t count = 0;
    vonk_count(vonk_map(vonk_map(numbers(RECORDS, PARTITIONS), deal_fn(plan)), fragile_fn(plan)), &count, NULL);
    printf("then %" PRId64 "\n", sum(numbers(5, 5)));
}

static int64_t straggle(int64_t number, Plan in) {
    vonk_acc_add(in.seen, vonk_ref_int64_t(&(int64_t){1}));
    if (number == 0 && vonk_attempt() == 0) await_note(in, 0); /* which never comes */
    return number;
}
VONK_MAP_ENV(straggle, int64_t, int64_t, Plan);

static void straggler(void) { print_sum_and_seen(vonk_map(numbers(20, 20), straggle_fn(plan))); }

/* Among many brief tasks, two neighbours end only if they run at the same time. */
static int64_t meet(int64_t number, Plan in) {
    vonk_acc_add(in.seen, vonk_ref_int64_t(&(int64_t){1 + vonk_attempt()}));
    if (number == 2000 || number == 2001) {
        leave_note(in, number);
        await_note(in, number ^ 1);
    }
    return number;
}
VONK_MAP_ENV(meet, int64_t, int64_t, Plan);

static void skew(void) { print_sum_and_seen(vonk_map(numbers(5000, 5000), meet_fn(plan))); }

static Pair keyed(int64_t number) { return (Pair){number % 3 ? number : 0, number}; }
VONK_MAP(keyed, int64_t, Pair);
static int64_t weigh(Pair pair) { return pair.value * (vonk_partition_index() + 1); }
VONK_MAP(weigh, Pair, int64_t);

/* Thousands of brief reducers, which read two shuffles each, and one with much to read. */
static void thin_shuffles(void) {
    vonk_rdd *pairs = vonk_map(numbers(RECORDS, 20), keyed_fn());
    vonk_rdd *both =
        vonk_union(vonk_partition_by(pairs, vonk_hashed(3000)), vonk_partition_by(pairs, vonk_hashed(3000)));
    print_sum_and_seen(vonk_map(both, weigh_fn()));
}

static int64_t spin(int64_t number) {
    printf("spinning\n");
    for (;;) pause();
    return number;
}
VONK_MAP(spin, int64_t, int64_t);

static void stuck(void) { check(vonk_save_as_text_file(vonk_map(numbers(2, 2), spin_fn()), "out", NULL)); }

static int64_t wait_for_test(int64_t number, Plan in) {
    printf("waiting\n");
    await_note(in, 0);
    return number;
}
VONK_MAP_ENV(wait_for_test, int64_t, int64_t, Plan);

static void held(void) { print_sum_and_seen(vonk_map(numbers(2, 2), wait_for_test_fn(plan))); }

/* Each half waits for the other, so two executors compute them. */
static int64_t whereabouts(int64_t number, Plan in) {
    if (number % (RECORDS / 2)) return 0;
    leave_note(in, vonk_partition_index());
    await_note(in, 1 - vonk_partition_index());
    return getpid();
}
VONK_MAP_ENV(whereabouts, int64_t, int64_t, Plan);

static void cached_elsewhere(void) {
    vonk_rdd *pids = vonk_cache(vonk_map(numbers(RECORDS, 2), whereabouts_fn(plan)));
    int64_t first = sum(pids);
    puts(sum(vonk_coalesce(pids, 1)) == first ? "fetched" : "computed again");
}

static Pair look_up(int64_t number, Table table) { return (Pair){number % 7, table.at[(size_t)number % table.len]}; }
VONK_MAP_ENV(look_up, int64_t, Pair, Table);

static void unfold(int64_t unused, vonk_out_int64_t out, Table table) {
    (void)unused;
    for (size_t i = 0; i < table.len; i++) vonk_emit_int64_t(out, table.at[i]);
}
VONK_FLAT_MAP_ENV(unfold, int64_t, int64_t, Table);

/* Two executors get a table of 4 MB. With any HOW, one sends it back. */
static void large_table(void) {
    static int64_t values[500000];
    const size_t count = sizeof values / sizeof *values;
    for (size_t i = 0; i < count; i++) values[i] = (int64_t)i;
    Table table = {values, count};
    vonk_broadcast(ctx, vonk_ref_Table(&table));
    vonk_rdd *met = vonk_map(vonk_map(numbers(RECORDS, 2), whereabouts_fn(plan)), look_up_fn(table));
    int64_t records = 0;
    check(vonk_count(met, &records, NULL));
    vonk_rows *rows = NULL;
    if (plan.how.len) check(vonk_collect(vonk_flat_map(numbers(1, 1), unfold_fn(table)), &rows, NULL));
    for (const int64_t *next; rows && (next = vonk_next_int64_t(rows));) records += *next;
    printf("%" PRId64 "\n", records);
}

static int64_t resident_kib(int64_t unused) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && strncmp(line, "RssAnon:", 8) != 0) continue;
    if (status) fclose(status);
    (void)unused;
    return strtoll(line + 8, NULL, 10);
}
VONK_MAP(resident_kib, int64_t, int64_t);

static void long_loop(void) {
    static int64_t values[10000];
    vonk_marker mark = vonk_mark(ctx);
    for (int64_t round = 1; round <= 1000; round++) {
        for (size_t i = 0; i < 10000; i++) values[i] = round;
        Table table = {values, 10000};
        int64_t id = vonk_broadcast(ctx, vonk_ref_Table(&table));
        /* The env is a part of the broadcast. */
        vonk_rdd *pairs = vonk_cache(vonk_map(numbers(4000, 2), look_up_fn((Table){table.at + 5, 9000})));
        check(sum(vonk_values(vonk_partition_by(pairs, vonk_hashed(2)))) == 4000 * round ? VONK_OK : VONK_ETASK);
        vonk_broadcast_destroy(ctx, id);
        if (round == 200 || round == 1000)
            printf("%" PRId64 " %" PRId64 "\n", resident_kib(0), sum(vonk_map(numbers(1, 1), resident_kib_fn())));
        vonk_release_since(mark, NULL);
    }
}

static int64_t look_around(int64_t number, Plan in) {
    if (leave_note(in, 0)) raise(SIGKILL);
    char folder[4096];
    printf("%s %s %s\n", getcwd(folder, sizeof folder), getenv("GREETING"), getenv("VONK_EXECUTOR") ? "invited" : "-");
    return number;
}
VONK_MAP_ENV(look_around, int64_t, int64_t, Plan);

/* The replacement starts after the driver has moved. */
static void moved(void) {
    check(chdir("/") ? VONK_EIO : VONK_OK);
    sum(vonk_map(numbers(1, 1), look_around_fn(plan)));
}

/* HOW is a shared object. Once it is open, HOW.new takes its place if there is one. */
static void plugin(void) {
    char newer[4096];
    vonk_map_fn (*describe)(void) = NULL;
    *(void **)&describe = dlsym(dlopen(plan.how.at, RTLD_NOW), "describe");
    snprintf(newer, sizeof newer, "%s.new", plan.how.at);
    rename(newer, plan.how.at);
    print_sum_and_seen(vonk_map(numbers(10, 2), describe()));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"crash-once", crash_once},
                     {"crash-always", crash_always},
                     {"straggler", straggler},
                     {"skew", skew},
                     {"thin-shuffles", thin_shuffles},
                     {"stuck", stuck},
                     {"held", held},
                     {"cached-elsewhere", cached_elsewhere},
                     {"large-table", large_table},
                     {"long-loop", long_loop},
                     {"moved", moved},
                     {"plugin", plugin}};
    if (getenv("EXIT_EARLY")) return 7;
    ctx = vonk_start(&argc, argv);
    for (size_t i = 0; argc >= 3 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0) continue;
        vonk_acc seen = vonk_accumulator(ctx, vonk_ref_int64_t(&(int64_t){0}), add_fn());
        plan = (Plan){vonk_cstr(argv[2]), vonk_cstr(argc > 3 ? argv[3] : ""), seen, false};
        scenarios[i].run();
        vonk_stop(ctx);
        return 0;
    }
    return vonk_usage(ctx, "mishaps SCENARIO FOLDER [HOW]");
}
