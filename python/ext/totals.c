#include "totals.h"

#include "exec/table.h"
#include "keys.h"
#include "task.h"

enum {
    SAMPLES = 8,
    /* What an object is taken to cost: so much, and so many times its encoding if that holds other objects. */
    OBJECT_BYTES = 56,
    NESTED_FACTOR = 8,
};

struct vonk_py_totals {
    vonk_task *task;
    vonk_py_combiner combiner;
    /* Keys are looked up as mere bytes. Once one has come that could equal a key with other bytes, each new spelling is
     * also looked up by Python's rules, in `keys`. Until then the two would number alike, and that one is empty. */
    vonk_table spellings, keys;
    vonk_buffer key_ids; /* a uint32_t for each spelling, unless `keys` is empty */
    vonk_py_sink stamped;
    vonk_buffer totals; /* a vonk_py_cell for each key */
    size_t given;       /* keys that were given out */
    bool ended, urgent; /* see is_private */
    /* Since the table was last empty. */
    size_t records, next_sample, object_bytes, latest;
    vonk_py_cell values[VONK_BATCH_ROWS]; /* for the keys in the sink */
};

static const vonk_schema *plain_key(const vonk_schema *key) {
    static vonk_schema plain;
    plain = *key;
    plain.type.rules = NULL;
    plain.has_rules = false;
    plain.key_form = VONK_KEY_STR;
    return &plain;
}

vonk_py_totals *vonk_py_totals_create(vonk_task *task, const vonk_schema *key, vonk_str payload) {
    vonk_py_totals *self = calloc(1, sizeof *self);
    if (!self) return (vonk_py_totals *)PyErr_NoMemory();
    self->task = task;
    self->spellings = vonk_table_for(task, plain_key(key), sizeof(vonk_str), true);
    self->keys = vonk_table_for(task, key, sizeof(vonk_str), true);
    self->next_sample = 1;
    if (vonk_py_combiner_load(&self->combiner, payload)) return self;
    free(self);
    return NULL;
}

static vonk_py_cell *totals_of(const vonk_py_totals *self) { return (vonk_py_cell *)self->totals.at; }
static size_t count_of(const vonk_py_totals *self) { return self->totals.len / sizeof(vonk_py_cell); }

void vonk_py_totals_free(vonk_py_totals *self) {
    if (!self) return;
    for (size_t i = 0; i < count_of(self); i++) vonk_py_cell_clear(&totals_of(self)[i]);
    for (size_t i = 0; i < VONK_BATCH_ROWS; i++) vonk_py_cell_clear(&self->values[i]);
    vonk_buffer_free(&self->totals);
    vonk_buffer_free(&self->key_ids);
    vonk_table_free(&self->spellings);
    vonk_table_free(&self->keys);
    free(self->stamped.bytes.at);
    free(self);
}

/* ---- Taking in ---- */

/* Whether nothing else can change it. `alone` says that nothing else reaches it, if it has just one reference.
 * A dict, an instance or an array's view may still hold something that the next record changes, and that is too large
 * to copy. Such a value is `urgent`: it is reduced before another is made. */
static bool is_private(PyObject *value, bool alone, size_t depth, bool *urgent) {
    if (PyLong_Check(value) || PyUnicode_Check(value) || PyFloat_Check(value) || PyBytes_Check(value) ||
        value == Py_None)
        return true;
    alone = alone && Py_REFCNT(value) == 1;
    if (PyDict_CheckExact(value) && depth < VONK_PY_MAX_DEPTH) {
        PyObject *item = NULL;
        for (Py_ssize_t place = 0; alone && !*urgent && PyDict_Next(value, &place, NULL, &item);)
            if (!is_private(item, true, depth + 1, urgent)) *urgent = true;
        return alone;
    }
    if (!PyTuple_Check(value) && !PyList_CheckExact(value)) {
        *urgent |= PyObject_IS_GC(value) || Py_TYPE(value)->tp_as_buffer;
        return alone;
    }
    bool safe = (alone || PyTuple_Check(value)) && depth < VONK_PY_MAX_DEPTH;
    for (Py_ssize_t i = 0; safe && i < Py_SIZE(value); i++)
        safe = is_private(PySequence_Fast_GET_ITEM(value, i), alone, depth + 1, urgent);
    return safe;
}

