/* The loop that calls users' functions. A stream pulls objects from a source or from an iterator, and passes each
 * through steps that treat it alone, with no recursion. It is also the iterator that a partition function gets. */
#ifndef VONK_PY_STREAM_H
#define VONK_PY_STREAM_H

#include "source.h"

typedef enum {
    VONK_PY_MAP,
    VONK_PY_FLAT_MAP,
    VONK_PY_FILTER,
    VONK_PY_MAP_VALUES,
    VONK_PY_FLAT_MAP_VALUES,
    VONK_PY_KEY_BY,
    VONK_PY_KEYS,
    VONK_PY_VALUES,
    VONK_PY_FOREACH,
    VONK_PY_PARTITIONS,
    VONK_PY_PARTITIONS_WITH_INDEX,
} vonk_py_step_kind;

typedef struct vonk_py_stream vonk_py_stream;
extern PyTypeObject vonk_py_stream_type;

/* Runs `steps`, a list of (kind, function, site), on a source. It makes a stream for each stretch between partition
 * functions, calls those, and appends the streams to `streams`. The last one, which it returns, gives the result. */
vonk_py_stream *vonk_py_open_streams(vonk_py_source *source, PyObject *steps, PyObject *streams);
/* Whether none of the steps is a partition function; -1 for failure. */
int vonk_py_steps_are_per_record(PyObject *steps);
/* NULL with no exception set at the end. */
PyObject *vonk_py_stream_next(vonk_py_stream *self);
/* Ends them and empties the list. It waits for any thread that is reading one, and runs generators' clean-up. */
void vonk_py_close_streams(PyObject *streams);

#endif
