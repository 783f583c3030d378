#include "arrays.h"

/* The bytes are the dtype's letter, the number of dimensions, the length of each, and the items in C's order. */
enum { MOST_DIMENSIONS = 32, LEAD_BYTES = 2 };

/* 0 unless the buffer holds numbers in this machine's byte order. */
static char letter_of(const Py_buffer *view) {
    const char *format = view->format;
    if (!format[0] || !format[1]) return strchr("?bBhHiIlLqQefd", format[0]) ? format[0] : '\0';
    return strcmp(format, "Zd") == 0 ? 'D' : strcmp(format, "Zf") == 0 ? 'F' : '\0';
}

static bool has_metadata(PyObject *array) {
    static PyObject *dtype_name, *plain;
    if (!dtype_name && !(dtype_name = PyUnicode_InternFromString("dtype"))) return true;
    PyObject *dtype = PyObject_GetAttr(array, dtype_name);
    PyObject *metadata = dtype && dtype != plain ? PyObject_GetAttrString(dtype, "metadata") : NULL;
    if (metadata == Py_None) Py_XSETREF(plain, Py_NewRef(dtype));
    bool has = !dtype || dtype != plain;
    Py_XDECREF(metadata);
    Py_XDECREF(dtype);
    return has;
}

static bool put_view(vonk_py_out *out, Py_buffer *view) {
    const char lead[LEAD_BYTES] = {letter_of(view), (char)view->ndim};
    vonk_str shape = {(const char *)view->shape, (size_t)view->ndim * sizeof *view->shape};
    if (!vonk_py_put_head(out, VONK_PY_ARRAY, sizeof lead + shape.len + (size_t)view->len) ||
        !vonk_py_put_raw(out, (vonk_str){lead, sizeof lead}) || !vonk_py_put_raw(out, shape) ||
        !vonk_py_reserve(out, (size_t)view->len) || PyBuffer_ToContiguous(out->at + out->len, view, view->len, 'C') < 0)
        return false;
    out->len += (size_t)view->len;
    return true;
}

bool vonk_py_put_array(vonk_py_out *out, PyObject *object, bool *put) {
    const PyTypeObject *type = Py_TYPE(object);
    Py_buffer view;
    *put = false;
    if (!type->tp_as_buffer || strcmp(type->tp_name, "numpy.ndarray") != 0) return true;
    if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) { /* such as of dates */
        PyErr_Clear();
        return true;
    }
    /* A pickle keeps Fortran's order. */
    *put = letter_of(&view) && view.ndim <= MOST_DIMENSIONS &&
           (PyBuffer_IsContiguous(&view, 'C') || !PyBuffer_IsContiguous(&view, 'F')) && !has_metadata(object);
    bool good = *put ? put_view(out, &view) : !PyErr_Occurred();
    PyBuffer_Release(&view);
    return good;
}

/* A borrowed reference. */
static PyObject *dtype_of(uint8_t letter) {
    static vonk_py_import dtype = {"numpy", "dtype", NULL};
    static PyObject *known[UINT8_MAX + 1];
    if (!known[letter]) known[letter] = vonk_py_call(&dtype, "(C)", letter);
    return known[letter];
}

static PyObject *length_at(const char *lengths, size_t i) {
    Py_ssize_t length = 0;
    memcpy(&length, lengths + i * sizeof length, sizeof length);
    return PyLong_FromSsize_t(length);
}

static PyObject *shape_of(const char *lengths, size_t count) {
    if (count == 1) return length_at(lengths, 0);
    PyObject *shape = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; shape && i < count; i++)
        if (!(PySequence_Fast_ITEMS(shape)[i] = length_at(lengths, i))) Py_CLEAR(shape);
    return shape;
}

static bool fill(PyObject *array, vonk_str items) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) return false;
    bool fits = (size_t)view.len == items.len;
    if (fits) memcpy(view.buf, items.at, items.len);
    PyBuffer_Release(&view);
    return fits || vonk_py_damaged();
}

PyObject *vonk_py_array_of(vonk_str bytes) {
    static vonk_py_import empty = {"numpy", "empty", NULL};
    if (bytes.len < LEAD_BYTES) return vonk_py_damaged();
    const uint8_t *lead = (const uint8_t *)vonk_py_take(&bytes, LEAD_BYTES).at;
    if (bytes.len < lead[1] * sizeof(Py_ssize_t)) return vonk_py_damaged();
    const char *lengths = vonk_py_take(&bytes, lead[1] * sizeof(Py_ssize_t)).at;
    PyObject *dtype = vonk_py_imported(&empty) ? dtype_of(lead[0]) : NULL;
    PyObject *arguments[] = {dtype ? shape_of(lengths, lead[1]) : NULL, dtype};
    PyObject *array = arguments[0] ? PyObject_Vectorcall(empty.object, arguments, 2, NULL) : NULL;
    Py_XDECREF(arguments[0]);
    if (array && !fill(array, bytes)) Py_CLEAR(array);
    return array;
}
