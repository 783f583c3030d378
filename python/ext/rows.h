/* A Row's fields as attributes. In Python, each would first cost a failed look-up and its exception. */
#ifndef VONK_PY_ROWS_H
#define VONK_PY_ROWS_H

#include "python.h"

/* A method for a subclass of tuple to use as `__getattribute__`. */
PyObject *vonk_py_row_getter(void);

#endif
