#include "shapes.h"

/* The values of _shapes.Form. */
enum { PICKLED, NAMED_TUPLE, ROW, OBJECT, REMADE, SLOTS, CLASS };

/* What a class's last instance looked like. */
typedef struct {
    PyObject *class, *names; /* as in _shapes.Shape */
    long form;
    uint32_t number;
} shape;

static shape by_class[2][64], by_number[256]; /* the second row is for classes that are values themselves */

static void clear(shape *entry) {
    shape old = *entry;
    *entry = (shape){0};
    Py_XDECREF(old.class);
    Py_XDECREF(old.names);
}

void vonk_py_forget_shapes(void) {
    for (size_t i = 0; i < VONK_LENGTH(*by_class); i++) {
        clear(&by_class[0][i]);
        clear(&by_class[1][i]);
    }
    for (size_t i = 0; i < VONK_LENGTH(by_number); i++) clear(&by_number[i]);
}

/* Takes over `answer`, a _shapes.Shape or NULL. Nothing runs between filling the entry and returning. */
static bool remember(shape *entry, PyObject *answer) {
    shape made = {0};
    bool sound = answer && PyArg_ParseTuple(answer, "OOlI", &made.class, &made.names, &made.form, &made.number);
    if (sound) {
        Py_INCREF(made.class);
        Py_INCREF(made.names);
    }
    Py_XDECREF(answer);
    while (sound && entry->class) clear(entry);
    if (sound) *entry = made;
    return sound;
}

static bool is_same_name(PyObject *name, PyObject *known) {
    return name == known || (PyUnicode_CheckExact(name) && PyUnicode_Compare(name, known) == 0);
}

static bool has_names(PyObject *dict, PyObject *names) {
    if (names == Py_None || PyDict_GET_SIZE(dict) != Py_SIZE(names)) return false;
    PyObject *name = NULL;
    for (Py_ssize_t place = 0, i = 0; PyDict_Next(dict, &place, &name, NULL); i++)
        if (!is_same_name(name, PyTuple_GET_ITEM(names, i))) return false;
    return true;
}

static bool has_fields(PyObject *dict, PyObject *names) {
    if (names == Py_None) return !PyDict_GET_SIZE(dict);
    PyObject *key = NULL, *fields = NULL;
    if (PyDict_GET_SIZE(dict) != 1 || !PyDict_Next(dict, &(Py_ssize_t){0}, &key, &fields) ||
        !PyList_CheckExact(fields) || Py_SIZE(fields) != Py_SIZE(names))
        return false;
    for (Py_ssize_t i = 0; i < Py_SIZE(names); i++)
        if (!is_same_name(PyList_GET_ITEM(fields, i), PyTuple_GET_ITEM(names, i))) return false;
    return true;
}

/* Whether the entry goes for all instances of the class. */
static bool settles(const shape *known, PyObject *class) {
    return known->class == class && (known->form >= REMADE || (known->form == PICKLED && known->names == Py_None));
}

/* `dict` is NULL if the instance cannot have one. */
static bool fits(const shape *known, PyObject *class, PyObject *dict) {
    if (known->class != class || known->form == PICKLED) return false;
    if (!dict) return known->form == NAMED_TUPLE;
    return known->form == OBJECT ? has_names(dict, known->names) : has_fields(dict, known->names);
}

/* None if a slot is empty. */
static PyObject *slots_of(PyObject *instance, PyObject *names) {
    PyObject *fields = PyTuple_New(Py_SIZE(names));
    for (Py_ssize_t i = 0; fields && i < Py_SIZE(names); i++)
        if (!(PySequence_Fast_ITEMS(fields)[i] = PyObject_GenericGetAttr(instance, PyTuple_GET_ITEM(names, i))))
            Py_CLEAR(fields);
    if (fields || !PyErr_ExceptionMatches(PyExc_AttributeError)) return fields;
    PyErr_Clear();
    Py_RETURN_NONE;
}

