#ifndef VONK_PY_MERGING_H
#define VONK_PY_MERGING_H

#include "python.h"

/* Whether it is NaN, or a tuple with one somewhere inside. It raises nothing. */
bool vonk_py_holds_nan(PyObject *key, size_t depth);
PyObject *vonk_py_merge_by_key(PyObject *module, PyObject *arguments);

#endif
