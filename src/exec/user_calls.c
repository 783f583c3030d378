/* What a user's function may call while it runs. */
#include <stdio.h>

#include "exec/op.h"

static void fail(vonk_str where, const char *format, va_list args) {
    vonk_task *task = vonk_now.task;
    if (task && vonk_task_failed(task)) return;
    vonk_error what, place;
    vonk_error_vset(&what, VONK_ETASK, format, args);
    if (!task) {
        (void)fprintf(stderr, "vonk: outside any task: %s\n", what.message);
        return;
    }
    for (vonk_op *source = where.at ? task->locators : NULL; source; source = source->earlier) {
        if (!source->class->locate(source, where, &place)) continue;
        vonk_error_set(&what, VONK_ETASK, "%s, %s", what.message, place.message);
        break;
    }
    const vonk_code *code = vonk_now.code;
    if (code) vonk_error_prefix(&what, "%s (%s:%d)", code->name, code->file, code->line);
    *task->error = what;
}

void vonk_fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail((vonk_str){0}, format, args);
    va_end(args);
}

void vonk_fail_at(vonk_str where, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fail(where, format, args);
    va_end(args);
}

/* A function runs on to the end of its batch after a failure, so it must still get memory then. */
static void *alloc_in(vonk_task *task, vonk_arena *arena, size_t bytes) {
    vonk_error refusal;
    refusal.status = VONK_ENOMEM;
    void *at = vonk_arena_alloc(arena, bytes, 16, &refusal);
    if (!at) vonk_task_fail(task, refusal.status, "%s", refusal.message);
    return at;
}

void *vonk_alloc(size_t bytes) { return vonk_now.task ? alloc_in(vonk_now.task, vonk_now.scratch, bytes) : NULL; }

vonk_str vonk_str_copy(vonk_str text) {
    char *copy = text.len ? vonk_alloc(text.len) : NULL;
    return copy ? (vonk_str){memcpy(copy, text.at, text.len), text.len} : (vonk_str){"", 0};
}

int64_t vonk_partition_index(void) { return vonk_now.task ? vonk_now.partition : -1; }

int vonk_attempt(void) { return vonk_now.task ? vonk_now.task->spec->attempt : -1; }

bool vonk_cancelled(void) { return vonk_now.task && !vonk_task_alive(vonk_now.task); }

void vonk_on_task_end(void (*fn)(void *), void *arg) {
    vonk_task *task = vonk_now.task;
    if (!task || !fn) return;
    /* A hook frees something, so it must run even if memory is short: the list grows one step ahead. */
    if (task->hook_count == task->hook_capacity) return;
    task->end_hooks[task->hook_count++] = (vonk_task_hook){fn, arg};
    if (task->hook_count < task->hook_capacity) return;
    vonk_task_hook *grown = alloc_in(task, &task->lasting, 2 * task->hook_count * sizeof *grown);
    if (!grown) return;
    task->end_hooks = memcpy(grown, task->end_hooks, task->hook_count * sizeof *grown);
    task->hook_capacity *= 2;
}

bool vonk_in_task(void) { return vonk_now.task; }

const vonk_task_spec *vonk_current_task(void) { return vonk_now.task ? vonk_now.task->spec : NULL; }

const vonk_code *vonk_running_code(void) { return vonk_now.code; }
