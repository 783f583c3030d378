/* Orders a run of keys that only Python can compare. Each is decoded once, and `<` is called as seldom as it can be. */
#include "keys.h"

#include "merging.h"
#include "task.h"

static vonk_str key_at(vonk_key_run keys, size_t i) {
    return vonk_py_unstamped(*(const vonk_str *)((const char *)keys.first + i * keys.step));
}

typedef struct {
    bool opaque, nan;
} contents;

static void scan(vonk_key_run keys, contents *found) {
    for (size_t i = 0; i < keys.count; i++)
        for (vonk_str in = key_at(keys, i); in.len;) {
            vonk_py_head head = vonk_py_read_head(&in);
            found->opaque |= head.kind > VONK_PY_LIST;
            found->nan |= head.kind == VONK_PY_FLOAT && isnan(head.real);
            if (head.kind == VONK_PY_DAMAGED) break;
        }
}

/* Bytes compare faster where they can, and `<` does not put NaN last. */
static bool suits_python(const contents *found) { return found->opaque && !found->nan && vonk_py_enter(); }

/* One that `scan` could not see, inside a pickle. `keys` may be NULL. */
static bool hides_nan(PyObject *keys) {
    for (Py_ssize_t i = 0; keys && i < Py_SIZE(keys); i++)
        if (vonk_py_holds_nan(PyList_GET_ITEM(keys, i), 0)) return true;
    return false;
}

static PyObject *objects_of(vonk_key_run keys, PyObject *(*make)(vonk_str)) {
    PyObject *list = PyList_New((Py_ssize_t)keys.count);
    for (size_t i = 0; list && i < keys.count; i++)
        if (!(PySequence_Fast_ITEMS(list)[i] = make(key_at(keys, i)))) Py_CLEAR(list);
    return list;
}

bool vonk_py_key_sort(vonk_key_run keys, bool descending, uint32_t *order) {
    static vonk_py_import order_of = {VONK_PY_KEYS_MODULE, "order_of", NULL};
    contents found = {0};
    scan(keys, &found);
    if (!suits_python(&found)) return false;
    PyObject *objects = objects_of(keys, vonk_py_decode);
    if (hides_nan(objects)) {
        Py_DECREF(objects);
        return false;
    }
    PyObject *indexes = vonk_py_call(&order_of, "(Ni)", objects, descending);
    for (size_t i = 0; indexes && i < keys.count; i++) order[i] = (uint32_t)PyLong_AsLong(PyList_GET_ITEM(indexes, i));
    return vonk_py_done(indexes) || vonk_py_fail();
}

/* -1 for failure. */
static int comes_before(PyObject *a, PyObject *b, bool descending) {
    return PyObject_RichCompareBool(descending ? b : a, descending ? a : b, Py_LT);
}

static bool find_place(PyObject *bounds, PyObject *key, bool descending, uint32_t *place) {
    Py_ssize_t low = 0, high = Py_SIZE(bounds);
    while (low < high) {
        Py_ssize_t middle = (low + high) / 2;
        int before = comes_before(PyList_GET_ITEM(bounds, middle), key, descending);
        if (before < 0) return false;
        if (before)
            low = middle + 1;
        else
            high = middle;
    }
    int differs = low == Py_SIZE(bounds) ? 1 : comes_before(key, PyList_GET_ITEM(bounds, low), descending);
    *place = (uint32_t)(2 * low + !differs);
    return differs >= 0;
}

bool vonk_py_key_search(vonk_key_run bounds, vonk_key_run keys, bool descending, uint32_t *places) {
    contents found = {0};
    scan(keys, &found);
    if (found.opaque) scan(bounds, &found);
    if (!bounds.count || !suits_python(&found)) return false;
    PyObject *edges = objects_of(bounds, vonk_py_key_object);
    bool good = edges && !hides_nan(edges);
    for (size_t i = 0; good && i < keys.count; i++) {
        PyObject *key = vonk_py_decode(key_at(keys, i));
        good = key && !vonk_py_holds_nan(key, 0) && find_place(edges, key, descending, &places[i]);
        Py_XDECREF(key);
    }
    Py_XDECREF(edges);
    return good || (PyErr_Occurred() && vonk_py_fail());
}
