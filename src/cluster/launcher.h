/* The driver's side of executor processes, for whoever brings a way of starting them: a language binding, a batch
 * system. To use one, set a context's `executors` between vonk_ctx_new and vonk_ctx_start ("driver/context.h"). */
#ifndef VONK_CLUSTER_LAUNCHER_H
#define VONK_CLUSTER_LAUNCHER_H

#include <sys/types.h>
#include <vonk/records.h>

#include "base/error.h"

/* The first member of every launcher. Its functions are called one at a time, with no lock held, on one thread of the
 * engine that lives until the context stops. So a child of that thread may use PR_SET_PDEATHSIG. */
typedef struct vonk_launcher {
    /* Starts a process that passes `invitation`, one short line of text, to vonk_executor_main. *pid is a process on
     * this host that lasts as long as the executor and takes it along when killed: the executor itself, or its srun.
     * It need not be a child. The engine watches and kills it through a pidfd. */
    vonk_status (*spawn)(struct vonk_launcher *self, const char *invitation, pid_t *pid, vonk_error *err);
    /* Called once for each process, when it has ended. Returns its status as waitpid gives it, or -1 if unknown. */
    int (*reap)(struct vonk_launcher *self, pid_t pid);
    /* May be NULL, for SIGKILL. It must end the process even if that is stopped. */
    void (*kill)(struct vonk_launcher *self, pid_t pid);
} vonk_launcher;

/* What a task sent with vonk_ask_driver. A copy of it stays good for vonk_answer, except for `text`. */
typedef struct {
    vonk_str text;
    int64_t task_id, stage_id;
    int32_t stage_attempt, partition, task_count; /* the last of the stage's attempt */
    /* The way back. */
    struct vonk_backend *backend;
    int32_t executor;
    uint64_t call;
} vonk_question;

/* Once for each question: from any thread, at once or later, but before the context stops. The task gets `text` as its
 * answer, or if `status` is not VONK_OK as the message of that error. A task that has ended gets nothing. */
void vonk_answer(const vonk_question *question, vonk_status status, vonk_str text);
/* No task will ask this with vonk_ask_driver_once again, so hosts can drop their copies of the answer. */
void vonk_withdraw_answer(struct vonk_backend *backend, vonk_str text);

/* With these, local[N] means N executors of one slot each. One that ends is replaced. */
typedef struct {
    vonk_launcher *launcher; /* it must outlive the context */
    /* A task that runs on for spark.python.task.killTimeout after it was killed costs its executor's life. */
    bool ends_stuck_tasks;
    /* May be NULL. Called on the launcher's thread, which serves all executors: it must not wait for long. */
    void (*on_question)(void *owner, const vonk_question *question);
    void *owner;
    /* NULL for a C program. Otherwise `vonk executor` starts Python workers, and hands them this text. */
    const char *python;
} vonk_executor_options;

#endif
