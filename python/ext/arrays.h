/* NumPy's arrays of plain numbers, through the buffer protocol, so that building needs no NumPy. */
#ifndef VONK_PY_ARRAYS_H
#define VONK_PY_ARRAYS_H

#include "codec.h"

/* Appends it and sets *put, if it is such an array. */
bool vonk_py_put_array(vonk_py_out *out, PyObject *object, bool *put);
/* From the bytes of a VONK_PY_ARRAY. */
PyObject *vonk_py_array_of(vonk_str bytes);

#endif
