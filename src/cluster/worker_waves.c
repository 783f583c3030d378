/* Fetching a large partition wave by wave, on a thread of its own, while the task works on what has come. */
#include "base/thread.h"
#include "base/util.h"
#include "cluster/fetch.h"

#define STACK_BYTES VONK_MIB

typedef struct {
    vonk_delivery delivery;
    vonk_locations *locations; /* which the holders are part of */
    vonk_holders holders;
    vonk_wave waves[VONK_MOST_WAVES];
    size_t count, taken;
    pthread_t thread;
    bool started;
    atomic_bool closing;

    /* The thread's, until it has counted the wave or failed. */
    vonk_fetch fetch;
    vonk_error error;
    vonk_segments slices[VONK_MOST_WAVES];

    /* Under the worker's lock. */
    size_t arrived;
    bool failed;
} courier;

static void *fetch_waves(void *argument) {
    courier *self = argument;
    vonk_fetch *fetch = &self->fetch;
    for (size_t i = 0; i < self->count && !self->failed; i++) {
        fetch->request.wave = self->waves[i];
        vonk_status status = vonk_fetch_with_retries(fetch, self->holders.at, self->holders.len);
        vonk_fetch_sort_by_map(fetch);
        self->slices[i] = fetch->segments;
        fetch->segments = (vonk_segments){0};
        pthread_mutex_lock(&fetch->task->worker->lock);
        self->failed = status;
        self->arrived += !status;
        pthread_cond_broadcast(&fetch->task->stirred);
        pthread_mutex_unlock(&fetch->task->worker->lock);
    }
    return NULL;
}

static vonk_status start(vonk_delivery *delivery, const vonk_wave *waves, size_t count, vonk_error *err) {
    courier *self = (courier *)delivery;
    memcpy(self->waves, waves, count * sizeof *waves);
    self->count = count;
    self->started = !vonk_thread_start(&self->thread, STACK_BYTES, fetch_waves, self, err);
    return self->started ? VONK_OK : err->status;
}

static vonk_status take(vonk_delivery *delivery, vonk_segments *out, vonk_fetch_failure *failure, vonk_error *err) {
    courier *self = (courier *)delivery;
    vonk_worker_task *task = self->fetch.task;
    pthread_mutex_lock(&task->worker->lock);
    while (self->arrived == self->taken && !self->failed && !task->launch.killed)
        pthread_cond_wait(&task->stirred, &task->worker->lock);
    bool failed = self->failed;
    pthread_mutex_unlock(&task->worker->lock);
    if (task->launch.killed) return vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
    if (!failed) return vonk_segments_add_all(out, &self->slices[self->taken++]) ? VONK_OK : vonk_error_nomem(err);
    if (self->error.status == VONK_EFETCH) vonk_fetch_blame(&self->fetch, failure);
    return (*err = self->error).status;
}

static void close_delivery(vonk_delivery *delivery) {
    courier *self = (courier *)delivery;
    vonk_worker_task *task = self->fetch.task;
    pthread_mutex_lock(&task->worker->lock);
    self->closing = true;
    pthread_cond_broadcast(&task->stirred);
    pthread_mutex_unlock(&task->worker->lock);
    if (self->started) pthread_join(self->thread, NULL);
    for (size_t i = 0; i < self->count; i++) vonk_segments_free(&self->slices[i]);
    vonk_fetch_free(&self->fetch);
    vonk_vec_free(&self->holders);
    vonk_locations_release(self->locations);
    free(self);
}

vonk_delivery *vonk_deliver_rest(vonk_fetch *first, vonk_locations *locations) {
    courier *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (courier){{first->outliners.len * VONK_LEAST_WAVE_BYTES, start, take, close_delivery},
                      .locations = locations,
                      .holders = first->outliners,
                      .fetch = {first->task, &self->closing, first->request, .err = &self->error}};
    first->outliners = (vonk_holders){0};
    locations->refs++;
    return &self->delivery;
}
