/* The methods of Node that run a job. */
#include "building.h"

#include "arenas.h"
#include "driver/job.h"
#include "driver/local.h"
#include "layouts.h"
#include "record/codec.h"
#include "summaries.h"
#include "task.h"

/* Python can run a signal's handler only when the wait lets it. */
enum { SIGNAL_DELAY_MS = 50, DECODED_ROWS = 256 };

typedef struct {
    vonk_py_build build;
    vonk_node *node;
    vonk_job *job;
} action;

static bool begin_alone(action *self, PyObject *node, PyObject *site) {
    if (!vonk_py_build_begin(&self->build, ((vonk_py_node *)node)->context, site)) return false;
    self->node = vonk_py_build_input(&self->build, node);
    return true;
}

static void add_sink(action *self, vonk_py_to to) {
    self->node = vonk_py_build_python(&self->build, self->node, (vonk_py_recipe){.to = to}, false);
}

/* For the new job. False if it is not to be submitted. */
static bool set_properties(action *self, PyObject *properties) {
    char state[24];
    (void)snprintf(state, sizeof state, "%lld", self->build.context->task_states);
    if (PyErr_Occurred() || self->job->error.status) return false;
    return vonk_py_read_properties(properties, &self->job->properties) &&
           (vonk_properties_set(&self->job->properties, VONK_PY_TASK_STATE, state) || PyErr_NoMemory());
}

static bool await(action *self) {
    vonk_error error = {VONK_ETIMEOUT, ""};
    vonk_job_async(self->job);
    while (error.status == VONK_ETIMEOUT) {
        if (PyErr_Occurred() || PyErr_CheckSignals() < 0) return false;
        if (self->build.context->stopping) vonk_job_cancel(self->job);
        PyThreadState *thread = PyEval_SaveThread();
        vonk_job_wait(self->job, SIGNAL_DELAY_MS, &error);
        PyEval_RestoreThread(thread);
    }
    return !error.status || vonk_py_raise(&error);
}

static PyObject *end(action *self, PyObject *result) {
    PyThreadState *thread = PyEval_SaveThread();
    vonk_job_free(self->job);
    PyEval_RestoreThread(thread);
    vonk_py_build_close(&self->build);
    return result;
}

static bool make_summary(PyObject *summary, PyObject *site, PyObject *properties) {
    action self;
    if (!begin_alone(&self, vonk_py_summary_source(summary), site)) return false;
    self.job = vonk_job_new(&self.build.b, self.node, vonk_collect_all, NULL);
    if (set_properties(&self, properties)) {
        self.job->engine_pass = true;
        vonk_job_submit_all(self.job);
    }
    return vonk_py_done(end(&self, await(&self) ? vonk_py_summary_fill(summary, self.job) : NULL));
}

/* First makes the summaries that the node needs. */
static bool begin(action *self, PyObject *node, PyObject *site, PyObject *properties) {
    PyObject *summaries = ((vonk_py_node *)node)->summaries, *summary = NULL;
    for (Py_ssize_t place = 0; summaries && PyDict_Next(summaries, &place, NULL, &summary);)
        if (vonk_py_summary_source(summary) && !make_summary(summary, site, properties)) return false;
    return begin_alone(self, node, site);
}

PyObject *vonk_py_count(PyObject *node, PyObject *arguments) {
    PyObject *site = NULL, *properties = NULL;
    action self;
    if (!PyArg_ParseTuple(arguments, "OO!", &site, &PyDict_Type, &properties) || !begin(&self, node, site, properties))
        return NULL;
    if (self.node && self.node->op == VONK_OP_BOUND && !self.node->keep) add_sink(&self, VONK_PY_TO_COUNT);
    self.job = vonk_job_new(&self.build.b, self.node, (vonk_action){.kind = VONK_ACTION_COUNT}, NULL);
    if (set_properties(&self, properties)) vonk_job_submit_all(self.job);
    return end(&self, await(&self) ? PyLong_FromUnsignedLongLong(self.job->records) : NULL);
}

/* ---- collect ---- */

/* Free the result. */
static int32_t *read_partitions(action *self, PyObject *given, int32_t *count) {
    vonk_builder *b = &self->build.b;
    PyObject *wanted = PySequence_Tuple(given);
    if (!wanted) return vonk_py_build_raised(&self->build);
    *count = vonk_build_count(b, Py_SIZE(wanted), 0);
    int32_t *partitions = calloc((size_t)*count + 1, sizeof *partitions);
    if (!partitions) vonk_build_fail(b, VONK_ENOMEM, "out of memory");
    for (int32_t i = 0; partitions && i < *count && !vonk_build_failed(b); i++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(wanted, i), "i", &partitions[i]))
            vonk_py_build_raised(&self->build);
        else if (partitions[i] < 0 || partitions[i] >= self->node->partitions)
            vonk_build_fail(b, VONK_EINVAL, "there is no partition %d; the RDD has %d", partitions[i],
                            self->node->partitions);
    }
    Py_DECREF(wanted);
    return partitions;
}

