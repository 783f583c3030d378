/* Nodes, shuffles and actions. A node's first mention only queues it, so a long chain needs no recursion. */
#include "base/util.h"
#include "graph/wire_parts.h"
#include "io/output.h"

/* Inline data this small goes along with the stage: a task's request for its partition would be longer. */
enum { SMALL_INLINE_BYTES = 16 << 10, SMALL_PARTITION_BYTES = 32 };

/* Returns the part, which a reader has yet to fill in if *is_new. */
static void *mention(vonk_parcel *parcel, vonk_part_kind kind, const void *part, size_t bytes, bool *is_new) {
    size_t place = 0;
    *is_new = vonk_pass_mention(parcel, kind, &part, &place);
    return *is_new ? parcel->parts[kind].at[place] = vonk_parcel_room(parcel, part, 1, bytes) : (void *)part;
}

static vonk_node *mention_node(vonk_parcel *parcel, const vonk_node *node) {
    bool is_new = false;
    return mention(parcel, VONK_PART_NODE, node, sizeof *node, &is_new);
}

static void pass_partitioning(vonk_parcel *parcel, vonk_partitioning *partitioning) {
    VONK_PASS(&parcel->wire, partitioning->placement, VONK_PLACE_DEAL);
    VONK_PASS(&parcel->wire, partitioning->count, VONK_MAX_PARTITIONS);
    VONK_PASS_ANY(&parcel->wire, partitioning->bounds_id);
    vonk_pass_function(parcel, &partitioning->function);
}

static void pass_combiner(vonk_parcel *parcel, vonk_combiner *combiner) {
    vonk_pass_function(parcel, &combiner->create);
    vonk_pass_function(parcel, &combiner->add);
    vonk_pass_function(parcel, &combiner->merge);
    vonk_pass_encoded(parcel, &combiner->zero);
}

static vonk_shuffle *pass_shuffle(vonk_parcel *parcel, const vonk_shuffle *written) {
    bool is_new = false;
    vonk_shuffle *shuffle = mention(parcel, VONK_PART_SHUFFLE, written, sizeof *shuffle, &is_new);
    if (!shuffle || !is_new) return shuffle;
    vonk_wire *wire = &parcel->wire;
    VONK_PASS_ANY(wire, shuffle->id);
    vonk_pass_schema(parcel, &shuffle->schema);
    vonk_pass_schema(parcel, &shuffle->key);
    pass_partitioning(parcel, &shuffle->partitioning);
    VONK_PASS(wire, shuffle->fan_out, INT32_MAX);
    VONK_PASS(wire, shuffle->combines, 1);
    VONK_PASS(wire, shuffle->descending, 1);
    VONK_PASS(wire, shuffle->engine_pass, 1);
    pass_combiner(parcel, &shuffle->combiner);
    vonk_parcel_check(parcel, shuffle->schema && shuffle->fan_out);
    return shuffle;
}

static void pass_dep(vonk_parcel *parcel, const vonk_node *node, vonk_dep *dep) {
    vonk_wire *wire = &parcel->wire;
    VONK_PASS(wire, dep->kind, VONK_DEP_SHUFFLE);
    VONK_PASS(wire, dep->offset, VONK_MAX_PARTITIONS);
    VONK_PASS(wire, dep->divisor, VONK_MAX_PARTITIONS);
    vonk_node *parent = dep->kind == VONK_DEP_SHUFFLE ? NULL : mention_node(parcel, dep->parent);
    vonk_shuffle *shuffle = dep->kind == VONK_DEP_SHUFFLE ? pass_shuffle(parcel, dep->shuffle) : NULL;
    size_t count = dep->kind == VONK_DEP_PRUNED ? (size_t)node->partitions : 0;
    vonk_parcel_check(parcel, vonk_pass_count(wire, count) == count && (parent || shuffle));
    int32_t *picks = count ? vonk_parcel_room(parcel, dep->picks, count, sizeof *picks) : NULL;
    for (size_t i = 0; picks && i < count; i++) VONK_PASS(wire, picks[i], VONK_MAX_PARTITIONS);
    if (vonk_parcel_reads(parcel)) *dep = (vonk_dep){dep->kind, parent, shuffle, dep->offset, dep->divisor, picks};
}

/* Returns what it read, or else `input`. */
static vonk_input *pass_input(vonk_parcel *parcel, vonk_input *input) {
    if (!vonk_pass_number(&parcel->wire, input != NULL, 1)) return NULL;
    vonk_error cause;
    if (input)
        vonk_input_write(input, parcel->wire.out);
    else if (!(input = vonk_input_read(parcel->wire.in, &cause)))
        vonk_parcel_fail(parcel, &cause);
    return input;
}

static void pass_inline_data(vonk_parcel *parcel, vonk_node *node) {
    vonk_wire *wire = &parcel->wire;
    size_t count = (size_t)node->partitions;
    if (vonk_pass_number(wire, node->inline_data.len > vonk_max(SMALL_INLINE_BYTES, SMALL_PARTITION_BYTES * count),
                         1)) {
        if (wire->out) vonk_parcel_allocated(parcel, vonk_idmap_put(&parcel->withheld, (uint64_t)node->id, node));
        return;
    }
    vonk_pass_encoded(parcel, &node->inline_data);
    vonk_parcel_check(parcel, vonk_pass_count(wire, count) == count);
    size_t *ends = vonk_parcel_room(parcel, node->inline_ends, count + 1, sizeof *ends);
    for (size_t i = 0, end = 0; ends && i < count; i++) {
        end += vonk_pass_number(wire, ends[i] - end, node->inline_data.len - end);
        if (wire->in) ends[i] = end;
    }
    if (wire->in) node->inline_ends = ends;
}

