/* CPython's API, and small helpers for it. Include this first. Unless a comment says otherwise, a function of the
 * extension needs the GIL, and reports failure as NULL or false with a Python exception set. */
#ifndef VONK_PY_PYTHON_H
#define VONK_PY_PYTHON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <vonk/records.h>

#include "base/error.h"
#include "base/properties.h"

/* The package's modules that the extension calls into. */
#define VONK_PY_HOOKS "vonk._hooks"
#define VONK_PY_KEYS_MODULE "vonk._keys"
#define VONK_PY_PASSES "vonk._passes"
#define VONK_PY_RECORDS "vonk._records"
#define VONK_PY_SHAPES "vonk._shapes"
#define VONK_PY_WORKER "vonk._worker"

/* An attribute of one of them, imported on first use. Make it static. */
typedef struct {
    const char *module, *name;
    PyObject *object;
} vonk_py_import;

PyObject *vonk_py_import_now(vonk_py_import *wanted);
/* A borrowed reference. */
static inline PyObject *vonk_py_imported(vonk_py_import *wanted) {
    return wanted->object ? wanted->object : vonk_py_import_now(wanted);
}
/* Calls it with the tuple that Py_BuildValue makes of `format`, which is in parentheses. */
PyObject *vonk_py_call(vonk_py_import *function, const char *format, ...);

/* Drops a call's result, and says whether there was one. */
static inline bool vonk_py_done(PyObject *result) {
    Py_XDECREF(result);
    return result;
}
/* Takes over `item`, which may be NULL. */
bool vonk_py_append(PyObject *list, PyObject *item);
/* Takes over both, which may be NULL. */
static inline PyObject *vonk_py_pair(PyObject *first, PyObject *second) {
    PyObject *pair = first && second ? PyTuple_New(2) : NULL;
    if (!pair) {
        Py_XDECREF(first);
        Py_XDECREF(second);
        return NULL;
    }
    PyTuple_SET_ITEM(pair, 0, first);
    PyTuple_SET_ITEM(pair, 1, second);
    return pair;
}

/* Spares the collector a visit to a new tuple that can be in no cycle. Returns the tuple, which may be NULL. */
static inline PyObject *vonk_py_settle(PyObject *tuple) {
    for (Py_ssize_t i = 0; tuple && i < Py_SIZE(tuple); i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        if (PyType_IS_GC(Py_TYPE(item)) && (!PyTuple_CheckExact(item) || PyObject_GC_IsTracked(item))) return tuple;
    }
    if (tuple) PyObject_GC_UnTrack(tuple);
    return tuple;
}

static inline vonk_str vonk_py_view(PyObject *bytes) {
    return (vonk_str){PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)};
}
static inline PyObject *vonk_py_bytes(vonk_str bytes) {
    return PyBytes_FromStringAndSize(bytes.at, (Py_ssize_t)bytes.len);
}
/* For the engine's messages and names, which may be cut anywhere. */
PyObject *vonk_py_message(const char *text);

/* Adds a dict of strings. */
bool vonk_py_read_properties(PyObject *dict, vonk_properties *properties);

/* Whether it is exactly an int of 64 bits. It raises nothing. */
static inline bool vonk_py_as_int64(PyObject *object, int64_t *number) {
    if (!PyLong_CheckExact(object)) return false;
    int overflow = 0;
    *number = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

/* Removes the current exception and returns it, with its traceback. */
PyObject *vonk_py_catch(void);
/* Takes it over. */
void vonk_py_throw(PyObject *exception);

extern PyObject *vonk_py_engine_error;
/* These raise, and return NULL. */
PyObject *vonk_py_raise(const vonk_error *error);
PyObject *vonk_py_raise_kind(const char *kind, const char *message);

#endif
