#include "sink.h"

#include "keys.h"

bool vonk_py_sink_finish(vonk_py_sink *sink, size_t width, vonk_batch *batch) {
    if (!vonk_py_reserve(&sink->bytes, VONK_PADDING)) return false;
    for (size_t i = 0, start = 0; i < sink->count; start += sink->strings[i++].len)
        sink->strings[i] = (vonk_str){sink->bytes.at + start, sink->strings[i].len - start};
    *batch = (vonk_batch){(const char *)sink->strings, width * sizeof(vonk_str), sink->count / width};
    return true;
}

bool vonk_py_unpack_any(PyObject *record, PyObject *pair[2]) {
    static vonk_py_import unpack = {VONK_PY_RECORDS, "unpack", NULL};
    if (PyTuple_Check(record) && Py_SIZE(record) == 2 && Py_TYPE(record)->tp_iter == PyTuple_Type.tp_iter)
        Py_SETREF(record, PyTuple_GetSlice(record, 0, 2));
    else if (PyList_CheckExact(record) && Py_SIZE(record) == 2)
        Py_SETREF(record, PyList_AsTuple(record));
    else
        Py_SETREF(record, vonk_py_call(&unpack, "(O)", record));
    return record && vonk_py_unpack(record, pair);
}

static bool add_key(vonk_py_sink *sink, PyObject *key) {
    return vonk_py_encode_key(&sink->bytes, key) && vonk_py_sink_cut(sink);
}

static bool put_pair(vonk_py_sink *sink, bool hashed, PyObject *record) {
    PyObject *pair[2];
    if (!vonk_py_unpack(record, pair)) return false;
    bool put = (hashed ? add_key(sink, pair[0]) : vonk_py_sink_add(sink, pair[0])) && vonk_py_sink_add(sink, pair[1]);
    Py_DECREF(pair[0]);
    Py_DECREF(pair[1]);
    return put;
}

static bool put_sorted(vonk_py_sink *sink, PyObject *function, PyObject *record) {
    PyObject *key = PyObject_CallOneArg(function, record);
    bool put =
        key && vonk_py_sink_add(sink, key) && (key == record ? vonk_py_sink_cut(sink) : vonk_py_sink_add(sink, record));
    Py_XDECREF(key);
    return put;
}

static bool put_line(vonk_py_sink *sink, PyObject *record) {
    if (PyBytes_Check(record)) return vonk_py_put_raw(&sink->bytes, vonk_py_view(record)) && vonk_py_sink_cut(sink);
    PyObject *text = PyUnicode_Check(record) ? Py_NewRef(record) : PyObject_Str(record);
    Py_ssize_t len = 0;
    const char *at = text ? PyUnicode_AsUTF8AndSize(text, &len) : NULL;
    bool put = at && vonk_py_put_raw(&sink->bytes, (vonk_str){at, (size_t)len}) && vonk_py_sink_cut(sink);
    Py_XDECREF(text);
    return put;
}

bool vonk_py_sink_put(vonk_py_sink *sink, vonk_py_to to, PyObject *function, PyObject *record) {
    bool put = false;
    switch (to) {
    case VONK_PY_TO_PAIRS:
    case VONK_PY_TO_UNHASHED: return put_pair(sink, to == VONK_PY_TO_PAIRS, record);
    case VONK_PY_TO_KEYS: put = add_key(sink, record); break;
    case VONK_PY_TO_SORTED: put = put_sorted(sink, function, record); break;
    case VONK_PY_TO_LINES: put = put_line(sink, record); break;
    case VONK_PY_TO_RAW:
        put = PyBytes_Check(record) ? put_line(sink, record)
                                    : (bool)PyErr_Format(PyExc_TypeError, "only bytes can be saved as they are");
        break;
    case VONK_PY_TO_COUNT: put = vonk_py_sink_cut(sink); break;
    default: put = vonk_py_sink_add(sink, record);
    }
    Py_DECREF(record);
    return put;
}

static bool add_raw(vonk_py_sink *sink, vonk_str encoded, bool hashed) {
    return (hashed ? vonk_py_put_key(&sink->bytes, encoded) : vonk_py_put_raw(&sink->bytes, encoded)) &&
           vonk_py_sink_cut(sink);
}

bool vonk_py_sink_put_encoded(vonk_py_sink *sink, vonk_py_to to, vonk_str record) {
    if (to < VONK_PY_TO_PAIRS) return add_raw(sink, record, to == VONK_PY_TO_KEYS);
    vonk_str value = record;
    vonk_py_head head = vonk_py_read_head(&value);
    const char *key = value.at;
    if (head.kind == VONK_PY_TUPLE && head.count == 2 && vonk_py_skip(&value))
        return add_raw(sink, (vonk_str){key, (size_t)(value.at - key)}, to == VONK_PY_TO_PAIRS) &&
               add_raw(sink, value, false);
    PyObject *object = vonk_py_decode(record);
    return object && vonk_py_sink_put(sink, to, NULL, object);
}
