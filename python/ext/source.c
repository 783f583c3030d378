#include "source.h"

#include <strings.h>
#include <vonk/files.h>

#include "exec/files.h"
#include "group.h"
#include "io/encoding.h"
#include "layouts.h"
#include "task.h"

/* ---- Text ---- */

static bool is_ascii(vonk_str text) {
    uint64_t words[2];
    if (text.len < 16) {
        vonk_load_front(text.at, text.len, words);
    } else {
        memcpy(words, text.at + text.len - sizeof words, sizeof words);
        for (size_t i = 0; i + 16 < text.len; i += 8) words[0] |= vonk_load_u64(text.at + i);
    }
    return !((words[0] | words[1]) & 0x8080808080808080U);
}

/* Fails the task, so that a user's function further down cannot swallow it. */
static PyObject *refuse_text(const vonk_py_source *source, vonk_str text) {
    PyObject *error = vonk_py_catch();
    Py_ssize_t start = 0;
    if (PyUnicodeDecodeError_GetStart(error, &start) < 0) PyErr_Clear();
    Py_DECREF(error);
    vonk_error place = {VONK_OK, "the input"};
    vonk_op *input = source->input;
    if (input->class->locate) input->class->locate(input, (vonk_str){text.at + start, 1}, &place);
    vonk_task_fail(
        input->task, VONK_ETASK,
        "the byte 0x%02x is not valid %s in %s\nName the right encoding, as in vonk.text.encoding=cp1252, or "
        "set vonk.text.errors=replace to read such bytes as U+FFFD",
        (uint8_t)text.at[start], source->recipe->encoding.at, place.message);
    return vonk_py_unwind();
}

static PyObject *text_of(const vonk_py_source *source, vonk_str text) {
    const vonk_py_recipe *recipe = source->recipe;
    if (source->reads_ascii && is_ascii(text)) return vonk_py_ascii(text);
    if (!recipe->encoding.len) return vonk_py_bytes(text);
    PyObject *made = PyUnicode_Decode(text.at, (Py_ssize_t)text.len, recipe->encoding.at, recipe->errors.at);
    return made || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError) ? made : refuse_text(source, text);
}

static PyObject *placed_text_of(const vonk_py_source *source, vonk_str text) {
    PyObject *offset = PyLong_FromUnsignedLongLong(vonk_files_offset(source->input, text.at));
    return vonk_py_pair(offset, offset ? text_of(source, text) : NULL);
}

static PyObject *file_of(const vonk_py_source *source, const vonk_whole_file *file) {
    vonk_str head = {file->contents.at, vonk_min(file->contents.len, VONK_SNIFF_BYTES)};
    const char *foreign = source->reads_ascii ? vonk_foreign_encoding(head, false) : NULL;
    if (foreign) {
        vonk_task_fail(source->input->task, VONK_EIO, "cannot read %.*s: it is %s", (int)file->path.len, file->path.at,
                       foreign);
        return vonk_py_unwind();
    }
    PyObject *path = PyUnicode_DecodeFSDefaultAndSize(file->path.at, (Py_ssize_t)file->path.len);
    PyObject *uri = path ? PyUnicode_FromFormat("%s%U", *file->path.at == '/' ? "file:" : "", path) : NULL;
    Py_XDECREF(path);
    return vonk_py_pair(uri, uri ? text_of(source, file->contents) : NULL);
}

/* ---- The rest ---- */

typedef struct {
    vonk_str key;
    vonk_list values;
} grouped_row;

static PyObject *merged_pair_of(const vonk_py_source *source, const grouped_row *row) {
    vonk_py_cell total;
    if (!vonk_py_merge_all(&source->combiner.merge, row->values, &total)) return vonk_py_blame(NULL);
    PyObject *value = vonk_py_cell_take(&total);
    return vonk_py_pair(value ? vonk_py_decode(row->key) : NULL, value);
}

