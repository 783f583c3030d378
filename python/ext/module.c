/* vonk._engine. python/vonk/_engine.pyi documents it. */
#include "context.h"

#include "cluster/process.h"
#include "group.h"
#include "keys.h"
#include "merging.h"
#include "rows.h"
#include "stream.h"
#include "task.h"

static PyObject *portable_hash(PyObject *Py_UNUSED(module), PyObject *key) {
    Py_hash_t hash = vonk_py_portable_hash(key);
    return hash == -1 ? NULL : PyLong_FromSsize_t(hash);
}

static PyObject *holds_nan(PyObject *Py_UNUSED(module), PyObject *key) {
    return PyBool_FromLong(vonk_py_holds_nan(key, 0));
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *value) {
    vonk_py_out out = {0};
    PyObject *bytes = vonk_py_encode(&out, value) ? vonk_py_bytes(vonk_py_written(&out)) : NULL;
    free(out.at);
    return bytes;
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *bytes) {
    return PyArg_Parse(bytes, "S", &bytes) ? vonk_py_decode(vonk_py_view(bytes)) : NULL;
}

/* conda's builds of Python have no os.pidfd_open. */
static PyObject *watch_process(PyObject *Py_UNUSED(module), PyObject *process) {
    int pid = 0;
    if (!PyArg_Parse(process, "i", &pid)) return NULL;
    int file = vonk_process_watch(pid);
    return file < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(file);
}

static PyMethodDef functions[] = {
    {"portable_hash", portable_hash, METH_O, "PySpark's hash of a key, which chooses its partition."},
    {"set_none_hash", vonk_py_set_none_hash, METH_O, NULL},
    {"holds_nan", holds_nan, METH_O, NULL},
    {"merge_by_key", vonk_py_merge_by_key, METH_VARARGS, NULL},
    {"encode", encode, METH_O, NULL},
    {"decode", decode, METH_O, NULL},
    {"start_workers", vonk_py_start_workers, METH_NOARGS, NULL},
    {"number_shape", vonk_py_number_shape, METH_VARARGS, NULL},
    {"find_shape", vonk_py_find_shape, METH_VARARGS, NULL},
    {"preload", vonk_py_preload, METH_NOARGS, NULL},
    {"watch_process", watch_process, METH_O, NULL},
    {"run_executor", vonk_py_run_executor, METH_VARARGS, NULL},
    {"stop_if_killed", vonk_py_stop_if_killed, METH_VARARGS, NULL},
    {0},
};

static bool add_members(PyObject *module) {
    static const char *const steps[] = {
        [VONK_PY_MAP] = "MAP",
        [VONK_PY_FLAT_MAP] = "FLAT_MAP",
        [VONK_PY_FILTER] = "FILTER",
        [VONK_PY_MAP_VALUES] = "MAP_VALUES",
        [VONK_PY_FLAT_MAP_VALUES] = "FLAT_MAP_VALUES",
        [VONK_PY_KEY_BY] = "KEY_BY",
        [VONK_PY_KEYS] = "KEYS",
        [VONK_PY_VALUES] = "VALUES",
        [VONK_PY_FOREACH] = "FOREACH",
        [VONK_PY_PARTITIONS] = "PARTITIONS",
        [VONK_PY_PARTITIONS_WITH_INDEX] = "PARTITIONS_WITH_INDEX",
    };
    PyTypeObject *const types[] = {&vonk_py_context_type, &vonk_py_node_type,   &vonk_py_task_type,
                                   &vonk_py_group_type,   &vonk_py_stream_type, &vonk_py_group_iterator_type};
    for (size_t i = 0; i < VONK_LENGTH(steps); i++)
        if (PyModule_AddIntConstant(module, steps[i], (long)i) < 0) return false;
    for (size_t i = 0; i < VONK_LENGTH(types); i++)
        if (PyModule_AddType(module, types[i]) < 0) return false;
    PyObject *getter = vonk_py_row_getter();
    int added = PyModule_AddObjectRef(module, "row_attribute", getter);
    Py_XDECREF(getter);
    return added == 0 && (vonk_py_engine_error = PyErr_NewException("vonk._engine.EngineError", NULL, NULL)) &&
           (vonk_py_task_ended = PyErr_NewException("vonk._engine.TaskEnded", PyExc_BaseException, NULL)) &&
           PyModule_AddObjectRef(module, "EngineError", vonk_py_engine_error) == 0 &&
           PyModule_AddObjectRef(module, "TaskEnded", vonk_py_task_ended) == 0 &&
           PyModule_AddStringConstant(module, "VERSION", VONK_PY_VERSION) == 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): Python chooses the name */
PyMODINIT_FUNC PyInit__engine(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vonk._engine", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !add_members(module)) Py_CLEAR(module);
    return module;
}
