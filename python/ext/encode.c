#include "codec.h"

#include "arrays.h"
#include "base/idmap.h"
#include "dates.h"
#include "group.h"
#include "shapes.h"

/* The walk over one value. It gives up, with no exception set, on a value that only a pickle of the whole can restore:
 * one that holds itself, holds some mutable part twice, has a pickled part that could, or nests too deeply. */
typedef struct {
    vonk_py_out *out;
    size_t depth, few_count;
    bool in_shared; /* inside a part that may be visited again, and its own parts with it */
    bool has_pickle, root_is_shared;
    const PyObject *few[8]; /* the first parts seen that have other references; the rest are in `many` */
    vonk_idmap many;
} walk;

static bool put_value(walk *w, PyObject *value);

bool vonk_py_grow(vonk_py_out *out, size_t more) {
    size_t capacity = vonk_max(vonk_max(2 * out->capacity, out->len + more + 1), 256);
    char *at = realloc(out->at, capacity);
    if (!at) return PyErr_NoMemory();
    out->at = at;
    out->capacity = capacity;
    return true;
}

bool vonk_py_put_raw(vonk_py_out *out, vonk_str bytes) {
    if (!vonk_py_reserve(out, bytes.len)) return false;
    if (bytes.len) memcpy(out->at + out->len, bytes.at, bytes.len);
    out->len += bytes.len;
    return true;
}

static bool put_tag(vonk_py_out *out, size_t tag) {
    if (!vonk_py_reserve(out, 16)) return false;
    out->at[out->len++] = (char)tag;
    return true;
}

bool vonk_py_put_head(vonk_py_out *out, vonk_py_tag tag, size_t count) {
    if (tag == VONK_PY_TUPLE && count < 0x40) return put_tag(out, VONK_PY_SHORT_TUPLE + count);
    if (tag == VONK_PY_ASCII && count < 0x80) return put_tag(out, VONK_PY_SHORT_ASCII + count);
    if (!put_tag(out, tag)) return false;
    for (; count >= 0x80; count >>= 7) out->at[out->len++] = (char)(count | 0x80);
    out->at[out->len++] = (char)count;
    return true;
}

bool vonk_py_put_float(vonk_py_out *out, double real) {
    out->ambiguous |= !(real != trunc(real) && real == real);
    if (!put_tag(out, VONK_PY_FLOAT)) return false;
    memcpy(out->at + out->len, &real, sizeof real);
    out->len += sizeof real;
    return true;
}

static bool put_sized(vonk_py_out *out, vonk_py_tag tag, vonk_str bytes) {
    return vonk_py_put_head(out, tag, bytes.len) && vonk_py_put_raw(out, bytes);
}

/* Takes over `bytes`, which may be NULL. */
static bool put_made(vonk_py_out *out, vonk_py_tag tag, PyObject *bytes) {
    bool put = bytes && put_sized(out, tag, vonk_py_view(bytes));
    Py_XDECREF(bytes);
    return put;
}

VONK_ALWAYS_INLINE bool put_text(vonk_py_out *out, PyObject *text) {
    if (!PyUnicode_IS_ASCII(text))
        return put_made(out, VONK_PY_TEXT, PyUnicode_AsEncodedString(text, NULL, "surrogatepass"));
    size_t len = (size_t)PyUnicode_GET_LENGTH(text);
    if (len >= 16) return put_sized(out, VONK_PY_ASCII, (vonk_str){PyUnicode_DATA(text), len});
    /* Without a branch on the length, which would mispredict on most words. */
    if (!vonk_py_reserve(out, 17)) return false;
    uint64_t words[2];
    vonk_load_front(PyUnicode_DATA(text), len, words);
    out->at[out->len] = (char)(VONK_PY_SHORT_ASCII + len);
    memcpy(out->at + out->len + 1, words, sizeof words);
    out->len += 1 + len;
    return true;
}

static bool put_pickle(vonk_py_out *out, PyObject *value) {
    static vonk_py_import dumps = {VONK_PY_RECORDS, "dumps", NULL};
    out->ambiguous = true;
    return vonk_py_imported(&dumps) && put_made(out, VONK_PY_PICKLE, PyObject_CallOneArg(dumps.object, value));
}