static bool take_apart(shape known, PyObject *instance, vonk_py_shaped *shaped) {
    Py_INCREF(known.names); /* the call may replace the entry */
    PyObject *fields = known.form == REMADE ? PyObject_CallOneArg(PyTuple_GET_ITEM(known.names, 0), instance)
                                            : slots_of(instance, known.names);
    bool unchanging = known.form == CLASS || (known.form == REMADE && PyTuple_GET_ITEM(known.names, 2) == Py_True);
    Py_DECREF(known.names);
    if (!fields || !PyTuple_CheckExact(fields)) return vonk_py_done(fields);
    *shaped = (vonk_py_shaped){VONK_PY_OBJECT, known.number, fields, unchanging};
    return true;
}

bool vonk_py_shape_of(PyObject *instance, vonk_py_shaped *shaped) {
    static vonk_py_import shape_of = {VONK_PY_SHAPES, "shape_of", NULL};
    bool is_class = PyType_Check(instance);
    PyObject *class = is_class ? instance : (PyObject *)Py_TYPE(instance), *dict = NULL;
    shape *known = &by_class[is_class][vonk_mix((uintptr_t) class) % VONK_LENGTH(*by_class)];
    *shaped = (vonk_py_shaped){.tag = VONK_PY_PICKLE};
    bool found = settles(known, class);
    if (!found && !is_class && Py_TYPE(instance)->tp_dictoffset && !(dict = PyObject_GenericGetDict(instance, NULL)))
        return false;
    found = found || fits(known, class, dict) || remember(known, vonk_py_call(&shape_of, "(O)", instance));
    if (found && known->form >= REMADE)
        found = take_apart(*known, instance, shaped);
    else if (found && known->form == OBJECT)
        *shaped = (vonk_py_shaped){VONK_PY_OBJECT, known->number, Py_XNewRef(dict), false};
    else if (found && known->form != PICKLED)
        *shaped = (vonk_py_shaped){VONK_PY_NAMED_TUPLE, known->number, Py_NewRef(instance), true};
    Py_XDECREF(dict);
    return found;
}

static PyObject *new_tuple(const shape *known, PyObject *fields) {
    static PyObject *key;
    if (!key && !(key = PyUnicode_InternFromString("__fields__"))) return NULL;
    PyTypeObject *class = (PyTypeObject *)known->class;
    PyObject *made = class->tp_alloc(class, Py_SIZE(fields));
    for (Py_ssize_t i = 0; made && i < Py_SIZE(fields); i++)
        PyTuple_SET_ITEM(made, i, Py_NewRef(PyTuple_GET_ITEM(fields, i)));
    if (!made || known->names == Py_None) return made;
    PyObject *names = PySequence_List(known->names);
    if (!names || PyObject_GenericSetAttr(made, key, names) < 0) Py_CLEAR(made);
    Py_XDECREF(names);
    return made;
}

static PyObject *new_object(const shape *known, PyObject *fields) {
    if (Py_SIZE(fields) != Py_SIZE(known->names)) return vonk_py_damaged();
    PyObject *nothing = PyTuple_New(0), *made = PyBaseObject_Type.tp_new((PyTypeObject *)known->class, nothing, NULL);
    Py_DECREF(nothing);
    for (Py_ssize_t i = 0; made && i < Py_SIZE(fields); i++)
        if (PyObject_GenericSetAttr(made, PyTuple_GET_ITEM(known->names, i), PyTuple_GET_ITEM(fields, i)) < 0)
            Py_CLEAR(made);
    return made;
}

static PyObject *new_instance(const shape *known, PyObject *fields) {
    switch (known->form) {
    case REMADE: return PyObject_Call(PyTuple_GET_ITEM(known->names, 1), fields, NULL);
    case CLASS: return Py_NewRef(known->class);
    case OBJECT:
    case SLOTS: return new_object(known, fields);
    default: return new_tuple(known, fields);
    }
}

PyObject *vonk_py_instance_of(uint32_t number, PyObject *fields) {
    static vonk_py_import numbered = {VONK_PY_SHAPES, "shape_numbered", NULL};
    if (!fields) return NULL;
    shape *entry = &by_number[number % VONK_LENGTH(by_number)];
    PyObject *made = NULL;
    if ((entry->class && entry->number == number) || remember(entry, vonk_py_call(&numbered, "(I)", number))) {
        shape known = {Py_NewRef(entry->class), Py_NewRef(entry->names), entry->form, number};
        made = new_instance(&known, fields);
        clear(&known);
    }
    Py_DECREF(fields);
    return made;
}
