/* Python values to and from bytes. */
#ifndef VONK_PY_CODEC_H
#define VONK_PY_CODEC_H

#include "python.h"

#include "format.h"

/* Zeroed, it is empty. Free `at`. */
typedef struct {
    char *at;
    size_t len, capacity;
    /* Set by any value that could equal one with other bytes, as 1.0 equals 1, or that cannot be hashed. */
    bool ambiguous;
} vonk_py_out;

bool vonk_py_grow(vonk_py_out *out, size_t more);
static inline bool vonk_py_reserve(vonk_py_out *out, size_t more) {
    return (out->at && more < out->capacity - out->len) || (vonk_py_grow(out, more) && out->at);
}
static inline vonk_str vonk_py_written(const vonk_py_out *out) { return (vonk_str){out->at, out->len}; }

/* All of these append. */
bool vonk_py_put_raw(vonk_py_out *out, vonk_str bytes);
bool vonk_py_put_head(vonk_py_out *out, vonk_py_tag tag, size_t count);
bool vonk_py_put_float(vonk_py_out *out, double real);
static inline bool vonk_py_put_int(vonk_py_out *out, int64_t number) {
    if (!vonk_py_reserve(out, 9)) return false;
    size_t len = (size_t)(71 - __builtin_clrsbll(number)) / 8;
    out->at[out->len] = (char)(VONK_PY_INT_OF_BYTES + len);
    vonk_store_u64(out->at + out->len + 1, (uint64_t)number);
    out->len += 1 + len;
    return true;
}
bool vonk_py_encode(vonk_py_out *out, PyObject *value);

PyObject *vonk_py_decode(vonk_str bytes);
/* Raises, and returns NULL. */
PyObject *vonk_py_damaged(void);
/* From bytes that are known to be ASCII. */
PyObject *vonk_py_ascii(vonk_str text);
/* A deep copy. */
PyObject *vonk_py_copy(PyObject *value);

#endif
