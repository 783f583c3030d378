/* The methods of Context that make a first node. */
#include "building.h"

#include "io/listing.h"
#include "io/s3/folders.h"
#include "sink.h"

/* ---- parallelize ---- */

static bool flush(vonk_builder *b, vonk_node *node, vonk_py_sink *sink) {
    vonk_batch batch;
    if (!vonk_py_sink_finish(sink, 1, &batch)) return false;
    vonk_build_encode(b, node->schema, batch.at, batch.count, &node->inline_data);
    vonk_py_sink_clear(sink);
    return !vonk_build_failed(b) && PyErr_CheckSignals() == 0;
}

static bool add_slice(vonk_builder *b, vonk_node *node, vonk_py_sink *sink, PyObject *slice) {
    PyObject *records = PyObject_GetIter(slice);
    bool added = records;
    for (PyObject *record; added && (record = PyIter_Next(records));)
        added = vonk_py_sink_put(sink, VONK_PY_TO_VALUES, NULL, record) &&
                (!vonk_py_sink_is_full(sink, VONK_BATCH_ROWS) || flush(b, node, sink));
    Py_XDECREF(records);
    return added && !PyErr_Occurred() && flush(b, node, sink);
}

static vonk_node *build_inline(vonk_py_build *build, PyObject *slices, size_t size_hint) {
    vonk_builder *b = &build->b;
    vonk_node spec = {.op = VONK_OP_INLINE,
                      .schema = vonk_build_schema(b, &vonk_py_value_type),
                      .partitions = vonk_build_count(b, Py_SIZE(slices), 0)};
    vonk_node *node = vonk_add_node(b, &spec, NULL, 0);
    if (!node) return NULL;
    vonk_py_sink *sink = calloc(1, sizeof *sink);
    if (!sink || !(node->inline_ends = calloc((size_t)node->partitions + 1, sizeof *node->inline_ends))) {
        free(sink);
        return vonk_build_fail(b, VONK_ENOMEM, "out of memory");
    }
    for (int32_t i = 0; i < node->partitions && !vonk_build_failed(b); i++) {
        if (!add_slice(b, node, sink, PyTuple_GET_ITEM(slices, i))) vonk_py_build_raised(build);
        node->inline_ends[i] = node->inline_data.len;
    }
    if (!vonk_build_failed(b)) vonk_buffer_shelve(&node->inline_data, b->graph->memory, &b->error);
    node->bytes_hint = vonk_max(size_hint, node->inline_data.len);
    free(sink->bytes.at);
    free(sink);
    return node;
}

PyObject *vonk_py_parallelize(PyObject *self, PyObject *arguments) {
    PyObject *site = NULL, *given = NULL;
    double size_hint = 0;
    if (!PyArg_ParseTuple(arguments, "OO|d", &site, &given, &size_hint)) return NULL;
    vonk_py_build build;
    PyObject *slices = PySequence_Tuple(given), *made = NULL;
    if (slices && vonk_py_build_begin(&build, (vonk_py_context *)self, site))
        made = vonk_py_build_end(&build, build_inline(&build, slices, (size_t)fmax(0, fmin(size_hint, 0x1p48))));
    Py_XDECREF(slices);
    return made;
}

/* ---- Files ---- */

static vonk_str with_end(const char *text) { return (vonk_str){text, text ? strlen(text) + 1 : 0}; }

/* Takes over `path`. */
static PyObject *read_files(PyObject *self, PyObject *site, PyObject *path, vonk_input_config config, vonk_py_from from,
                            const char *encoding, const char *errors) {
    vonk_py_build build;
    PyObject *made = NULL;
    if (vonk_py_build_begin(&build, (vonk_py_context *)self, site)) {
        bool whole = config.format == VONK_FORMAT_WHOLE_FILES;
        config.path = PyBytes_AS_STRING(path);
        config.any_bytes = !encoding;
        PyThreadState *thread = PyEval_SaveThread();
        vonk_node *files = vonk_build_files(&build.b, config, whole ? VONK_TYPE(vonk_whole_file) : VONK_TYPE(vonk_str));
        PyEval_RestoreThread(thread);
        vonk_py_recipe recipe = {from, .encoding = with_end(encoding), .errors = with_end(errors)};
        made = vonk_py_build_end(&build, vonk_py_build_python(&build, files, recipe, false));
    }
    Py_DECREF(path);
    return made;
}

