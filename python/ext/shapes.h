/* Instances that travel as their bare fields: namedtuples, Rows, dataclasses, other plain objects, and those that a
 * call can make again from a few values. A shape is a class and the names of those fields. vonk/_shapes.py decides what
 * is plain and numbers the shapes; this caches it. */
#ifndef VONK_PY_SHAPES_H
#define VONK_PY_SHAPES_H

#include "codec.h"

typedef struct {
    vonk_py_tag tag; /* NAMED_TUPLE, OBJECT, or PICKLE if it is not plain */
    uint32_t shape;
    PyObject *fields; /* unless PICKLE: a new reference to a tuple, or to a dict whose values they are */
    bool unchanging;  /* a copy will do wherever it is shared */
} vonk_py_shaped;

bool vonk_py_shape_of(PyObject *instance, vonk_py_shaped *shaped);
/* Takes over `fields`, which is a tuple or NULL. */
PyObject *vonk_py_instance_of(uint32_t number, PyObject *fields);
void vonk_py_forget_shapes(void);

#endif
