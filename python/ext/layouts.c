#include "layouts.h"

#include "group.h"
#include "keys.h"

static const vonk_key_rules key_rules = {vonk_py_key_hash,  vonk_py_key_equal, vonk_py_key_compare,
                                         vonk_py_key_spell, vonk_py_key_sort,  vonk_py_key_search};

const vonk_type vonk_py_value_type = {VONK_KIND_STR, "value", sizeof(vonk_str), 0, NULL, NULL};
const vonk_type vonk_py_key_type = {VONK_KIND_STR, "key", sizeof(vonk_str), 0, NULL, &key_rules};

static const vonk_field pair_fields[] = {{&vonk_py_key_type, offsetof(vonk_py_pair_row, key)},
                                         {&vonk_py_value_type, offsetof(vonk_py_pair_row, value)}};
const vonk_type vonk_py_pair_type = {VONK_KIND_RECORD, "pair", sizeof(vonk_py_pair_row), 2, pair_fields, NULL};

static PyObject *tuple_of(const vonk_schema *schema, const char *record, PyObject *lent) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)schema->type.count);
    for (size_t i = 0; tuple && i < schema->type.count; i++) {
        const vonk_schema *field = vonk_schema_field(schema, i);
        const char *at = record + vonk_schema_offset(schema, i);
        PyObject *item = field->type.kind == VONK_KIND_STR ? vonk_py_decode(*(const vonk_str *)at)
                                                           : vonk_py_object_of(field, at, lent);
        if (item)
            PyTuple_SET_ITEM(tuple, i, item);
        else
            Py_CLEAR(tuple);
    }
    return vonk_py_settle(tuple);
}

PyObject *vonk_py_object_of(const vonk_schema *schema, const char *record, PyObject *lent) {
    switch (schema->type.kind) {
    case VONK_KIND_STR: return vonk_py_decode(*(const vonk_str *)record);
    case VONK_KIND_RECORD: return tuple_of(schema, record, lent);
    case VONK_KIND_LIST: return vonk_py_group_from(vonk_items_of(schema, record), lent);
    case VONK_KIND_OPTION:
        if (!*record) return Py_NewRef(Py_None);
        return vonk_py_object_of(vonk_schema_field(schema, 0), vonk_items_of(schema, record).at, lent);
    default: return PyLong_FromLongLong(*(const int64_t *)record);
    }
}

bool vonk_py_flatten(vonk_py_out *out, const vonk_schema *schema, const char *record) {
    vonk_kind kind = schema->type.kind;
    if (kind == VONK_KIND_STR) return vonk_py_put_raw(out, vonk_py_unstamped(*(const vonk_str *)record));
    if (kind == VONK_KIND_I64) return vonk_py_put_int(out, *(const int64_t *)record);
    if (kind == VONK_KIND_RECORD) {
        bool put = vonk_py_put_head(out, VONK_PY_TUPLE, schema->type.count);
        for (size_t i = 0; put && i < schema->type.count; i++)
            put = vonk_py_flatten(out, vonk_schema_field(schema, i), record + vonk_schema_offset(schema, i));
        return put;
    }
    const vonk_schema *item = vonk_schema_field(schema, 0);
    vonk_list items = vonk_items_of(schema, record);
    if (kind == VONK_KIND_OPTION && !items.len) return vonk_py_encode(out, Py_None);
    bool put = kind == VONK_KIND_OPTION || vonk_py_put_head(out, VONK_PY_GROUP, items.len);
    for (size_t i = 0; put && i < items.len; i++) put = vonk_py_flatten(out, item, items.at + i * item->type.size);
    return put;
}
