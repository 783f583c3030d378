/* flatMap, flatMapValues and mapPartitions: functions that emit any number of records. */
#include "exec/lent_rows.h"
#include "exec/operators.h"
#include "record/codec.h"
#include "record/move.h"

typedef struct vonk_emitter {
    vonk_op op;
    const vonk_schema *emitted; /* the node's records, or for flatMapValues their values */
    vonk_buffer out;
    vonk_arena scratch;
    vonk_batch pending, ready;
    size_t pace;

    vonk_buffer pairs; /* flatMapValues */

    vonk_lent_rows *rows; /* mapPartitions */
    void *state;
    vonk_arena copies;
    bool finished;
} emitter;

static vonk_room_ room_after(const emitter *self, size_t used_bytes) {
    size_t size = self->emitted->type.size;
    return (vonk_room_){self->out.at + used_bytes, self->out.at + self->out.capacity / size * size};
}

vonk_room_ vonk_emitter_grow_(emitter *self) {
    size_t used = (size_t)(room_after(self, 0).end - self->out.at);
    self->out.len = used;
    /* After a failure the output is dropped, so the function may as well write over it. */
    if (!vonk_task_alive(self->op.task) || !vonk_task_reserve(self->op.task, &self->out, 2 * used)) used = 0;
    self->out.len = 0;
    return room_after(self, used);
}

void vonk_emitter_own_(emitter *self, void *record) {
    vonk_task *task = self->op.task;
    if (!vonk_task_failed(task)) vonk_own(self->emitted, record, 0, 1, &self->copies, task->error);
}

/* Forgets the last call's output, and makes room for the next one's. */
static bool start_call(emitter *self, vonk_sink_ *sink, size_t records) {
    size_t bytes = records * self->emitted->type.size;
    if (self->out.capacity > bytes + VONK_MIB) vonk_buffer_free(&self->out);
    vonk_arena_reset(&self->scratch);
    vonk_arena_reset(&self->copies);
    if (!vonk_task_alive(self->op.task) || !vonk_task_reserve(self->op.task, &self->out, bytes)) return false;
    *sink = (vonk_sink_){room_after(self, 0), self, false};
    return true;
}

static size_t emitted_count(const emitter *self, const vonk_sink_ *sink) {
    return (size_t)(sink->room.at - self->out.at) / self->emitted->type.size;
}

/* Gives each emitted value the key of the record that it came from. */
__attribute__((noinline)) static void emit_values(emitter *self, vonk_call *call) {
    const vonk_schema *pair = self->op.schema;
    const char *starts[VONK_BATCH_ROWS];
    uintptr_t first = (uintptr_t)self->out.at; /* the last call may move the output */
    call->in += vonk_value_offset(self->op.input->schema);
    call->starts = starts;
    vonk_batch read =
        vonk_batch_take(&self->pending, vonk_op_call(&self->op, &self->op.node->function, call, &self->scratch));
    vonk_batch values = {self->out.at, self->emitted->type.size, emitted_count(self, call->sink)};
    size_t size = pair->type.size, key_bytes = vonk_schema_field(pair, 0)->type.size;
    call->starts = NULL;
    if (!vonk_task_reserve(self->op.task, &self->pairs, values.count * size)) return;
    for (size_t i = 0, done = 0; i < read.count; i++) {
        size_t end = i + 1 < read.count ? (uintptr_t)starts[i + 1] - first : values.count * values.step;
        for (; done * values.step < end; done++)
            vonk_copy(self->pairs.at + done * size, vonk_batch_row(&read, i), key_bytes);
    }
    vonk_gather(self->pairs.at + vonk_value_offset(pair), size, values, NULL, values.step);
    self->ready = (vonk_batch){self->pairs.at, size, values.count};
}

static bool call_flat_map(emitter *self) {
    vonk_op *op = &self->op;
    size_t most = vonk_batch_rows(op->task, op->schema), size = self->emitted->type.size;
    self->pace = vonk_next_pace(self->pace, op->task->batch_rows, &self->scratch);
    size_t room = vonk_min(most, 16 * self->pace), enough = room - room / 4; /* so the last record rarely overflows */
    vonk_sink_ sink;
    if (!self->pending.count && !vonk_op_next(op->input, &self->pending)) return false;
    if (!start_call(self, &sink, room)) return false;
    vonk_call call = {.in = self->pending.at,
                      .in_step = self->pending.step,
                      .count = vonk_min(self->pending.count, self->pace),
                      .sink = &sink,
                      .full = self->out.at + enough * size};
    if (op->node->op == VONK_OP_FLAT_MAP_VALUES) {
        emit_values(self, &call);
    } else {
        vonk_batch_take(&self->pending, vonk_op_call(op, &op->node->function, &call, &self->scratch));
        self->ready = (vonk_batch){self->out.at, size, emitted_count(self, &sink)};
    }
    return true;
}

static bool call_partitions(emitter *self) {
    vonk_sink_ sink;
    if (self->finished || !start_call(self, &sink, 1)) return false;
    sink.copies = self->emitted->has_views;
    vonk_call call = {.sink = &sink, .state = self->state, .rows = &self->rows->rows};
    self->finished = !vonk_op_call(&self->op, &self->op.node->function, &call, &self->scratch);
    self->ready = (vonk_batch){self->out.at, self->emitted->type.size, emitted_count(self, &sink)};
    return true;
}

static bool next(vonk_op *op, vonk_batch *batch) {
    emitter *self = (emitter *)op;
    while (!self->ready.count)
        if (!(self->rows ? call_partitions(self) : call_flat_map(self))) return false;
    *batch = vonk_batch_take(&self->ready, op->task->batch_rows);
    return true;
}

static void close_emitter(vonk_op *op) {
    emitter *self = (emitter *)op;
    vonk_buffer_free(&self->out);
    vonk_buffer_free(&self->pairs);
    vonk_arena_free(&self->scratch);
    vonk_arena_free(&self->copies);
}

vonk_op *vonk_open_flat_map(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_emitter, NULL};
    emitter *self = vonk_op_for(task, &class, sizeof *self, node, partition);
    if (!self) return NULL;
    self->emitted = node->op == VONK_OP_FLAT_MAP_VALUES ? vonk_schema_field(node->schema, 1) : node->schema;
    self->scratch.memory = self->copies.memory = task->memory;
    return vonk_op_attach(&self->op);
}

vonk_op *vonk_open_partitions(vonk_task *task, const vonk_node *node, int32_t partition) {
    emitter *self = (emitter *)vonk_open_flat_map(task, node, partition);
    if (!self || !self->op.input) return (vonk_op *)self;
    /* The state outlives the operator, for the hooks that run when the task ends. */
    size_t state_bytes = node->function.code->state_bytes, most_alignment = 64;
    self->rows = vonk_task_alloc(task, &task->lasting, sizeof *self->rows + most_alignment + state_bytes);
    if (!self->rows) return &self->op;
    *self->rows = vonk_lend_rows(self->op.input);
    char *state = (char *)(self->rows + 1);
    self->state = memset(state + (-(uintptr_t)state & (most_alignment - 1)), 0, state_bytes);
    return &self->op;
}
