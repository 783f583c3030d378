/* The operator of Python nodes: a source, all the steps that follow it, and a sink. */
#include "task.h"

#include "totals.h"

typedef struct {
    vonk_op op;
    const vonk_py_recipe *last;
    uint64_t wanted; /* records, if the action takes only so many */
    vonk_py_source source;
    PyObject *steps, *streams;
    vonk_py_stream *stream; /* once it has been pulled */
    PyObject *function;     /* the sink's */
    vonk_py_totals *totals;
    uint64_t random; /* for `op.one_in` */
    vonk_py_sink sink;
} chain;

static const vonk_py_recipe *recipe_of(const vonk_node *node) { return node->function.env; }

static size_t width_of(const chain *self) { return self->op.schema->type.size / sizeof(vonk_str); }

/* Without steps, encoded records can often be rearranged as they are. */
static bool needs_no_objects(const chain *self) {
    vonk_py_from from = self->source.recipe->from;
    return !self->stream && !Py_SIZE(self->steps) && from != VONK_PY_FROM_TEXT && from != VONK_PY_FROM_PLACED &&
           from != VONK_PY_FROM_FILES &&
           (self->last->to <= VONK_PY_TO_UNHASHED ||
            (self->last->to == VONK_PY_TO_COUNT && from != VONK_PY_FROM_GROUPS));
}

static bool rearrange(chain *self, size_t most) {
    vonk_py_source *source = &self->source;
    vonk_py_sink *sink = &self->sink;
    vonk_py_to to = self->last->to;
    while (!vonk_py_sink_is_full(sink, most * width_of(self))) {
        if (!source->batch.count && !vonk_py_source_refill(source)) return !PyErr_Occurred();
        const char *record = vonk_batch_take(&source->batch, 1).at;
        vonk_str encoded;
        if (to == VONK_PY_TO_COUNT)
            vonk_py_sink_cut(sink);
        else if (!vonk_py_source_flatten(source, record, &encoded) || !vonk_py_sink_put_encoded(sink, to, encoded))
            return false;
    }
    return true;
}

static PyObject *is_drawn(PyObject *capsule, PyObject *Py_UNUSED(record)) {
    chain *self = PyCapsule_GetPointer(capsule, NULL);
    return PyBool_FromLong(!vonk_scale(vonk_random(&self->random), self->op.one_in));
}

/* By the first pull, the reader has said how little it needs. */
static bool trim_steps(chain *self) {
    static vonk_py_import thin = {VONK_PY_PASSES, "thin", NULL}, keep_count = {VONK_PY_PASSES, "keep_count", NULL};
    static PyMethodDef method = {"is_drawn", is_drawn, METH_O, NULL};
    if (self->op.only_counted && self->last->to == VONK_PY_TO_VALUES)
        return vonk_py_done(vonk_py_call(&keep_count, "(O)", self->steps));
    if (!self->op.one_in) return true;
    PyObject *capsule = PyCapsule_New(self, NULL, NULL), *function = capsule ? PyCFunction_New(&method, capsule) : NULL;
    Py_XDECREF(capsule);
    return vonk_py_done(vonk_py_call(&thin, "(ON)", self->steps, function));
}

static bool run_steps(chain *self, size_t most) {
    if (!self->stream &&
        !(trim_steps(self) && (self->stream = vonk_py_open_streams(&self->source, self->steps, self->streams))))
        return false;
    if (self->totals) return vonk_py_totals_next(self->totals, self->stream, &self->sink, most);
    for (size_t strings = most * width_of(self); !vonk_py_sink_is_full(&self->sink, strings);) {
        PyObject *record = vonk_py_stream_next(self->stream);
        if (!record) return !PyErr_Occurred();
        if (!vonk_py_sink_put(&self->sink, self->last->to, self->function, record)) return false;
    }
    return true;
}