static void pass_operator(vonk_parcel *parcel, vonk_node *node) {
    vonk_wire *wire = &parcel->wire;
    VONK_PASS(wire, node->op, VONK_OP_BOUND);
    vonk_pass_schema(parcel, &node->key);
    vonk_pass_function(parcel, &node->function);
    pass_combiner(parcel, &node->combiner);
    vonk_input *input = pass_input(parcel, node->input);
    if (wire->in) node->input = input;
    if (node->op == VONK_OP_INLINE) pass_inline_data(parcel, node);
    vonk_pass_encoded(parcel, &node->value);
    VONK_PASS_ANY(wire, node->number);
    VONK_PASS_ANY(wire, node->seed);
    uint64_t fraction = vonk_pass_number(wire, vonk_load_u64(&node->fraction), UINT64_MAX);
    if (wire->in) vonk_store_u64(&node->fraction, fraction);
    VONK_PASS(wire, node->descending, 1);
    VONK_PASS(wire, node->with_replacement, 1);
    VONK_PASS(wire, node->keeps[0], 1);
    VONK_PASS(wire, node->keeps[1], 1);

    size_t count = vonk_pass_count(wire, node->dep_count);
    vonk_dep *deps = count ? vonk_parcel_room(parcel, node->deps, count, sizeof *deps) : NULL;
    if (!deps) return;
    for (size_t i = 0; i < count; i++) pass_dep(parcel, node, &deps[i]);
    if (!wire->in) return;
    node->deps = deps;
    node->dep_count = count;
}

static void pass_node(vonk_parcel *parcel, vonk_node *node) {
    vonk_wire *wire = &parcel->wire;
    VONK_PASS_ANY(wire, node->id);
    vonk_pass_name(parcel, &node->site.name);
    vonk_pass_name(parcel, &node->site.file);
    VONK_PASS_ANY(wire, node->site.line);
    VONK_PASS(wire, node->partitions, VONK_MAX_PARTITIONS);
    VONK_PASS(wire, node->barrier, 1);
    VONK_PASS(wire, node->keep, VONK_KEEP_ON_DISK);
    pass_partitioning(parcel, &node->partitioning);
    VONK_PASS_ANY(wire, node->bytes_hint);
    VONK_PASS(wire, node->depth, INT32_MAX);
    VONK_PASS(wire, node->ordered_fan_out, VONK_MAX_PARTITIONS);
    vonk_pass_schema(parcel, &node->schema);
    vonk_parcel_check(parcel, node->schema);
    vonk_input *checkpoint = pass_input(parcel, node->checkpoint);
    if (wire->in) node->checkpoint = checkpoint;
    if (!checkpoint) pass_operator(parcel, node);
}

static void pass_output(vonk_parcel *parcel, vonk_action *action) {
    if (!vonk_pass_number(&parcel->wire, action->output != NULL, 1)) return;
    vonk_error cause;
    if (action->output)
        vonk_output_write(action->output, parcel->wire.out);
    else if (!(action->output = parcel->output = vonk_output_read(parcel->wire.in, &cause)))
        vonk_parcel_fail(parcel, &cause);
}

static vonk_action *pass_action(vonk_parcel *parcel, const vonk_action *written) {
    vonk_action *action = vonk_parcel_room(parcel, written, 1, sizeof *action);
    if (!action) return NULL;
    vonk_wire *wire = &parcel->wire;
    VONK_PASS(wire, action->kind, VONK_ACTION_WRITE_CUSTOM);
    vonk_pass_function(parcel, &action->function);
    vonk_pass_schema(parcel, &action->accumulator);
    vonk_pass_encoded(parcel, &action->zero);
    VONK_PASS_ANY(wire, action->limit);
    VONK_PASS_ANY(wire, action->most_result_bytes);
    pass_output(parcel, action);
    uintptr_t write_task = (uintptr_t)action->write_task;
    vonk_pass_address(parcel, &write_task, 1, "an output format's write_task");
    if (wire->in) action->write_task = (__typeof__(action->write_task))write_task;
    return action;
}

/* A parent is older than its child, so there is no cycle. */
static bool has_sound_deps(const vonk_node *node) {
    for (size_t i = 0; i < node->dep_count; i++)
        if (node->deps[i].parent && node->deps[i].parent->id >= node->id) return false;
    return true;
}

void vonk_pass_stage(vonk_parcel *parcel, vonk_stage_plan *plan) {
    vonk_node *last = mention_node(parcel, plan->node);
    vonk_shuffle *shuffle = pass_shuffle(parcel, plan->shuffle);
    *plan = (vonk_stage_plan){last, shuffle, shuffle ? NULL : pass_action(parcel, plan->action)};
    __typeof__(parcel->parts[0]) *nodes = &parcel->parts[VONK_PART_NODE];
    for (size_t i = 0; i < nodes->len && !vonk_parcel_failed(parcel); i++) pass_node(parcel, nodes->at[i]);
    if (!vonk_parcel_reads(parcel) || !vonk_parcel_check(parcel, last)) return;
    for (size_t i = 0; i < nodes->len && !vonk_parcel_failed(parcel); i++)
        vonk_parcel_check(parcel, has_sound_deps(nodes->at[i]));
    if (shuffle) shuffle->parent = last;
}
