#include "keys.h"

#include <xxhash.h>

#include "task.h"

/* ---- Keys as objects ---- */

/* Sorting asks about each key many times, and unpickling is far dearer than comparing. */
enum { RECENT_KEYS = 1 << 16, MOST_RECENT_BYTES = 4 << 20 };

static struct { PyObject *bytes, *object; } recent[RECENT_KEYS];
static uint16_t recent_slots[RECENT_KEYS];
static size_t recent_count, recent_bytes;

void vonk_py_forget_keys(void) {
    recent_bytes = 0;
    while (recent_count) {
        size_t slot = recent_slots[--recent_count];
        Py_CLEAR(recent[slot].bytes);
        Py_CLEAR(recent[slot].object);
    }
}

PyObject *vonk_py_key_object(vonk_str key) {
    size_t slot = XXH3_64bits(key.at, key.len) % RECENT_KEYS;
    if (recent[slot].bytes && !vonk_compare_strs(key, vonk_py_view(recent[slot].bytes)))
        return Py_NewRef(recent[slot].object);
    if (recent_bytes > MOST_RECENT_BYTES) vonk_py_forget_keys();
    PyObject *object = vonk_py_decode(key), *bytes = object ? vonk_py_bytes(key) : NULL;
    if (!bytes) {
        Py_XDECREF(object);
        return NULL;
    }
    if (!recent[slot].bytes) recent_slots[recent_count++] = (uint16_t)slot;
    recent_bytes += key.len;
    Py_XSETREF(recent[slot].bytes, bytes);
    Py_XSETREF(recent[slot].object, Py_NewRef(object));
    return object;
}

/* ---- Hashing ---- */

#define TUPLE_SEED 0x345678

static uint64_t with_item(uint64_t hash, Py_hash_t item) { return ((hash ^ (uint64_t)item) * 1000003) & INT64_MAX; }

static Py_hash_t never_minus_one(Py_hash_t hash) { return hash == -1 ? -2 : hash; }

static Py_hash_t hash_of_int(int64_t number) {
    const int64_t modulus = ((int64_t)1 << 61) - 1;
    return never_minus_one(number > -modulus && number < modulus ? number : number % modulus);
}

bool vonk_py_is_nan(PyObject *object) { return PyFloat_Check(object) && isnan(PyFloat_AS_DOUBLE(object)); }

Py_hash_t vonk_py_portable_hash(PyObject *key) {
    static vonk_py_import hash_of = {VONK_PY_RECORDS, "hash_of", NULL};
    if (key == Py_None || vonk_py_is_nan(key)) return 0;
    if (PyTuple_Check(key)) {
        if (Py_EnterRecursiveCall(" while hashing a key")) return -1;
        uint64_t hash = TUPLE_SEED;
        Py_hash_t item = 0;
        for (Py_ssize_t i = 0; i < Py_SIZE(key) && (item = vonk_py_portable_hash(PyTuple_GET_ITEM(key, i))) != -1; i++)
            hash = with_item(hash, item);
        Py_LeaveRecursiveCall();
        return item == -1 ? -1 : (Py_hash_t)(hash ^ (uint64_t)Py_SIZE(key));
    }
    if (PyUnicode_Check(key) || PyLong_Check(key) || PyFloat_Check(key) || PyBytes_Check(key))
        return PyObject_Hash(key);
    PyObject *number = vonk_py_imported(&hash_of) ? PyObject_CallOneArg(hash_of.object, key) : NULL;
    Py_hash_t hash = number ? PyLong_AsSsize_t(number) : -1;
    Py_XDECREF(number);
    return hash;
}

/* -1 if only Python can tell. */
static Py_hash_t hash_natively(vonk_str *in, size_t depth) {
    vonk_py_head head = vonk_py_read_head(in);
    switch (head.kind) {
    case VONK_PY_NONE: return 0;
    case VONK_PY_BOOL:
    case VONK_PY_INT: return hash_of_int(head.number);
    case VONK_PY_FLOAT: return isnan(head.real) ? 0 : _Py_HashDouble(NULL, head.real);
    case VONK_PY_ASCII:
    case VONK_PY_BYTES:
    case VONK_PY_DATE:
    case VONK_PY_DATETIME:
        return head.bytes.len ? never_minus_one(PyHash_GetFuncDef()->hash(head.bytes.at, (Py_ssize_t)head.bytes.len))
                              : 0;
    default: break;
    }
    if (!vonk_py_is_tuple(head.kind) || depth > VONK_PY_MAX_DEPTH) return -1;
    uint64_t hash = TUPLE_SEED;
    for (size_t i = 0; i < head.count; i++) {
        Py_hash_t item = hash_natively(in, depth + 1);
        if (item == -1) return -1;
        hash = with_item(hash, item);
    }
    return (Py_hash_t)(hash ^ head.count);
}

__attribute__((noinline)) static uint64_t hash_any(vonk_str key) {
    vonk_str in = key;
    Py_hash_t hash = hash_natively(&in, 0);
    if (hash != -1 || !vonk_py_enter()) return (uint64_t)hash;
    PyObject *object = vonk_py_key_object(key);
    if (!object || (hash = vonk_py_portable_hash(object)) == -1) vonk_py_fail();
    Py_XDECREF(object);
    return (uint64_t)hash;
}

uint64_t vonk_py_key_hash(const void *key) {
    vonk_str in = *(const vonk_str *)key;
    vonk_py_head head = vonk_py_read_head(&in);
    return head.kind == VONK_PY_INT ? (uint64_t)hash_of_int(head.number) : hash_any(*(const vonk_str *)key);
}

/* ---- Equality ---- */

int vonk_py_same_key(PyObject *a, PyObject *b) {
    int same = PyObject_RichCompareBool(a, b, Py_EQ);
    if (same) return same;
    if (vonk_py_is_nan(a)) return vonk_py_is_nan(b);
    if (!PyTuple_Check(a) || !PyTuple_Check(b) || Py_SIZE(a) != Py_SIZE(b) ||
        Py_TYPE(a)->tp_richcompare != PyTuple_Type.tp_richcompare)
        return 0;
    if (Py_EnterRecursiveCall(" while comparing keys")) return -1;
    same = 1;
    for (Py_ssize_t i = 0; same == 1 && i < Py_SIZE(a); i++)
        same = vonk_py_same_key(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i));
    Py_LeaveRecursiveCall();
    return same;
}

__attribute__((noinline)) static bool equal_in_python(vonk_str a, vonk_str b) {
    if (!vonk_py_enter()) return false;
    PyObject *left = vonk_py_key_object(a), *right = left ? vonk_py_key_object(b) : NULL;
    int same = right ? vonk_py_same_key(left, right) : -1;
    if (same < 0) vonk_py_fail();
    Py_XDECREF(left);
    Py_XDECREF(right);
    return same > 0;
}

/* The engine asks only about keys with equal hashes, whose bytes seldom differ. */
bool vonk_py_key_equal(const void *a, const void *b) {
    vonk_str left = *(const vonk_str *)a, right = *(const vonk_str *)b;
    return (left.len == right.len && !memcmp(left.at, right.at, left.len)) || equal_in_python(left, right);
}
