/* A worker process is an executor whose tasks run on Python's main thread. */
#include "workers.h"

#include <pthread.h>
#include <signal.h>

#include "arenas.h"
#include "cluster/executor.h"
#include "task.h"

typedef struct {
    pthread_t thread;
    int signal;
} interruption;

/* Python may be asleep, or in a loop that never comes back to the engine. */
static void interrupt_task(void *owner, int64_t task_id, bool Py_UNUSED(interrupt)) {
    const interruption *how = owner;
    if (vonk_py_running_id == task_id) pthread_kill(how->thread, how->signal);
}

PyObject *vonk_py_stop_if_killed(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return vonk_py_running_id >= 0 && !vonk_task_alive(vonk_py_now.task) ? vonk_py_unwind() : Py_NewRef(Py_None);
}

PyObject *vonk_py_preload(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    vonk_error error;
    return vonk_executor_preload(&error) ? vonk_py_raise(&error) : Py_NewRef(Py_None);
}

PyObject *vonk_py_run_executor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static interruption how;
    vonk_executor_config config = {.on_this_thread = true, .on_kill = interrupt_task, .owner = &how};
    if (!PyArg_ParseTuple(arguments, "yi", &config.invitation, &how.signal)) return NULL;
    vonk_py_populate_arenas(true);
    how.thread = pthread_self();
    PyThreadState *thread = PyEval_SaveThread();
    int status = vonk_executor_main(&config);
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(status);
}
