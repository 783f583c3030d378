#include "task.h"

#include "board.h"
#include "keys.h"
#include "stream.h"

vonk_py_task vonk_py_now;
_Atomic int64_t vonk_py_running_id = -1;
PyObject *vonk_py_task_ended;

/* ---- Failures ---- */

PyObject *vonk_py_unwind(void) {
    PyErr_SetNone(vonk_py_task_ended);
    return NULL;
}

/* A loop further down would take StopIteration for the end of its input, and lose the rest without a word. */
static PyObject *without_stop_iteration(PyObject *exception) {
    if (!PyErr_GivenExceptionMatches(exception, PyExc_StopIteration)) return exception;
    PyObject *error = PyObject_CallFunction(PyExc_RuntimeError, "s", "a function of the job raised StopIteration");
    if (!error) {
        Py_DECREF(exception);
        return vonk_py_catch();
    }
    PyException_SetCause(error, exception);
    return error;
}

PyObject *vonk_py_blame(PyObject *site) {
    if (!PyErr_Occurred()) return NULL;
    PyObject *exception = without_stop_iteration(vonk_py_catch());
    if (exception != vonk_py_now.blamed) {
        Py_XSETREF(vonk_py_now.blamed_site, Py_XNewRef(site));
        Py_XSETREF(vonk_py_now.blamed, Py_NewRef(exception));
    }
    vonk_py_throw(exception);
    return NULL;
}

bool vonk_py_fail(void) {
    static vonk_py_import describe = {"vonk._failures", "describe", NULL};
    vonk_task *task = vonk_py_now.task;
    PyObject *exception = vonk_py_catch();
    if (exception && vonk_task_alive(task)) {
        PyObject *site = exception == vonk_py_now.blamed ? vonk_py_now.blamed_site : NULL;
        PyObject *text = vonk_py_call(&describe, "(OO)", exception, site ? site : Py_None);
        PyErr_Clear();
        vonk_task_fail(task, VONK_ETASK, "%s", text ? PyBytes_AS_STRING(text) : Py_TYPE(exception)->tp_name);
        Py_XDECREF(text);
    }
    Py_XDECREF(exception);
    return false;
}

/* ---- Accumulators ---- */

static bool report_updates(void) {
    static vonk_py_import take_updates = {VONK_PY_HOOKS, "take_updates", NULL};
    vonk_task *task = vonk_py_now.task;
    PyObject *taken = vonk_py_call(&take_updates, "()");
    if (!taken) return vonk_py_fail();
    vonk_acc_update *update = PyBytes_Check(taken) ? calloc(1, sizeof *update) : NULL;
    if (PyBytes_Check(taken)) vonk_task_allocated(task, update);
    if (update) {
        *update = (vonk_acc_update){task->report->updates, VONK_BINDING_UPDATES, vonk_py_now.updates_node,
                                    .partition = vonk_py_now.updates_partition};
        task->report->updates = update;
        vonk_str bytes = vonk_py_view(taken);
        vonk_buffer_append(&update->value, task->memory, bytes.at, bytes.len, task->error);
    }
    Py_DECREF(taken);
    return !vonk_task_failed(task);
}

bool vonk_py_attribute_updates(void) {
    const vonk_task *task = vonk_py_now.task;
    int64_t node = task->caching ? task->caching->id : -1;
    if (node == vonk_py_now.updates_node && task->caching_partition == vonk_py_now.updates_partition) return true;
    bool reported = !vonk_task_failed(task) && report_updates();
    vonk_py_now.updates_node = node;
    vonk_py_now.updates_partition = task->caching_partition;
    return reported;
}

/* ---- Payloads ---- */

PyObject *vonk_py_load(vonk_str payload) {
    static vonk_py_import load = {VONK_PY_HOOKS, "load", NULL};
    return vonk_py_call(&load, "(N)", vonk_py_bytes(payload));
}

PyObject *vonk_py_load_once(vonk_str payload) {
    PyObject *address = PyLong_FromVoidPtr((void *)payload.at);
    PyObject *loaded = address ? PyDict_GetItemWithError(vonk_py_now.loaded, address) : NULL;
    if (!loaded && !PyErr_Occurred()) {
        PyObject *fresh = vonk_py_load(payload);
        if (fresh) loaded = PyDict_SetDefault(vonk_py_now.loaded, address, fresh);
        Py_XDECREF(fresh);
    }
    Py_XDECREF(address);
    return loaded;
}

/* ---- Beginning and ending ---- */

static void end(void *Py_UNUSED(nothing)) {
    static vonk_py_import end_task = {VONK_PY_HOOKS, "end_task", NULL}, tidy = {VONK_PY_WORKER, "tidy", NULL};
    vonk_py_task *self = &vonk_py_now;
    vonk_py_running_id = -1;
    for (Py_ssize_t i = 0; self->streams && i < Py_SIZE(self->streams); i++)
        vonk_py_close_streams(PyList_GET_ITEM(self->streams, i));
    if (self->begun && !vonk_task_failed(self->task)) report_updates();
    if (self->begun && !vonk_py_done(vonk_py_call(&end_task, "()"))) vonk_py_fail();
    vonk_py_forget_keys();
    if (Py_GetRecursionLimit() > self->added_depth) Py_SetRecursionLimit(Py_GetRecursionLimit() - self->added_depth);
    Py_CLEAR(self->facts);
    Py_CLEAR(self->streams);
    Py_CLEAR(self->loaded);
    Py_CLEAR(self->blamed);
    Py_CLEAR(self->blamed_site);
    if (!vonk_py_done(vonk_py_call(&tidy, "()"))) vonk_py_fail();
    self->task = NULL;
    PyGILState_Release(self->gil);
}

/* A borrowed reference. */
static PyObject *task_state(const vonk_task_spec *spec) {
    static PyObject *state;
    static long long known;
    const char *text = spec->properties ? vonk_properties_get(spec->properties, VONK_PY_TASK_STATE) : NULL;
    long long wanted = text ? strtoll(text, NULL, 10) : 0;
    if (state && wanted <= known) return state;
    Py_XSETREF(state, wanted ? vonk_py_fetch(VONK_PY_TASK_STATE, true) : PyBytes_FromString(""));
    known = wanted;
    return state;
}

bool vonk_py_begin(void) {
    static vonk_py_import begin_task = {VONK_PY_HOOKS, "begin_task", NULL};
    vonk_task *task = vonk_this_task();
    if (!task || vonk_task_failed(task)) return false;
    vonk_on_task_end(end, NULL);
    if (vonk_task_failed(task)) return false;
    vonk_py_task *self = &vonk_py_now;
    *self = (vonk_py_task){task, PyGILState_Ensure(), .updates_node = -1};
    vonk_py_running_id = task->spec->id;
    PyObject *state = task_state(task->spec);
    self->begun = state && (self->streams = PyList_New(0)) && (self->loaded = PyDict_New()) &&
                  (self->facts = vonk_py_facts_of(task->spec)) && vonk_py_garbage_begin();
    return (self->begun && vonk_py_done(vonk_py_call(&begin_task, "(OO)", self->facts, state))) || vonk_py_fail();
}