static PyObject *read_text(PyObject *self, PyObject *arguments, vonk_file_format format) {
    PyObject *site = NULL, *path = NULL;
    const char *encoding = NULL, *errors = NULL;
    vonk_input_config config = {.format = format};
    Py_ssize_t delimiter_len = 0;
    int with_offsets = 0;
    if (!PyArg_ParseTuple(arguments, "OO&izs|y#p", &site, PyUnicode_FSConverter, &path, &config.min_partitions,
                          &encoding, &errors, &config.delimiter.at, &delimiter_len, &with_offsets))
        return NULL;
    config.delimiter.len = (size_t)delimiter_len;
    config.needs_offsets = with_offsets;
    vonk_py_from lines = with_offsets ? VONK_PY_FROM_PLACED : VONK_PY_FROM_TEXT;
    return read_files(self, site, path, config, format == VONK_FORMAT_TEXT ? lines : VONK_PY_FROM_FILES, encoding,
                      errors);
}

PyObject *vonk_py_text_file(PyObject *self, PyObject *arguments) {
    return read_text(self, arguments, VONK_FORMAT_TEXT);
}

PyObject *vonk_py_whole_files(PyObject *self, PyObject *arguments) {
    return read_text(self, arguments, VONK_FORMAT_WHOLE_FILES);
}

PyObject *vonk_py_fixed_records(PyObject *self, PyObject *arguments) {
    PyObject *site = NULL, *path = NULL;
    Py_ssize_t record_bytes = 0;
    if (!PyArg_ParseTuple(arguments, "OO&n", &site, PyUnicode_FSConverter, &path, &record_bytes)) return NULL;
    vonk_input_config config = {.format = VONK_FORMAT_FIXED,
                                .record_bytes = record_bytes > 0 ? (size_t)record_bytes : 0};
    return read_files(self, site, path, config, VONK_PY_FROM_TEXT, NULL, NULL);
}

PyObject *vonk_py_list_files(PyObject *self, PyObject *arguments) {
    PyObject *path = NULL;
    vonk_ctx *engine = vonk_py_engine_of((vonk_py_context *)self);
    if (!engine || !PyArg_ParseTuple(arguments, "O&", PyUnicode_FSConverter, &path)) return NULL;
    vonk_s3_config s3 = {0};
    vonk_file_list files = {0};
    vonk_error error;
    PyObject *list = vonk_list_files(PyBytes_AS_STRING(path), engine->graph.settings, &s3, &files, &error)
                         ? vonk_py_raise(&error)
                         : PyList_New(0);
    for (size_t i = 0; list && i < files.len; i++)
        if (!vonk_py_append(list, vonk_py_pair(PyUnicode_DecodeFSDefault(files.at[i].path),
                                               PyLong_FromUnsignedLongLong(files.at[i].bytes))))
            Py_CLEAR(list);
    vonk_file_list_free(&files);
    vonk_s3_config_free(&s3);
    Py_DECREF(path);
    return list;
}

static PyObject *read_object(const vonk_file_info *object) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)object->bytes);
    if (!bytes) return NULL;
    vonk_error error;
    PyThreadState *thread = PyEval_SaveThread();
    vonk_status status =
        vonk_file_read(&(vonk_file){.info = object}, PyBytes_AS_STRING(bytes), object->bytes, 0, &error);
    PyEval_RestoreThread(thread);
    if (!status) return vonk_py_pair(PyUnicode_DecodeFSDefault(object->path), bytes);
    Py_DECREF(bytes);
    return vonk_py_raise(&error);
}

static vonk_status list_objects(vonk_s3_client client, const char *path, bool recursive, vonk_file_list *list,
                                vonk_error *err) {
    bool is_object = false, exists = false;
    if (vonk_s3_is_object(client, path, &is_object, err) || (!is_object && vonk_s3_exists(client, path, &exists, err)))
        return err->status;
    if (!exists) return vonk_s3_list(client, path, list, err);
    if (recursive) return vonk_s3_list_tree(client, path, list, err);
    return vonk_error_set(err, VONK_EINVAL, "%s is a folder, which needs addFile(path, recursive=True)", path);
}

PyObject *vonk_py_read_objects(PyObject *self, PyObject *arguments) {
    const char *path = NULL;
    int recursive = 0;
    vonk_ctx *engine = vonk_py_engine_of((vonk_py_context *)self);
    if (!engine || !PyArg_ParseTuple(arguments, "sp", &path, &recursive)) return NULL;
    vonk_s3_config s3 = {0};
    vonk_file_list objects = {0};
    vonk_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool failed = vonk_s3_resolve(&s3, engine->graph.settings, &error) ||
                  list_objects((vonk_s3_client){.config = &s3}, path, recursive, &objects, &error);
    PyEval_RestoreThread(thread);
    PyObject *list = failed ? vonk_py_raise(&error) : PyList_New(0);
    for (size_t i = 0; list && i < objects.len; i++)
        if (!vonk_py_append(list, read_object(&objects.at[i]))) Py_CLEAR(list);
    vonk_file_list_free(&objects);
    vonk_s3_config_free(&s3);
    return list;
}
