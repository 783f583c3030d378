/* The join kernel. For each piece it holds the smaller side in a table, and streams the other past it. */
#include "exec/in_step.h"
#include "exec/operators.h"
#include "exec/pieces.h"
#include "exec/resident.h"
#include "exec/table.h"
#include "record/move.h"

typedef struct {
    vonk_op op;
    vonk_pieces pieces;
    bool started, last_step;
    vonk_in_step in_step[2]; /* used instead of the pieces, if open */
    size_t step_end;

    size_t held_side;
    vonk_resident held;
    vonk_table table;
    vonk_arena scratch;
    /* The held records of key `id` are order[ends[id - 1] .. ends[id]). Both are NULL if no key repeats. */
    uint32_t *ends, *order;
    uint32_t *held_ids;
    char *matched; /* for each key; NULL unless the held side keeps its unmatched records */
    size_t next_unmatched;

    vonk_op *streamed;
    vonk_batch probes;
    size_t next_probe, next_match; /* where to go on in `probes`, and among that record's matches */
    uint32_t ids[VONK_BATCH_ROWS];

    uint32_t probe_picks[VONK_BATCH_ROWS], held_picks[VONK_BATCH_ROWS];
    vonk_buffer out;
    vonk_table spellings; /* of a binding's keys that this step has given out */
} join_op;

static bool chain_repeats(join_op *self, size_t records) {
    size_t keys = self->table.count;
    uint32_t *starts = vonk_task_alloc(self->op.task, &self->scratch, (keys + 1 + records) * sizeof *starts);
    if (!starts) return false;
    self->ends = memset(starts, 0, (keys + 1) * sizeof *starts);
    self->order = starts + keys + 1;
    for (size_t i = 0; i < records; i++) starts[self->held_ids[i] + 1]++;
    for (size_t id = 1; id < keys; id++) starts[id] += starts[id - 1];
    for (size_t i = 0; i < records; i++) self->order[starts[self->held_ids[i]]++] = (uint32_t)i;
    return true;
}

/* Builds the table on the held records. */
static bool index_held(join_op *self) {
    vonk_task *task = self->op.task;
    vonk_batch records = vonk_resident_rows(&self->held);
    self->ends = self->order = NULL;
    self->matched = NULL;
    self->next_unmatched = 0;
    vonk_arena_reset(&self->scratch);
    vonk_table_clear(&self->table, records.count);
    vonk_table_clear(&self->spellings, records.count);
    self->held_ids = vonk_task_alloc(task, &self->scratch, records.count * sizeof *self->held_ids);
    if (!self->held_ids || !vonk_table_expect(&self->table, records.count) ||
        !vonk_table_insert_all(&self->table, records, self->held_ids))
        return false;
    if (self->op.node->keeps[self->held_side]) {
        if (!(self->matched = vonk_task_alloc(task, &self->scratch, self->table.count))) return false;
        memset(self->matched, false, self->table.count);
    }
    return self->table.count == records.count || chain_repeats(self, records.count);
}

static bool hold(join_op *self, size_t side, vonk_piece piece) {
    self->held_side = side;
    return vonk_resident_load(&self->held, piece) && index_held(self);
}

/* Whether the spellings of a side's unmatched keys are kept, so that all of it must fit. */
static bool spells_unmatched(const vonk_node *node) {
    return node->key->has_rules && (node->keeps[0] || node->keeps[1]);
}

/* Of two inputs that need no shuffle, the one to hold. */
static size_t lighter_side(const vonk_dep *deps) {
    return deps[0].parent->schema->has_views || !deps[1].parent->schema->has_views;
}

/* The usual round of a loop joins a cached group with a combine. The held side has one record for each key. */
static bool open_in_step(join_op *self) {
    const vonk_node *node = self->op.node;
    size_t fan_out = vonk_min(vonk_ordered_fan_out(&node->deps[0]), vonk_ordered_fan_out(&node->deps[1]));
    if (fan_out < 2 || (node->deps[0].shuffle && node->deps[1].shuffle)) return false;
    self->held_side = node->deps[0].shuffle ? 1 : node->deps[1].shuffle ? 0 : lighter_side(node->deps);
    self->held.schema = vonk_dep_schema(&node->deps[self->held_side]);
    for (size_t side = 0; side < 2; side++) self->in_step[side] = vonk_in_step_open(&self->op, side, fan_out);
    return true;
}

