#include "codec.h"

#include "dates.h"
#include "group.h"
#include "shapes.h"

static PyObject *read_value(vonk_str *in, size_t depth);

static PyObject *damaged(void) { return vonk_py_raise_kind("corrupt", "a stored Python value is damaged"); }

PyObject *vonk_py_ascii(vonk_str text) {
    if (text.len == 1) return PyUnicode_FromOrdinal((uint8_t)*text.at);
    PyObject *made = PyUnicode_New((Py_ssize_t)text.len, 127);
    if (made && text.len) memcpy(PyUnicode_1BYTE_DATA(made), text.at, text.len);
    return made;
}

/* Fills a new tuple or list, which it takes over. */
static PyObject *fill(PyObject *items, vonk_str *in, size_t depth) {
    for (Py_ssize_t i = 0; items && i < Py_SIZE(items); i++)
        if (!(PySequence_Fast_ITEMS(items)[i] = read_value(in, depth))) Py_CLEAR(items);
    return items;
}

/* Records tend to repeat the same few short keys, so these are shared, and hashed once. */
static PyObject *read_dict_key(vonk_str *in, size_t depth) {
    static PyObject *recent[256];
    vonk_str rest = *in;
    vonk_py_head head = vonk_py_read_head(&rest);
    if (head.kind != VONK_PY_ASCII || head.bytes.len > 32) return read_value(in, depth);
    *in = rest;
    uint64_t words[2];
    vonk_load_front(head.bytes.at, vonk_min(head.bytes.len, 15), words);
    PyObject **known = &recent[vonk_mix(words[0] + 31 * words[1]) % VONK_LENGTH(recent)];
    if (!*known || (size_t)PyUnicode_GET_LENGTH(*known) != head.bytes.len ||
        memcmp(PyUnicode_DATA(*known), head.bytes.at, head.bytes.len) != 0)
        Py_XSETREF(*known, vonk_py_ascii(head.bytes));
    return Py_XNewRef(*known);
}

static PyObject *read_dict(vonk_str *in, size_t count, size_t depth) {
    PyObject *dict = PyDict_New();
    for (; dict && count > 1; count -= 2) {
        PyObject *key = read_dict_key(in, depth), *value = key ? read_value(in, depth) : NULL;
        if (!value || PyDict_SetItem(dict, key, value) < 0) Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return dict;
}

static PyObject *read_container(vonk_py_head head, vonk_str *in, size_t depth) {
    if (depth > 2 * (size_t)VONK_PY_MAX_DEPTH) return damaged();
    Py_ssize_t count = (Py_ssize_t)head.count;
    if (head.kind == VONK_PY_DICT) return read_dict(in, head.count, depth);
    bool listed = head.kind == VONK_PY_LIST || head.kind == VONK_PY_GROUP;
    PyObject *items = fill(listed ? PyList_New(count) : PyTuple_New(count), in, depth), *made = NULL;
    if (!items) return NULL;
    switch (head.kind) {
    case VONK_PY_GROUP: return vonk_py_group_of(items);
    case VONK_PY_SET: made = PySet_New(items); break;
    case VONK_PY_FROZENSET: made = PyFrozenSet_New(items); break;
    case VONK_PY_NAMED_TUPLE:
    case VONK_PY_OBJECT: made = vonk_py_instance_of(head.shape, items); break;
    default: return items;
    }
    Py_DECREF(items);
    return made;
}

static PyObject *read_pickle(vonk_str bytes) {
    static vonk_py_import loads = {"_pickle", "loads", NULL};
    PyObject *view =
        vonk_py_imported(&loads) ? PyMemoryView_FromMemory((char *)bytes.at, (Py_ssize_t)bytes.len, PyBUF_READ) : NULL;
    PyObject *value = view ? PyObject_CallOneArg(loads.object, view) : NULL;
    Py_XDECREF(view);
    return value;
}

static PyObject *read_value(vonk_str *in, size_t depth) {
    vonk_py_head head = vonk_py_read_head(in);
    if (head.kind == VONK_PY_INT) return PyLong_FromLongLong(head.number);
    switch (head.kind) {
    case VONK_PY_NONE: return Py_NewRef(Py_None);
    case VONK_PY_BOOL: return PyBool_FromLong(head.number);
    case VONK_PY_FLOAT: return PyFloat_FromDouble(head.real);
    case VONK_PY_ASCII: return vonk_py_ascii(head.bytes);
    case VONK_PY_TEXT: return PyUnicode_DecodeUTF8(head.bytes.at, (Py_ssize_t)head.bytes.len, "surrogatepass");
    case VONK_PY_BYTES: return vonk_py_bytes(head.bytes);
    case VONK_PY_DATE:
    case VONK_PY_DATETIME: return vonk_py_date_of(head);
    case VONK_PY_PICKLE: return read_pickle(head.bytes);
    case VONK_PY_DAMAGED: return damaged();
    default: return read_container(head, in, depth + 1);
    }
}

PyObject *vonk_py_decode(vonk_str bytes) { return read_value(&bytes, 0); }
