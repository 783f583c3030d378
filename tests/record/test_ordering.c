/* The sorter and the range search against plain comparisons, and the codec against damage. */
#include "record/codec.h"
#include "record/key.h"
#include "record/ranges.h"
#include "record/sorter.h"
#include "support/testing.h"

VONK_LIST(Names, vonk_str);
VONK_OPTION(Maybe, int16_t);
VONK_ARRAY(Bytes, uint8_t, 3);
VONK_ARRAY(Shorts, int16_t, 2);
VONK_LIST(Blob, uint8_t);
VONK_RECORD(Narrow, (int8_t, tiny), (Bytes, bytes), (Shorts, shorts), (Blob, blob), (uint32_t, count), (float, real));
VONK_RECORD(Mixed, (vonk_str, text), (int64_t, number), (double, real), (Maybe, maybe), (Names, names));

typedef struct {
    vonk_memory *memory;
    vonk_schemas *schemas;
    const vonk_schema *mixed;
    vonk_arena arena;
    vonk_error err;
    uint64_t random;
} world;

static int set_up(void **state) {
    static world w;
    w.memory = vonk_memory_create(&(vonk_memory_config){VONK_GIB, "/", false});
    w.schemas = vonk_schemas_create();
    w.mixed = vonk_schema_of(w.schemas, VONK_TYPE(Mixed), &w.err);
    w.arena.memory = w.memory;
    *state = &w;
    return 0;
}

static int tear_down(void **state) {
    world *w = *state;
    vonk_arena_free(&w->arena);
    vonk_schemas_destroy(w->schemas);
    vonk_memory_destroy(w->memory);
    return 0;
}

static size_t below(world *w, size_t limit) { return vonk_random(&w->random) % limit; }

/* Strings that agree for a long way and then differ, or end, at any byte: a staircase of ties. */
static vonk_str random_text(world *w, size_t longest) {
    size_t len = below(w, longest + 1);
    char *text = memset(vonk_arena_alloc(&w->arena, len, 1, &w->err), 'm', len);
    for (size_t changes = below(w, 3); len && changes; changes--) text[below(w, len)] = "\0\1a\377"[below(w, 4)];
    return (vonk_str){text, len};
}

static vonk_batch random_records(world *w, size_t count, size_t longest) {
    static const double reals[] = {0.0, -0.0, 1.5, -1.5, __builtin_inf(), __builtin_nan(""), -__builtin_nan("1")};
    Mixed *records = vonk_arena_alloc(&w->arena, count * sizeof *records, 8, &w->err);
    for (size_t i = 0; i < count; i++) {
        records[i] = (Mixed){.text = random_text(w, longest), .names = {&records[below(w, i + 1)].text, below(w, 2)}};
        records[i].number = (int64_t)vonk_random(&w->random) >> below(w, 64);
        records[i].real = below(w, 2) ? reals[below(w, VONK_LENGTH(reals))] : (double)records[i].number;
        records[i].maybe = (Maybe){below(w, 2), (int16_t)((int)below(w, 3) - 1)};
    }
    return (vonk_batch){(const char *)records, sizeof *records, count};
}

static void check_ranges(world *w, const vonk_ordered_keys *keys, vonk_batch records, const uint32_t *order) {
    size_t size = keys->schema->type.size, count = 0;
    char *picked = vonk_arena_alloc(&w->arena, 100 * size, 8, &w->err);
    for (size_t i = below(w, 9); i < records.count && count < 100; i += below(w, records.count / 20 + 2))
        memcpy(picked + size * count++, vonk_batch_row(&records, order[i]), size);
    vonk_ordered_keys bounds;
    vonk_ranges ranges;
    assert_false(
        vonk_ordered_keys_of(keys->schema, keys->flip, (vonk_batch){picked, size, count}, &w->arena, &bounds, &w->err));
    assert_false(vonk_ranges_init(&ranges, &bounds, &w->err));
    uint32_t *places = vonk_arena_alloc(&w->arena, records.count * sizeof *places, 4, &w->err);
    vonk_ranges_find(&ranges, keys, places);
    for (size_t i = 0; i < records.count; i++) {
        size_t before = 0, equal = 0;
        for (size_t bound = 0; bound < count; bound++) {
            int sign = vonk_key_compare(keys->schema, picked + bound * size, vonk_batch_row(&records, i));
            before += keys->flip ? sign > 0 : sign < 0;
            equal |= !sign;
        }
        assert_int_equal(places[i], 2 * before + equal);
    }
    vonk_ranges_free(&ranges);
}

