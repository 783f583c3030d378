/* The values of one key: a list of objects, or for a large group the engine's encoded values. */
#ifndef VONK_PY_GROUP_H
#define VONK_PY_GROUP_H

#include "python.h"

#include "base/memory.h"
#include "record/schema.h"

extern PyTypeObject vonk_py_group_type, vonk_py_group_iterator_type;

/* Takes over `list`, which may be NULL. */
PyObject *vonk_py_group_of(PyObject *list);
/* Of encoded values. If `lent` is a list, a large group only borrows them, and is appended to it. */
PyObject *vonk_py_group_from(vonk_list encoded, PyObject *lent);
/* Empties `lent` before its values go. A group that is still in use gets a copy, within the budget. */
vonk_status vonk_py_recall_groups(PyObject *lent, vonk_memory *memory, vonk_error *err);

#endif