/* `value` has one reference from its container and one from put_item. */
static bool is_first_visit(walk *w, PyObject *value) {
    if (!w->depth || (Py_REFCNT(value) <= 2 && !w->in_shared)) return true;
    if (w->has_pickle) return false;
    for (size_t i = 0; i < w->few_count; i++)
        if (w->few[i] == value) return false;
    if (w->few_count < VONK_LENGTH(w->few)) {
        w->few[w->few_count++] = value;
        return true;
    }
    if (vonk_idmap_get(&w->many, (uintptr_t)value)) return false;
    return vonk_idmap_put(&w->many, (uintptr_t)value, value) || PyErr_NoMemory();
}

static bool put_item(walk *w, PyObject *item) {
    int64_t number = 0;
    if (PyUnicode_CheckExact(item)) return put_text(w->out, item);
    if (vonk_py_as_int64(item, &number)) return vonk_py_put_int(w->out, number);
    w->depth++;
    Py_INCREF(item); /* a pickle runs code, which could take it out of its container */
    bool put = w->depth <= VONK_PY_MAX_DEPTH && put_value(w, item);
    Py_DECREF(item);
    w->depth--;
    return put;
}

static bool unchanged(Py_ssize_t count, Py_ssize_t expected) {
    if (count != expected) PyErr_SetString(PyExc_RuntimeError, "a record changed size while it was being stored");
    return count == expected;
}

/* Of a tuple or a list. */
static bool put_items(walk *w, PyObject *items) {
    for (Py_ssize_t i = 0, count = Py_SIZE(items); i < count; i++)
        if (!put_item(w, PySequence_Fast_GET_ITEM(items, i)) || !unchanged(Py_SIZE(items), count)) return false;
    return true;
}

static bool put_entries(walk *w, PyObject *dict, bool with_keys) {
    Py_ssize_t count = PyDict_GET_SIZE(dict), done = 0;
    PyObject *key = NULL, *value = NULL;
    for (Py_ssize_t place = 0; PyDict_Next(dict, &place, &key, &value); done++) {
        if (with_keys && !(put_item(w, key) && unchanged(PyDict_GET_SIZE(dict), count))) return false;
        if (!put_item(w, value)) return false;
    }
    return unchanged(done, count);
}

/* Of a set or a group. */
static bool put_members(walk *w, vonk_py_tag tag, PyObject *members) {
    Py_ssize_t count = PyObject_Size(members), done = 0;
    PyObject *iterator = count >= 0 && vonk_py_put_head(w->out, tag, (size_t)count) ? PyObject_GetIter(members) : NULL;
    bool put = iterator;
    for (PyObject *member; put && (member = PyIter_Next(iterator)); done++) {
        put = put_item(w, member);
        Py_DECREF(member);
    }
    Py_XDECREF(iterator);
    return put && !PyErr_Occurred() && unchanged(done, count);
}

/* Sharing what cannot change matters only where it could multiply a value's size. Restore `in_shared` after. */
static bool enter(walk *w, PyObject *value, bool unchanging) {
    if (!unchanging || w->depth > 8) return is_first_visit(w, value);
    w->in_shared |= w->depth && Py_REFCNT(value) > 2;
    return true;
}

static bool put_fields(walk *w, const vonk_py_shaped *shaped) {
    bool is_dict = PyDict_CheckExact(shaped->fields);
    size_t count = (size_t)(is_dict ? PyDict_GET_SIZE(shaped->fields) : Py_SIZE(shaped->fields));
    return vonk_py_put_head(w->out, shaped->tag, count) &&
           vonk_py_put_raw(w->out, (vonk_str){(const char *)&shaped->shape, sizeof shaped->shape}) &&
           (is_dict ? put_entries(w, shaped->fields, false) : put_items(w, shaped->fields));
}

/* A pickle hides what it refers to, which could be any part that has other references: a bound method's instance, say.
 */
static bool put_pickled_part(walk *w, PyObject *value) {
    if (!w->depth || w->has_pickle || w->few_count || w->root_is_shared) return false;
    w->has_pickle = true;
    return put_pickle(w->out, value);
}

