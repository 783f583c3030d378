#include "python.h"

PyObject *vonk_py_engine_error;

PyObject *vonk_py_import_now(vonk_py_import *wanted) {
    PyObject *module = PyImport_ImportModule(wanted->module);
    if (!module) return NULL;
    wanted->object = PyObject_GetAttrString(module, wanted->name);
    Py_DECREF(module);
    return wanted->object;
}

PyObject *vonk_py_call(vonk_py_import *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *result =
        arguments && vonk_py_imported(function) ? PyObject_Call(function->object, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    return result;
}

bool vonk_py_append(PyObject *list, PyObject *item) {
    bool added = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return added;
}

PyObject *vonk_py_message(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

bool vonk_py_read_properties(PyObject *dict, vonk_properties *properties) {
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t place = 0; PyDict_Next(dict, &place, &key, &value);) {
        const char *key_text = NULL, *value_text = NULL;
        if (!PyArg_Parse(key, "s", &key_text) || !PyArg_Parse(value, "s", &value_text)) return false;
        if (!vonk_properties_set(properties, key_text, value_text)) return PyErr_NoMemory();
    }
    return true;
}

PyObject *vonk_py_catch(void) {
    PyObject *type = NULL, *exception = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback) PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

void vonk_py_throw(PyObject *exception) {
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
}

PyObject *vonk_py_raise_kind(const char *kind, const char *message) {
    PyObject *exception = PyObject_CallFunction(vonk_py_engine_error, "N", vonk_py_message(message));
    PyObject *name = exception ? PyUnicode_FromString(kind) : NULL;
    if (name && PyObject_SetAttrString(exception, "kind", name) == 0) PyErr_SetObject(vonk_py_engine_error, exception);
    Py_XDECREF(name);
    Py_XDECREF(exception);
    return NULL;
}

static const char *kind_of(vonk_status status) {
    switch (status) {
    case VONK_ETASK: return "task";
    case VONK_EIO: return "io";
    case VONK_EEXIST: return "exists";
    case VONK_ECORRUPT: return "corrupt";
    case VONK_ENOMEM: return "memory";
    case VONK_ELIMIT: return "limit";
    case VONK_ECANCELLED: return "cancelled";
    case VONK_EFETCH: return "fetch";
    default: return "invalid";
    }
}

PyObject *vonk_py_raise(const vonk_error *error) { return vonk_py_raise_kind(kind_of(error->status), error->message); }
