/* The backend of local[N], and the slots of an executor process: tasks run on threads that start when there is work. */
#include "base/thread.h"
#include "base/util.h"
#include "cluster/backend.h"

enum { EXECUTOR_ID = 0, BRIEF_MS = 1 };
/* What a thread's stack holds before its task starts, such as thread-local variables. */
#define STACK_OVERHEAD_BYTES (2 * VONK_MIB)

typedef struct {
    vonk_backend backend;
    vonk_host host;
    vonk_threads_config config;
    size_t slots, cores;

    pthread_mutex_t lock;
    pthread_cond_t work;
    STAILQ_HEAD(, vonk_launch) queue;
    size_t queued, idle, started;
    atomic_size_t idle_slots; /* for tasks to read; a thread that goes straight to its next task leaves it alone */
    bool stopping;
    pthread_t threads[];
} pool;

/* Set while this thread reports a task. The first launch that the report causes goes here, and wakes nobody. */
static _Thread_local struct {
    const pool *pool;
    vonk_launch *next;
} reporter;

/* What this thread has queued since it last woke the pool. */
static _Thread_local struct {
    pool *pool;
    size_t launches;
} unwoken;

typedef struct {
    const vonk_host *host;
    int32_t partition;
    vonk_segments *out;
    vonk_fetch_failure *failure;
    vonk_error *err;
} shuffle_read;

static vonk_status read_located(const vonk_map_locations *locations, void *argument) {
    const shuffle_read *read = argument;
    int32_t map = 0;
    vonk_status status =
        vonk_store_read_shuffle(read->host->store, locations, EXECUTOR_ID, read->partition, read->out, &map, read->err);
    if (status == VONK_EFETCH)
        *read->failure = (vonk_fetch_failure){locations->shuffle_id, locations->at[map].task_id, map, EXECUTOR_ID};
    return status;
}

static vonk_status note_version(const vonk_map_locations *locations, void *version) {
    *(uint64_t *)version = locations->version;
    return VONK_OK;
}

/* Only the first readers of a shuffle, which find no index, do their work under the driver's lock. */
static vonk_status read_shuffle(const vonk_host *host, const vonk_task_spec *task, const vonk_shuffle *shuffle,
                                int32_t partition, vonk_segments *out, vonk_delivery **rest,
                                vonk_fetch_failure *failure, vonk_error *err) {
    (void)task, (void)rest;
    const vonk_backend_events *events = &VONK_CONTAINER(host, pool, host)->backend.events;
    uint64_t version = 0;
    bool found = false;
    if (events->locate_outputs(events->owner, shuffle->id, note_version, &version, failure, err) ||
        vonk_store_read_indexed(host->store, shuffle->id, version, partition, out, &found, err))
        return err->status;
    if (found) return VONK_OK;
    shuffle_read read = {host, partition, out, failure, err};
    return events->locate_outputs(events->owner, shuffle->id, read_located, &read, failure, err);
}

static vonk_launch *dequeue(pool *self) {
    vonk_launch *launch = STAILQ_FIRST(&self->queue);
    if (launch) {
        STAILQ_REMOVE_HEAD(&self->queue, queued);
        self->queued--;
    }
    return launch;
}

vonk_launch *vonk_threads_take_back(vonk_backend *backend) {
    pool *self = (pool *)backend;
    pthread_mutex_lock(&self->lock);
    vonk_launch *launch = dequeue(self);
    pthread_mutex_unlock(&self->lock);
    return launch;
}

static void count_idle_slots(pool *self) {
    size_t unstarted = self->config.callers_stack_bytes ? 0 : self->slots - self->started;
    self->idle_slots = self->idle + unstarted - vonk_min(self->queued, self->idle + unstarted);
}

/* NULL when it is time to stop. */
static vonk_launch *wait_for_work(pool *self) {
    pthread_mutex_lock(&self->lock);
    self->idle++;
    count_idle_slots(self);
    while (!self->queued && !self->stopping) pthread_cond_wait(&self->work, &self->lock);
    self->idle--;
    vonk_launch *launch = dequeue(self);
    count_idle_slots(self);
    pthread_mutex_unlock(&self->lock);
    return launch;
}

static void run_task(const pool *self, vonk_launch *launch, vonk_task_report *report) {
    vonk_error error;
    if (self->config.prepare && self->config.prepare(launch, &error)) {
        *report = (vonk_task_report){.error = error};
        return;
    }
    int64_t start_ms = self->config.times_tasks ? vonk_now_ms() : 0;
    if (!vonk_task_run(&self->host, &launch->spec, report) && self->config.times_tasks)
        report->brief = vonk_now_ms() - start_ms <= BRIEF_MS;
}

