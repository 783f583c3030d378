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

typedef struct {
    const vonk_node *node;
    long long shuffles;
} ancestor;

/* Each node comes once. With the engine's lock held, so that no checkpoint cuts the lineage meanwhile. */
static bool list_ancestors(const vonk_node *last, PyObject *list) {
    VONK_VEC(ancestor) stack = {0};
    vonk_idmap seen = {0};
    bool good = vonk_vec_push(&stack, (ancestor){last, 0});
    while (good && stack.len) {
        ancestor next = stack.at[--stack.len];
        const vonk_node *node = next.node;
        if (vonk_idmap_get(&seen, (uint64_t)node->id)) continue;
        good = vonk_idmap_put(&seen, (uint64_t)node->id, list) &&
               vonk_py_append(list, Py_BuildValue("LLiNN", next.shuffles, (long long)node->id, node->partitions,
                                                  vonk_py_message(vonk_site_describe(node->site).text),
                                                  PyBool_FromLong(node->keep)));
        for (size_t i = node->checkpoint ? 0 : node->dep_count; good && i--;)
            good =
                vonk_vec_push(&stack, (ancestor){vonk_dep_node(&node->deps[i]), next.shuffles + !node->deps[i].parent});
    }
    vonk_vec_free(&stack);
    vonk_idmap_free(&seen);
    return good || PyErr_NoMemory();
}

PyObject *vonk_py_lineage(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    bool collects = PyGC_Disable(); /* a finalizer could want the engine's lock */
    const vonk_rdd *rdd = rdd_of(self);
    PyObject *list = rdd ? PyList_New(0) : NULL;
    if (list) {
        vonk_lock(rdd->ctx);
        if (!list_ancestors(rdd->node, list)) Py_CLEAR(list);
        vonk_unlock(rdd->ctx);
    }
    if (collects) PyGC_Enable();
    return list;
}