/* A reducer may change its arguments, and whoever made a value may use it again. Takes over `value`. */
static PyObject *own(PyObject *value, bool *urgent) {
    if (is_private(value, true, 0, urgent)) return value;
    PyObject *copy = vonk_py_copy(value);
    if (!copy && PyErr_ExceptionMatches(PyExc_Exception)) { /* only accumulators must be fit to pickle */
        PyErr_Clear();
        return value;
    }
    Py_DECREF(value);
    return copy;
}

static bool take_record(vonk_py_totals *self, vonk_py_sink *keys, PyObject *record) {
    PyObject *pair[2];
    if (!vonk_py_unpack(record, pair)) return false;
    vonk_py_cell *value = &self->values[keys->count];
    *value = vonk_py_cell_of(&self->combiner.add, pair[1]);
    bool taken = vonk_py_sink_add(keys, pair[0]);
    Py_DECREF(pair[0]);
    if (!taken || value->kind != VONK_PY_OBJECT || (value->object = own(value->object, &self->urgent))) return taken;
    value->kind = VONK_PY_NONE;
    return false;
}

/* Finds the key of each spelling that has none yet. */
static bool match_spellings(vonk_py_totals *self) {
    const vonk_str *spellings = (const vonk_str *)self->spellings.rows.at;
    size_t count = self->spellings.count;
    if (!vonk_task_reserve(self->task, &self->key_ids, count * sizeof(uint32_t))) return vonk_py_unwind();
    vonk_py_sink *stamped = &self->stamped;
    for (size_t done; (done = self->key_ids.len / sizeof(uint32_t)) < count;) {
        vonk_batch batch;
        vonk_py_sink_clear(stamped);
        while (done + stamped->count < count && !vonk_py_sink_is_full(stamped, VONK_BATCH_ROWS))
            if (!vonk_py_sink_put_encoded(stamped, VONK_PY_TO_KEYS, spellings[done + stamped->count])) return false;
        if (!vonk_py_sink_finish(stamped, 1, &batch)) return false;
        if (!vonk_table_insert_all(&self->keys, batch, (uint32_t *)self->key_ids.at + done)) return vonk_py_unwind();
        self->key_ids.len += batch.count * sizeof(uint32_t);
    }
    return true;
}

/* The cells, and then the objects that they hold, so that the cache misses overlap. */
static void prefetch_totals(const vonk_py_totals *self, const uint32_t *ids, size_t count) {
    const vonk_py_cell *totals = totals_of(self);
    size_t known = count_of(self);
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&totals[ids[i]], 1);
    for (size_t i = 0; !self->combiner.add.operation && i < count; i++)
        if (ids[i] < known && totals[ids[i]].kind == VONK_PY_OBJECT) __builtin_prefetch(totals[ids[i]].object, 1);
}

static bool add_batch(vonk_py_totals *self, vonk_py_sink *keys) {
    vonk_batch batch;
    vonk_inserted found;
    if (!vonk_py_sink_finish(keys, 1, &batch)) return false;
    if (!vonk_table_insert(&self->spellings, batch, &found) ||
        !vonk_task_reserve(self->task, &self->totals, self->spellings.count * sizeof(vonk_py_cell)))
        return vonk_py_unwind();
    if (keys->bytes.ambiguous || self->keys.count) {
        if (!match_spellings(self)) return false;
        for (size_t i = 0; i < batch.count; i++) found.ids[i] = ((const uint32_t *)self->key_ids.at)[found.ids[i]];
    }
    prefetch_totals(self, found.ids, batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        vonk_py_cell *total = &totals_of(self)[found.ids[i]], *value = &self->values[i];
        if (found.ids[i] < count_of(self)) {
            if (!vonk_py_reduce(&self->combiner.add, total, value)) return false;
            continue;
        }
        if (!vonk_py_combiner_start(&self->combiner, value)) return false;
        *total = *value;
        self->totals.len += sizeof *value;
        value->kind = VONK_PY_NONE;
    }
    self->records += batch.count;
    self->latest = found.ids[batch.count - 1];
    return true;
}

