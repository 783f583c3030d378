/* The functions of a combineByKey, and the values that they work on. */
#ifndef VONK_PY_COMBINER_H
#define VONK_PY_COMBINER_H

#include "codec.h"

/* The values of _reducers.Operation. */
typedef enum {
    VONK_PY_UNKNOWN,
    VONK_PY_ADD,
    VONK_PY_MULTIPLY,
    VONK_PY_MIN,
    VONK_PY_MAX,
    VONK_PY_AND,
    VONK_PY_OR,
} vonk_py_operation;

typedef struct {
    PyObject *function;
    vonk_py_operation operation;
} vonk_py_reducer;

/* A number with no object, or else (VONK_PY_OBJECT) a reference. Zeroed, it holds nothing. */
typedef struct {
    vonk_py_tag kind;
    union {
        int64_t number;
        double real;
        PyObject *object;
    };
} vonk_py_cell;

/* It borrows from what the task loaded. */
typedef struct {
    PyObject *create, *zero; /* either may be NULL */
    vonk_py_reducer add, merge;
} vonk_py_combiner;

bool vonk_py_combiner_load(vonk_py_combiner *combiner, vonk_str payload);
/* Turns a key's first value into its accumulator. */
bool vonk_py_combiner_start(const vonk_py_combiner *combiner, vonk_py_cell *value);

/* Takes over `object`. Numbers are unboxed only for a reducer that can use them so. */
static inline vonk_py_cell vonk_py_cell_of(const vonk_py_reducer *reducer, PyObject *object) {
    vonk_py_cell cell = {VONK_PY_INT, {0}};
    if (reducer->operation && PyFloat_CheckExact(object))
        cell = (vonk_py_cell){VONK_PY_FLOAT, .real = PyFloat_AS_DOUBLE(object)};
    else if (!reducer->operation || !vonk_py_as_int64(object, &cell.number))
        return (vonk_py_cell){VONK_PY_OBJECT, .object = object};
    Py_DECREF(object);
    return cell;
}
/* Empties the cell. */
PyObject *vonk_py_cell_take(vonk_py_cell *cell);
bool vonk_py_cell_encode(vonk_py_out *out, const vonk_py_cell *cell);
static inline void vonk_py_cell_clear(vonk_py_cell *cell) {
    if (cell->kind == VONK_PY_OBJECT) Py_DECREF(cell->object);
    cell->kind = VONK_PY_NONE;
}

bool vonk_py_reduce_any(const vonk_py_reducer *reducer, vonk_py_cell *total, vonk_py_cell *value);
/* total = reducer(total, value). Afterwards `value` holds no reference. */
static inline bool vonk_py_reduce(const vonk_py_reducer *reducer, vonk_py_cell *total, vonk_py_cell *value) {
    int64_t sum = 0;
    if (reducer->operation != VONK_PY_ADD || total->kind != VONK_PY_INT || value->kind != VONK_PY_INT ||
        __builtin_add_overflow(total->number, value->number, &sum))
        return vonk_py_reduce_any(reducer, total, value);
    total->number = sum;
    return true;
}

/* Merges a list of encoded accumulators, of which there is at least one. */
bool vonk_py_merge_all(const vonk_py_reducer *merge, vonk_list values, vonk_py_cell *total);

#endif
