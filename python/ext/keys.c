#include "keys.h"

#include <xxhash.h>

#include "task.h"

/* ---- Keys as objects ---- */

/* A sort asks about its bounds many times, and decoding is far dearer than comparing. */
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

/* Its members are hashed only to refuse those that cannot be keys. */
static Py_hash_t hash_of_set(PyObject *set) {
    PyObject *members = PyObject_GetIter(set);
    if (!members) return -1;
    for (PyObject *member; !PyErr_Occurred() && (member = PyIter_Next(members)); Py_DECREF(member))
        vonk_py_portable_hash(member);
    Py_DECREF(members);
    return PyErr_Occurred() ? -1 : vonk_py_stable_hash(set);
}

static Py_hash_t hash_of_tuple(PyObject *tuple) {
    uint64_t hash = TUPLE_SEED;
    for (Py_ssize_t i = 0; i < Py_SIZE(tuple); i++) {
        Py_hash_t item = vonk_py_portable_hash(PyTuple_GET_ITEM(tuple, i));
        if (item == -1) return -1;
        hash = with_item(hash, item);
    }
    return (Py_hash_t)(hash ^ (uint64_t)Py_SIZE(tuple));
}

static Py_hash_t hash_of_instance(PyObject *key) {
    static vonk_py_import trusted = {VONK_PY_KEYS_MODULE, "hashed_by_value", NULL},
                          hash_of = {VONK_PY_KEYS_MODULE, "hash_of", NULL};
    int is_trusted = vonk_py_imported(&trusted) ? PySet_Contains(trusted.object, (PyObject *)Py_TYPE(key)) : -1;
    if (is_trusted) return is_trusted < 0 ? -1 : vonk_py_stable_hash(key);
    PyObject *number = vonk_py_call(&hash_of, "(O)", key);
    Py_hash_t hash = number ? PyLong_AsSsize_t(number) : -1;
    Py_XDECREF(number);
    return hash;
}

Py_hash_t vonk_py_portable_hash(PyObject *key) {
    if (PyUnicode_Check(key) || PyLong_Check(key) || PyBytes_Check(key)) return PyObject_Hash(key);
    if (!PyTuple_Check(key) && !PyFrozenSet_Check(key)) {
        if (key == Py_None || vonk_py_is_nan(key)) return 0;
        return PyFloat_Check(key) ? PyObject_Hash(key) : hash_of_instance(key);
    }
    if (Py_EnterRecursiveCall(" while hashing a key")) return -1;
    Py_hash_t hash = PyTuple_Check(key) ? hash_of_tuple(key) : hash_of_set(key);
    Py_LeaveRecursiveCall();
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

static Py_hash_t hash_by_decoding(vonk_str key) {
    PyObject *object = vonk_py_decode(key);
    Py_hash_t hash = object ? vonk_py_portable_hash(object) : -1;
    Py_XDECREF(object);
    return hash;
}

__attribute__((noinline)) static uint64_t hash_unstamped(vonk_str key) {
    vonk_str in = key;
    Py_hash_t hash = hash_natively(&in, 0);
    if (hash == -1 && vonk_py_enter() && (hash = hash_by_decoding(key)) == -1) vonk_py_fail();
    return (uint64_t)hash;
}

uint64_t vonk_py_key_hash(const void *key) {
    vonk_str in = *(const vonk_str *)key;
    if (vonk_py_is_stamped(in)) return vonk_load_u64(in.at + 1);
    vonk_py_head head = vonk_py_read_head(&in);
    return head.kind == VONK_PY_INT ? (uint64_t)hash_of_int(head.number) : hash_unstamped(*(const vonk_str *)key);
}

static bool put_stamp(vonk_py_out *out, Py_hash_t hash) {
    if (hash == -1 || !vonk_py_reserve(out, VONK_PY_STAMP_BYTES)) return false;
    out->at[out->len] = VONK_PY_STAMP;
    vonk_store_u64(out->at + out->len + 1, (uint64_t)hash);
    out->len += VONK_PY_STAMP_BYTES;
    return true;
}

bool vonk_py_put_key(vonk_py_out *out, vonk_str encoded) {
    vonk_str in = encoded;
    if (vonk_py_is_stamped(in) || vonk_py_read_head(&in).kind == VONK_PY_INT) return vonk_py_put_raw(out, encoded);
    in = encoded;
    Py_hash_t hash = hash_natively(&in, 0);
    return put_stamp(out, hash == -1 ? hash_by_decoding(encoded) : hash) && vonk_py_put_raw(out, encoded);
}

bool vonk_py_encode_key(vonk_py_out *out, PyObject *key) {
    int64_t number = 0;
    if (vonk_py_as_int64(key, &number)) return vonk_py_put_int(out, number);
    return put_stamp(out, vonk_py_portable_hash(key)) && vonk_py_encode(out, key);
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
    vonk_str left = vonk_py_unstamped(*(const vonk_str *)a), right = vonk_py_unstamped(*(const vonk_str *)b);
    return (left.len == right.len && !memcmp(left.at, right.at, left.len)) || equal_in_python(left, right);
}
