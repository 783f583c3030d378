/* A backend is where tasks run. The driver gives it orders, and it answers with events. */
#ifndef VONK_CLUSTER_BACKEND_H
#define VONK_CLUSTER_BACKEND_H

#include <sys/queue.h>

#include "base/settings.h"
#include "exec/task.h"
#include "sched/commands.h"

/* The driver's, and valid with all that `spec` points to until the task's end is reported or its executor is lost. */
typedef struct vonk_launch {
    vonk_task_spec spec; /* the backend fills in `killed` and `stack_bytes` */
    const vonk_task_info *info;
    /* For the backend's own use. */
    atomic_bool killed;
    STAILQ_ENTRY(vonk_launch) queued;
} vonk_launch;

/* What a backend may tell and ask the driver: from any thread, but never during an order, and never while it holds a
 * lock that an order takes. Orders may arrive on the same thread before the call returns. */
typedef struct {
    void *owner;
    vonk_status (*executor_added)(void *owner, const vonk_event_executor *executor, vonk_error *err);
    /* This ends its tasks too. */
    void (*executor_lost)(void *owner, const vonk_event_executor *executor);
    /* The driver may take buffers out of the report; the backend frees it. An unknown task is ignored. */
    void (*task_ended)(void *owner, int64_t task_id, vonk_task_report *report);
    /* Lends the places of a shuffle's outputs to `use`, which runs under the driver's lock. If one has none, it fills
     * in `failure` instead and returns VONK_EFETCH. */
    vonk_status (*locate_outputs)(void *owner, int64_t shuffle_id,
                                  vonk_status (*use)(const vonk_map_locations *locations, void *argument),
                                  void *argument, vonk_fetch_failure *failure, vonk_error *err);
} vonk_backend_events;

typedef struct vonk_backend vonk_backend;

typedef struct {
    /* Announces the first executors, or arranges for them to come. */
    vonk_status (*start)(vonk_backend *backend, vonk_error *err);

    /* Orders. They come one at a time, under the driver's lock, so they must not wait for anything slow. */
    vonk_status (*launch)(vonk_backend *backend, vonk_launch *launch, vonk_error *err); /* no report if it fails */
    void (*kill)(vonk_backend *backend, vonk_launch *launch, bool interrupt);
    void (*drop)(vonk_backend *backend, const vonk_command *command); /* one of the four that drop blocks */

    /* Called once every task has been killed. Returns when each has ended and no event can come any more; orders to
     * drop may still follow. */
    void (*stop)(vonk_backend *backend);
    void (*destroy)(vonk_backend *backend);
} vonk_backend_class;

/* The first member of every backend. */
struct vonk_backend {
    const vonk_backend_class *class;
    vonk_backend_events events;
};

/* One executor inside this process, which uses the memory and the store of `host`. NULL when out of memory. */
vonk_backend *vonk_threads_create(const vonk_settings *settings, const vonk_host *host,
                                  const vonk_backend_events *events);

/* Carries out a command to drop blocks on one executor's store. */
void vonk_drop_blocks(vonk_store *store, const vonk_command *command);

#endif