static void *run_tasks(void *argument) {
    pool *self = argument;
    if (self->config.on_thread_start) self->config.on_thread_start();
    for (vonk_launch *launch; (launch = reporter.next ? reporter.next : wait_for_work(self));) {
        vonk_task_report report;
        if (self->backend.events.task_starting) self->backend.events.task_starting(self->backend.events.owner);
        run_task(self, launch, &report);
        reporter.pool = self;
        reporter.next = NULL;
        self->backend.events.task_ended(self->backend.events.owner, launch->spec.id, &report);
        reporter.pool = NULL;
        vonk_task_report_free(&report);
    }
    return NULL;
}

void vonk_threads_work(vonk_backend *backend) { run_tasks(backend); }

/* With the lock held. */
static vonk_status start_thread(pool *self, vonk_error *err) {
    size_t stack_bytes = VONK_TASK_STACK_BYTES + STACK_OVERHEAD_BYTES;
    if (vonk_thread_start(&self->threads[self->started], stack_bytes, run_tasks, self, err)) return err->status;
    self->started++;
    return VONK_OK;
}

/* Starts a thread if the queue needs one. If the system refuses, those that there are do its work. */
static bool add_thread(pool *self) {
    vonk_error refusal;
    pthread_mutex_lock(&self->lock);
    bool added = self->queued > self->idle && self->started < self->slots && !self->stopping &&
                 !self->config.callers_stack_bytes && !start_thread(self, &refusal);
    pthread_mutex_unlock(&self->lock);
    return added;
}

void vonk_threads_wake(void) {
    pool *self = unwoken.pool;
    size_t launches = unwoken.launches;
    if (!launches) return;
    unwoken.launches = 0;
    if (launches > self->slots / 2)
        pthread_cond_broadcast(&self->work);
    else
        for (size_t i = 0; i < launches; i++) pthread_cond_signal(&self->work);
    while (launches-- && add_thread(self)) continue;
}

static vonk_status launch_task(vonk_backend *backend, vonk_launch *launch, vonk_error *err) {
    pool *self = (pool *)backend;
    atomic_store_explicit(&launch->killed, false, memory_order_relaxed);
    launch->spec.killed = &launch->killed;
    size_t borrowed = self->config.callers_stack_bytes;
    launch->spec.stack_bytes = borrowed ? borrowed : VONK_TASK_STACK_BYTES;
    if (reporter.pool == self && !reporter.next) {
        reporter.next = launch;
        return VONK_OK;
    }
    pthread_mutex_lock(&self->lock);
    bool accepted = borrowed || self->started || !start_thread(self, err);
    if (accepted) {
        STAILQ_INSERT_TAIL(&self->queue, launch, queued);
        self->queued++;
    }
    pthread_mutex_unlock(&self->lock);
    if (!accepted) return err->status;
    unwoken.pool = self;
    unwoken.launches++;
    if (!self->config.wakes_later) vonk_threads_wake();
    return VONK_OK;
}

/* A thread cannot be interrupted safely, so the task stops at its next batch. */
static void kill_task(vonk_backend *backend, vonk_launch *launch, bool interrupt) {
    (void)backend, (void)interrupt;
    launch->killed = true;
}

static void drop(vonk_backend *backend, const vonk_command *command) {
    vonk_drop_blocks(((pool *)backend)->host.store, command);
}

static vonk_status start(vonk_backend *backend, vonk_error *err) {
    vonk_event_executor executor = {EXECUTOR_ID, (int32_t)((pool *)backend)->cores, .host = "localhost"};
    return backend->events.executor_added(backend->events.owner, &executor, err);
}

static void stop(vonk_backend *backend) {
    pool *self = (pool *)backend;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    size_t started = self->started;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->work);
    for (size_t i = 0; i < started; i++) pthread_join(self->threads[i], NULL);
}

static void destroy(vonk_backend *backend) { free(backend); }

vonk_backend *vonk_threads_create(const vonk_threads_config *config, const vonk_host *host,
                                  const vonk_backend_events *events) {
    static const vonk_backend_class class = {start, launch_task, kill_task, drop, stop, destroy, NULL, NULL};
    size_t slots = vonk_min((size_t)(config->cores / config->task_cpus),
                            vonk_affordable_tasks(vonk_memory_budget(host->memory), host->working_bytes));
    pool *self = malloc(sizeof *self + slots * sizeof *self->threads);
    if (!self) return NULL;
    *self = (pool){.backend = {&class, *events},
                   .host = *host,
                   .config = *config,
                   .slots = slots,
                   .cores = slots * (size_t)config->task_cpus,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .work = PTHREAD_COND_INITIALIZER};
    if (!host->read_shuffle) self->host.read_shuffle = read_shuffle;
    self->host.idle_slots = &self->idle_slots;
    STAILQ_INIT(&self->queue);
    return &self->backend;
}
