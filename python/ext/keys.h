/* Python's rules for encoded keys. Bytes decide whenever they can; otherwise the keys are decoded and Python is asked.
 * The rules run in tasks, need no GIL, and report trouble by failing the task. */
#ifndef VONK_PY_KEYS_H
#define VONK_PY_KEYS_H

#include "codec.h"

#include <vonk/binding.h>

/* keys.c. The hash is PySpark's portable_hash. */
uint64_t vonk_py_key_hash(const void *key);
bool vonk_py_key_equal(const void *a, const void *b);

/* Appends an encoded key, stamped with its hash unless it is an int, so that no table or shuffle has to work that out
 * again. It needs the GIL. */
bool vonk_py_put_key(vonk_py_out *out, vonk_str encoded);
/* The same for an object. */
bool vonk_py_encode_key(vonk_py_out *out, PyObject *key);

/* stable_hash.c. PyObject_Hash, but a None within the key counts the same in every process. */
Py_hash_t vonk_py_stable_hash(PyObject *key);
PyObject *vonk_py_set_none_hash(PyObject *module, PyObject *hash);

/* These need the GIL. The first gives -1 for failure. */
Py_hash_t vonk_py_portable_hash(PyObject *key);
bool vonk_py_is_nan(PyObject *object);
/* As ==, but all NaNs are equal; -1 for failure. */
int vonk_py_same_key(PyObject *a, PyObject *b);
/* Decodes a key, or finds it among the recent ones, which last until they are forgotten. */
PyObject *vonk_py_key_object(vonk_str key);
void vonk_py_forget_keys(void);

/* order.c */
int vonk_py_key_compare(const void *a, const void *b);
uint64_t vonk_py_key_spell(const void *key, char *room, size_t room_bytes, vonk_str *spelled);
bool vonk_py_key_sort(vonk_key_run keys, bool descending, uint32_t *order);
bool vonk_py_key_search(vonk_key_run bounds, vonk_key_run keys, bool descending, uint32_t *places);

#endif
