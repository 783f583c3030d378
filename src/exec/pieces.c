#include "exec/pieces.h"

#include "exec/sampler.h"
#include "exec/table.h"
#include "exec/writer.h"

/* Pieces are merged up to the first size, and a split aims at the second: both fit the processor's own cache. */
#define MERGED_BYTES (128 * VONK_KIB)
#define AIMED_BYTES (512 * VONK_KIB)

typedef struct vonk_pieces_level {
    struct vonk_pieces_level *outer;
    size_t depth, fan_out;
    size_t split_cost; /* of the piece that was split to make this level */
    size_t
        held_bytes; /* what the kernel needed for the last step here, or for all that it was split into; 0 if unknown */
    vonk_stash inputs[];
} level;

size_t vonk_piece_cost(vonk_piece piece) {
    size_t decoded = piece.schema->dense ? 0 : piece.schema->type.size;
    return piece.bytes + piece.rows * (decoded + VONK_TABLE_BYTES_PER_KEY);
}

bool vonk_piece_fits(const vonk_task *task, size_t cost) { return cost <= task->working_bytes * 3 / 4; }

static size_t fan_out_for(const vonk_task *task, size_t cost) {
    size_t wanted = vonk_pow2_ceil(cost / vonk_min(AIMED_BYTES, task->working_bytes / 4));
    return vonk_min(wanted, vonk_pow2_floor(vonk_most_streams(task->working_bytes)));
}

static size_t input_count(const vonk_pieces *pieces) { return pieces->op->node->dep_count; }

static level *new_level(vonk_pieces *pieces) {
    level *made = calloc(1, sizeof *made + input_count(pieces) * sizeof(vonk_stash));
    vonk_task_allocated(pieces->op->task, made);
    return made;
}

static void pop_level(vonk_pieces *pieces) {
    level *done = pieces->level;
    pieces->level = done->outer;
    for (size_t i = 0; i < input_count(pieces); i++) vonk_stash_free(&done->inputs[i]);
    free(done);
}

bool vonk_pieces_init(vonk_pieces *pieces, vonk_op *op, vonk_holding holding) {
    *pieces = (vonk_pieces){.op = op, .holding = holding};
    pieces->at = calloc(input_count(pieces), sizeof *pieces->at);
    if (!vonk_task_allocated(op->task, pieces->at) || !(pieces->level = new_level(pieces))) return false;
    /* Narrow inputs are divided as the shuffled ones are. */
    size_t expected = op->node->bytes_hint / (size_t)op->node->partitions * 2;
    pieces->level->fan_out =
        holding == VONK_HOLD_IN_ORDER || vonk_piece_fits(op->task, expected) ? 1 : fan_out_for(op->task, expected);
    for (size_t i = 0; i < input_count(pieces); i++)
        if (op->node->deps[i].shuffle) pieces->level->fan_out = (size_t)op->node->deps[i].shuffle->fan_out;
    return true;
}

void vonk_pieces_free(vonk_pieces *pieces) {
    while (pieces->level) pop_level(pieces);
    free(pieces->at);
}

static vonk_router local_router(const vonk_pieces *pieces, vonk_placement placement, size_t fan_out) {
    return vonk_router_for(pieces->op, pieces->op->node->key, (vonk_partitioning){.placement = placement, .count = 1},
                           fan_out);
}

/* Closes the input. */
static void set_aside(vonk_op *input, const vonk_schema *schema, vonk_router *router, vonk_stash *stash) {
    vonk_write_routed(input, NULL, router, &stash->segments, NULL);
    vonk_op_close(input);
    vonk_stash_index(router->op->task, stash, schema, router->fan_out);
}

vonk_piece vonk_pieces_gather(vonk_pieces *pieces, size_t input) {
    const vonk_dep *dep = &pieces->op->node->deps[input];
    vonk_stash *stash = &pieces->level->inputs[input];
    if (stash->rest.schema) return stash->rest;
    stash->rest.schema = vonk_dep_schema(dep);
    if (dep->shuffle) {
        vonk_stash_fetch(pieces->op, dep, stash);
    } else {
        vonk_router router = local_router(pieces, VONK_PLACE_HASH, pieces->level->fan_out);
        const vonk_partitioning *placed = &dep->parent->partitioning;
        if (placed->placement == VONK_PLACE_HASH) router.one_of = (size_t)placed->count;
        set_aside(vonk_op_open_dep(pieces->op, input), stash->rest.schema, &router, stash);
        vonk_router_free(&router);
    }
    return stash->rest;
}

static size_t cost_of_step(const vonk_pieces *pieces) {
    size_t sum = 0, least = SIZE_MAX, last = 0;
    for (size_t i = 0; i < input_count(pieces); i++) {
        last = vonk_piece_cost(pieces->at[i]);
        sum += last;
        least = vonk_min(least, last);
    }
    return pieces->holding == VONK_HOLD_SMALLER ? least : pieces->holding == VONK_HOLD_LAST ? last : sum;
}

/* The lowest sub-partition that is left in any input, or SIZE_MAX. */
static size_t next_sub(const vonk_pieces *pieces) {
    size_t sub = SIZE_MAX;
    for (size_t i = 0; i < input_count(pieces); i++) {
        const vonk_piece *rest = &pieces->level->inputs[i].rest;
        if (rest->count) sub = vonk_min(sub, rest->slices->entry.sub);
    }
    return sub;
}

