#include "driver/fixture.h"

#include <inttypes.h>

#include "base/thread.h"

heard_so_far heard;
vonk_error err;
atomic_int computed;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool open[GATES];
    int arrivals[GATES];
} gates = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void hear(const vonk_progress *event, void *argument) {
    (void)argument;
    /* A failed job's killed tasks may end after the test has gone on. */
    if (event->kind == VONK_TASK_ENDED || event->kind == VONK_STAGE_COMPLETED) return;
    size_t len = strlen(heard.trace);
    char *end = heard.trace + len;
    if (event->kind == VONK_JOB_STARTED) {
        heard.jobs++;
        (void)snprintf(end, sizeof heard.trace - len, "%sJ", len ? " " : "");
    } else if (event->kind == VONK_STAGE_SUBMITTED) {
        heard.stages++;
        heard.map_stages += event->stages->is_map;
        (void)snprintf(end, sizeof heard.trace - len, " %c%" PRId64, event->stages->is_map ? 'M' : 'R',
                       event->stages->tasks);
    } else if (event->kind == VONK_TASK_STARTED) {
        heard.tasks++;
    } else if (event->kind == VONK_JOB_ENDED && event->failure) {
        heard.failed_jobs++;
    }
}

vonk_ctx *open_context(const char *const *settings) {
    vonk_setting all[16] = {{"spark.master", "local[2]"}};
    size_t count = 1;
    for (; *settings; settings += 2) all[count++] = (vonk_setting){settings[0], settings[1]};
    memset(&heard, 0, sizeof heard);
    memset(gates.open, 0, sizeof gates.open);
    memset(gates.arrivals, 0, sizeof gates.arrivals);
    computed = 0;
    vonk_ctx *ctx = vonk_open(all, count);
    vonk_listen(ctx, hear, NULL);
    return ctx;
}

int set_up_context(void **state) { return vonk_check_context(*state = OPEN(NULL), NULL); }

int tear_down_context(void **state) {
    vonk_stop(*state);
    return 0;
}

void check_outcome(vonk_status got, vonk_status wanted, const char *part, const char *file, int line) {
    if (got == wanted && (!got || (err.status == got && strstr(err.message, part)))) return;
    print_error("wanted status %d with \"%s\", got %d: %s\n", wanted, part, got, err.message);
    _fail(file, line);
}

vonk_rdd *numbers(vonk_ctx *ctx, int64_t count, int64_t partitions) {
    int64_t *all = calloc((size_t)count + 1, sizeof *all);
    for (int64_t i = 0; all && i < count; i++) all[i] = i;
    vonk_rdd *rdd = vonk_parallelize(ctx, vonk_span_int64_t(all, (size_t)count), partitions);
    free(all);
    return rdd;
}

static Pair keyed(int64_t i, int64_t keys) { return (Pair){i % keys, i}; }
static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_MAP_ENV(keyed, int64_t, Pair, int64_t);
VONK_REDUCE(add, int64_t);

vonk_rdd *pairs(vonk_ctx *ctx, int64_t count, int64_t keys, int64_t partitions) {
    return vonk_map(numbers(ctx, count, partitions), keyed_fn(keys));
}

vonk_fold_fn adding(void) { return add_fn(); }

int64_t count_of(vonk_rdd *rdd) {
    int64_t count = -1;
    vonk_count(rdd, &count, NULL);
    return count;
}

const char *text_of(vonk_rows *rows) {
    static char text[4096];
    size_t len = 0;
    text[0] = text[1] = '\0';
    for (const int64_t *x; len + 32 < sizeof text && (x = vonk_next_int64_t(rows));)
        len += (size_t)snprintf(text + len, sizeof text - len, " %" PRId64, *x);
    expect_ok(vonk_rows_close(rows, &err));
    return text + 1;
}

static int64_t pass_gate(int64_t x, int32_t gate) {
    pthread_mutex_lock(&gates.lock);
    gates.arrivals[gate]++;
    pthread_cond_broadcast(&gates.changed);
    /* Nothing signals a kill, so a task has to look. */
    while (!gates.open[gate] && !vonk_cancelled()) vonk_wait_until(&gates.changed, &gates.lock, vonk_now_ms() + 2);
    pthread_mutex_unlock(&gates.lock);
    return x;
}
VONK_MAP_ENV(pass_gate, int64_t, int64_t, int32_t);

vonk_rdd *behind_gate(vonk_rdd *numbers, int gate) { return vonk_map(numbers, pass_gate_fn(gate)); }

void open_gate(int gate) {
    pthread_mutex_lock(&gates.lock);
    gates.open[gate] = true;
    pthread_cond_broadcast(&gates.changed);
    pthread_mutex_unlock(&gates.lock);
}

void await_arrivals(int gate, int count) {
    pthread_mutex_lock(&gates.lock);
    while (gates.arrivals[gate] < count) pthread_cond_wait(&gates.changed, &gates.lock);
    pthread_mutex_unlock(&gates.lock);
}

static int64_t tally(int64_t x) {
    computed++;
    return x;
}
VONK_MAP(tally, int64_t, int64_t);

vonk_rdd *counted(vonk_rdd *numbers) { return vonk_map(numbers, tally_fn()); }

static int64_t stumble(int64_t x, Pair when) {
    if (x == when.key && vonk_attempt() < when.value) vonk_fail("stumbled over %" PRId64, x);
    return x;
}
VONK_MAP_ENV(stumble, int64_t, int64_t, Pair);

vonk_rdd *failing_at(vonk_rdd *numbers, int64_t record, int64_t tries) {
    return vonk_map(numbers, stumble_fn((Pair){record, tries}));
}
