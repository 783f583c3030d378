/* Objects from an operator's records. */
#ifndef VONK_PY_SOURCE_H
#define VONK_PY_SOURCE_H

#include "combiner.h"
#include "exec/op.h"
#include "recipe.h"

typedef struct {
    vonk_op *input;
    const vonk_py_recipe *recipe;
    vonk_batch batch; /* what is left of it */
    PyObject *lent;   /* the groups that borrow from the batch */
    vonk_py_combiner combiner;
    vonk_py_out flattened;
    bool reads_ascii; /* the encoding leaves ASCII as it is */
} vonk_py_source;

/* Close it whatever the outcome. */
bool vonk_py_source_open(vonk_py_source *source, vonk_op *input, const vonk_py_recipe *recipe);
void vonk_py_source_close(vonk_py_source *source);

/* These two are false or NULL with no exception set at the end. */
bool vonk_py_source_refill(vonk_py_source *source);
PyObject *vonk_py_source_next(vonk_py_source *source);

/* The encoding of the object that `record` stands for, valid until the next call. Not for text or files. */
bool vonk_py_source_flatten(vonk_py_source *source, const char *record, vonk_str *encoded);

#endif
