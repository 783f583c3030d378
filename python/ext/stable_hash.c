/* Before Python 3.12 the hash of None is its address, so a key whose own __hash__ takes None in would go to different
 * partitions from different processes. While a key is hashed here, None has the hash that it has since. */
#include "keys.h"

#if PY_VERSION_HEX >= 0x030C0000

Py_hash_t vonk_py_stable_hash(PyObject *key) { return PyObject_Hash(key); }

#else

/* For all other code, and other threads, the hashes stay what dicts and sets have recorded. */
static _Thread_local bool hashing_key;
static hashfunc usual_of_none, usual_of_frozenset;

static Py_hash_t hash_none(PyObject *none) { return hashing_key ? 0xFCA86420 : usual_of_none(none); }

/* A set remembers the hashes of its members, so it is made anew. */
static Py_hash_t hash_frozenset(PyObject *set) {
    if (!hashing_key) return usual_of_frozenset(set);
    PyObject *members = PySequence_Tuple(set), *anew = members ? PyFrozenSet_New(members) : NULL;
    Py_hash_t hash = anew ? usual_of_frozenset(anew) : -1;
    Py_XDECREF(members);
    Py_XDECREF(anew);
    return hash;
}

Py_hash_t vonk_py_stable_hash(PyObject *key) {
    if (!usual_of_none) {
        usual_of_none = Py_TYPE(Py_None)->tp_hash;
        usual_of_frozenset = PyFrozenSet_Type.tp_hash;
        Py_TYPE(Py_None)->tp_hash = hash_none;
        PyFrozenSet_Type.tp_hash = hash_frozenset;
    }
    bool outer = hashing_key;
    hashing_key = true;
    Py_hash_t hash = PyObject_Hash(key);
    hashing_key = outer;
    /* Its __hash__ looks None up in a dict, where it then cannot be found. */
    if (hash == -1 && PyErr_ExceptionMatches(PyExc_KeyError)) {
        PyErr_Clear();
        hash = PyObject_Hash(key);
    }
    return hash;
}

#endif
