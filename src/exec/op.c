#include "exec/op.h"

#include "record/text.h"

_Thread_local vonk_running vonk_now __attribute__((tls_model("initial-exec")));

#define BATCH_BYTES (64 * VONK_KIB)
#define SCRATCH_BYTES (256 * VONK_KIB)

bool vonk_task_fail(vonk_task *task, vonk_status status, const char *format, ...) {
    if (vonk_task_failed(task)) return false;
    va_list args;
    va_start(args, format);
    vonk_error_vset(task->error, status, format, args);
    va_end(args);
    return false;
}

bool vonk_task_allocated(vonk_task *task, bool done) {
    if (!done && !vonk_task_failed(task)) vonk_error_nomem(task->error);
    return done;
}

bool vonk_task_alive(vonk_task *task) {
    const atomic_bool *killed = task->spec->killed;
    if (killed && atomic_load_explicit(killed, memory_order_relaxed))
        return vonk_task_fail(task, VONK_ECANCELLED, "the task was killed");
    if ((uintptr_t)__builtin_frame_address(0) < vonk_now.stack_floor)
        return vonk_task_fail(task, VONK_ELIMIT, "too many steps in one stage: cut the lineage with a checkpoint");
    return !vonk_task_failed(task);
}

size_t vonk_batch_rows(const vonk_task *task, const vonk_schema *schema) {
    return vonk_clamp(BATCH_BYTES / schema->type.size, 1, task->batch_rows);
}

size_t vonk_op_call(vonk_op *op, const vonk_function *function, vonk_call *call, vonk_arena *scratch) {
    if (vonk_task_failed(op->task)) return 0;
    vonk_running outer = vonk_now;
    vonk_now = (vonk_running){op->task, outer.stack_floor, function->code, scratch, op->partition};
    call->env = function->env;
    size_t result = function->code->loop(call);
    vonk_now = outer;
    return result;
}

size_t vonk_next_pace(size_t pace, size_t most, const vonk_arena *scratch) {
    size_t used = vonk_arena_used(scratch);
    return vonk_clamp(used > SCRATCH_BYTES ? pace / 2 : used > SCRATCH_BYTES / 4 ? pace : pace * 4, 1, most);
}

void vonk_op_open_text_window(const vonk_op *op, vonk_str bytes) {
    /* A user's own thread may pull for the task, but only the task's thread is sure to close its window in time. */
    if (vonk_now.task == op->task && vonk_now.stack_floor) vonk_text_window_open(bytes.at, bytes.len);
}

void *vonk_op_new(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_schema *schema,
                  int32_t partition) {
    vonk_op *op = vonk_task_alive(task) ? calloc(1, bytes) : NULL;
    if (!op) {
        vonk_task_allocated(task, false);
        return NULL;
    }
    *op = (vonk_op){.class = class, .task = task, .schema = schema, .partition = partition};
    if (class->locate) {
        op->earlier = task->locators;
        if (op->earlier) op->earlier->later = op;
        task->locators = op;
    }
    return op;
}

void *vonk_op_for(vonk_task *task, const vonk_op_class *class, size_t bytes, const vonk_node *node, int32_t partition) {
    vonk_op *op = vonk_op_new(task, class, bytes, node->schema, partition);
    if (op) op->node = node;
    return op;
}

vonk_op *vonk_op_attach(vonk_op *op) {
    if (op) op->input = vonk_op_open_dep(op, 0);
    return op;
}

bool vonk_op_next(vonk_op *op, vonk_batch *batch) {
    if (!op || op->ended) return false;
    op->ended = !vonk_task_alive(op->task) || !op->class->next(op, batch) || vonk_task_failed(op->task);
    if (op->ended) batch->count = 0;
    return !op->ended;
}

bool vonk_op_take(vonk_op *op, vonk_batch *pending, size_t most, vonk_batch *batch) {
    if (!pending->count && !vonk_op_next(op, pending)) return false;
    *batch = vonk_batch_take(pending, most);
    return true;
}

void vonk_op_close(vonk_op *op) {
    for (vonk_op *input; op; op = input) {
        if (op->class->close) op->class->close(op);
        if (op->class->locate) {
            *(op->later ? &op->later->earlier : &op->task->locators) = op->earlier;
            if (op->earlier) op->earlier->later = op->later;
        }
        input = op->input;
        free(op);
    }
}