/* ---- Sizing ---- */

static bool add_size(const vonk_py_cell *total, vonk_py_out *scratch, size_t *bytes) {
    if (total->kind != VONK_PY_OBJECT) return true;
    scratch->len = 0;
    if (!vonk_py_encode(scratch, total->object)) return false;
    vonk_str encoded = vonk_py_written(scratch);
    *bytes += OBJECT_BYTES + scratch->len * (vonk_py_has_items(vonk_py_read_head(&encoded).kind) ? NESTED_FACTOR : 1);
    return true;
}

static size_t bytes_of(const vonk_py_totals *self) {
    return vonk_table_bytes(&self->spellings) + vonk_table_bytes(&self->keys) + self->key_ids.len + self->totals.len +
           self->object_bytes;
}

/* Some accumulators stand for all. The latest record's is counted on its own, as it may be a giant among them. The next
 * sample comes when the records have doubled, or half of the room that is left may be gone. */
static bool sample(vonk_py_totals *self, vonk_py_out *scratch) {
    size_t count = count_of(self), samples = vonk_min(count, SAMPLES), sum = 0, latest = 0;
    for (size_t i = 0; i < samples; i++)
        if (!add_size(&totals_of(self)[(2 * i + 1) * count / (2 * samples)], scratch, &sum)) return false;
    if (count > samples && !add_size(&totals_of(self)[self->latest], scratch, &latest)) return false;
    self->object_bytes = sum / vonk_max(samples, 1) * count + latest;
    size_t limit = self->task->working_bytes, room = limit - vonk_min(bytes_of(self), limit);
    size_t affordable = room / 2 / (self->object_bytes / vonk_max(self->records, 1) + 1);
    self->next_sample = self->records + vonk_clamp(affordable, self->records / 8 + 1, self->records);
    return true;
}

static bool fill(vonk_py_totals *self, vonk_py_stream *input, vonk_py_sink *keys) {
    while (!self->ended && (!self->records || bytes_of(self) < self->task->working_bytes)) {
        size_t most = vonk_min(self->task->batch_rows, self->next_sample - self->records);
        keys->bytes.ambiguous = self->urgent = false;
        for (PyObject *record; !self->urgent && !vonk_py_sink_is_full(keys, most);) {
            self->ended = !(record = vonk_py_stream_next(input));
            if (self->ended) break;
            if (!take_record(self, keys, record)) return false;
        }
        if (PyErr_Occurred() || (keys->count && !add_batch(self, keys))) return false;
        if (self->records == self->next_sample && !sample(self, &keys->bytes)) return false;
        vonk_py_sink_clear(keys);
    }
    return true;
}

/* ---- Giving out ---- */

static void empty(vonk_py_totals *self) {
    vonk_table_clear(&self->spellings, SIZE_MAX / 16);
    vonk_table_clear(&self->keys, SIZE_MAX / 16);
    self->key_ids.len = self->totals.len = self->given = self->records = self->object_bytes = 0;
    self->next_sample = 1;
}

bool vonk_py_totals_next(vonk_py_totals *self, vonk_py_stream *input, vonk_py_sink *sink, size_t most) {
    if (self->given == count_of(self)) {
        if (self->ended) return true;
        empty(self);
        if (!fill(self, input, sink)) return false;
    }
    const vonk_str *keys = (const vonk_str *)(self->keys.count ? &self->keys : &self->spellings)->rows.at;
    for (; self->given < count_of(self) && !vonk_py_sink_is_full(sink, 2 * most); self->given++) {
        vonk_py_cell *total = &totals_of(self)[self->given];
        if (!vonk_py_sink_put_encoded(sink, VONK_PY_TO_KEYS, keys[self->given]) ||
            !vonk_py_cell_encode(&sink->bytes, total))
            return false;
        vonk_py_sink_cut(sink);
        vonk_py_cell_clear(total);
    }
    return true;
}
