/* When to let vonk/_garbage.py look at the worker's memory. */
#include "task.h"

#include "base/thread.h"

enum { WATCH_EVERY_MS = 20 };

static int64_t due_ms;

bool vonk_py_garbage_begin(void) {
    static vonk_py_import rest = {"vonk._garbage", "rest", NULL};
    return vonk_py_done(vonk_py_call(&rest, "()"));
}

bool vonk_py_garbage_watch(void) {
    static vonk_py_import watch = {"vonk._garbage", "watch", NULL};
    int64_t now_ms = vonk_now_ms();
    if (now_ms < due_ms) return true;
    due_ms = now_ms + WATCH_EVERY_MS;
    return vonk_py_done(vonk_py_call(&watch, "()"));
}