static bool hold_next_subs(join_op *self) {
    vonk_in_step *input = &self->in_step[self->held_side];
    vonk_resident_clear(&self->held);
    size_t sub = vonk_in_step_peek(input);
    for (vonk_batch batch; sub != SIZE_MAX && vonk_resident_rows(&self->held).count < self->op.task->batch_rows;
         sub = vonk_in_step_peek(input))
        while (vonk_in_step_take(input, sub + 1, &batch)) vonk_resident_add(&self->held, batch, NULL);
    self->step_end = sub;
    self->last_step = sub == SIZE_MAX;
    return vonk_resident_end(&self->held) && index_held(self);
}

/* An input that needs no shuffle is streamed as it is computed, if all of the other fits in memory. */
static bool stream_narrow_input(join_op *self) {
    const vonk_dep *deps = self->op.node->deps;
    if ((deps[0].shuffle && deps[1].shuffle) || spells_unmatched(self->op.node)) return false;
    size_t side = deps[0].shuffle ? 0 : deps[1].shuffle ? 1 : lighter_side(deps);
    vonk_piece all = vonk_pieces_gather(&self->pieces, side);
    if (!vonk_piece_fits(self->op.task, vonk_piece_cost(all))) return false;
    if (hold(self, side, all)) self->streamed = vonk_op_open_dep(&self->op, !side);
    return self->last_step = true;
}

static bool start_step(join_op *self) {
    vonk_op_close(self->streamed);
    self->streamed = NULL;
    bool first = !self->started;
    self->started = true;
    if (first && !open_in_step(self) && stream_narrow_input(self)) return self->streamed;
    if (self->last_step) return false;
    if (self->in_step->key) return hold_next_subs(self);
    if (!vonk_pieces_next(&self->pieces)) return false;
    const vonk_piece *pieces = self->pieces.at;
    size_t side = vonk_piece_cost(pieces[1]) <= vonk_piece_cost(pieces[0]);
    if (hold(self, side, pieces[side]))
        self->streamed = vonk_open_piece(self->op.task, pieces[!side], self->op.partition);
    return self->streamed;
}

/* The pairing functions fill the picks, and return how many. A held pick past the last record means no match. */
static size_t pair_unique(join_op *self, size_t most) {
    uint32_t absent = (uint32_t)self->table.count;
    bool keeps = self->op.node->keeps[!self->held_side];
    size_t count = 0, end = vonk_min(self->probes.count, self->next_probe + most);
    for (size_t i = self->next_probe; i < end; i++) {
        uint32_t id = self->ids[i];
        self->probe_picks[count] = (uint32_t)i;
        self->held_picks[count] = id < absent ? id : absent;
        count += (id < absent) | keeps;
    }
    self->next_probe = end;
    return count;
}

static size_t pair_repeated(join_op *self, size_t most) {
    size_t count = 0, i = self->next_probe, done = self->next_match;
    for (; i < self->probes.count && count < most; i++, done = 0) {
        uint32_t id = self->ids[i];
        if (id == VONK_NOT_FOUND) {
            self->probe_picks[count] = (uint32_t)i;
            self->held_picks[count] = (uint32_t)vonk_resident_rows(&self->held).count;
            count += self->op.node->keeps[!self->held_side];
            continue;
        }
        size_t first = (id ? self->ends[id - 1] : 0) + done, left = self->ends[id] - first,
               taken = vonk_min(left, most - count);
        for (size_t match = 0; match < taken; match++, count++) {
            self->probe_picks[count] = (uint32_t)i;
            self->held_picks[count] = self->order[first + match];
        }
        done += taken;
        if (taken < left) break;
    }
    self->next_probe = i;
    self->next_match = done;
    return count;
}

static size_t pick_unmatched(join_op *self, size_t most) {
    size_t count = 0, records = self->matched ? vonk_resident_rows(&self->held).count : 0;
    for (; self->next_unmatched < records && count < most; self->next_unmatched++) {
        self->held_picks[count] = (uint32_t)self->next_unmatched;
        count += !self->matched[self->held_ids[self->next_unmatched]];
    }
    return count;
}

/* Writes one side's values. Picks from `present` on mean that it has none; with no `picks` it never has. */
static void put_side(join_op *self, size_t side, vonk_batch from, const uint32_t *picks, size_t present) {
    const vonk_schema *out = self->op.schema, *values = vonk_schema_field(out, 1),
                      *field = vonk_schema_field(values, side);
    const vonk_schema *input = vonk_dep_schema(&self->op.node->deps[side]);
    char *to = self->out.at + vonk_value_offset(out) + vonk_schema_offset(values, side);
    size_t step = out->type.size;
    if (!picks) {
        for (size_t i = 0; i < from.count; i++) memset(to + i * step, 0, field->type.size);
        return;
    }
    if (self->op.node->keeps[!side]) {
        for (size_t i = 0; i < from.count; i++) to[i * step] = (char)(picks[i] < present);
        to += vonk_schema_offset(field, 0);
    }
    vonk_gather(to, step, vonk_batch_field(&from, vonk_value_offset(input)), picks, vonk_value_bytes(input));
}

