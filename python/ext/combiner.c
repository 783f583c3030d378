#include "combiner.h"

#include "task.h"

static bool recognise(vonk_py_reducer *reducer) {
    static vonk_py_import operation_of = {"vonk._reducers", "operation_of", NULL};
    PyObject *operation = vonk_py_call(&operation_of, "(O)", reducer->function);
    if (operation) reducer->operation = (vonk_py_operation)PyLong_AsLong(operation);
    return vonk_py_done(operation);
}

bool vonk_py_combiner_load(vonk_py_combiner *combiner, vonk_str payload) {
    *combiner = (vonk_py_combiner){0};
    PyObject *functions = vonk_py_load_once(payload);
    if (!functions || !PyArg_ParseTuple(functions, "OOO|O", &combiner->create, &combiner->add.function,
                                        &combiner->merge.function, &combiner->zero))
        return false;
    if (combiner->create == Py_None) combiner->create = NULL;
    return recognise(&combiner->add) && recognise(&combiner->merge);
}

PyObject *vonk_py_cell_take(vonk_py_cell *cell) {
    vonk_py_tag kind = cell->kind;
    cell->kind = VONK_PY_NONE;
    if (kind == VONK_PY_OBJECT) return cell->object;
    return kind == VONK_PY_INT ? PyLong_FromLongLong(cell->number) : PyFloat_FromDouble(cell->real);
}

bool vonk_py_cell_encode(vonk_py_out *out, const vonk_py_cell *cell) {
    if (cell->kind == VONK_PY_OBJECT) return vonk_py_encode(out, cell->object);
    return cell->kind == VONK_PY_INT ? vonk_py_put_int(out, cell->number) : vonk_py_put_float(out, cell->real);
}

/* Takes over `object`, which may be NULL. */
static bool fill(const vonk_py_reducer *reducer, vonk_py_cell *cell, PyObject *object) {
    if (object) *cell = vonk_py_cell_of(reducer, object);
    return object;
}

bool vonk_py_combiner_start(const vonk_py_combiner *combiner, vonk_py_cell *value) {
    if (combiner->zero) {
        vonk_py_cell total = {0};
        if (!fill(&combiner->add, &total, vonk_py_copy(combiner->zero))) return false;
        bool added = vonk_py_reduce(&combiner->add, &total, value);
        *value = total;
        return added;
    }
    if (!combiner->create) return true;
    PyObject *first = vonk_py_cell_take(value);
    bool created = first && fill(&combiner->add, value, PyObject_CallOneArg(combiner->create, first));
    Py_XDECREF(first);
    return created;
}

/* These two are false if Python must do it. */
static bool reduce_ints(vonk_py_operation operation, int64_t *total, int64_t value) {
    int64_t result = 0;
    switch (operation) {
    case VONK_PY_ADD:
        if (__builtin_add_overflow(*total, value, &result)) return false;
        break;
    case VONK_PY_MULTIPLY:
        if (__builtin_mul_overflow(*total, value, &result)) return false;
        break;
    case VONK_PY_MIN: result = value < *total ? value : *total; break;
    case VONK_PY_MAX: result = value > *total ? value : *total; break;
    case VONK_PY_AND: result = *total & value; break;
    case VONK_PY_OR: result = *total | value; break;
    default: return false;
    }
    *total = result;
    return true;
}

static bool reduce_floats(vonk_py_operation operation, double *total, double value) {
    switch (operation) {
    case VONK_PY_ADD: *total += value; break;
    case VONK_PY_MULTIPLY: *total *= value; break;
    case VONK_PY_MIN: *total = value < *total ? value : *total; break;
    case VONK_PY_MAX: *total = value > *total ? value : *total; break;
    default: return false;
    }
    return true;
}

bool vonk_py_reduce_any(const vonk_py_reducer *reducer, vonk_py_cell *total, vonk_py_cell *value) {
    if (total->kind == value->kind && total->kind != VONK_PY_OBJECT &&
        (total->kind == VONK_PY_INT ? reduce_ints(reducer->operation, &total->number, value->number)
                                    : reduce_floats(reducer->operation, &total->real, value->real)))
        return true;
    PyObject *both[] = {vonk_py_cell_take(total), vonk_py_cell_take(value)};
    bool reduced = both[0] && both[1] && fill(reducer, total, PyObject_Vectorcall(reducer->function, both, 2, NULL));
    Py_XDECREF(both[0]);
    Py_XDECREF(both[1]);
    return reduced;
}

static bool read_cell(const vonk_py_reducer *reducer, vonk_str encoded, vonk_py_cell *cell) {
    vonk_str in = encoded;
    vonk_py_head head = vonk_py_read_head(&in);
    if (head.kind == VONK_PY_INT)
        *cell = (vonk_py_cell){VONK_PY_INT, .number = head.number};
    else if (head.kind == VONK_PY_FLOAT)
        *cell = (vonk_py_cell){VONK_PY_FLOAT, .real = head.real};
    else
        return fill(reducer, cell, vonk_py_decode(encoded));
    return true;
}

bool vonk_py_merge_all(const vonk_py_reducer *merge, vonk_list values, vonk_py_cell *total) {
    const vonk_str *encoded = (const vonk_str *)values.at;
    *total = (vonk_py_cell){0};
    bool good = read_cell(merge, encoded[0], total);
    for (size_t i = 1; good && i < values.len; i++) {
        vonk_py_cell value;
        good = read_cell(merge, encoded[i], &value) && vonk_py_reduce(merge, total, &value);
    }
    if (!good) vonk_py_cell_clear(total);
    return good;
}
