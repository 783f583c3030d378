/* The inputs of operators.c: cached pairs with a 64-bit value, for each of four kinds of key, and the user's functions
 * that go with each kind. */
#ifndef BENCH_OPERATOR_INPUTS_H
#define BENCH_OPERATOR_INPUTS_H

#include <string.h>

#include "timing.h"

enum { PARTITIONS = 8, BATCH = 1024, KEY_ROOM = 32, RECORDS_FOR_EACH_KEY = 4 };

VONK_RECORD(Tuple, (int32_t, day), (vonk_str, region), (int64_t, user));
VONK_ARRAY(Digest, uint8_t, 16);

/* Each makes the key with this number, and may use KEY_ROOM bytes of `room`. */
static int64_t integer_key(int64_t number, const char *room) {
    (void)room;
    return (int64_t)((uint64_t)number * 0x9e3779b97f4a7c15);
}

/* 10 to 25 bytes with a common prefix. */
static vonk_str string_key(int64_t number, char *room) {
    uint64_t bits = (uint64_t)integer_key(number, room);
    size_t len = 10 + (size_t)number % 16;
    room[0] = 'u', room[1] = '/';
    for (size_t i = 2; i < len; i++, bits = bits >> 5 | bits << 59) room[i] = (char)('A' + bits % 32);
    return (vonk_str){room, len};
}

static Tuple tuple_key(int64_t number, const char *room) {
    static const vonk_str regions[] = {{"eu", 2}, {"us-east", 7}, {"asia-pacific", 12}};
    return (Tuple){(int32_t)(number % 365), regions[number % 3], integer_key(number, room)};
}

static Digest bytes_key(int64_t number, const char *room) {
    int64_t halves[] = {integer_key(number, room), integer_key(~number, room)};
    Digest digest;
    memcpy(digest.at, halves, sizeof halves);
    return digest;
}

VONK_RECORD(Range, (int64_t, first), (int64_t, end), (int64_t, keys));

typedef struct {
    bool begun;
    Range left;
} generator;

typedef struct {
    const char *name;
    const vonk_type *key, *record;
    vonk_partitions_fn generate, copy;
    vonk_map_fn negate, place;
    vonk_filter_fn is_even;
    vonk_flat_map_fn twice;
    vonk_foreach_fn check;
    vonk_foreach_partition_fn check_all;
    vonk_fold_fn larger, total;
    void (*read_all)(vonk_rows *rows, void *copies); /* `copies` may be NULL */
} key_kind;

/* Defines the record R, of a Key made by NAME_key and a value, its functions, and `key_kind NAME_kind(void)`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are type names */
#define KEY_KIND(name, R, Key)                                                                   \
    VONK_RECORD(R, (Key, key), (int64_t, value));                                                \
    static bool name##_generate(generator *state, vonk_rows *in, vonk_out_##R out) {             \
        const Range *range = state->begun ? NULL : vonk_next_Range(in);                          \
        if (range) *state = (generator){true, *range};                                           \
        Range *left = &state->left;                                                              \
        char room[KEY_ROOM] = "";                                                                \
        for (int i = 0; i < BATCH && left->first < left->end; i++, left->first++)                \
            vonk_emit_##R(out, (R){name##_key(left->first % left->keys, room), left->first});    \
        return left->first < left->end;                                                          \
    }                                                                                            \
    VONK_PARTITIONS(name##_generate, Range, R, generator);                                       \
    static bool name##_copy(char *state, vonk_rows *in, vonk_out_##R out) {                      \
        (void)state;                                                                             \
        const R *pair = NULL;                                                                    \
        for (int i = 0; i < BATCH && (pair = vonk_next_##R(in)); i++) vonk_emit_##R(out, *pair); \
        return pair != NULL;                                                                     \
    }                                                                                            \
    VONK_PARTITIONS(name##_copy, R, R, char);                                                    \
    static R name##_negate(R pair) { return (R){pair.key, -pair.value}; }                        \
    VONK_MAP(name##_negate, R, R);                                                               \
    static int64_t name##_place(Key key) { return name##_spread(key); }                          \
    VONK_MAP(name##_place, Key, int64_t);                                                        \
    static bool name##_is_even(R pair) { return pair.value % 2 == 0; }                           \
    VONK_FILTER(name##_is_even, R);                                                              \
    static void name##_twice(R pair, vonk_out_##R out) {                                         \
        vonk_emit_##R(out, pair);                                                                \
        vonk_emit_##R(out, name##_negate(pair));                                                 \
    }                                                                                            \
    VONK_FLAT_MAP(name##_twice, R, R);                                                           \
    static void name##_check(R pair) {                                                           \
        if (pair.value < 0) vonk_fail("a value is negative");                                    \
    }                                                                                            \
    VONK_FOREACH(name##_check, R);                                                               \
    static void name##_check_all(vonk_rows *in) {                                                \
        for (const R *pair; (pair = vonk_next_##R(in));) name##_check(*pair);                    \
    }                                                                                            \
    VONK_FOREACH_PARTITION(name##_check_all, R);                                                 \
    static R name##_larger(R a, R b) { return a.value < b.value ? b : a; }                       \
    VONK_REDUCE(name##_larger, R);                                                               \
    static int64_t name##_total(int64_t sum, R pair) { return sum + pair.value; }                \
    VONK_FOLD(name##_total, int64_t, R);                                                         \
    static void name##_read_all(vonk_rows *rows, void *copies) {                                 \
        R *to = copies;                                                                          \
        for (const R *pair; (pair = vonk_next_##R(rows));)                                       \
            if (to) *to++ = *pair;                                                               \
    }                                                                                            \
    static key_kind name##_kind(void) {                                                          \
        return (key_kind){#name,                                                                 \
                          VONK_TYPE(Key),                                                        \
                          VONK_TYPE(R),                                                          \
                          name##_generate_fn(),                                                  \
                          name##_copy_fn(),                                                      \
                          name##_negate_fn(),                                                    \
                          name##_place_fn(),                                                     \
                          name##_is_even_fn(),                                                   \
                          name##_twice_fn(),                                                     \
                          name##_check_fn(),                                                     \
                          name##_check_all_fn(),                                                 \
                          name##_larger_fn(),                                                    \
                          name##_total_fn(),                                                     \
                          name##_read_all};                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* For a custom partitioner. */
static int64_t integer_spread(int64_t key) { return key & 0xFF; }
static int64_t string_spread(vonk_str key) { return key.at[2]; }
static int64_t tuple_spread(Tuple key) { return key.day; }
static int64_t bytes_spread(Digest key) { return key.at[0]; }

KEY_KIND(integer, IntegerPair, int64_t)
KEY_KIND(string, StringPair, vonk_str)
KEY_KIND(tuple, TuplePair, Tuple)
KEY_KIND(bytes, BytesPair, Digest)

static vonk_rdd *cached_pairs(vonk_ctx *ctx, const key_kind *kind, int64_t count, int64_t keys, int64_t partitions) {
    Range ranges[PARTITIONS];
    for (int64_t p = 0; p < partitions; p++)
        ranges[p] = (Range){count * p / partitions, count * (p + 1) / partitions, keys};
    vonk_rdd *pairs = vonk_cache(vonk_source(ctx, vonk_span_Range(ranges, (size_t)partitions), NULL, kind->generate));
    count_of(pairs);
    return pairs;
}

#endif
