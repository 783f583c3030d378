/* The inside of an executor process, for whoever starts one or runs tasks in it. */
#ifndef VONK_CLUSTER_EXECUTOR_H
#define VONK_CLUSTER_EXECUTOR_H

#include "exec/task.h"

typedef struct {
    const char *invitation; /* as the launcher got it */
    /* Run every task on the calling thread, and so offer one slot. The engine's other threads never call a user's
     * function or a key rule. */
    bool on_this_thread;
    /* May be NULL. Called on another thread when a task that has not ended yet is killed, after vonk_cancelled() has
     * become true in it. It must not wait, or call the engine. */
    void (*on_kill)(void *owner, int64_t task_id, bool interrupt);
    void *owner;
} vonk_executor_config;

/* Joins the driver and runs its tasks. Returns an exit status when the driver stops, or after printing why it could not
 * join; the caller flushes what it must and calls _exit, as nothing is freed. Call it once, in a process that has no
 * other threads of the engine and was not forked from one that had.
 *
 * It takes over the process: SIGINT does nothing, a crash or exit() in a task is reported to the driver, and the
 * process is killed when its parent thread or the driver ends. So a fork server must itself end with the driver. */
int vonk_executor_main(const vonk_executor_config *config);

/* Loads the libraries that vonk_executor_main needs and starts no thread, so that forked children find them ready. */
vonk_status vonk_executor_preload(vonk_error *err);

/* For a task in an executor process: sends `text` to vonk_executor_options.on_question and waits for the answer, which
 * it appends to `answer`. VONK_ECANCELLED as soon as the task is killed. vonk_current_task in "exec/task.h" tells a
 * task its ids and its job's local properties. */
vonk_status vonk_ask_driver(vonk_str text, vonk_buffer *answer, vonk_error *err);
/* The same for a question whose answer never changes, which then crosses the network once for each host. */
vonk_status vonk_ask_driver_once(vonk_str text, vonk_buffer *answer, vonk_error *err);
/* For a task of a barrier stage: the executor of each of the stage's tasks, as HOST:PORT and a comma. The text lasts
 * as long as the task. */
vonk_status vonk_barrier_places(vonk_str *places, vonk_error *err);

#endif
