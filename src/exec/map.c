/* map, mapValues and filter: at most one record out for each record in. */
#include "exec/operators.h"
#include "record/move.h"

typedef struct {
    vonk_op op;
    vonk_batch pending;
    vonk_buffer out;
    vonk_arena scratch;
    size_t pace;
} map_op;

static size_t apply(map_op *map, vonk_batch in) {
    const vonk_node *node = map->op.node;
    size_t size = node->schema->type.size;
    vonk_call call = {.in = in.at, .in_step = in.step, .count = in.count, .out = map->out.at, .out_step = size};
    if (node->op == VONK_OP_MAP_VALUES) {
        vonk_gather(call.out, size, in, NULL, vonk_schema_field(node->schema, 0)->type.size);
        call.in += vonk_value_offset(map->op.input->schema);
        call.out += vonk_value_offset(node->schema);
    }
    return vonk_op_call(&map->op, &node->function, &call, &map->scratch);
}

static bool next(vonk_op *op, vonk_batch *batch) {
    map_op *map = (map_op *)op;
    size_t size = op->schema->type.size, count = 0;
    while (!count) {
        vonk_batch in;
        map->pace = vonk_next_pace(map->pace, vonk_batch_rows(op->task, op->schema), &map->scratch);
        vonk_arena_reset(&map->scratch);
        if (!vonk_op_take(op->input, &map->pending, map->pace, &in)) return false;
        if (!vonk_task_reserve(op->task, &map->out, in.count * size)) return false;
        count = apply(map, in);
    }
    *batch = (vonk_batch){map->out.at, size, count};
    return true;
}

static void close_map(vonk_op *op) {
    vonk_buffer_free(&((map_op *)op)->out);
    vonk_arena_free(&((map_op *)op)->scratch);
}

vonk_op *vonk_open_map(vonk_task *task, const vonk_node *node, int32_t partition) {
    static const vonk_op_class class = {next, close_map, NULL};
    map_op *map = vonk_op_for(task, &class, sizeof *map, node, partition);
    if (map) map->scratch.memory = task->memory;
    return vonk_op_attach((vonk_op *)map);
}
