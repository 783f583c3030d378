/* The Task that the package sees. */
#include "task.h"

#include <structmember.h>

#include "board.h"
#include "cluster/executor.h"

typedef struct {
    PyObject ob_base;
    long long id, stage_id;
    int partition, stage_attempt, attempt, partitions;
    char is_barrier;
    PyObject *properties;
} facts;

/* 1 if a barrier operator is part of the stage that ends in `last`, or -1 when out of memory. */
static int has_barrier(const vonk_node *last) {
    VONK_VEC(const vonk_node *) stack = {0};
    vonk_idmap seen = {0};
    int found = vonk_vec_push(&stack, last) ? 0 : -1;
    while (!found && stack.len) {
        const vonk_node *node = stack.at[--stack.len];
        if (vonk_idmap_get(&seen, (uint64_t)node->id)) continue;
        found = node->barrier ? 1 : vonk_idmap_put(&seen, (uint64_t)node->id, (void *)node) ? 0 : -1;
        for (size_t i = 0; !found && !node->checkpoint && i < node->dep_count; i++)
            if (node->deps[i].parent && !vonk_vec_push(&stack, node->deps[i].parent)) found = -1;
    }
    vonk_vec_free(&stack);
    vonk_idmap_free(&seen);
    return found;
}

static PyObject *dict_of(const vonk_properties *properties) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && properties && i < properties->len; i++) {
        if (strcmp(properties->at[i].key, VONK_PY_TASK_STATE) == 0) continue;
        PyObject *value = vonk_py_message(properties->at[i].value);
        if (!value || PyDict_SetItemString(dict, properties->at[i].key, value) < 0) Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}

PyObject *vonk_py_facts_of(const vonk_task_spec *spec) {
    int barrier = has_barrier(spec->node);
    PyObject *properties = barrier < 0 ? PyErr_NoMemory() : dict_of(spec->properties);
    facts *made = properties ? PyObject_New(facts, &vonk_py_task_type) : NULL;
    if (!made) {
        Py_XDECREF(properties);
        return NULL;
    }
    *made = (facts){made->ob_base, spec->id,         spec->stage_id, spec->partition, spec->stage_attempt,
                    spec->attempt, spec->task_count, (char)barrier,  properties};
    return (PyObject *)made;
}

static bool is_running(const PyObject *self) {
    return self == vonk_py_now.facts || vonk_py_raise_kind("invalid", "this task has ended");
}

static PyObject *fetch(PyObject *self, PyObject *arguments) {
    const char *name = NULL;
    return PyArg_ParseTuple(arguments, "s", &name) && is_running(self) ? vonk_py_fetch(name, false) : NULL;
}

static PyObject *places(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    if (!is_running(self)) return NULL;
    vonk_str text = {0};
    vonk_error error;
    vonk_running outer = vonk_py_attach();
    vonk_status status = vonk_barrier_places(&text, &error);
    vonk_py_detach(outer);
    return status ? vonk_py_raise(&error) : PyUnicode_FromStringAndSize(text.at, (Py_ssize_t)text.len);
}

static PyObject *all_gather(PyObject *self, PyObject *arguments) {
    PyObject *message = NULL;
    if (!PyArg_ParseTuple(arguments, "S", &message) || !is_running(self)) return NULL;
    if (!((facts *)self)->is_barrier) return vonk_py_raise_kind("invalid", "this task is not in a barrier stage");
    return vonk_py_gather(vonk_py_view(message));
}

static void dealloc(PyObject *self) {
    Py_DECREF(((facts *)self)->properties);
    PyObject_Free(self);
}

#define FACT(type, name) \
    { #name, type, offsetof(facts, name), READONLY, NULL }

/* clang-format off */
PyTypeObject vonk_py_task_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.Task",
    .tp_basicsize = sizeof(facts),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = dealloc,
    .tp_members = (PyMemberDef[]){
        FACT(T_LONGLONG, id), FACT(T_LONGLONG, stage_id), FACT(T_INT, partition), FACT(T_INT, stage_attempt),
        FACT(T_INT, attempt), FACT(T_INT, partitions), FACT(T_BOOL, is_barrier), FACT(T_OBJECT, properties), {0},
    },
    .tp_methods = (PyMethodDef[]){
        {"fetch", fetch, METH_VARARGS, NULL},
        {"places", places, METH_NOARGS, NULL},
        {"all_gather", all_gather, METH_VARARGS, NULL},
        {0},
    },
};
/* clang-format on */
