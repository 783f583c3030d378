/* The map side of a combining shuffle. While keys repeat, it combines in a table; while they do not, a table only
 * costs, so records pass straight on and it tries again later. It decides from the records alone, so a rerun writes the
 * same. */
#include "exec/combining.h"
#include "exec/operators.h"

enum {
    WINDOW_ROWS = 8192,
    FEWEST_JUDGED_KEYS = 16384, /* any input fills a new table with new keys at first */
    CHEAP_KEYS = 150000,        /* a table of so many stays in cache; with more, passing on is twice as fast */
    FIRST_REST = 16,            /* records passed on, for each one that a failed trial took */
};

typedef struct {
    vonk_op op;
    vonk_combining combining;
    vonk_batch pending, ready;
    bool flushed;
    size_t rows;                      /* since the table was last empty */
    size_t window_start, window_keys; /* its rows and keys when the window began */
    size_t judging_rows; /* decisions fall on exact counts, so that how the input is batched does not matter */
    size_t passing, rest;
} precombine_op;

static void flush(precombine_op *self, bool paid) {
    self->ready = vonk_table_rows(&self->combining.table);
    self->flushed = true;
    self->rest = paid ? 0 : vonk_clamp(self->rest * 2, FIRST_REST, 256);
    self->passing = self->rows * self->rest;
    self->rows = self->window_start = self->window_keys = 0;
}

static void judge(precombine_op *self) {
    size_t keys = self->combining.table.count, window = self->rows - self->window_start;
    if (vonk_combining_bytes(&self->combining) > self->op.task->working_bytes / 2) {
        flush(self, self->rows >= keys + keys / 2);
    } else if (window >= WINDOW_ROWS) {
        size_t hits = window - (keys - self->window_keys);
        self->window_start = self->rows;
        self->window_keys = keys;
        /* If keys come evenly, the share that hits is the share of all keys that the table has. */
        bool too_many_keys = keys >= FEWEST_JUDGED_KEYS && keys * window > hits * CHEAP_KEYS;
        if (too_many_keys && hits * 2 < window && self->rows < keys * 2) flush(self, false);
    }
}

static bool next(vonk_op *op, vonk_batch *batch) {
    precombine_op *self = (precombine_op *)op;
    while (!self->ready.count) {
        if (self->flushed) vonk_combining_clear(&self->combining, self->passing ? FEWEST_JUDGED_KEYS : SIZE_MAX);
        self->flushed = false;
        size_t allowed = self->passing ? self->passing : self->judging_rows - self->rows % self->judging_rows;
        if (!vonk_op_take(op->input, &self->pending, vonk_min(allowed, vonk_batch_rows(op->task, op->schema)), batch)) {
            flush(self, true);
            if (!self->ready.count) return false;
        } else if (self->passing) {
            self->passing -= batch->count;
            return vonk_combining_convert(&self->combining, batch);
        } else {
            if (!vonk_combining_add(&self->combining, *batch)) return false;
            self->rows += batch->count;
            if (self->rows % self->judging_rows == 0) judge(self);
        }
    }
    *batch = vonk_batch_take(&self->ready, op->task->batch_rows);
    return true;
}

static void close_precombine(vonk_op *op) { vonk_combining_free(&((precombine_op *)op)->combining); }

vonk_op *vonk_open_precombine(vonk_op *input, const vonk_shuffle *shuffle) {
    static const vonk_op_class class = {next, close_precombine, NULL};
    precombine_op *self =
        input ? vonk_op_new(input->task, &class, sizeof *self, shuffle->schema, input->partition) : NULL;
    if (!self) {
        vonk_op_close(input);
        return NULL;
    }
    self->op.input = input;
    self->judging_rows = vonk_clamp(input->task->working_bytes / 4096, 16, WINDOW_ROWS);
    vonk_combining_init(&self->combining, &self->op, shuffle->key, &shuffle->combiner, input->schema, false);
    return &self->op;
}
