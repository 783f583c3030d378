/* A backend is where tasks run. The driver gives it orders, and it answers with events. */
#ifndef VONK_CLUSTER_BACKEND_H
#define VONK_CLUSTER_BACKEND_H

#include <sys/queue.h>

#include "base/settings.h"
#include "cluster/launcher.h"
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
    /* The executor that has a cached partition, or -1. */
    int32_t (*locate_cached)(void *owner, int64_t node_id, int32_t partition);
    /* None will be added from now on. */
    void (*no_more_executors)(void *owner, const char *why);
    /* May be NULL. This thread of the driver's process is about to run a task. */
    void (*task_starting)(void *owner);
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

    /* May be NULL. An order: all of the attempt's tasks have ended. */
    void (*forget_attempt)(vonk_backend *backend, const vonk_attempt_info *attempt);
    /* May be NULL. Nothing refers to it any more. From any thread, with or without the driver's lock. */
    void (*forget_broadcast)(vonk_backend *backend, int64_t id);
} vonk_backend_class;

/* The first member of every backend. */
struct vonk_backend {
    const vonk_backend_class *class;
    vonk_backend_events events;
};

typedef struct {
    int64_t cores, task_cpus;
    /* If not 0 it starts no thread, and tasks run in vonk_threads_work, whose caller has this much stack free. */
    size_t callers_stack_bytes;
    void (*on_thread_start)(void); /* may be NULL */
    bool times_tasks;              /* to say in reports which were brief */
    bool wakes_later; /* a thread that has launched tasks calls vonk_threads_wake, before it launches elsewhere */
    /* May be NULL. Completes a launch on the thread that will run it. If it fails, so has the task. */
    vonk_status (*prepare)(vonk_launch *launch, vonk_error *err);
} vonk_threads_config;

/* One executor inside this process, which uses the memory and the store of `host`, and unless that has a way of its own
 * reads shuffles from that store. NULL when out of memory. */
vonk_backend *vonk_threads_create(const vonk_threads_config *config, const vonk_host *host,
                                  const vonk_backend_events *events);
/* Wakes or starts threads for what the calling thread has launched, if anything. */
void vonk_threads_wake(void);
/* Runs tasks until the backend stops. */
void vonk_threads_work(vonk_backend *backend);
/* Removes the task that has waited longest for a thread, which will then not be reported. NULL if there is none. */
vonk_launch *vonk_threads_take_back(vonk_backend *backend);

/* Executor processes. With no launcher in `options`, they are this program started again. Reports go into the memory
 * of `host`, the driver's. NULL, with `err` set, on failure. */
vonk_backend *vonk_fleet_create(const vonk_settings *settings, const vonk_executor_options *options,
                                const vonk_host *host, vonk_schemas *schemas, const vonk_backend_events *events,
                                vonk_error *err);
/* The driver's share of vonk.memory, when such executors have the rest. */
size_t vonk_fleet_driver_bytes(const vonk_settings *settings);

/* Carries out a command to drop blocks on one executor's store. */
void vonk_drop_blocks(vonk_store *store, const vonk_command *command);

#endif