static vonk_str sorted_record(const char *record) {
    const vonk_py_pair_row *row = (const vonk_py_pair_row *)record;
    return row->value.len ? row->value : row->key;
}

static bool flatten_merged(const vonk_py_source *source, const char *record, vonk_py_out *out) {
    const grouped_row *row = (const grouped_row *)record;
    if (!vonk_py_put_head(out, VONK_PY_TUPLE, 2) || !vonk_py_put_raw(out, vonk_py_unstamped(row->key))) return false;
    if (row->values.len == 1) return vonk_py_put_raw(out, *(const vonk_str *)row->values.at);
    vonk_py_cell total;
    bool put = vonk_py_merge_all(&source->combiner.merge, row->values, &total) && vonk_py_cell_encode(out, &total);
    vonk_py_cell_clear(&total);
    return put;
}

bool vonk_py_source_flatten(vonk_py_source *source, const char *record, vonk_str *encoded) {
    const vonk_schema *schema = source->input->schema;
    vonk_py_from from = source->recipe->from;
    if (from == VONK_PY_FROM_SORTED || schema->type.kind == VONK_KIND_STR) {
        *encoded = vonk_py_unstamped(from == VONK_PY_FROM_SORTED ? sorted_record(record) : *(const vonk_str *)record);
        return true;
    }
    vonk_py_out *out = &source->flattened;
    out->len = 0;
    bool put = from == VONK_PY_FROM_GROUPS ? flatten_merged(source, record, out) : vonk_py_flatten(out, schema, record);
    *encoded = vonk_py_written(out);
    return put;
}

static void recall_groups(vonk_py_source *source) {
    vonk_task *task = source->input->task;
    vonk_error error;
    if (vonk_py_recall_groups(source->lent, task->memory, &error))
        vonk_task_fail(task, error.status, "%s", error.message);
}

bool vonk_py_source_refill(vonk_py_source *source) {
    recall_groups(source);
    bool more = vonk_op_next(source->input, &source->batch);
    if (vonk_task_failed(source->input->task) || !vonk_py_attribute_updates()) return vonk_py_unwind();
    return more;
}

PyObject *vonk_py_source_next(vonk_py_source *source) {
    if (!source->batch.count && !vonk_py_source_refill(source)) return NULL;
    const char *record = vonk_batch_take(&source->batch, 1).at;
    switch ((vonk_py_from)source->recipe->from) {
    case VONK_PY_FROM_TEXT: return text_of(source, *(const vonk_str *)record);
    case VONK_PY_FROM_PLACED: return placed_text_of(source, *(const vonk_str *)record);
    case VONK_PY_FROM_FILES: return file_of(source, (const vonk_whole_file *)record);
    case VONK_PY_FROM_SORTED: return vonk_py_decode(sorted_record(record));
    case VONK_PY_FROM_GROUPS: return merged_pair_of(source, (const grouped_row *)record);
    default: return vonk_py_object_of(source->input->schema, record, source->lent);
    }
}

bool vonk_py_source_open(vonk_py_source *source, vonk_op *input, const vonk_py_recipe *recipe) {
    static vonk_py_import keeps_ascii = {VONK_PY_RECORDS, "keeps_ascii", NULL};
    *source = (vonk_py_source){input, recipe, .lent = PyList_New(0)};
    if (!source->lent) return false;
    if (recipe->from == VONK_PY_FROM_GROUPS) return vonk_py_combiner_load(&source->combiner, recipe->payload);
    if (!recipe->encoding.len) return true;
    PyObject *answer = vonk_py_call(&keeps_ascii, "(s)", recipe->encoding.at);
    source->reads_ascii = answer == Py_True;
    return vonk_py_done(answer);
}

void vonk_py_source_close(vonk_py_source *source) {
    if (source->lent) recall_groups(source);
    Py_CLEAR(source->lent);
    free(source->flattened.at);
}
