/* What the driver keeps for its tasks: published bytes, the shapes of classes, and the messages at a barrier. The
 * driver answers without the GIL, so a busy program never holds a task up. */
#ifndef VONK_PY_BOARD_H
#define VONK_PY_BOARD_H

#include "python.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/wire.h"
#include "cluster/launcher.h"

/* The first byte of a question. */
enum { VONK_PY_FETCH, VONK_PY_FETCH_ONCE, VONK_PY_NUMBER_SHAPE, VONK_PY_FIND_SHAPE, VONK_PY_GATHER };

/* board.c, in the driver. None of these needs the GIL, and each is false when out of memory. */

typedef struct {
    pthread_mutex_t lock;
    void *notices; /* a tree, by name */
    LIST_HEAD(, vonk_py_meeting) meetings;
} vonk_py_board;

void vonk_py_board_init(vonk_py_board *board);
void vonk_py_board_free(vonk_py_board *board);
/* Copies the bytes. With `at` NULL it removes them. */
bool vonk_py_board_post(vonk_py_board *board, const char *name, vonk_str bytes);
/* For vonk_executor_options; the owner is the board. */
void vonk_py_board_answer(void *owner, const vonk_question *question);
/* Answers a question about shapes, which are the same in all of a process's contexts. An empty answer means none. */
bool vonk_py_answer_shape(vonk_str question, vonk_wire_out *answer);
/* When no context is left that could hold their numbers. */
void vonk_py_board_forget_shapes(void);

/* asking.c, in a task. */

/* Bytes, or None. What never changes is kept on the task's host, until the driver withdraws it. */
PyObject *vonk_py_fetch(const char *name, bool changes);
void vonk_py_withdraw(struct vonk_backend *backend, const char *name);
PyObject *vonk_py_gather(vonk_str message);
/* The module's number_shape and find_shape, which also work in the driver. */
PyObject *vonk_py_number_shape(PyObject *module, PyObject *arguments);
PyObject *vonk_py_find_shape(PyObject *module, PyObject *arguments);

#endif
