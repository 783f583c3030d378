/* The methods of Node that keep, forget and describe what lies behind it. */
#include "context.h"

/* NULL if the context has stopped. */
static vonk_rdd *rdd_of(PyObject *object) {
    const vonk_py_node *self = (vonk_py_node *)object;
    return vonk_py_engine_of(self->context) ? self->rdd : NULL;
}

PyObject *vonk_py_persist(PyObject *self, PyObject *arguments) {
    const char *level = NULL;
    vonk_rdd *rdd = PyArg_ParseTuple(arguments, "z", &level) ? rdd_of(self) : NULL;
    if (!rdd) return NULL;
    if (level)
        vonk_persist(rdd, strcmp(level, "disk") == 0 ? VONK_DISK_ONLY : VONK_MEMORY_AND_DISK);
    else
        vonk_unpersist(rdd);
    Py_RETURN_NONE;
}

PyObject *vonk_py_checkpoint(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    vonk_rdd *rdd = rdd_of(self), *outcome = rdd ? vonk_checkpoint(rdd) : NULL;
    if (outcome == rdd) return rdd ? Py_NewRef(Py_None) : NULL;
    vonk_py_raise(outcome->error);
    vonk_release(outcome);
    return NULL;
}

PyObject *vonk_py_checkpoint_path(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    const vonk_rdd *rdd = rdd_of(self);
    if (!rdd) return NULL;
    return rdd->node->checkpoint ? PyUnicode_DecodeFSDefault(rdd->node->checkpoint_dir) : Py_NewRef(Py_None);
}

PyObject *vonk_py_forget_shuffles(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    const vonk_rdd *rdd = rdd_of(self);
    if (rdd) vonk_tell(rdd->ctx, &(vonk_event){VONK_EVENT_CLEAN_SHUFFLES, .node = rdd->node});
    return rdd ? Py_NewRef(Py_None) : NULL;
}

PyObject *vonk_py_lineage(PyObject *self, PyObject *as_graph) {
    vonk_rdd *rdd = rdd_of(self);
    if (!rdd) return NULL;
    vonk_error error;
    char *text = as_graph == Py_True ? vonk_debug_graph(rdd, &error) : vonk_debug_string(rdd, &error);
    PyObject *result = text ? vonk_py_message(text) : vonk_py_raise(&error);
    free(text);
    return result;
}
