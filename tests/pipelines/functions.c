#include "functions.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

static uint64_t salted_digest(const function *f, const void *in) {
    uint64_t digest = digest_of(f->in, in);
    return vonk_mix(digest ^ f->env.salts.at[digest % f->env.salts.len]);
}

size_t copies_of(const function *f, const void *in) {
    uint64_t digest = salted_digest(f, in);
    return digest % 4001 == 0 ? 3000 : digest % 3; /* now and then, more than a batch */
}

void remake_record(const function *f, const void *in, size_t copy, void *out) {
    uint64_t seed = vonk_mix(salted_digest(f, in) + copy);
    uint64_t key = f->env.skewed && seed >> 63 ? 0 : seed % f->env.keys;
    if (f->out->kind == VONK_KIND_RECORD) make_value(f->out, out, seed, seed >> 32);
    make_value(key_type(f->out), out, key, seed >> 40);
}

static int compare_items(const void *a, const void *b, void *type) { return compare_values(type, a, b); }

static void sort_list(const vonk_type *type, const void *in, void *out) {
    const vonk_type *item = field_type(type, 0);
    vonk_str list = items_of(type, in);
    char *sorted = scratch(list.len * item->size);
    if (list.len) memcpy(sorted, list.at, list.len * item->size);
    qsort_r(sorted, list.len, item->size, compare_items, (void *)item);
    *(vonk_str *)out = (vonk_str){sorted, list.len};
}

void map_record(mapping how, const function *f, const void *in, void *out) {
    switch (how) {
    case REMAKE: remake_record(f, in, 0, out); break;
    case SWAP:
        for (size_t i = 0; i < 2; i++) set_field(f->out, out, 1 - i, field_of(f->in, in, i));
        break;
    case SORT_LISTS:
        if (f->in->kind == VONK_KIND_LIST) sort_list(f->in, in, out);
        for (size_t i = 0; f->in->kind == VONK_KIND_RECORD && i < f->in->count; i++)
            sort_list(field_type(f->in, i), field_of(f->in, in, i), (char *)field_of(f->out, out, i));
        break;
    case TALLY:
        *(uint64_t *)out = digest_of(f->in, in);
        set_option(field_type(f->out, 1), (char *)field_of(f->out, out, 1), in);
        break;
    case DIGEST: *(uint64_t *)out = salted_digest(f, in); break;
    case HEX_LINE: {
        char *line = scratch(17);
        *(vonk_str *)out = (vonk_str){line, (size_t)snprintf(line, 17, "%016" PRIx64, salted_digest(f, in))};
    }
    }
}

const void *next_record(vonk_rows *rows, const vonk_type *type) {
    vonk_rows_head_ *head = (vonk_rows_head_ *)(void *)rows;
    if (!head || !head->left || head->checked != type)
        if (!vonk_rows_refill_(rows, type) || !head) return NULL;
    const char *record = head->at;
    if (--head->left) head->at += head->step;
    return record;
}

/* ---- Batch loops, as the macros of vonk/functions.h would write them ---- */

static function function_of(const vonk_call *call) {
    const Env *env = call->env;
    return (function){type_named(env->in), type_named(env->out), *env};
}

static const char *input(const vonk_call *call, size_t i) { return call->in + i * call->in_step; }
static char *output(const vonk_call *call, size_t i) { return call->out + i * call->out_step; }

static size_t map_batch(const vonk_call *call, mapping how) {
    function f = function_of(call);
    for (size_t i = 0; i < call->count; i++) map_record(how, &f, input(call, i), output(call, i));
    return call->count;
}

static size_t remake_loop(const vonk_call *call) { return map_batch(call, REMAKE); }
static size_t swap_loop(const vonk_call *call) { return map_batch(call, SWAP); }
static size_t sort_lists_loop(const vonk_call *call) { return map_batch(call, SORT_LISTS); }
static size_t tally_loop(const vonk_call *call) { return map_batch(call, TALLY); }
static size_t digest_loop(const vonk_call *call) { return map_batch(call, DIGEST); }
static size_t hex_line_loop(const vonk_call *call) { return map_batch(call, HEX_LINE); }

static size_t filter_loop(const vonk_call *call) {
    function f = function_of(call);
    size_t kept = 0;
    for (size_t i = 0; i < call->count; i++)
        if (copies_of(&f, input(call, i))) memmove(output(call, kept++), input(call, i), f.in->size);
    return kept;
}

static void emit_remade(const function *f, const void *in, size_t copies, vonk_sink_ *sink, bool copying) {
    for (size_t copy = 0; copy < copies; copy++) {
        if (sink->room.at == sink->room.end) sink->room = vonk_emitter_grow_(sink->emitter);
        remake_record(f, in, copy, sink->room.at);
        if (copying) vonk_emitter_own_(sink->emitter, sink->room.at);
        sink->room.at += f->out->size;
    }
}

static size_t flat_map_loop(const vonk_call *call) {
    function f = function_of(call);
    const char *end = call->sink->room.end;
    size_t i = 0;
    for (; i < call->count && call->sink->room.end == end && call->sink->room.at < call->full; i++) {
        if (call->starts) call->starts[i] = call->sink->room.at;
        emit_remade(&f, input(call, i), copies_of(&f, input(call, i)), call->sink, false);
    }
    return i;
}