static void check_order(world *w, const vonk_schema *key, vonk_batch records, bool descending) {
    vonk_ordered_keys keys;
    assert_false(vonk_ordered_keys_of(key, descending, records, &w->arena, &keys, &w->err));
    const uint32_t *order = vonk_sort(&keys, &w->arena, &w->err);
    for (size_t i = 1; i < records.count; i++) {
        const char *a = vonk_batch_row(&records, order[i - 1]), *b = vonk_batch_row(&records, order[i]);
        int sign = vonk_key_compare(key, a, b);
        assert_true(order[i] < records.count);
        assert_true(sign ? (sign > 0) == descending : order[i - 1] < order[i]);
        assert_int_equal(vonk_key_hash(key, a) == vonk_key_hash(key, b), !sign);
    }
    check_ranges(w, &keys, records, order);
}

static void sorting_is_stable_and_ranges_agree(void **state) {
    world *w = *state;
    static const size_t counts[] = {0, 1, 2, 25, 300, 3000}, lengths[] = {1, 9, 40, 700};
    for (size_t round = 0; round < 24; round++, vonk_arena_reset(&w->arena)) {
        vonk_batch records = random_records(w, counts[round % 6], lengths[round / 6]);
        check_order(w, w->mixed, records, below(w, 2));
        for (size_t field = 0; field < w->mixed->type.count; field++)
            check_order(w, vonk_schema_field(w->mixed, field),
                        vonk_batch_field(&records, vonk_schema_offset(w->mixed, field)), below(w, 2));
    }
}

static void narrow_fields_keep_their_order(void **state) {
    world *w = *state;
    static const int8_t edges[] = {0, 1, -1, 127, -128};
    static Narrow records[3000];
    for (size_t i = 0; i < VONK_LENGTH(records); i++) {
        int8_t e[8];
        for (size_t k = 0; k < sizeof e; k++) e[k] = edges[below(w, 2) ? 0 : below(w, sizeof edges)];
        records[i] = (Narrow){e[0],
                              {{(uint8_t)e[1], 0, (uint8_t)e[2]}},
                              {{(int16_t)(e[3] * 256), e[4]}},
                              {records[i].bytes.at, below(w, 4)},
                              (uint32_t)e[5] << below(w, 25),
                              (float)e[6] / 3};
    }
    const vonk_schema *narrow = vonk_schema_of(w->schemas, VONK_TYPE(Narrow), &w->err);
    for (int descending = 0; descending < 2; descending++)
        check_order(w, narrow, (vonk_batch){(const char *)records, sizeof *records, VONK_LENGTH(records)}, descending);
}

static void records_read_back_and_damage_is_never_a_crash(void **state) {
    world *w = *state;
    enum { COUNT = 20 };
    vonk_batch records = random_records(w, COUNT, 300), rest = records;
    vonk_buffer encoded = {0};
    assert_false(vonk_encode(w->mixed, &rest, SIZE_MAX, &encoded, w->memory, NULL, &w->err));
    size_t refused = 0;
    for (int round = 0; round < 5000; round++) {
        size_t len = round % 2 ? 1 + below(w, encoded.len) : encoded.len, count = COUNT;
        char *exact = memcpy(malloc(len), encoded.at, len);
        if (round) exact[below(w, len)] = (char)(below(w, 2) ? 255 : below(w, 256));
        Mixed decoded[COUNT];
        vonk_status status = vonk_decode(w->mixed, &(vonk_str){exact, len}, decoded, &count, &w->arena, &w->err);
        assert_true(round ? !status || status == VONK_ECORRUPT : !status && count == COUNT);
        for (size_t i = 0; i < count; i++) {
            assert_false(vonk_own(w->mixed, (char *)&decoded[i], 0, 1, &w->arena,
                                  &w->err)); /* reads every byte that it points to */
            assert_true(round || vonk_key_equal(w->mixed, &decoded[i], vonk_batch_row(&records, i)));
        }
        refused += status != VONK_OK;
        free(exact);
    }
    assert_true(refused > 2000);
    vonk_buffer_free(&encoded);
}

static void schemas_read_back_and_have_limits(void **state) {
    world *w = *state;
    vonk_wire_out out = {0};
    vonk_schema_write(w->mixed, &out);
    for (size_t len = 0; len <= out.len; len++)
        assert_ptr_equal(vonk_schema_read(w->schemas, &(vonk_wire_in){{out.at, len}, false}, &w->err),
                         len == out.len ? w->mixed : NULL);
    free(out.at);
    assert_string_equal(vonk_type_describe(&w->mixed->type).text,
                        "Mixed = (vonk_str, int64_t, double, optional int16_t, list of vonk_str)");

    const vonk_schema *nested = w->mixed, *doubled = w->mixed;
    for (int level = 0; level < VONK_MAX_NESTING; level++) {
        nested = vonk_schema_list(w->schemas, nested, &w->err);
        doubled = vonk_schema_pair(w->schemas, doubled, doubled, &w->err);
    }
    assert_true(!nested && !doubled && w->err.status == VONK_ELIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_fields_keep_their_order),
        cmocka_unit_test(sorting_is_stable_and_ranges_agree),
        cmocka_unit_test(records_read_back_and_damage_is_never_a_crash),
        cmocka_unit_test(schemas_read_back_and_have_limits),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