static bool put_instance(walk *w, PyObject *value) {
    bool is_array = false;
    if (!vonk_py_put_array(w->out, value, &is_array)) return false;
    if (is_array) return is_first_visit(w, value);
    vonk_py_shaped shaped;
    if (!vonk_py_shape_of(value, &shaped)) return false;
    if (shaped.tag == VONK_PY_PICKLE) return put_pickled_part(w, value);
    bool outer = w->in_shared, put = enter(w, value, shaped.unchanging) && put_fields(w, &shaped);
    w->in_shared = outer;
    Py_DECREF(shaped.fields);
    return put;
}

static bool put_sequence(walk *w, vonk_py_tag tag, PyObject *items) {
    bool outer = w->in_shared, put = enter(w, items, tag == VONK_PY_TUPLE) &&
                                     vonk_py_put_head(w->out, tag, (size_t)Py_SIZE(items)) && put_items(w, items);
    w->in_shared = outer;
    return put;
}

static bool put_set(walk *w, vonk_py_tag tag, PyObject *set) {
    bool outer = w->in_shared, put = enter(w, set, tag == VONK_PY_FROZENSET) && put_members(w, tag, set);
    w->in_shared = outer;
    return put;
}

static bool put_compound(walk *w, PyObject *value) {
    w->out->ambiguous = true;
    if (PyList_CheckExact(value)) return put_sequence(w, VONK_PY_LIST, value);
    if (PyDict_CheckExact(value))
        return is_first_visit(w, value) && vonk_py_put_head(w->out, VONK_PY_DICT, 2 * (size_t)PyDict_GET_SIZE(value)) &&
               put_entries(w, value, true);
    if (PyFrozenSet_CheckExact(value)) return put_set(w, VONK_PY_FROZENSET, value);
    if (PySet_CheckExact(value)) return put_set(w, VONK_PY_SET, value);
    if (PyObject_TypeCheck(value, &vonk_py_group_type))
        return is_first_visit(w, value) && put_members(w, VONK_PY_GROUP, value);
    return put_instance(w, value);
}

/* Its callers take care of text and of ints that fit 64 bits. */
static bool put_value(walk *w, PyObject *value) {
    vonk_py_out *out = w->out;
    if (PyTuple_CheckExact(value)) return put_sequence(w, VONK_PY_TUPLE, value);
    if (PyFloat_CheckExact(value)) return vonk_py_put_float(out, PyFloat_AS_DOUBLE(value));
    if (value == Py_None) return put_tag(out, VONK_PY_NONE);
    if (PyBytes_CheckExact(value)) return put_sized(out, VONK_PY_BYTES, vonk_py_view(value));
    if (!PyBool_Check(value)) {
        vonk_py_head date = vonk_py_date_head(value);
        return date.kind ? put_sized(out, date.kind, date.bytes) : put_compound(w, value);
    }
    out->ambiguous = true;
    return put_tag(out, value == Py_True ? VONK_PY_BOOL : VONK_PY_FALSE);
}

__attribute__((noinline)) static bool encode_any(vonk_py_out *out, PyObject *value) {
    size_t start = out->len;
    walk w;
    w.out = out;
    w.depth = w.few_count = 0;
    w.in_shared = w.has_pickle = false;
    w.root_is_shared = Py_REFCNT(value) > 1 && !PyTuple_Check(value);
    w.many = (vonk_idmap){0};
    bool put = put_value(&w, value);
    if (w.many.slots) vonk_idmap_free(&w.many);
    if (put || PyErr_Occurred()) return put;
    out->len = start;
    return put_pickle(out, value);
}

bool vonk_py_encode(vonk_py_out *out, PyObject *value) {
    int64_t number = 0;
    if (PyUnicode_CheckExact(value)) return put_text(out, value);
    return vonk_py_as_int64(value, &number) ? vonk_py_put_int(out, number) : encode_any(out, value);
}

PyObject *vonk_py_copy(PyObject *value) {
    vonk_py_out out = {0};
    PyObject *copy = vonk_py_encode(&out, value) ? vonk_py_decode(vonk_py_written(&out)) : NULL;
    free(out.at);
    return copy;
}
