#include "context.h"

#include "base/log.h"
#include "shapes.h"
#include "task.h"

/* ---- Life ---- */

static size_t live_contexts;
static _Thread_local size_t uses_by_this_thread;

static void shut_down(vonk_py_context *self) {
    vonk_ctx *engine = self->engine;
    self->engine = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    vonk_stop(engine);
    PyEval_RestoreThread(thread);
    vonk_py_launcher_close(&self->launcher);
    vonk_py_board_free(&self->board);
    vonk_py_status_free(&self->status);
    live_contexts--;
    PyThread_release_lock(self->running);
}

vonk_ctx *vonk_py_engine_of(vonk_py_context *context) {
    if (!context->stopping && vonk_py_context_is_here(context)) return context->engine;
    vonk_py_raise_kind("stopped", context->stopping ? "the SparkContext has been stopped"
                                                    : "the SparkContext belongs to the process that forked this one");
    return NULL;
}

bool vonk_py_context_enter(vonk_py_context *context) {
    if (!vonk_py_engine_of(context)) return false;
    context->users++;
    uses_by_this_thread++;
    return true;
}

void vonk_py_context_leave(vonk_py_context *context) {
    uses_by_this_thread--;
    if (!--context->users && context->stopping) shut_down(context);
}

/* The last user to leave stops the engine. A signal handler may call this from inside an action, and cannot wait. */
static PyObject *stop(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    vonk_py_context *self = (vonk_py_context *)object;
    if (self->process != getpid()) Py_RETURN_NONE;
    if (!self->stopping && self->engine && vonk_py_context_enter(self)) {
        self->stopping = true;
        vonk_cancel_all_jobs(self->engine);
        vonk_py_context_leave(self);
    }
    if (uses_by_this_thread) Py_RETURN_NONE;
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_acquire_lock(self->running, WAIT_LOCK);
    PyThread_release_lock(self->running);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static void dealloc(PyObject *object) {
    vonk_py_context *self = (vonk_py_context *)object;
    if (vonk_py_context_is_here(self)) shut_down(self);
    if (self->running) PyThread_free_lock(self->running);
    Py_XDECREF(self->sites);
    Py_TYPE(self)->tp_free(self);
}

/* A number stands for a class only among contexts whose lives overlap, so a module that is reloaded takes effect. */
static bool renumber_shapes(void) {
    static vonk_py_import forget = {VONK_PY_RECORDS, "forget", NULL};
    vonk_py_board_forget_shapes();
    vonk_py_forget_shapes();
    return vonk_py_done(vonk_py_call(&forget, "()"));
}

static bool start(vonk_py_context *self, PyObject *settings) {
    if (!(self->sites = PyDict_New()) || (!live_contexts && !renumber_shapes())) return false;
    if (!(self->running = PyThread_allocate_lock()) || !(self->engine = vonk_ctx_new())) return PyErr_NoMemory();
    PyThread_acquire_lock(self->running, WAIT_LOCK);
    live_contexts++;
    self->process = getpid();
    vonk_py_board_init(&self->board);
    if (!vonk_py_read_properties(settings, &self->engine->settings.given) ||
        !vonk_py_launcher_open(&self->launcher, settings))
        return false;
    self->engine->executors = (vonk_executor_options){.launcher = &self->launcher.base,
                                                      .ends_stuck_tasks = true,
                                                      .on_question = vonk_py_board_answer,
                                                      .owner = &self->board,
                                                      .python = PyBytes_AS_STRING(self->launcher.description)};
    PyThreadState *thread = PyEval_SaveThread();
    vonk_ctx_start(self->engine);
    PyEval_RestoreThread(thread);
    vonk_py_status_start(&self->status, self->engine);
    return !self->engine->error.status || vonk_py_raise(&self->engine->error);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *settings = NULL;
    if (!PyArg_ParseTuple(arguments, "O!", &PyDict_Type, &settings)) return NULL;
    PyObject *self = type->tp_alloc(type, 0);
    if (self && !start((vonk_py_context *)self, settings)) Py_CLEAR(self);
    return self;
}

/* ---- Methods that keep the GIL ---- */

static vonk_ctx *engine_of(PyObject *self) { return vonk_py_engine_of((vonk_py_context *)self); }

static vonk_ctx *engine_and_text(PyObject *self, PyObject *arguments, const char **text) {
    return PyArg_ParseTuple(arguments, "s", text) ? engine_of(self) : NULL;
}

static PyObject *setting(PyObject *self, PyObject *arguments) {
    const char *key = NULL;
    vonk_ctx *engine = engine_and_text(self, arguments, &key);
    return engine ? Py_BuildValue("z", vonk_get_setting(engine, key)) : NULL;
}

static PyObject *default_parallelism(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    vonk_ctx *engine = engine_of(self);
    return engine ? PyLong_FromLongLong(vonk_default_parallelism(engine)) : NULL;
}

static PyObject *set_log_level(PyObject *self, PyObject *arguments) {
    const char *level = NULL;
    if (!engine_and_text(self, arguments, &level)) return NULL;
    vonk_settings parsed = {0};
    vonk_error error;
    vonk_status status = vonk_properties_set(&parsed.given, "spark.log.level", level)
                             ? vonk_settings_resolve(&parsed, &error)
                             : vonk_error_nomem(&error);
    if (!status) vonk_log_set_level((vonk_log_level)parsed.log_level);
    vonk_settings_free(&parsed);
    return status ? vonk_py_raise(&error) : Py_NewRef(Py_None);
}

static PyObject *set_checkpoint_dir(PyObject *self, PyObject *arguments) {
    PyObject *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", PyUnicode_FSConverter, &path)) return NULL;
    vonk_error error;
    vonk_ctx *engine = engine_of(self);
    vonk_status status = engine ? vonk_set_checkpoint_dir(engine, PyBytes_AS_STRING(path), &error) : VONK_OK;
    Py_DECREF(path);
    return !engine ? NULL : status ? vonk_py_raise(&error) : Py_NewRef(Py_None);
}

static PyObject *set_s3_setting(PyObject *self, PyObject *arguments) {
    const char *key = NULL, *value = NULL;
    vonk_ctx *engine = engine_of(self);
    if (!engine || !PyArg_ParseTuple(arguments, "ss", &key, &value)) return NULL;
    vonk_error error;
    return vonk_set_s3_setting(engine, key, value, &error) ? vonk_py_raise(&error) : Py_NewRef(Py_None);
}

static PyObject *post(PyObject *self, const char *name, const char *at, Py_ssize_t len) {
    if (!engine_of(self)) return NULL;
    bool posted = vonk_py_board_post(&((vonk_py_context *)self)->board, name, (vonk_str){at, (size_t)len});
    if (!at) vonk_py_withdraw(engine_of(self)->backend, name);
    return posted ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

static PyObject *publish(PyObject *self, PyObject *arguments) {
    const char *name = NULL, *at = NULL;
    Py_ssize_t len = 0;
    return PyArg_ParseTuple(arguments, "sz#", &name, &at, &len) ? post(self, name, at, len) : NULL;
}

static PyObject *set_task_state(PyObject *self, PyObject *arguments) {
    const char *at = NULL;
    Py_ssize_t len = 0;
    PyObject *posted = PyArg_ParseTuple(arguments, "y#", &at, &len) ? post(self, VONK_PY_TASK_STATE, at, len) : NULL;
    if (posted) ((vonk_py_context *)self)->task_states++;
    return posted;
}

static PyObject *take_updates(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    vonk_ctx *engine = list ? engine_of(self) : NULL;
    if (!engine) {
        Py_XDECREF(list);
        return NULL;
    }
    vonk_lock(engine);
    vonk_acc_update *updates = engine->binding_updates;
    engine->binding_updates = NULL;
    vonk_unlock(engine);
    for (const vonk_acc_update *update = updates; list && update; update = update->next)
        if (!vonk_py_append(list, vonk_py_bytes((vonk_str){update->value.at, update->value.len}))) Py_CLEAR(list);
    vonk_acc_updates_free(updates);
    if (list) PyList_Reverse(list);
    return list;
}

static PyObject *cancel_named(PyObject *self, PyObject *arguments, void (*cancel)(vonk_ctx *, const char *)) {
    const char *name = NULL;
    vonk_ctx *engine = engine_and_text(self, arguments, &name);
    if (engine) cancel(engine, name);
    return engine ? Py_NewRef(Py_None) : NULL;
}

static PyObject *cancel_group(PyObject *self, PyObject *arguments) {
    return cancel_named(self, arguments, vonk_cancel_job_group);
}

static PyObject *cancel_tag(PyObject *self, PyObject *arguments) {
    return cancel_named(self, arguments, vonk_cancel_jobs_with_tag);
}

static PyObject *cancel_all(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    vonk_ctx *engine = engine_of(self);
    if (engine) vonk_cancel_all_jobs(engine);
    return engine ? Py_NewRef(Py_None) : NULL;
}

static PyObject *jobs(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return engine_of(self) ? vonk_py_status_jobs(&((vonk_py_context *)self)->status) : NULL;
}

static PyObject *stages(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return engine_of(self) ? vonk_py_status_stages(&((vonk_py_context *)self)->status) : NULL;
}

static PyMethodDef methods[] = {
    {"stop", stop, METH_NOARGS, NULL},
    {"setting", setting, METH_VARARGS, NULL},
    {"default_parallelism", default_parallelism, METH_NOARGS, NULL},
    {"set_log_level", set_log_level, METH_VARARGS, NULL},
    {"set_s3_setting", set_s3_setting, METH_VARARGS, NULL},
    {"set_checkpoint_dir", set_checkpoint_dir, METH_VARARGS, NULL},
    {"parallelize", vonk_py_parallelize, METH_VARARGS, NULL},
    {"text_file", vonk_py_text_file, METH_VARARGS, NULL},
    {"whole_files", vonk_py_whole_files, METH_VARARGS, NULL},
    {"fixed_records", vonk_py_fixed_records, METH_VARARGS, NULL},
    {"read_objects", vonk_py_read_objects, METH_VARARGS, NULL},
    {"list_files", vonk_py_list_files, METH_VARARGS, NULL},
    {"publish", publish, METH_VARARGS, NULL},
    {"set_task_state", set_task_state, METH_VARARGS, NULL},
    {"take_updates", take_updates, METH_NOARGS, NULL},
    {"cancel_group", cancel_group, METH_VARARGS, NULL},
    {"cancel_tag", cancel_tag, METH_VARARGS, NULL},
    {"cancel_all", cancel_all, METH_NOARGS, NULL},
    {"jobs", jobs, METH_NOARGS, NULL},
    {"stages", stages, METH_NOARGS, NULL},
    {0},
};

/* clang-format off */
PyTypeObject vonk_py_context_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.Context",
    .tp_basicsize = sizeof(vonk_py_context),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = dealloc,
    .tp_methods = methods,
};
/* clang-format on */