enum { RECORDS_A_CALL = 300 };

static size_t partitions_loop(const vonk_call *call) {
    function f = function_of(call);
    for (int i = 0; i < RECORDS_A_CALL; i++) {
        const void *in = next_record(call->rows, f.in);
        if (!in) return false;
        emit_remade(&f, in, copies_of(&f, in), call->sink, call->sink->copies);
    }
    return true;
}

static size_t source_loop(const vonk_call *call) {
    function f = function_of(call);
    Seeds *left = call->state;
    const Seeds *split = vonk_next_Seeds(call->rows);
    if (split) *left = *split;
    for (int i = 0; i < RECORDS_A_CALL && left->first < left->end; i++, left->first++)
        emit_remade(&f, &left->first, 1, call->sink, call->sink->copies);
    return left->first < left->end;
}

static size_t fold_batch(const vonk_call *call, bool tallies) {
    function f = function_of(call);
    void *tally = scratch(f.out->size);
    for (size_t i = 0; i < call->count; i++) {
        const char *in = input(call, call->slots ? call->picks[i] : i);
        if (tallies) map_record(TALLY, &f, in, tally);
        merge_values(f.out, output(call, call->slots ? call->slots[i] : 0), tallies ? tally : in);
    }
    return call->count;
}

static size_t merge_loop(const vonk_call *call) { return fold_batch(call, false); }
static size_t add_to_tally_loop(const vonk_call *call) { return fold_batch(call, true); }

static void add_digest(const function *f, const void *record) {
    vonk_acc_add(f->env.total, vonk_ref_uint64_t(&(uint64_t){digest_of(f->in, record)}));
}

static size_t foreach_loop(const vonk_call *call) {
    function f = function_of(call);
    for (size_t i = 0; i < call->count; i++) add_digest(&f, input(call, i));
    return call->count;
}

static size_t foreach_partition_loop(const vonk_call *call) {
    function f = function_of(call);
    for (const void *record; (record = next_record(call->rows, f.in));) add_digest(&f, record);
    return 0;
}

/* ---- Descriptors. The types are filled in only on the driver: executors learn them from the graph. ---- */

typedef size_t (*loop)(const vonk_call *call);
/* The mappings come first, in their order. */
static const loop loops[] = {remake_loop,       swap_loop,
                             sort_lists_loop,   tally_loop,
                             digest_loop,       hex_line_loop,
                             filter_loop,       flat_map_loop,
                             partitions_loop,   source_loop,
                             merge_loop,        foreach_loop,
                             add_to_tally_loop, foreach_partition_loop};
enum { CODES_A_LOOP = 128 };
static vonk_code codes[VONK_LENGTH(loops)][CODES_A_LOOP];

void prepare_functions(void) {
    for (size_t i = 0; i < VONK_LENGTH(loops); i++)
        for (size_t j = 0; j < CODES_A_LOOP; j++)
            codes[i][j] =
                (vonk_code){loops[i], "generic", __FILE__, __LINE__, NULL, NULL, VONK_TYPE(Env), sizeof(Seeds)};
}

static vonk_fn describe(loop body, const vonk_type *in, const vonk_type *out, function f) {
    size_t row = 0;
    while (loops[row] != body) row++;
    vonk_code *code = codes[row];
    while (code->in && (code->in != in || code->out != out)) {
        code++;
        assert(code < codes[row] + CODES_A_LOOP);
    }
    if (!code->in) code->in = in, code->out = out;
    f.env.in = vonk_cstr(f.in->name);
    f.env.out = vonk_cstr(f.out->name);
    vonk_fn fn = {.code = code};
    memcpy(fn.env, &f.env, sizeof f.env);
    return fn;
}

vonk_map_fn map_fn(mapping how, function f) { return (vonk_map_fn){describe(loops[how], f.in, f.out, f)}; }
vonk_filter_fn filter_fn(function f) { return (vonk_filter_fn){describe(filter_loop, f.in, NULL, f)}; }
vonk_flat_map_fn flat_map_fn(function f) { return (vonk_flat_map_fn){describe(flat_map_loop, f.in, f.out, f)}; }
vonk_partitions_fn partitions_fn(function f) { return (vonk_partitions_fn){describe(partitions_loop, f.in, f.out, f)}; }
vonk_partitions_fn source_fn(function f) {
    return (vonk_partitions_fn){describe(source_loop, VONK_TYPE(Seeds), f.out, f)};
}
vonk_fold_fn merge_fn(function f) { return (vonk_fold_fn){describe(merge_loop, f.in, f.out, f)}; }
vonk_fold_fn add_to_tally_fn(function f) { return (vonk_fold_fn){describe(add_to_tally_loop, f.in, f.out, f)}; }
vonk_foreach_fn foreach_fn(function f) { return (vonk_foreach_fn){describe(foreach_loop, f.in, NULL, f)}; }
vonk_foreach_partition_fn foreach_partition_fn(function f) {
    return (vonk_foreach_partition_fn){describe(foreach_partition_loop, f.in, NULL, f)};
}
