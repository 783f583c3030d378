#include "sink.h"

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

static bool put_pair(vonk_py_sink *sink, PyObject *record) {
    PyObject *pair[2];
    if (!vonk_py_unpack(record, pair)) return false;
    bool put = vonk_py_sink_add(sink, pair[0]) && vonk_py_sink_add(sink, pair[1]);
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
    case VONK_PY_TO_PAIRS: return put_pair(sink, record);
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

bool vonk_py_sink_split(vonk_py_sink *sink) {
    size_t start = sink->count ? sink->strings[sink->count - 1].len : 0;
    vonk_str whole = {sink->bytes.at + start, sink->bytes.len - start}, rest = whole;
    vonk_py_head head = vonk_py_read_head(&rest);
    vonk_str both = rest;
    if (head.kind != VONK_PY_TUPLE || head.count != 2 || !vonk_py_skip(&rest)) {
        PyObject *record = vonk_py_decode(whole);
        sink->bytes.len = start;
        return record && put_pair(sink, record);
    }
    memmove(sink->bytes.at + start, both.at, both.len);
    sink->strings[sink->count++].len = start + both.len - rest.len;
    sink->bytes.len = start + both.len;
    return vonk_py_sink_cut(sink);
}
