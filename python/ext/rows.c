#include "rows.h"

static PyObject *fields_name;

/* -1 unless it is plain that the attribute is a field, which nothing else of that name hides. */
static Py_ssize_t place_of(PyObject *row, PyObject *dict, PyObject *name) {
    PyObject *key = NULL, *fields = NULL;
    if (PyDict_GET_SIZE(dict) != 1 || !PyDict_Next(dict, &(Py_ssize_t){0}, &key, &fields) || key != fields_name ||
        name == key || !PyList_CheckExact(fields) || _PyType_Lookup(Py_TYPE(row), name))
        return -1;
    for (Py_ssize_t i = 0; i < Py_SIZE(fields) && i < Py_SIZE(row); i++) {
        PyObject *field = PyList_GET_ITEM(fields, i);
        if (field == name) return i;
        if (!PyUnicode_CheckExact(field)) break;
        if (!(PyUnicode_CHECK_INTERNED(field) && PyUnicode_CHECK_INTERNED(name)) && !PyUnicode_Compare(field, name))
            return i;
    }
    return -1;
}

static PyObject *get_attribute(PyObject *row, PyObject *name) {
    if (!PyUnicode_CheckExact(name) || !Py_TYPE(row)->tp_dictoffset) return PyObject_GenericGetAttr(row, name);
    PyObject *dict = PyObject_GenericGetDict(row, NULL);
    if (!dict) return NULL;
    Py_ssize_t place = place_of(row, dict, name);
    Py_DECREF(dict);
    return place < 0 ? PyObject_GenericGetAttr(row, name) : Py_NewRef(PyTuple_GET_ITEM(row, place));
}

PyObject *vonk_py_row_getter(void) {
    static PyMethodDef method = {"__getattribute__", get_attribute, METH_O, NULL};
    return (fields_name = PyUnicode_InternFromString("__fields__")) ? PyDescr_NewMethod(&PyTuple_Type, &method) : NULL;
}
