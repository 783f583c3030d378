/* Operators: a task is a tree of them, and each pulls batches from its inputs.
 *
 * Failure is sticky and belongs to the task: whoever meets one records it in task->error and returns false or NULL,
 * and from then on every pull ends at once. So an operator treats a failed input like an ended one, and checks
 * vonk_task_failed() only before work that would be wrong on a part of the input. */
#ifndef VONK_EXEC_OP_H
#define VONK_EXEC_OP_H

#include "base/arena.h"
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
    uintptr_t stack_floor;

    /* Of the user's function that is running. */
    const vonk_code *code;
    vonk_arena *scratch;
    int32_t partition;

    vonk_arena lasting; /* until the task ends */
    vonk_op *locators;
    VONK_VEC(vonk_task_hook) end_hooks;
    VONK_VEC(vonk_new_cached) new_cached;
    /* The cached partition being computed, if any. What user code adds to accumulators belongs to it, not the task. */
    const vonk_node *caching;
    int32_t caching_partition;
};

/* The calling thread's task, or NULL. */
vonk_task *vonk_this_task(void);

static inline bool vonk_task_failed(const vonk_task *task) { return task->error->status != VONK_OK; }
/* Records the failure unless there is one already. Returns false. */
bool vonk_task_fail(vonk_task *task, vonk_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
/* False if the task has failed or been killed: for long loops that pull nothing. */
bool vonk_task_alive(vonk_task *task);

static inline bool vonk_task_reserve(vonk_task *task, vonk_buffer *buffer, size_t capacity) {
    return !vonk_task_failed(task) && !vonk_buffer_reserve(buffer, task->memory, capacity, task->error);
}

/* How many records of this schema make a batch that stays in cache. */
size_t vonk_batch_rows(const vonk_task *task, const vonk_schema *schema);

/* Runs one batch loop of a user's function for `op`, with `scratch` behind vonk_alloc. Fills in call->env. */
size_t vonk_op_call(vonk_op *op, const vonk_function *function, vonk_call *call, vonk_arena *scratch);

/* Allocates a zeroed operator of `bytes`. `vonk_op_for` takes the schema from the node. */
void *vonk_op_new(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_schema *schema,
                  int32_t partition);
void *vonk_op_for(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_node *node, int32_t partition);

/* Opens a partition of a node: from the cache or a checkpoint, or else by computing it. NULL if the task has failed. */
vonk_op *vonk_op_open(vonk_task *task, const vonk_node *node, int32_t partition);
/* Opens all that op's partition reads through one dependency of its node. */
vonk_op *vonk_op_open_dep(vonk_op *op, size_t dep_index);
/* Both accept NULL. */
bool vonk_op_next(vonk_op *op, vonk_batch *batch);
void vonk_op_close(vonk_op *op);

#endif
