#include "stream.h"

#include "task.h"

enum { CHECK_EVERY = 64 };

/* An iterable being walked. Exact lists and tuples need no iterator. */
typedef struct {
    PyObject *items;
    Py_ssize_t next; /* -1 if `items` is an iterator */
} cursor;

typedef struct step {
    vonk_py_step_kind kind;
    PyObject *function, *site; /* borrowed from the stream's `described` */
    /* While a flat map is giving the items of one record. */
    cursor pending;
    PyObject *key;
    struct step *outer; /* the earlier flat map that has more to give */
} step;

struct vonk_py_stream {
    PyVarObject ob_base;
    vonk_py_source *source; /* if NULL, steps[0] is a partition function whose result is pending */
    PyObject *described;
    step *active;
    unsigned pulls;
    bool closed, busy;
    PyThread_type_lock idle; /* while closing waits for another thread */
    step steps[];
};

/* ---- Steps ---- */

/* Takes over `iterable`, which may be NULL. */
static bool start(cursor *at, PyObject *iterable) {
    if (!iterable) return false;
    if (PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable)) {
        *at = (cursor){iterable, 0};
        return true;
    }
    *at = (cursor){PyObject_GetIter(iterable), -1};
    Py_DECREF(iterable);
    return at->items;
}

static inline PyObject *advance(cursor *at) {
    if (at->next < 0) return PyIter_Next(at->items);
    return at->next < Py_SIZE(at->items) ? Py_NewRef(PySequence_Fast_ITEMS(at->items)[at->next++]) : NULL;
}

/* Takes over `argument`, which may be NULL. */
static inline PyObject *apply(PyObject *function, PyObject *argument) {
    if (!argument) return NULL;
    PyObject *room[] = {NULL, argument};
    size_t count = 1 | PY_VECTORCALL_ARGUMENTS_OFFSET;
    PyObject *result = PyFunction_Check(function)
                           ? ((PyFunctionObject *)function)->vectorcall(function, room + 1, count, NULL)
                           : PyObject_Vectorcall(function, room + 1, count, NULL);
    Py_DECREF(argument);
    return result;
}

static PyObject *item_of(PyObject *record, Py_ssize_t index) {
    if (PyTuple_CheckExact(record) && index < Py_SIZE(record)) return Py_NewRef(PyTuple_GET_ITEM(record, index));
    PyObject *number = PyLong_FromSsize_t(index), *item = number ? PyObject_GetItem(record, number) : NULL;
    Py_XDECREF(number);
    return item;
}

/* Takes over `record`, and returns function(record[1]). */
static PyObject *apply_to_value(PyObject *function, PyObject *record, PyObject **key) {
    PyObject *value = (*key = item_of(record, 0)) ? item_of(record, 1) : NULL;
    Py_DECREF(record);
    return apply(function, value);
}

static PyObject *filtered(PyObject *function, PyObject *record) {
    PyObject *verdict = apply(function, Py_NewRef(record));
    int kept = verdict ? PyObject_IsTrue(verdict) : -1;
    Py_XDECREF(verdict);
    if (kept <= 0) Py_CLEAR(record);
    return record;
}

static void activate(vonk_py_stream *self, step *s, PyObject *iterable) {
    if (!start(&s->pending, iterable)) {
        Py_CLEAR(s->key);
        return;
    }
    s->outer = self->active;
    self->active = s;
}

static void deactivate(vonk_py_stream *self) {
    step *s = self->active;
    self->active = s->outer;
    Py_CLEAR(s->pending.items);
    Py_CLEAR(s->key);
}

/* Takes over `record`. NULL if nothing goes on to the next step now, or for failure. */
static inline PyObject *run_step(vonk_py_stream *self, step *s, PyObject *record) {
    if (s->kind == VONK_PY_MAP) return apply(s->function, record);
    PyObject *made = NULL, *key = NULL;
    switch (s->kind) {
    case VONK_PY_FILTER: return filtered(s->function, record);
    case VONK_PY_FLAT_MAP: activate(self, s, s->function == Py_None ? record : apply(s->function, record)); return NULL;
    case VONK_PY_FLAT_MAP_VALUES: activate(self, s, apply_to_value(s->function, record, &s->key)); return NULL;
    case VONK_PY_MAP_VALUES: made = apply_to_value(s->function, record, &key); return vonk_py_pair(key, made);
    case VONK_PY_KEY_BY: return vonk_py_pair(apply(s->function, Py_NewRef(record)), record);
    case VONK_PY_FOREACH: Py_XDECREF(apply(s->function, record)); return NULL;
    default:
        made = item_of(record, s->kind == VONK_PY_VALUES);
        Py_DECREF(record);
        return made;
    }
}

/* ---- Pulling ---- */

__attribute__((noinline)) static bool may_go_on(const vonk_py_stream *self) {
    if (self->closed || !vonk_task_alive(vonk_py_now.task)) return vonk_py_unwind();
    return vonk_py_garbage_watch();
}

