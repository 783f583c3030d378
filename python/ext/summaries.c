#include "summaries.h"

#include "driver/job.h"

static bool add(PyObject **summaries, PyObject *id, PyObject *summary) {
    return (*summaries || (*summaries = PyDict_New())) && PyDict_SetItem(*summaries, id, summary) == 0;
}

vonk_dep vonk_py_add_summary(vonk_builder *b, vonk_node *parent) {
    vonk_py_build *build = VONK_CONTAINER(b, vonk_py_build, b);
    bool counts = parent->op == VONK_OP_COUNT;
    vonk_node spec = {.op = VONK_OP_INLINE, .schema = parent->schema, .partitions = counts ? parent->partitions : 1};
    vonk_node *node = vonk_add_node(b, &spec, NULL, 0);
    if (node && !(node->inline_ends = calloc((size_t)spec.partitions + 1, sizeof *node->inline_ends)))
        vonk_error_nomem(&b->error);
    /* The last partition's size counts for nothing. */
    bool needed = !vonk_build_failed(b) && parent->partitions > counts;
    if (node && needed) {
        PyObject *id = PyLong_FromLongLong(node->id);
        PyObject *summary =
            Py_BuildValue("[NN]", vonk_py_build_handle(build, parent), vonk_py_build_handle(build, node));
        if (!id || !summary || !add(&build->summaries, id, summary)) vonk_py_build_raised(build);
        Py_XDECREF(id);
        Py_XDECREF(summary);
    }
    if (counts) return vonk_one_to_one(node);
    return (vonk_dep){VONK_DEP_CARTESIAN, .parent = node, .divisor = 1}; /* every partition reads its only one */
}

bool vonk_py_inherit_summaries(PyObject **own, PyObject *inherited) {
    PyObject *id = NULL, *summary = NULL;
    for (Py_ssize_t place = 0; inherited && PyDict_Next(inherited, &place, &id, &summary);)
        if (vonk_py_summary_source(summary) && !add(own, id, summary)) return false;
    return true;
}

/* Leaves each partition its first index. */
static void add_up_counts(vonk_node *node) {
    int64_t *numbers = (int64_t *)node->inline_data.at, sum = 0;
    for (size_t i = 0; i < (size_t)node->partitions; i++) {
        int64_t count = numbers[i];
        numbers[i] = sum;
        sum += count;
        node->inline_ends[i] = (i + 1) * sizeof sum;
    }
}

PyObject *vonk_py_summary_fill(PyObject *summary, const vonk_job *job) {
    if (!vonk_py_summary_source(summary)) Py_RETURN_NONE;
    vonk_node *node = ((vonk_py_node *)PyList_GET_ITEM(summary, 1))->rdd->node;
    vonk_error error;
    node->inline_data.len = 0;
    for (const vonk_encoded *result = job->results.at; result < job->results.at + job->results.len; result++)
        if (vonk_buffer_append(&node->inline_data, node->graph->memory, result->at, result->len, &error))
            return vonk_py_raise(&error);
    node->inline_ends[0] = node->inline_data.len;
    if (job->node->op == VONK_OP_COUNT) add_up_counts(node);
    return PyList_SetSlice(summary, 0, 2, NULL) < 0 ? NULL : Py_NewRef(Py_None);
}