static bool add_objects(PyObject *list, const vonk_schema *schema, vonk_str rest, vonk_arena *arena) {
    while (rest.len) {
        vonk_error error;
        size_t count = DECODED_ROWS;
        vonk_arena_reset(arena);
        char *records = vonk_arena_alloc(arena, count * schema->type.size, schema->align, &error);
        if (!records || vonk_decode(schema, &rest, records, &count, arena, &error)) return vonk_py_raise(&error);
        for (size_t i = 0; i < count; i++)
            if (!vonk_py_append(list, vonk_py_object_of(schema, records + i * schema->type.size, NULL))) return false;
        if (PyErr_CheckSignals() < 0) return false;
    }
    return true;
}

/* The collector would walk the growing list again and again, and find nothing. */
static PyObject *objects_of(vonk_job *job) {
    PyObject *list = PyList_New(0);
    vonk_arena arena = {.memory = job->ctx->host.memory};
    bool collects = PyGC_Disable();
    vonk_py_populate_arenas(true);
    for (vonk_encoded *result = job->results.at; list && result < job->results.at + job->results.len; result++) {
        if (!add_objects(list, job->node->schema, (vonk_str){result->at, result->len}, &arena)) Py_CLEAR(list);
        vonk_buffer_free(result);
    }
    vonk_py_populate_arenas(false);
    if (collects) PyGC_Enable();
    vonk_arena_free(&arena);
    return list;
}

PyObject *vonk_py_collect(PyObject *node, PyObject *arguments) {
    PyObject *site = NULL, *properties = NULL, *wanted = Py_None, *limit = Py_None;
    if (!PyArg_ParseTuple(arguments, "OO!|OO", &site, &PyDict_Type, &properties, &wanted, &limit)) return NULL;
    Py_ssize_t most = limit == Py_None ? 0 : PyNumber_AsSsize_t(limit, NULL);
    action self;
    if (PyErr_Occurred() || !begin(&self, node, site, properties)) return NULL;
    int32_t count = ((vonk_py_node *)node)->partitions;
    int32_t *partitions = wanted == Py_None ? NULL : read_partitions(&self, wanted, &count);
    self.job = vonk_new_collect(&self.build.b, self.node, NULL);
    if (set_properties(&self, properties)) {
        if (limit != Py_None) self.job->action.limit = most > 0 ? (uint64_t)most : 0;
        vonk_job_submit(self.job, partitions, count);
    }
    free(partitions);
    return end(&self, await(&self) ? objects_of(self.job) : NULL);
}

/* ---- save ---- */

static vonk_compression compression_named(vonk_builder *b, const char *name) {
    static const char *const names[] = {
        [VONK_GZIP] = "gzip", [VONK_BZIP2] = "bzip2", [VONK_XZ] = "xz", [VONK_ZSTD] = "zstd"};
    for (size_t i = VONK_GZIP; name && i < VONK_LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0) return (vonk_compression)i;
    if (name) vonk_build_fail(b, VONK_EINVAL, "there is no compression called %s", name);
    return VONK_UNCOMPRESSED;
}

PyObject *vonk_py_save(PyObject *node, PyObject *arguments) {
    PyObject *site = NULL, *properties = NULL, *path = NULL, *result = NULL;
    const char *form = NULL, *compression = NULL;
    int overwrites = 0, reducer_names = 0;
    if (!PyArg_ParseTuple(arguments, "OO!O&s|zpp", &site, &PyDict_Type, &properties, PyUnicode_FSConverter, &path,
                          &form, &compression, &overwrites, &reducer_names))
        return NULL;
    action self;
    if (begin(&self, node, site, properties)) {
        vonk_output_config config = {PyBytes_AS_STRING(path), VONK_FORMAT_TEXT, .raw = strcmp(form, "raw") == 0};
        config.overwrites = overwrites;
        config.reducer_names = reducer_names;
        config.text.compression = compression_named(&self.build.b, compression);
        add_sink(&self, config.raw ? VONK_PY_TO_RAW : VONK_PY_TO_LINES);
        self.job = vonk_new_save(&self.build.b, self.node);
        if (set_properties(&self, properties))
            vonk_submit_save(self.job, config);
        else if (self.job->ctx)
            self.job->finish = NULL; /* it has begun nothing */
        result = end(&self, await(&self) ? Py_NewRef(Py_None) : NULL);
    }
    Py_DECREF(path);
    return result;
}
