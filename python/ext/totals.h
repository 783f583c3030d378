/* The map side of a combineByKey: a table with an accumulator for each key, which is given out whenever it has grown to
 * the task's working size. When that happens depends only on the data. */
#ifndef VONK_PY_TOTALS_H
#define VONK_PY_TOTALS_H

#include "sink.h"
#include "stream.h"

typedef struct vonk_py_totals vonk_py_totals;

/* `key` is the schema with Python's rules. */
vonk_py_totals *vonk_py_totals_create(vonk_task *task, const vonk_schema *key, vonk_str payload);
/* Accepts NULL. */
void vonk_py_totals_free(vonk_py_totals *self);
/* Puts up to `most` pairs in an empty sink; none at the end. */
bool vonk_py_totals_next(vonk_py_totals *self, vonk_py_stream *input, vonk_py_sink *sink, size_t most);

#endif