/* Moves the slices of `sub` from what is left to the current step, or with `direction` -1 back again. */
static void move_sub(vonk_pieces *pieces, size_t sub, int direction) {
    for (size_t i = 0; i < input_count(pieces); i++) {
        vonk_piece *rest = &pieces->level->inputs[i].rest, *piece = &pieces->at[i];
        while (direction > 0 ? rest->count : piece->count) {
            vonk_segment_entry entry = rest->slices[direction > 0 ? 0 : -1].entry;
            if (entry.sub != sub) break;
            rest->slices += direction;
            rest->count -= (size_t)direction;
            piece->count += (size_t)direction;
            piece->bytes += (size_t)direction * entry.bytes;
            piece->rows += (size_t)direction * entry.rows;
        }
    }
}

static void take_step(vonk_pieces *pieces, size_t sub) {
    size_t merged_bytes = vonk_min(MERGED_BYTES, pieces->op->task->working_bytes / 2);
    for (size_t i = 0; i < input_count(pieces); i++) {
        const vonk_piece *rest = &pieces->level->inputs[i].rest;
        pieces->at[i] = (vonk_piece){.schema = rest->schema, .slices = rest->slices};
    }
    move_sub(pieces, sub, 1);
    pieces->one_key = pieces->holding == VONK_HOLD_IN_ORDER && pieces->level->depth && sub % 2;
    while (cost_of_step(pieces) < merged_bytes && (sub = next_sub(pieces)) != SIZE_MAX) {
        move_sub(pieces, sub, 1);
        if (cost_of_step(pieces) > merged_bytes) {
            move_sub(pieces, sub, -1);
            break;
        }
        pieces->one_key = false;
    }
}

/* No hash divides one key. So stop once a split has left nearly all in one piece, and what else is in it must be
 * little. */
static bool worth_splitting(const vonk_pieces *pieces, size_t cost) {
    const vonk_task *task = pieces->op->task;
    const level *in = pieces->level;
    if (vonk_piece_fits(task, cost) || pieces->one_key) return false;
    if (in->held_bytes && vonk_piece_fits(task, 2 * in->held_bytes)) return false;
    if (!in->depth || pieces->holding == VONK_HOLD_IN_ORDER) return true;
    return cost < in->split_cost / 5 * 4 || !vonk_piece_fits(task, 2 * (in->split_cost - cost) / in->fan_out);
}

/* Keys equal to a bound get a range of their own, so every other range is smaller than the piece. */
static vonk_router range_router(vonk_pieces *pieces, size_t ranges) {
    vonk_op *op = pieces->op;
    vonk_router router = local_router(pieces, VONK_PLACE_RANGE, 2 * ranges);
    vonk_resident samples = vonk_resident_for(op->task, router.key);
    router.descending = op->node->descending;
    router.marks_equal = true;
    vonk_sample_keys(vonk_open_piece(op->task, pieces->at[0], op->partition), ranges * VONK_SAMPLES_PER_RANGE / 4,
                     &samples);
    /* More bounds than samples would only repeat them, and a piece of few records has huge keys. */
    ranges = vonk_min(ranges, vonk_resident_rows(&samples).count + 1);
    vonk_choose_bounds(vonk_resident_rows(&samples), 0, router.descending, ranges, &router.bounds);
    vonk_resident_free(&samples);
    vonk_router_take_bounds(&router);
    return router;
}

static void split_step(vonk_pieces *pieces, size_t cost) {
    vonk_op *op = pieces->op;
    size_t fan_out = fan_out_for(op->task, cost);
    level *inner = new_level(pieces);
    if (!inner) return;
    vonk_router router = pieces->holding == VONK_HOLD_IN_ORDER ? range_router(pieces, fan_out)
                                                               : local_router(pieces, VONK_PLACE_HASH, fan_out);
    router.salt = inner->depth = pieces->level->depth + 1;
    inner->fan_out = router.fan_out;
    inner->split_cost = cost;
    for (size_t i = 0; i < input_count(pieces); i++)
        set_aside(vonk_open_piece(op->task, pieces->at[i], op->partition), pieces->at[i].schema, &router,
                  &inner->inputs[i]);
    vonk_router_free(&router);
    if (next_sub(pieces) == SIZE_MAX) pop_level(pieces);
    inner->outer = pieces->level;
    pieces->level = inner;
}

void vonk_pieces_held(vonk_pieces *pieces, size_t bytes) {
    for (level *in = pieces->level; in; in = in->outer) in->held_bytes += bytes;
}

bool vonk_pieces_next(vonk_pieces *pieces) {
    for (size_t i = 0; pieces->level && i < input_count(pieces); i++) vonk_pieces_gather(pieces, i);
    while (pieces->level && vonk_task_alive(pieces->op->task)) {
        size_t sub = next_sub(pieces);
        if (sub == SIZE_MAX) {
            pop_level(pieces);
            continue;
        }
        take_step(pieces, sub);
        size_t cost = cost_of_step(pieces);
        bool splits = worth_splitting(pieces, cost);
        pieces->level->held_bytes = 0;
        if (!splits) return true;
        split_step(pieces, cost);
    }
    return false;
}
