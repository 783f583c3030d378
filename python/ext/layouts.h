/* The engine's records as Python sees them. Every string in a record is one encoded value; what the engine builds
 * around those reads as a tuple for a record, a group for a list, None for an absent option, and an int. */
#ifndef VONK_PY_LAYOUTS_H
#define VONK_PY_LAYOUTS_H

#include "codec.h"

typedef struct {
    vonk_str key, value;
} vonk_py_pair_row;

/* One encoded value; the same with Python's rules for keys; and a vonk_py_pair_row of a key and a value. */
extern const vonk_type vonk_py_value_type, vonk_py_key_type, vonk_py_pair_type;

/* `lent` is as for vonk_py_group_from. */
PyObject *vonk_py_object_of(const vonk_schema *schema, const char *record, PyObject *lent);
/* Appends the encoding of that object, without making it. */
bool vonk_py_flatten(vonk_py_out *out, const vonk_schema *schema, const char *record);

#endif