PyObject *vonk_py_stream_next(vonk_py_stream *self) {
    step *end = self->steps + Py_SIZE(self);
    for (;;) {
        if (VONK_UNLIKELY(self->pulls++ % CHECK_EVERY == 0) && !may_go_on(self)) return NULL;
        step *s = self->active;
        PyObject *record = NULL;
        if (!s) {
            if (!self->source || !(record = vonk_py_source_next(self->source))) return NULL;
            s = self->steps;
        } else if ((record = advance(&s->pending))) {
            if (s->key && !(record = vonk_py_pair(Py_NewRef(s->key), record))) return NULL;
            s++;
        } else {
            if (s->pending.next < 0 && PyErr_Occurred()) return vonk_py_blame(s->site);
            deactivate(self);
            continue;
        }
        while (s < end && (record = run_step(self, s, record))) s++;
        if (record) return record;
        if (self->active != s && PyErr_Occurred()) return vonk_py_blame(s->site);
    }
}

/* For a partition function, which may hand the stream to another thread or keep it for too long. */
static PyObject *iterator_next(PyObject *object) {
    vonk_py_stream *self = (vonk_py_stream *)object;
    if (self->closed) return vonk_py_unwind();
    if (self->busy) return PyErr_Format(PyExc_ValueError, "the partition's iterator is being read already");
    self->busy = true;
    PyObject *record = NULL;
    if (VONK_LIKELY(vonk_now.task)) {
        record = vonk_py_stream_next(self);
    } else {
        vonk_running outer = vonk_py_attach();
        record = vonk_py_stream_next(self);
        vonk_py_detach(outer);
    }
    self->busy = false;
    if (self->idle) PyThread_release_lock(self->idle);
    return record;
}

/* ---- Opening and closing ---- */

static void close_stream(vonk_py_stream *self) {
    if (self->busy && (self->idle = PyThread_allocate_lock())) {
        PyThread_acquire_lock(self->idle, WAIT_LOCK);
        PyThreadState *thread = PyEval_SaveThread();
        PyThread_acquire_lock(self->idle, WAIT_LOCK);
        PyEval_RestoreThread(thread);
        PyThread_free_lock(self->idle);
        self->idle = NULL;
    }
    while (self->active) deactivate(self);
    Py_CLEAR(self->described);
}

void vonk_py_close_streams(PyObject *streams) {
    for (Py_ssize_t i = 0; i < Py_SIZE(streams); i++) ((vonk_py_stream *)PyList_GET_ITEM(streams, i))->closed = true;
    for (Py_ssize_t i = Py_SIZE(streams); i--;) close_stream((vonk_py_stream *)PyList_GET_ITEM(streams, i));
    PyList_SetSlice(streams, 0, Py_SIZE(streams), NULL);
}

static bool read_step(PyObject *steps, Py_ssize_t index, step *s) {
    int kind = 0;
    PyObject *described = PyList_GET_ITEM(steps, index);
    bool sound = PyTuple_Check(described) && PyArg_ParseTuple(described, "iOO", &kind, &s->function, &s->site) &&
                 kind >= 0 && kind <= VONK_PY_PARTITIONS_WITH_INDEX;
    s->kind = (vonk_py_step_kind)kind;
    return sound || PyErr_Format(PyExc_TypeError, "a step is (kind, function, site)");
}

/* The first partition function from `first` on, or the number of steps; -1 for failure. */
static Py_ssize_t find_partition_step(PyObject *steps, Py_ssize_t first) {
    for (step s; first < Py_SIZE(steps); first++) {
        if (!read_step(steps, first, &s)) return -1;
        if (s.kind >= VONK_PY_PARTITIONS) break;
    }
    return first;
}

int vonk_py_steps_are_per_record(PyObject *steps) {
    Py_ssize_t found = find_partition_step(steps, 0);
    return found < 0 ? -1 : found == Py_SIZE(steps);
}

static vonk_py_stream *add_stream(PyObject *steps, Py_ssize_t first, Py_ssize_t end, PyObject *streams) {
    vonk_py_stream *made = end < 0 ? NULL : (vonk_py_stream *)PyType_GenericAlloc(&vonk_py_stream_type, end - first);
    if (!vonk_py_append(streams, (PyObject *)made) || !made) return NULL;
    made->described = Py_NewRef(steps);
    for (Py_ssize_t i = first; i < end; i++) read_step(steps, i, &made->steps[i - first]);
    return made;
}

vonk_py_stream *vonk_py_open_streams(vonk_py_source *source, PyObject *steps, PyObject *streams) {
    Py_ssize_t end = find_partition_step(steps, 0);
    vonk_py_stream *stream = add_stream(steps, 0, end, streams);
    if (stream) stream->source = source;
    while (stream && end < Py_SIZE(steps)) {
        Py_ssize_t first = end;
        PyObject *input = (PyObject *)stream;
        if (!(stream = add_stream(steps, first, end = find_partition_step(steps, first + 1), streams))) break;
        step *s = stream->steps;
        /* Each one's generator may lie on the stack when the first is pulled. */
        Py_SetRecursionLimit(Py_GetRecursionLimit() + 2);
        vonk_py_now.added_depth += 2;
        activate(stream, s,
                 s->kind == VONK_PY_PARTITIONS
                     ? PyObject_CallOneArg(s->function, input)
                     : PyObject_CallFunction(s->function, "iO", source->input->partition, input));
        if (!stream->active) return (vonk_py_stream *)vonk_py_blame(s->site);
    }
    return stream;
}

/* clang-format off */
PyTypeObject vonk_py_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.PartitionIterator",
    .tp_basicsize = sizeof(vonk_py_stream),
    .tp_itemsize = sizeof(step),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = iterator_next,
};
/* clang-format on */
