/* A sort needs the bounds of its ranges, and zipWithIndex the size of each partition. The engine would gather such a
 * summary by a shuffle. PySpark's plans have a job instead, and so do ours: the summary is an empty inline node, which
 * the first action that needs it fills by a job of its own.
 *
 * A summary is a list of the Node to gather and the Node to fill, which is emptied once that is done. Each Node has a
 * dict of those behind it, earliest first. */
#ifndef VONK_PY_SUMMARIES_H
#define VONK_PY_SUMMARIES_H

#include "building.h"

/* For vonk_builder.gather, in a vonk_py_build. */
vonk_dep vonk_py_add_summary(vonk_builder *b, vonk_node *parent);
/* Adds those that are not done yet. Both dicts may be NULL. */
bool vonk_py_inherit_summaries(PyObject **own, PyObject *inherited);

/* A borrowed reference to the Node to gather, or NULL if it is done. It raises nothing. */
static inline PyObject *vonk_py_summary_source(PyObject *summary) {
    return Py_SIZE(summary) ? PyList_GET_ITEM(summary, 0) : NULL;
}
/* With the job's results, unless another thread came first. Returns None. */
PyObject *vonk_py_summary_fill(PyObject *summary, const vonk_job *job);

#endif
