/* Operators: a task is a tree of them, and each pulls batches from its inputs.
 *
 * Failure is sticky and belongs to the task: whoever meets one records it in task->error and returns false or NULL,
 * and from then on every pull ends at once. So an operator treats a failed input like an ended one, and checks
 * vonk_task_failed() only before work that would be wrong on a part of the input. */
#ifndef VONK_EXEC_OP_H
#define VONK_EXEC_OP_H

#include "base/arena.h"
#include "base/idmap.h"
#include "base/util.h"
#include "exec/task.h"

enum { VONK_BATCH_ROWS = 1024 };

typedef struct vonk_op vonk_op;
typedef struct vonk_task vonk_task;

typedef struct {
    /* Gives a batch of 1 to VONK_BATCH_ROWS records, valid with all that they point to until the next call. */
    bool (*next)(vonk_op *op, vonk_batch *batch);
    /* Frees what the operator holds, apart from itself and `input`. It may be half built. May be NULL. */
    void (*close)(vonk_op *op);
    /* For a source: if `where` points into its current input, says in `place` which file and position that is. */
    bool (*locate)(vonk_op *op, vonk_str where, vonk_error *place);
} vonk_op_class;

/* The first member of every operator. */
struct vonk_op {
    const vonk_op_class *class;
    vonk_task *task;
    const vonk_node *node; /* NULL for a kernel's inner parts */
    const vonk_schema *schema;
    int32_t partition;
    bool ended;
    bool per_record;          /* for a binding: it treats each record of `input` alone, so a sample may skip some */
    bool can_thin;            /* for a binding: it heeds `one_in` */
    bool only_counted;        /* set before the first pull: any records will do, if there are as many */
    uint64_t one_in;          /* set before each pull, or never: a random sample at this rate will do */
    vonk_op *input;           /* closed with it; may be NULL */
    vonk_op *earlier, *later; /* among the task's open operators that can locate */
};

/* A partition that this task computed for the cache. Others see it only if the task succeeds. */
typedef struct {
    const vonk_node *node;
    int32_t partition;
    vonk_segments segments;
} vonk_new_cached;

typedef struct {
    void (*fn)(void *);
    void *argument;
} vonk_task_hook;

struct vonk_task {
    const vonk_host *host;
    const vonk_task_spec *spec;
    vonk_task_report *report;
    vonk_error *error; /* the report's; pass it as `err` only while the task has not failed */
    vonk_memory *memory;
    size_t working_bytes, batch_rows;

    vonk_arena lasting; /* until the task ends */
    vonk_op *locators;
    vonk_task_hook *end_hooks, first_hooks[4];
    size_t hook_count, hook_capacity;
    vonk_idmap new_cached; /* of vonk_new_cached */
    /* The cached partition being computed, if any. What user code adds to accumulators belongs to it, not the task. */
    const vonk_node *caching;
    int32_t caching_partition;
    struct vonk_acc_sum *sums; /* newest first */
    vonk_idmap latest_sums;    /* by accumulator */
    /* Of what was given to vonk_sorted, by the address of the user's type. */
    vonk_schemas *schemas;
    vonk_idmap sorted_schemas;
};

/* What the calling thread is running. All zero outside a task. */
typedef struct {
    vonk_task *task;
    uintptr_t stack_floor;
    const vonk_code *code; /* the user's function, if it is in one */
    vonk_arena *scratch;   /* behind vonk_alloc */
    int32_t partition;
} vonk_running;
extern _Thread_local vonk_running vonk_now __attribute__((tls_model("initial-exec")));

static inline vonk_task *vonk_this_task(void) { return vonk_now.task; }

static inline bool vonk_task_failed(const vonk_task *task) { return task->error->status != VONK_OK; }
/* Records the failure unless there is one already. Returns false. */
bool vonk_task_fail(vonk_task *task, vonk_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
/* False if the task has failed or been killed: for long loops that pull nothing. */
bool vonk_task_alive(vonk_task *task);

static inline bool vonk_task_reserve(vonk_task *task, vonk_buffer *buffer, size_t capacity) {
    return !vonk_task_failed(task) && !vonk_buffer_reserve(buffer, task->memory, capacity, task->error);
}

/* NULL if the task fails. */
static inline void *vonk_task_alloc(vonk_task *task, vonk_arena *arena, size_t bytes) {
    return vonk_task_failed(task) ? NULL : vonk_arena_alloc(arena, bytes, 16, task->error);
}
/* Calls the hooks that users have added so far. They may still use the rows that they were lent. */
void vonk_task_run_hooks(vonk_task *task);
/* Passes `done` on; if it is false, fails the task as out of memory. */
bool vonk_task_allocated(vonk_task *task, bool done);

/* How many records of this schema make a batch that stays in cache. */
size_t vonk_batch_rows(const vonk_task *task, const vonk_schema *schema);

/* Runs one batch loop of a user's function for `op`, with `scratch` behind vonk_alloc. Fills in call->env. */
size_t vonk_op_call(vonk_op *op, const vonk_function *function, vonk_call *call, vonk_arena *scratch);

/* How many records to give a user's function next, after `pace` (0 at first) left `scratch` as it is. Starting small
 * lets `take` stop early, and the pace stays low for a function that allocates a lot for each record. */
size_t vonk_next_pace(size_t pace, size_t most, const vonk_arena *scratch);

/* For a source: speeds up the text scanners on the padded bytes that its batch points into; see record/text.h. */
void vonk_op_open_text_window(const vonk_op *op, vonk_str bytes);

/* Allocates a zeroed operator of `bytes`. `vonk_op_for` takes the schema from the node. */
void *vonk_op_new(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_schema *schema,
                  int32_t partition);
void *vonk_op_for(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_node *node, int32_t partition);

/* The `state` of the one call of a VONK_OP_BOUND node's function, which sets `op` as any opener would. */
typedef struct {
    vonk_task *task;
    const vonk_node *node;
    int32_t partition;
    vonk_op *op;
} vonk_opening;

/* Opens a partition of a node: from the cache or a checkpoint, or else by computing it. NULL if the task has failed. */
vonk_op *vonk_op_open(vonk_task *task, const vonk_node *node, int32_t partition);
/* Opens the one partition that op's partition reads through a dependency of its node. */
vonk_op *vonk_op_open_dep(vonk_op *op, size_t dep_index);
/* Both accept NULL. */
bool vonk_op_next(vonk_op *op, vonk_batch *batch);
void vonk_op_close(vonk_op *op);
/* Takes up to `most` records from `pending`, which is refilled from `op` when it is empty. */
bool vonk_op_take(vonk_op *op, vonk_batch *pending, size_t most, vonk_batch *batch);
/* Gives a new operator all that it reads through its first dependency as its input. Passes NULL on. */
vonk_op *vonk_op_attach(vonk_op *op);

#endif
