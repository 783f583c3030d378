#include "building.h"

#include "layouts.h"
#include "summaries.h"

/* A string that lasts as long as the context. */
static const char *lasting(vonk_py_context *context, PyObject *text) {
    PyObject *kept = PyDict_GetItemWithError(context->sites, text);
    if (!kept && !PyErr_Occurred()) {
        PyObject *bytes = PyUnicode_AsEncodedString(text, NULL, "backslashreplace");
        if (bytes) kept = PyDict_SetDefault(context->sites, text, bytes);
        Py_XDECREF(bytes);
    }
    return kept ? PyBytes_AS_STRING(kept) : NULL;
}

bool vonk_py_build_begin(vonk_py_build *build, vonk_py_context *context, PyObject *site) {
    PyObject *name = NULL, *file = NULL;
    vonk_site made = {0};
    if (!PyArg_Parse(site, "(UUi)", &name, &file, &made.line) || !(made.name = lasting(context, name)) ||
        !(made.file = lasting(context, file)) || !vonk_py_context_enter(context))
        return false;
    build->context = context;
    memset(&build->held, 0, sizeof build->held);
    vonk_begin_source(&build->b, made.name, context->engine);
    build->b.site = made;
    build->b.gather = vonk_py_add_summary;
    build->summaries = NULL;
    return true;
}

void vonk_py_build_close(vonk_py_build *build) {
    while (build->held.len) vonk_node_release(build->held.at[--build->held.len]);
    vonk_vec_free(&build->held);
    Py_XDECREF(build->summaries);
    vonk_py_context_leave(build->context);
}

/* Takes over `rdd`. */
static vonk_py_node *node_of(vonk_py_context *context, vonk_rdd *rdd) {
    if (rdd->error && !PyErr_Occurred()) vonk_py_raise(rdd->error);
    vonk_py_node *made = rdd->error ? NULL : PyObject_New(vonk_py_node, &vonk_py_node_type);
    if (made) {
        made->context = (vonk_py_context *)Py_NewRef(context);
        made->summaries = NULL;
        made->rdd = rdd;
        made->id = rdd->node->id;
        made->partitions = rdd->node->partitions;
        made->is_partitioned = (char)(rdd->node->partitioning.placement != VONK_PLACE_NONE);
    } else {
        vonk_release(rdd);
    }
    return made;
}

PyObject *vonk_py_build_end(vonk_py_build *build, vonk_node *result) {
    vonk_py_node *made = node_of(build->context, vonk_end(&build->b, result));
    if (made) made->summaries = Py_XNewRef(build->summaries);
    vonk_py_build_close(build);
    return (PyObject *)made;
}

PyObject *vonk_py_build_handle(vonk_py_build *build, vonk_node *node) {
    return (PyObject *)node_of(build->context, vonk_end(&(vonk_builder){.graph = build->b.graph}, node));
}

void *vonk_py_build_raised(vonk_py_build *build) { return vonk_build_fail(&build->b, VONK_EINVAL, "Python raised"); }

vonk_node *vonk_py_build_input(vonk_py_build *build, PyObject *object) {
    const vonk_py_node *node = (vonk_py_node *)object;
    if (!Py_IS_TYPE(object, &vonk_py_node_type)) return vonk_build_fail(&build->b, VONK_EINVAL, "that is not an RDD");
    if (node->context != build->context)
        return vonk_build_fail(&build->b, VONK_EINVAL, "the RDDs belong to different contexts");
    if (!vonk_py_inherit_summaries(&build->summaries, node->summaries)) return vonk_py_build_raised(build);
    return vonk_input_node(&build->b, node->rdd);
}

static const vonk_type *type_made_by(vonk_py_to to) {
    if (to == VONK_PY_TO_KEYS) return &vonk_py_key_type;
    return to >= VONK_PY_TO_PAIRS && to <= VONK_PY_TO_COMBINED ? &vonk_py_pair_type : &vonk_py_value_type;
}

vonk_node *vonk_py_build_python(vonk_py_build *build, vonk_node *parent, vonk_py_recipe recipe,
                                bool keeps_partitioner) {
    if (vonk_build_failed(&build->b)) return NULL;
    vonk_builder b = {.graph = build->b.graph, .site = build->b.site, .inherited = true};
    vonk_node spec = {.op = VONK_OP_BOUND, .schema = vonk_build_schema(&b, type_made_by(recipe.to))};
    spec.function.code = &vonk_py_chain_code;
    spec.function.env = vonk_build_capture(&b, vonk_build_schema(&b, VONK_TYPE(vonk_py_recipe)), &recipe);
    if (keeps_partitioner) spec.partitioning = parent->partitioning;
    vonk_node *node = vonk_builder_end(&b, vonk_add_child(&b, parent, spec));
    if (!node) return vonk_build_fail(&build->b, b.error.status, "%s", b.error.message);
    if (vonk_vec_push(&build->held, node)) return node;
    vonk_node_release(node);
    return vonk_build_fail(&build->b, VONK_ENOMEM, "out of memory");
}

vonk_node *vonk_py_build_as(vonk_py_build *build, vonk_node *node, vonk_py_to to) {
    if (vonk_build_failed(&build->b)) return NULL;
    if (vonk_type_matches(&node->schema->type, type_made_by(to))) return node;
    return vonk_py_build_python(build, node, (vonk_py_recipe){.to = to}, to != VONK_PY_TO_KEYS);
}
