/* Python's rules for encoded keys. Bytes decide whenever they can; otherwise the keys are decoded and Python is asked.
 * The rules run in tasks, need no GIL, and report trouble by failing the task. */
#ifndef VONK_PY_KEYS_H
#define VONK_PY_KEYS_H

#include "codec.h"

/* keys.c. The hash is PySpark's portable_hash. */
uint64_t vonk_py_key_hash(const void *key);
bool vonk_py_key_equal(const void *a, const void *b);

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

#endif
