/* The inside of a context. README.md says how its parts work together. */
#ifndef VONK_DRIVER_CONTEXT_H
#define VONK_DRIVER_CONTEXT_H

#define VONK_NO_CALL_SITES /* this folder defines the functions behind those macros */
#include <vonk.h>

#include "base/idmap.h"
#include "base/thread.h"
#include "base/util.h"
#include "cluster/backend.h"
#include "graph/builder.h"
#include "sched/sched.h"

/* A running job or an open attempt: either may still read lineage that a checkpoint has replaced since. */
typedef struct vonk_reader {
    uint64_t serial;
    TAILQ_ENTRY(vonk_reader) link;
} vonk_reader;

/* Work that must wait until the lock is released. */
typedef struct vonk_chore {
    void (*run)(struct vonk_chore *chore);
    uint64_t serial; /* if it waits for readers, the last of them */
    STAILQ_ENTRY(vonk_chore) link;
} vonk_chore;

struct vonk_ctx {
    /* Fixed once it has started. In a failed context, only the settings and the guarded lists are usable. */
    vonk_error error;
    vonk_settings settings;
    char app_id[64];
    bool owns_process;               /* it came from vonk_start */
    vonk_executor_options executors; /* whoever has a launcher sets these before it starts */
    vonk_graph graph;
    vonk_host host; /* for what the driver computes itself */
    vonk_backend *backend;

    /* The lock guards all that follows. */
    pthread_mutex_t lock;
    pthread_cond_t changed; /* the listener has caught up, or a finisher or a save has ended */
    vonk_sched *sched;
    bool stopping;
    uint64_t serial; /* orders handles, readers and chores */
    vonk_idmap callers;
    LIST_HEAD(, vonk_job) jobs;
    size_t finishers, open_saves;
    atomic_bool saves_remotely; /* or has done so */
    TAILQ_HEAD(, vonk_reader) readers;
    STAILQ_HEAD(, vonk_chore) chores, waiting_chores;

    struct {
        vonk_idmap running;
        SLIST_HEAD(, vonk_running_task) spare, unlaunched;
        const struct vonk_task_failure *failure; /* during the step that reports it */
    } tasks;
    struct {
        pthread_t thread;
        pthread_cond_t moved;
        int64_t due_ms;
        bool started, broken;
    } timer;
    struct {
        void (*hear)(const vonk_progress *event, void *argument);
        void *argument;
        STAILQ_HEAD(, vonk_notice) queue;
        uint64_t posted, heard;
        bool delivering;
    } listener;
    struct vonk_event_log *event_log;
    struct vonk_progress_bar *progress_bar;
    VONK_VEC(struct vonk_accumulator_state *) accumulators;
    SLIST_HEAD(, vonk_accumulator_state) unsettled;
    vonk_acc_update *binding_updates;         /* newest first */
    VONK_VEC(char *) checkpoint_dirs;         /* the last is in use */
    VONK_VEC(vonk_settings *) later_settings; /* the last is the graph's; others may still be in use */
    bool watches_signals;
};

static inline bool vonk_usable(const vonk_ctx *ctx) { return ctx && !ctx->error.status; }
/* Whether tasks run in other processes. */
static inline bool vonk_has_fleet(const vonk_ctx *ctx) {
    return ctx->executors.launcher || ctx->settings.master.kind != VONK_MASTER_LOCAL;
}
static inline vonk_ctx *vonk_ctx_of(vonk_graph *graph) { return VONK_CONTAINER(graph, vonk_ctx, graph); }

/* context.c. A context with only its lock and lists; NULL when out of memory. */
vonk_ctx *vonk_ctx_new(void);
/* Starts it with the settings given so far, unless it has failed. Accepts NULL, and never returns it. */
vonk_ctx *vonk_ctx_start(vonk_ctx *ctx);
/* Changes a spark.hadoop.fs.s3a.* setting, for inputs and saves that begin later. */
vonk_status vonk_set_s3_setting(vonk_ctx *ctx, const char *key, const char *value, vonk_error *err);
/* Whether this is the stand-in for a context that could not be allocated. */
bool vonk_ctx_is_missing(const vonk_ctx *ctx);
/* Hands an outcome to the user: into `err`, or to stderr. */
vonk_status vonk_report(const vonk_error *outcome, vonk_error *err);

/* steps.c */
static inline void vonk_lock(vonk_ctx *ctx) { pthread_mutex_lock(&ctx->lock); }
/* Then wakes threads for new tasks, tells the listener what has happened, and does the chores. */
void vonk_unlock(vonk_ctx *ctx);
vonk_status vonk_create_scheduler(vonk_ctx *ctx, vonk_error *err);
/* Takes the lock for one step. */
void vonk_tell(vonk_ctx *ctx, const vonk_event *event);
/* With the lock held. */
void vonk_tell_locked(vonk_ctx *ctx, const vonk_event *event);
void vonk_reader_enter(vonk_ctx *ctx, vonk_reader *reader);
void vonk_reader_leave(vonk_ctx *ctx, vonk_reader *reader);
void vonk_after_unlock(vonk_ctx *ctx, vonk_chore *chore);
void vonk_after_readers(vonk_ctx *ctx, vonk_chore *chore);

/* timer.c. Set it with the lock held; stop it once the context is stopping. */
void vonk_timer_set(vonk_ctx *ctx, int64_t due_ms);
void vonk_timer_stop(vonk_ctx *ctx);

/* signals.c. Call it, without the lock, before making something that an interrupted program must clean up. */
void vonk_signals_watch(vonk_ctx *ctx);
void vonk_signals_stop(vonk_ctx *ctx);
/* Changes the handler of those of the signals that have `from`. */
void vonk_replace_handlers(const int *signals, size_t count, void (*from)(int), void (*to)(int));

/* pools.c. The pools of an allocation file. Free them whatever the outcome. */
typedef VONK_VEC(vonk_sched_pool) vonk_pools;
vonk_status vonk_pools_read(const vonk_settings *settings, vonk_pools *pools, vonk_error *err);
void vonk_pools_free(vonk_pools *pools);

#endif