/* A binding's equal keys can differ, as Python's 1 and 1.0 do. All of a key's records get its first spelling, the left
 * side's if it has one. */
__attribute__((noinline)) static bool spell_alike(join_op *self, vonk_batch out) {
    vonk_batch held = vonk_resident_rows(&self->held);
    size_t key_bytes = self->table.key->type.size;
    uint32_t ids[VONK_BATCH_ROWS];
    for (size_t i = 0; self->held_side == 0 && i < out.count; i++)
        if (self->held_picks[i] < held.count)
            vonk_copy(self->out.at + i * out.step, vonk_batch_row(&held, self->held_picks[i]), key_bytes);
    if (!vonk_table_insert_all(&self->spellings, out, ids)) return false;
    vonk_gather(self->out.at, out.step, (vonk_batch){self->spellings.rows.at, key_bytes, out.count}, ids, key_bytes);
    return true;
}

static bool put(join_op *self, size_t count, bool unmatched, vonk_batch *batch) {
    size_t step = self->op.schema->type.size;
    if (!vonk_task_reserve(self->op.task, &self->out, count * step)) return false;
    vonk_batch all = vonk_resident_rows(&self->held), held = {all.at, all.step, count};
    vonk_batch probes = {self->probes.at, self->probes.step, count};
    vonk_gather(self->out.at, step, unmatched ? held : probes, unmatched ? self->held_picks : self->probe_picks,
                self->table.key->type.size);
    put_side(self, self->held_side, held, self->held_picks, all.count);
    put_side(self, !self->held_side, probes, unmatched ? NULL : self->probe_picks, VONK_BATCH_ROWS);
    *batch = (vonk_batch){self->out.at, step, count};
    return !self->table.key->has_rules || spell_alike(self, *batch);
}

static bool probe_next_batch(join_op *self) {
    vonk_batch probes;
    if (self->in_step->key ? !vonk_in_step_take(&self->in_step[!self->held_side], self->step_end, &probes)
                           : !vonk_op_next(self->streamed, &probes))
        return false;
    self->probes = probes;
    self->next_probe = 0;
    vonk_table_find(&self->table, probes, self->ids);
    for (size_t i = 0; self->matched && i < probes.count; i++)
        if (self->ids[i] != VONK_NOT_FOUND) self->matched[self->ids[i]] = true;
    return true;
}

static bool next(vonk_op *op, vonk_batch *batch) {
    join_op *self = (join_op *)op;
    size_t most = vonk_batch_rows(op->task, op->schema);
    for (;;) {
        bool unmatched = self->next_probe == self->probes.count && !probe_next_batch(self);
        if (vonk_task_failed(op->task)) return false;
        size_t count = unmatched     ? pick_unmatched(self, most)
                       : self->order ? pair_repeated(self, most)
                                     : pair_unique(self, most);
        if (count) return put(self, count, unmatched, batch);
        if (unmatched && !start_step(self)) return false;
    }
}

static void close_join(vonk_op *op) {
    join_op *self = (join_op *)op;
    vonk_op_close(self->streamed);
    vonk_op_close(self->in_step[0].input);
    vonk_op_close(self->in_step[1].input);
    vonk_pieces_free(&self->pieces);
    vonk_resident_free(&self->held);
    vonk_table_free(&self->table);
    vonk_table_free(&self->spellings);
    vonk_arena_free(&self->scratch);
    vonk_buffer_free(&self->out);
}

vonk_op *vonk_open_join(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_join, NULL};
    join_op *self = vonk_op_for(task, &class, sizeof *self, node, partition);
    if (!self) return NULL;
    self->held = vonk_resident_for(task, vonk_dep_schema(node->deps));
    self->table = vonk_table_for(task, node->key, 0, false);
    self->spellings = vonk_table_for(task, node->key, 0, true);
    self->scratch.memory = task->memory;
    vonk_pieces_init(&self->pieces, &self->op, spells_unmatched(node) ? VONK_HOLD_ALL : VONK_HOLD_SMALLER);
    return &self->op;
}