static bool next(vonk_op *op, vonk_batch *batch) {
    chain *self = (chain *)op;
    size_t most = vonk_clamp(self->wanted, 1, op->task->batch_rows);
    vonk_py_sink_clear(&self->sink);
    if (!vonk_py_attribute_updates()) return false;
    if (!(needs_no_objects(self) ? rearrange(self, most) : run_steps(self, most)) ||
        !vonk_py_sink_finish(&self->sink, width_of(self), batch))
        return vonk_py_fail();
    self->wanted -= batch->count; /* past zero, something downstream has dropped records, and it no longer counts */
    return batch->count;
}

/* The task's end may have closed the streams already, and let go of the GIL. */
static void close_chain(vonk_op *op) {
    chain *self = (chain *)op;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (self->streams) vonk_py_close_streams(self->streams);
    vonk_py_totals_free(self->totals);
    vonk_py_source_close(&self->source);
    Py_XDECREF(self->streams);
    Py_XDECREF(self->steps);
    PyGILState_Release(gil);
    free(self->sink.bytes.at);
}

/* Whether the parent's objects can be handed on, without making records of them. */
static bool joins_parent(const vonk_node *node) {
    const vonk_node *parent = node->deps->parent;
    return recipe_of(node)->from == VONK_PY_FROM_RECORDS && parent->op == VONK_OP_BOUND && !parent->keep &&
           !parent->checkpoint && recipe_of(parent)->to == VONK_PY_TO_VALUES;
}

static bool has_steps(const vonk_py_recipe *recipe) {
    return recipe->from == VONK_PY_FROM_RECORDS && recipe->to == VONK_PY_TO_VALUES && recipe->payload.len;
}

/* Loads the steps of all the nodes that join, and returns the first of those. */
static const vonk_node *gather_steps(chain *self) {
    const vonk_node *node = self->op.node;
    for (;; node = node->deps->parent) {
        if (has_steps(recipe_of(node))) {
            PyObject *loaded = vonk_py_load(recipe_of(node)->payload), *steps = loaded ? PySequence_List(loaded) : NULL;
            bool added = steps && PyList_Reverse(steps) == 0 &&
                         PyList_SetSlice(self->steps, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, steps) == 0;
            Py_XDECREF(loaded);
            Py_XDECREF(steps);
            if (!added) return NULL;
        }
        if (!joins_parent(node)) return PyList_Reverse(self->steps) == 0 ? node : NULL;
    }
}

static bool open_sink(chain *self) {
    const vonk_py_recipe *last = self->last;
    if (last->to == VONK_PY_TO_SORTED) return (self->function = vonk_py_load_once(last->payload));
    return last->to != VONK_PY_TO_COMBINED ||
           (self->totals = vonk_py_totals_create(self->op.task, vonk_schema_key(self->op.schema), last->payload));
}

static bool open_chain(chain *self) {
    vonk_op *op = &self->op;
    const vonk_node *first = NULL;
    if (!(self->steps = PyList_New(0)) || !(self->streams = PyList_New(0)) ||
        PyList_Append(vonk_py_now.streams, self->streams) < 0 || !(first = gather_steps(self)) || !open_sink(self))
        return false;
    int per_record = vonk_py_steps_are_per_record(self->steps);
    op->per_record = per_record > 0 && !self->totals;
    if (per_record < 0 || !(op->input = vonk_op_open(op->task, first->deps->parent, op->partition))) return false;
    if (!vonk_py_source_open(&self->source, op->input, recipe_of(first))) return false;
    op->can_thin = !self->totals && !needs_no_objects(self);
    return true;
}

static size_t open_node(const vonk_call *call) {
    static const vonk_op_class class = {.next = next, .close = close_chain};
    vonk_opening *opening = call->state;
    vonk_task *task = opening->task;
    chain *self = vonk_py_enter() ? vonk_op_for(task, &class, sizeof *self, opening->node, opening->partition) : NULL;
    if (!self) return 0;
    const vonk_action *action = task->spec->action;
    opening->op = &self->op;
    self->last = call->env;
    self->wanted = action && action->kind == VONK_ACTION_COLLECT && !task->caching ? action->limit : UINT64_MAX;
    return open_chain(self) || vonk_py_fail();
}

const vonk_code vonk_py_chain_code = {open_node, "Python", __FILE__, __LINE__, NULL, NULL, VONK_TYPE(vonk_py_recipe),
                                      0};
