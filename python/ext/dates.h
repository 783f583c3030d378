/* Dates, and datetimes with no zone: common keys, which need no Python to be hashed or sorted. */
#ifndef VONK_PY_DATES_H
#define VONK_PY_DATES_H

#include "codec.h"

/* Its kind is VONK_PY_NONE for any other object. It raises nothing. */
vonk_py_head vonk_py_date_head(PyObject *object);
PyObject *vonk_py_date_of(vonk_py_head head);

#endif
