/* The Python side of the one task that a worker is running. It begins when the task first needs Python, and holds the
 * GIL from then until the task ends. */
#ifndef VONK_PY_TASK_H
#define VONK_PY_TASK_H

#include "python.h"

#include "exec/op.h"

typedef struct {
    vonk_task *task; /* NULL between tasks, and in the driver */
    PyGILState_STATE gil;
    bool begun;
    int added_depth;   /* to Python's recursion limit */
    PyObject *facts;   /* the Task that the package was given */
    PyObject *streams; /* for each chain, the list of its open streams */
    PyObject *loaded;  /* a dict from a payload's address to what it holds */
    /* The exception that is on its way out, and the site of the step that raised it. */
    PyObject *blamed, *blamed_site;
    /* The cached partition to which accumulator updates made now belong; the node is -1 for the task itself. */
    int64_t updates_node;
    int32_t updates_partition;
} vonk_py_task;

extern vonk_py_task vonk_py_now;
/* The id of the task that is in Python, or -1. For other threads. */
extern _Atomic int64_t vonk_py_running_id;
/* Raised through a user's code once its task has failed or been killed. */
extern PyObject *vonk_py_task_ended;

/* The local property that numbers the context's task state, and the name under which that is published. */
#define VONK_PY_TASK_STATE "vonk.task.state"

/* These two need no GIL, and are false if the task has failed. */
bool vonk_py_begin(void);
static inline bool vonk_py_enter(void) {
    return vonk_py_now.task ? !vonk_task_failed(vonk_py_now.task) : vonk_py_begin();
}
/* Turns the current exception into the task's failure. Returns false. */
bool vonk_py_fail(void);
/* The reverse: raises vonk_py_task_ended. Returns NULL. */
PyObject *vonk_py_unwind(void);
/* Notes where the current exception came from, if that is not known yet, and turns StopIteration into an error.
 * `site` may be NULL. Returns NULL. */
PyObject *vonk_py_blame(PyObject *site);

/* Call before running a user's code for another operator. */
bool vonk_py_attribute_updates(void);
/* Unpickles a payload. The second does it once in a task, and returns a borrowed reference. */
PyObject *vonk_py_load(vonk_str payload);
PyObject *vonk_py_load_once(vonk_str payload);

/* A thread of the user's may call the engine between these two. */
static inline vonk_running vonk_py_attach(void) {
    vonk_running outer = vonk_now;
    if (!outer.task) vonk_now = (vonk_running){.task = vonk_py_now.task, .scratch = &vonk_py_now.task->lasting};
    return outer;
}
static inline void vonk_py_detach(vonk_running outer) { vonk_now = outer; }

/* facts.c */
extern PyTypeObject vonk_py_task_type;
PyObject *vonk_py_facts_of(const vonk_task_spec *spec);

/* garbage.c. The collector runs seldom in a task, unless memory is growing because of cycles. */
bool vonk_py_garbage_begin(void);
bool vonk_py_garbage_watch(void);

#endif
