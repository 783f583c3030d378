#include "codec.h"

#include "arrays.h"
#include "dates.h"
#include "group.h"
#include "shapes.h"

static PyObject *read_value(vonk_str *in, size_t depth);

PyObject *vonk_py_damaged(void) { return vonk_py_raise_kind("corrupt", "a stored Python value is damaged"); }

PyObject *vonk_py_ascii(vonk_str text) {
    if (text.len == 1) return PyUnicode_FromOrdinal((uint8_t)*text.at);
    PyObject *made = PyUnicode_New((Py_ssize_t)text.len, 127);
    if (made && text.len) memcpy(PyUnicode_1BYTE_DATA(made), text.at, text.len);
    return made;
}

/* Fills a new tuple or list, which it takes over. */
static inline PyObject *fill(PyObject *items, vonk_str *in, size_t depth) {
    if (!items) return NULL;
    PyObject **at = PySequence_Fast_ITEMS(items);
    for (PyObject **end = at + Py_SIZE(items); at < end; at++)
        if (!(*at = read_value(in, depth))) {
            Py_DECREF(items);
            return NULL;
        }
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

static PyObject *read_set(vonk_py_head head, vonk_str *in, size_t depth) {
    PyObject *set = head.kind == VONK_PY_SET ? PySet_New(NULL) : PyFrozenSet_New(NULL);
    for (size_t i = 0; set && i < head.count; i++) {
        PyObject *member = read_value(in, depth);
        if (!member || PySet_Add(set, member) < 0) Py_CLEAR(set);
        Py_XDECREF(member);
    }
    return set;
}

static PyObject *read_container(vonk_py_head head, vonk_str *in, size_t depth) {
    if (depth > 2 * (size_t)VONK_PY_MAX_DEPTH) return vonk_py_damaged();
    Py_ssize_t count = (Py_ssize_t)head.count;
    switch (head.kind) {
    case VONK_PY_TUPLE: return vonk_py_settle(fill(PyTuple_New(count), in, depth));
    case VONK_PY_LIST: return fill(PyList_New(count), in, depth);
    case VONK_PY_GROUP: return vonk_py_group_of(fill(PyList_New(count), in, depth));
    case VONK_PY_DICT: return read_dict(in, head.count, depth);
    case VONK_PY_SET:
    case VONK_PY_FROZENSET: return read_set(head, in, depth);
    default: return vonk_py_instance_of(head.shape, fill(PyTuple_New(count), in, depth));
    }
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
    case VONK_PY_ARRAY: return vonk_py_array_of(head.bytes);
    case VONK_PY_PICKLE: return read_pickle(head.bytes);
    case VONK_PY_DAMAGED: return vonk_py_damaged();
    default: return read_container(head, in, depth + 1);
    }
}

PyObject *vonk_py_decode(vonk_str bytes) {
    bytes = vonk_py_unstamped(bytes);
    return read_value(&bytes, 0);
}
