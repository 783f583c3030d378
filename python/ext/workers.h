/* Worker processes. One fork server, started once for a driver, forks every context's executors: see vonk/_worker.py.
 */
#ifndef VONK_PY_WORKERS_H
#define VONK_PY_WORKERS_H

#include "python.h"

#include "cluster/launcher.h"

/* launcher.c, in the driver. */

typedef struct {
    vonk_launcher base;
    PyObject *surroundings; /* bytes: the environment and so on, for the server */
    int files[3];           /* the folder, the standard output and the standard error; -1 if closed */
    PyObject *description;  /* bytes: for workers on other hosts */
} vonk_py_launcher;

PyObject *vonk_py_start_workers(PyObject *module, PyObject *nothing);
/* Notes this process's surroundings as they are now. Close it whatever the outcome. */
bool vonk_py_launcher_open(vonk_py_launcher *launcher, PyObject *settings);
void vonk_py_launcher_close(vonk_py_launcher *launcher);

/* worker.c: the module's functions for the server and its children. */
PyObject *vonk_py_preload(PyObject *module, PyObject *nothing);
PyObject *vonk_py_run_executor(PyObject *module, PyObject *arguments);
PyObject *vonk_py_stop_if_killed(PyObject *module, PyObject *arguments);

#endif
