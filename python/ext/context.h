/* The driver's objects: a Context, and its Nodes. */
#ifndef VONK_PY_CONTEXT_H
#define VONK_PY_CONTEXT_H

#include "board.h"
#include "driver/handles.h"
#include "status.h"
#include "workers.h"

/* The GIL guards it. */
typedef struct {
    PyObject ob_base;
    vonk_ctx *engine; /* NULL once it has stopped */
    pid_t process;    /* in a forked copy of the driver, the engine is not to be touched */
    bool stopping;
    size_t users;
    PyThread_type_lock running; /* held until the engine has stopped */
    PyObject *sites;            /* a dict that keeps the strings of call sites */
    long long task_states;
    vonk_py_launcher launcher;
    vonk_py_board board;
    vonk_py_status status;
} vonk_py_context;

typedef struct {
    PyObject ob_base;
    vonk_py_context *context;
    vonk_rdd *rdd;       /* it goes with the engine */
    PyObject *summaries; /* NULL, or those that must be made before a job can read it: see summaries.h */
    long long id;
    int partitions;
    char is_partitioned;
} vonk_py_node;

extern PyTypeObject vonk_py_context_type, vonk_py_node_type;

/* Whoever may let go of the GIL while using the engine does so between these two; stopping waits for them. */
bool vonk_py_context_enter(vonk_py_context *context);
void vonk_py_context_leave(vonk_py_context *context);
/* For whoever keeps the GIL: the engine, or NULL if it has stopped. */
vonk_ctx *vonk_py_engine_of(vonk_py_context *context);
/* Whether the engine may be used now. It raises nothing. */
static inline bool vonk_py_context_is_here(const vonk_py_context *context) {
    return context->engine && context->process == getpid();
}

/* sources.c: methods of Context. */
PyObject *vonk_py_parallelize(PyObject *self, PyObject *arguments);
PyObject *vonk_py_text_file(PyObject *self, PyObject *arguments);
PyObject *vonk_py_whole_files(PyObject *self, PyObject *arguments);
PyObject *vonk_py_fixed_records(PyObject *self, PyObject *arguments);
PyObject *vonk_py_read_objects(PyObject *self, PyObject *arguments);
PyObject *vonk_py_list_files(PyObject *self, PyObject *arguments);

/* actions.c: methods of Node. */
PyObject *vonk_py_count(PyObject *node, PyObject *arguments);
PyObject *vonk_py_collect(PyObject *node, PyObject *arguments);
PyObject *vonk_py_save(PyObject *node, PyObject *arguments);

/* keeping.c: methods of Node. */
PyObject *vonk_py_persist(PyObject *self, PyObject *arguments);
PyObject *vonk_py_checkpoint(PyObject *self, PyObject *nothing);
PyObject *vonk_py_checkpoint_path(PyObject *self, PyObject *nothing);
PyObject *vonk_py_forget_shuffles(PyObject *self, PyObject *nothing);
PyObject *vonk_py_lineage(PyObject *self, PyObject *as_graph);

#endif
