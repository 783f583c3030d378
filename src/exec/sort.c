/* The sort kernel, and the first records in order. Pieces come as ranges of keys, so there is nothing to merge. */
#include "exec/operators.h"
#include "exec/pieces.h"
#include "exec/resident.h"
#include "record/key.h"
#include "record/move.h"
#include "record/sorter.h"

typedef struct {
    vonk_op op;
    vonk_pieces pieces;
    vonk_op *one_key; /* a piece that needs no sorting */
    vonk_resident records;
    vonk_arena scratch;
    const uint32_t *order;
    size_t left; /* in `order` */
    vonk_buffer out;
} sort_op;

static bool sort_records(sort_op *self, const vonk_schema *key) {
    vonk_task *task = self->op.task;
    vonk_batch records = vonk_resident_rows(&self->records);
    vonk_ordered_keys keys;
    vonk_arena_reset(&self->scratch);
    if (vonk_task_failed(task) ||
        vonk_ordered_keys_of(key, self->op.node->descending, records, &self->scratch, &keys, task->error) ||
        !(self->order = vonk_sort(&keys, &self->scratch, task->error)))
        return false;
    self->left = records.count;
    return true;
}

static bool give_sorted(vonk_op *op, vonk_batch *batch) {
    sort_op *self = (sort_op *)op;
    size_t size = op->schema->type.size, count = vonk_min(self->left, vonk_batch_rows(op->task, op->schema));
    if (!count || !vonk_task_reserve(op->task, &self->out, count * size)) return false;
    vonk_gather(self->out.at, size, (vonk_batch){self->records.rows.at, size, count}, self->order, size);
    self->order += count;
    self->left -= count;
    *batch = (vonk_batch){self->out.at, size, count};
    return true;
}

static bool next_sorted(vonk_op *op, vonk_batch *batch) {
    sort_op *self = (sort_op *)op;
    while (!self->left) {
        if (vonk_op_next(self->one_key, batch)) return true;
        vonk_op_close(self->one_key);
        self->one_key = NULL;
        if (!vonk_pieces_next(&self->pieces)) return false;
        if (self->pieces.one_key)
            self->one_key = vonk_open_piece(op->task, *self->pieces.at, op->partition);
        else if (!vonk_resident_load(&self->records, *self->pieces.at) || !sort_records(self, op->node->key))
            return false;
    }
    return give_sorted(op, batch);
}

static void close_sort(vonk_op *op) {
    sort_op *self = (sort_op *)op;
    vonk_op_close(self->one_key);
    vonk_pieces_free(&self->pieces);
    vonk_resident_free(&self->records);
    vonk_arena_free(&self->scratch);
    vonk_buffer_free(&self->out);
}

static sort_op *open_sorting(vonk_task *task, const vonk_op_class *class, const vonk_node *node, int32_t partition) {
    sort_op *self = vonk_op_for(task, class, sizeof *self, node, partition);
    if (!self) return NULL;
    self->records = vonk_resident_for(task, node->schema);
    self->scratch.memory = task->memory;
    return self;
}

vonk_op *vonk_open_sort(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next_sorted, close_sort, NULL};
    sort_op *self = open_sorting(task, &class, node, partition);
    if (self) vonk_pieces_init(&self->pieces, &self->op, VONK_HOLD_IN_ORDER);
    return (vonk_op *)self;
}

/* Keeps only the first `wanted` records, in order. */
static void trim(sort_op *self, size_t wanted) {
    if (!sort_records(self, self->op.schema)) return;
    vonk_resident kept = vonk_resident_for(self->op.task, self->op.schema);
    vonk_resident_add(&kept, (vonk_batch){self->records.rows.at, self->op.schema->type.size, wanted}, self->order);
    vonk_resident_free(&self->records);
    self->records = kept;
}

/* Leaves in `picks` the records that their first field alone does not put behind `bar`, and returns how many. */
static size_t screen(const sort_op *self, vonk_batch batch, const char *bar, uint32_t *picks) {
    const vonk_schema *first = self->op.schema;
    while (vonk_schema_key(first) != first) first = vonk_schema_key(first);
    uint64_t words[VONK_BATCH_ROWS], last = 0, flip = self->op.node->descending ? UINT64_MAX : 0;
    if (first->has_rules || first->type.kind > VONK_KIND_STR) {
        memset(words, 0, batch.count * sizeof *words);
    } else if (first->type.kind == VONK_KIND_STR) {
        for (size_t i = 0; i < batch.count; i++)
            words[i] = vonk_str_word(*(const vonk_str *)vonk_batch_row(&batch, i), 0);
        last = vonk_str_word(*(const vonk_str *)bar, 0);
    } else {
        vonk_number_words(first->type.kind, batch, words, 1);
        last = vonk_number_word(first->type.kind, bar);
    }
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        picks[count] = (uint32_t)i;
        count += (words[i] ^ flip) <= (last ^ flip);
    }
    return count;
}

/* Once there are enough records, only those before the last of them are worth a copy. */
__attribute__((noinline)) static void add_contenders(sort_op *self, vonk_batch batch, size_t last) {
    uint32_t picks[VONK_BATCH_ROWS];
    const vonk_schema *schema = self->op.schema;
    const char *bar = self->records.rows.at + last * schema->type.size;
    size_t count = 0;
    for (size_t i = 0, screened = screen(self, batch, bar, picks); i < screened; i++) {
        int order = vonk_key_compare(schema, vonk_batch_row(&batch, picks[i]), bar);
        picks[count] = picks[i];
        count += self->op.node->descending ? order > 0 : order < 0;
    }
    vonk_resident_add(&self->records, (vonk_batch){batch.at, batch.step, count}, picks);
}

vonk_op *vonk_open_top(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {give_sorted, close_sort, NULL};
    sort_op *self = open_sorting(task, &class, node, partition);
    if (!self || node->number <= 0) return (vonk_op *)self;
    size_t wanted = vonk_min((size_t)node->number, INT32_MAX - VONK_BATCH_ROWS);
    bool trimmed = false;
    vonk_op_attach(&self->op);
    for (vonk_batch batch; vonk_op_next(self->op.input, &batch);) {
        if (trimmed)
            add_contenders(self, batch, wanted - 1);
        else
            vonk_resident_add(&self->records, batch, NULL);
        if (vonk_resident_rows(&self->records).count < 2 * wanted) continue;
        trim(self, wanted);
        trimmed = true;
    }
    if (sort_records(self, node->schema)) self->left = vonk_min(self->left, wanted);
    return &self->op;
}
