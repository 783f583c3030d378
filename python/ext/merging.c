/* Merges pairs into a dict, for the actions that return one. */
#include "merging.h"

#include "keys.h"
#include "sink.h"

bool vonk_py_holds_nan(PyObject *key, size_t depth) {
    if (PyUnicode_Check(key) || PyLong_Check(key)) return false;
    if (!PyTuple_Check(key)) return vonk_py_is_nan(key);
    for (Py_ssize_t i = 0; depth < VONK_PY_MAX_DEPTH && i < Py_SIZE(key); i++)
        if (vonk_py_holds_nan(PyTuple_GET_ITEM(key, i), depth + 1)) return true;
    return false;
}

static bool merge_pair(PyObject *function, PyObject *totals, PyObject *key, PyObject *value) {
    Py_ssize_t count = PyDict_GET_SIZE(totals);
    PyObject *both[] = {PyDict_SetDefault(totals, key, value), value};
    if (!both[0] || PyDict_GET_SIZE(totals) > count) return both[0];
    PyObject *merged = PyObject_Vectorcall(function, both, 2, NULL);
    bool stored = merged && PyDict_SetItem(totals, key, merged) == 0;
    Py_XDECREF(merged);
    return stored;
}

PyObject *vonk_py_merge_by_key(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static vonk_py_import with_one_nan = {VONK_PY_KEYS_MODULE, "with_one_nan", NULL};
    PyObject *function = NULL, *totals = NULL, *given = NULL, *pair[2];
    if (!PyArg_ParseTuple(arguments, "OO!O", &function, &PyDict_Type, &totals, &given)) return NULL;
    PyObject *pairs = PyObject_GetIter(given);
    for (PyObject *record; pairs && (record = PyIter_Next(pairs)) && vonk_py_unpack(record, pair);) {
        if (vonk_py_holds_nan(pair[0], 0)) Py_SETREF(pair[0], vonk_py_call(&with_one_nan, "(O)", pair[0]));
        bool merged = pair[0] && merge_pair(function, totals, pair[0], pair[1]);
        Py_XDECREF(pair[0]);
        Py_DECREF(pair[1]);
        if (!merged) break;
    }
    Py_XDECREF(pairs);
    return PyErr_Occurred() ? NULL : Py_NewRef(totals);
}
