#include "group.h"

#include "codec.h"

/* Up to here a group's objects are made at once. */
enum { MOST_LISTED = 4096, MOST_LISTED_BYTES = 1 << 20 };

typedef struct {
    PyObject ob_base;
    PyObject *list;
    /* While there is no list. NULL if they were lost. */
    const vonk_str *values;
    size_t count;
    void *copy; /* behind `values`, once they are no longer borrowed */
} group;

typedef struct {
    PyObject ob_base;
    group *of;
    size_t next;
} group_iterator;

static group *new_group(void) {
    static vonk_py_import class = {VONK_PY_HOOKS, "ResultIterable", NULL};
    PyTypeObject *type = (PyTypeObject *)vonk_py_imported(&class);
    return type ? (group *)type->tp_alloc(type, 0) : NULL;
}

PyObject *vonk_py_group_of(PyObject *list) {
    group *made = list ? new_group() : NULL;
    if (made)
        made->list = list;
    else
        Py_XDECREF(list);
    return (PyObject *)made;
}

static size_t bytes_of(const vonk_str *values, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += values[i].len;
    return bytes;
}

PyObject *vonk_py_group_from(vonk_list encoded, PyObject *lent) {
    const vonk_str *values = (const vonk_str *)encoded.at;
    if (lent && (encoded.len > MOST_LISTED || bytes_of(values, encoded.len) > MOST_LISTED_BYTES)) {
        group *made = new_group();
        if (!made || PyList_Append(lent, (PyObject *)made) < 0) {
            Py_XDECREF(made);
            return NULL;
        }
        made->values = values;
        made->count = encoded.len;
        return (PyObject *)made;
    }
    PyObject *list = PyList_New((Py_ssize_t)encoded.len);
    for (size_t i = 0; list && i < encoded.len; i++)
        if (!(PySequence_Fast_ITEMS(list)[i] = vonk_py_decode(values[i]))) Py_CLEAR(list);
    return vonk_py_group_of(list);
}

static vonk_status copy_values(group *self, vonk_memory *memory, vonk_error *err) {
    const vonk_str *borrowed = self->values;
    size_t bytes = self->count * sizeof *borrowed + bytes_of(borrowed, self->count);
    vonk_str *own = self->copy = vonk_memory_alloc(memory, bytes, err);
    self->values = own;
    if (!own) return err->status;
    char *at = (char *)(own + self->count);
    for (size_t i = 0; i < self->count; at += borrowed[i++].len)
        own[i] = (vonk_str){memcpy(at, borrowed[i].at, borrowed[i].len), borrowed[i].len};
    return VONK_OK;
}

vonk_status vonk_py_recall_groups(PyObject *lent, vonk_memory *memory, vonk_error *err) {
    vonk_status status = VONK_OK;
    for (Py_ssize_t i = 0; i < Py_SIZE(lent); i++) {
        group *one = (group *)PyList_GET_ITEM(lent, i);
        if (Py_REFCNT(one) > 1 && !status)
            status = copy_values(one, memory, err);
        else
            one->values = NULL;
    }
    if (Py_SIZE(lent)) PyList_SetSlice(lent, 0, Py_SIZE(lent), NULL);
    return status;
}

static int group_init(PyObject *self, PyObject *arguments, PyObject *keywords) {
    PyObject *data = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", (char *[]){"data", NULL}, &data)) return -1;
    PyObject *list = PyList_CheckExact(data) ? Py_NewRef(data) : PySequence_List(data);
    if (list) Py_XSETREF(((group *)self)->list, list);
    return list ? 0 : -1;
}

static int group_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((group *)self)->list);
    return 0;
}

static void group_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((group *)self)->list);
    vonk_memory_free(((group *)self)->copy);
    Py_TYPE(self)->tp_free(self);
}

static Py_ssize_t group_length(PyObject *object) {
    const group *self = (group *)object;
    return self->list ? Py_SIZE(self->list) : (Py_ssize_t)self->count;
}

static PyObject *group_iter(PyObject *self) {
    if (((group *)self)->list) return PyObject_GetIter(((group *)self)->list);
    group_iterator *made = PyObject_New(group_iterator, &vonk_py_group_iterator_type);
    if (!made) return NULL;
    made->of = (group *)Py_NewRef(self);
    made->next = 0;
    return (PyObject *)made;
}

static PyObject *group_data(PyObject *object, void *Py_UNUSED(closure)) {
    group *self = (group *)object;
    PyObject *list = self->list ? NULL : PySequence_List(object);
    if (list) Py_XSETREF(self->list, list);
    return Py_XNewRef(self->list);
}

static PyObject *group_reduce(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return Py_BuildValue("O(N)", Py_TYPE(self), group_data(self, NULL));
}

/* clang-format off */
PyTypeObject vonk_py_group_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.Group",
    .tp_basicsize = sizeof(group),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_init = group_init,
    .tp_traverse = group_traverse,
    .tp_dealloc = group_dealloc,
    .tp_iter = group_iter,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = group_length},
    .tp_getset = (PyGetSetDef[]){{"data", group_data, NULL, NULL, NULL}, {0}},
    .tp_methods = (PyMethodDef[]){
        {"__reduce__", group_reduce, METH_NOARGS, NULL},
        {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
        {0},
    },
};
/* clang-format on */

static PyObject *iterator_next(PyObject *object) {
    group_iterator *self = (group_iterator *)object;
    if (self->next == self->of->count) return NULL;
    if (!self->of->values) return vonk_py_raise_kind("memory", "this group's values could not be kept");
    return vonk_py_decode(self->of->values[self->next++]);
}

static void iterator_dealloc(PyObject *self) {
    Py_DECREF(((group_iterator *)self)->of);
    PyObject_Free(self);
}

/* clang-format off */
PyTypeObject vonk_py_group_iterator_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.GroupIterator",
    .tp_basicsize = sizeof(group_iterator),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = iterator_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = iterator_next,
};
/* clang-format on */
