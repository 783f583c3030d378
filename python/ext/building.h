/* Building the nodes behind one method. As with the engine's builder, failure is sticky: after one, every call does
 * nothing and returns NULL, and vonk_py_build_end raises it. */
#ifndef VONK_PY_BUILDING_H
#define VONK_PY_BUILDING_H

#include "context.h"
#include "graph/operators.h"
#include "recipe.h"

typedef struct {
    vonk_py_context *context;
    VONK_VEC(vonk_node *) held; /* Python nodes, of which there can be more than a builder holds */
    PyObject *summaries;        /* for the result */
    vonk_builder b;
} vonk_py_build;

/* If this fails there is nothing to end. */
bool vonk_py_build_begin(vonk_py_build *build, vonk_py_context *context, PyObject *site);
/* Makes a Node of the result. */
PyObject *vonk_py_build_end(vonk_py_build *build, vonk_node *result);
/* Another Node, for a node on the way. */
PyObject *vonk_py_build_handle(vonk_py_build *build, vonk_node *node);
/* For an action, which has ended the builder itself. */
void vonk_py_build_close(vonk_py_build *build);
/* Fails the build with the current Python exception. Returns NULL. */
void *vonk_py_build_raised(vonk_py_build *build);

/* The engine's node behind a Node. */
vonk_node *vonk_py_build_input(vonk_py_build *build, PyObject *object);
/* A Python node. It keeps the parent's partitioner only if that is said. */
vonk_node *vonk_py_build_python(vonk_py_build *build, vonk_node *parent, vonk_py_recipe recipe, bool keeps_partitioner);
/* The same records as values, keys or pairs, which may be `node` itself. */
vonk_node *vonk_py_build_as(vonk_py_build *build, vonk_node *node, vonk_py_to to);

#endif
