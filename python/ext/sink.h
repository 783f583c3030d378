/* A batch of records in the making, and the ways of adding an object to it. */
#ifndef VONK_PY_SINK_H
#define VONK_PY_SINK_H

#include "exec/op.h"
#include "layouts.h"
#include "recipe.h"

/* Zeroed, it is empty. */
typedef struct {
    vonk_py_out bytes;
    size_t count;                          /* of strings: a pair is two */
    vonk_str strings[2 * VONK_BATCH_ROWS]; /* until it is finished, `len` is where each ends */
} vonk_py_sink;

static inline void vonk_py_sink_clear(vonk_py_sink *sink) { sink->count = sink->bytes.len = 0; }
/* Makes a string of what was appended to `bytes` since the last. */
static inline bool vonk_py_sink_cut(vonk_py_sink *sink) {
    sink->strings[sink->count++].len = sink->bytes.len;
    return true;
}
static inline bool vonk_py_sink_add(vonk_py_sink *sink, PyObject *value) {
    return vonk_py_encode(&sink->bytes, value) && vonk_py_sink_cut(sink);
}
/* Whether a batch of so many strings is enough. A batch should stay in the processor's cache. */
static inline bool vonk_py_sink_is_full(const vonk_py_sink *sink, size_t strings) {
    return sink->count >= strings || sink->bytes.len >= 64 * VONK_KIB;
}
/* Gives records of `width` strings each, valid until it is cleared. */
bool vonk_py_sink_finish(vonk_py_sink *sink, size_t width, vonk_batch *batch);

/* Takes over `record` and unpacks it, as `key, value = record` would. */
bool vonk_py_unpack_any(PyObject *record, PyObject *pair[2]);
static inline bool vonk_py_unpack(PyObject *record, PyObject *pair[2]) {
    if (!PyTuple_CheckExact(record) || Py_SIZE(record) != 2) return vonk_py_unpack_any(record, pair);
    pair[0] = Py_NewRef(PyTuple_GET_ITEM(record, 0));
    pair[1] = Py_NewRef(PyTuple_GET_ITEM(record, 1));
    Py_DECREF(record);
    return true;
}

/* Takes over `record`. `function` is the key function of VONK_PY_TO_SORTED. Not for VONK_PY_TO_COMBINED. */
bool vonk_py_sink_put(vonk_py_sink *sink, vonk_py_to to, PyObject *function, PyObject *record);
/* The same for an encoded record, and up to VONK_PY_TO_UNHASHED. */
bool vonk_py_sink_put_encoded(vonk_py_sink *sink, vonk_py_to to, vonk_str record);

#endif
