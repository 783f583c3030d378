/* Before Python 3.12 the hash of None is its address, so a key whose own __hash__ takes None in would go to different
 * partitions from different processes. While a key is hashed here, None has a hash that all workers agree on.
 * For forked ones that is their server's own, so that a key which remembers its hash always remembers the same. */
#include "keys.h"

static Py_hash_t agreed = 0xFCA86420; /* as from 3.12 on */

PyObject *vonk_py_set_none_hash(PyObject *Py_UNUSED(module), PyObject *hash) {
    return PyArg_Parse(hash, "n", &agreed) ? Py_NewRef(Py_None) : NULL;
}

#if PY_VERSION_HEX >= 0x030C0000

Py_hash_t vonk_py_stable_hash(PyObject *key) { return PyObject_Hash(key); }

#else

/* For all other code, and other threads, the hashes stay what dicts and sets have recorded. */
static _Thread_local bool hashing_key;
static hashfunc usual_of_none, usual_of_frozenset;

static Py_hash_t hash_none(PyObject *none) { return hashing_key ? agreed : usual_of_none(none); }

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
        if (PyObject_Hash(Py_None) == agreed) return PyObject_Hash(key);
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
