/* The kernels on what random pipelines rarely reach: a binding's own key rules, and inputs that defeat a split. */
#include <vonk.h>
#include <vonk/binding.h>

#include "base/util.h"
#include "support/testing.h"

enum { KEYS = 3000, RECORDS = 60000 };

VONK_RECORD(Entry, (vonk_str, key), (int64_t, value));
VONK_RECORD(Row, (int64_t, key), (int64_t, value));
VONK_LIST(Values, int64_t);
VONK_RECORD(Group, (int64_t, key), (Values, values));

/* Keys are numerals, equal whatever zeros lead them. The hash is poor, so that equality has to decide. */
static int64_t number_in(const void *key) {
    const vonk_str *text = key;
    int64_t number = 0;
    for (size_t i = 0; i < text->len; i++) number = number * 10 + text->at[i] - '0';
    return number;
}
static uint64_t hash_numeral(const void *key) { return (uint64_t)number_in(key) / 4; }
static int compare_numerals(const void *a, const void *b) { return (int)(number_in(a) - number_in(b)); }
static bool equal_numerals(const void *a, const void *b) { return !compare_numerals(a, b); }

static const vonk_key_rules numeral_rules = {
    .hash = hash_numeral, .equal = equal_numerals, .compare = compare_numerals};
static const vonk_type numeral = {VONK_KIND_STR, "Numeral", sizeof(vonk_str), 0, NULL, &numeral_rules};
static const vonk_field entry_fields[] = {{&numeral, 0}, {VONK_TYPE(int64_t), offsetof(Entry, value)}};
static const vonk_type ruled_entry = {VONK_KIND_RECORD, "RuledEntry", sizeof(Entry), 2, entry_fields, NULL};

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static vonk_ctx *open_small(void) {
    return vonk_open((vonk_setting[]){{"spark.master", "local[2]"}, {"vonk.memory", "4m"}}, 2);
}

/* Record i has the key i % KEYS, with i / KEYS % 3 zeros before it, and the value i. */
static vonk_rdd *numerals(vonk_ctx *ctx, size_t count) {
    static char spellings[KEYS][8];
    static Entry entries[RECORDS];
    for (size_t i = 0; i < count; i++) {
        char *text = spellings[i % KEYS];
        for (size_t digit = 0, rest = i % KEYS; digit < 8; digit++, rest /= 10)
            text[7 - digit] = (char)('0' + rest % 10);
        size_t len = 4 + i / KEYS % 3;
        entries[i] = (Entry){{text + 8 - len, len}, (int64_t)i};
    }
    return vonk_parallelize(ctx, (vonk_span){&ruled_entry, entries, count}, 3);
}

static void key_rules_decide_what_meets(void **state) {
    (void)state;
    vonk_ctx *ctx = open_small();
    vonk_rdd *all = numerals(ctx, RECORDS);
    vonk_rdd *sums = vonk_sort_by_key(vonk_reduce_by_key(all, add_fn(), vonk_hashed(2)), VONK_DESCENDING, 3);
    vonk_rows *rows;
    assert_false(vonk_collect(vonk_values(sums), &rows, NULL));
    int64_t repeats = RECORDS / KEYS, count;
    for (int64_t key = KEYS; key--;)
        assert_int_equal(*vonk_next_int64_t(rows), repeats * key + KEYS * repeats * (repeats - 1) / 2);
    assert_null(vonk_next_int64_t(rows));
    assert_false(vonk_rows_close(rows, NULL));

    assert_false(vonk_count(vonk_join(all, numerals(ctx, 100), VONK_AUTO), &count, NULL));
    assert_int_equal(count, 100 * repeats);
    assert_false(vonk_count(vonk_group_by_key(all, VONK_AUTO), &count, NULL));
    assert_int_equal(count, KEYS);
    vonk_stop(ctx);
}

static void key_rules_order_stably(void **state) {
    (void)state;
    vonk_ctx *ctx = open_small();
    vonk_rows *rows;
    vonk_rdd *sorted =
        vonk_repartition_and_sort_within_partitions(numerals(ctx, RECORDS), vonk_hashed(1), VONK_ASCENDING);
    assert_false(vonk_collect(vonk_values(sorted), &rows, NULL));
    for (int64_t key = 0; key < KEYS; key++)
        for (int64_t value = key; value < RECORDS; value += KEYS) assert_int_equal(*vonk_next_int64_t(rows), value);
    assert_false(vonk_rows_close(rows, NULL));
    vonk_stop(ctx);
}

enum { SKEWED_ROWS = 1000000 };

/* Every other row has the key 0, and together those are twice the budget. */
static void skewed(int64_t part, vonk_out_Row out) {
    for (int64_t i = part * 1000; i < (part + 1) * 1000; i++) vonk_emit_Row(out, (Row){i % 2 ? i : 0, i});
}
VONK_FLAT_MAP(skewed, int64_t, Row);

static int64_t values_in_order(Group group) {
    for (size_t i = 0; i < group.values.len; i++)
        if (group.values.at[i] != group.key + 2 * (int64_t)i) vonk_fail("out of order");
    return (int64_t)group.values.len;
}
VONK_MAP(values_in_order, Group, int64_t);

static void one_key_may_exceed_the_budget(void **state) {
    (void)state;
    vonk_ctx *ctx = open_small();
    int64_t parts[SKEWED_ROWS / 1000], total = 0;
    for (size_t i = 0; i < VONK_LENGTH(parts); i++) parts[i] = (int64_t)i;
    vonk_rdd *rows = vonk_flat_map(vonk_parallelize(ctx, vonk_span_int64_t(parts, VONK_LENGTH(parts)), 4), skewed_fn());

    vonk_rdd *groups = vonk_cache(vonk_group_by_key(rows, vonk_hashed(2)));
    assert_false(vonk_fold(vonk_map(groups, values_in_order_fn()), add_fn(), vonk_ref_int64_t(&total), NULL));
    assert_int_equal(total, SKEWED_ROWS);
    assert_false(vonk_count(vonk_join(groups, rows, VONK_AUTO), &total, NULL));
    assert_int_equal(total, SKEWED_ROWS);

    vonk_rows *sorted;
    assert_false(
        vonk_to_local_iterator(vonk_sample(vonk_sort_by_key(rows, VONK_ASCENDING, 2), false, 0.01, 1), &sorted, NULL));
    Row last = {-1, -1};
    for (const Row *row; (row = vonk_next_Row(sorted)); last = *row)
        assert_true(row->key > last.key || (row->key == last.key && row->value > last.value));
    assert_true(last.key > SKEWED_ROWS / 2);
    assert_false(vonk_rows_close(sorted, NULL));
    vonk_stop(ctx);
}

static bool not_third(Row row) { return row.key % 3; }
VONK_FILTER(not_third, Row);

VONK_OPTION(Maybe, int64_t);
VONK_RECORD(Sides, (Maybe, left), (Maybe, right));
VONK_RECORD(Joined, (int64_t, key), (Sides, sides));

static int64_t place_by_tens(int64_t key) { return key / 10; }
VONK_MAP(place_by_tens, int64_t, int64_t);

/* The left has the keys below 2 * THIRD, less every third; the right those from THIRD on, as often as `repeats`. */
enum { THIRD = 30000 };

static void check_outer_join(vonk_rdd *joined, int64_t repeats) {
    static int64_t seen[3 * THIRD];
    memset(seen, 0, sizeof seen);
    vonk_rows *rows;
    assert_false(vonk_to_local_iterator(joined, &rows, NULL));
    for (const Joined *row; (row = vonk_next_Joined(rows)); seen[row->key]++) {
        assert_int_equal(row->sides.left.has, row->key < 2 * (int64_t)THIRD && row->key % 3);
        assert_int_equal(row->sides.right.has, row->key >= THIRD);
        assert_true(!row->sides.left.has || row->sides.left.value == -row->key);
    }
    assert_false(vonk_rows_close(rows, NULL));
    for (int64_t key = 0; key < 3 * (int64_t)THIRD; key++)
        assert_int_equal(seen[key], key < THIRD ? key % 3 != 0 : repeats);
}

static void combined_inputs_are_joined_as_they_come(void **state) {
    (void)state;
    static Row all[3 * THIRD];
    for (int64_t key = 0; key < 3 * (int64_t)THIRD; key++) all[key] = (Row){key, -key};
    vonk_ctx *ctx = open_small();
    vonk_rdd *low = vonk_parallelize(ctx, vonk_span_Row(all, 2 * (size_t)THIRD), 2);
    vonk_rdd *high = vonk_parallelize(ctx, vonk_span_Row(all + THIRD, 2 * (size_t)THIRD), 3);
    const vonk_partitioner ways[] = {vonk_hashed(3), vonk_custom(2, place_by_tens_fn())};
    for (size_t i = 0; i < VONK_LENGTH(ways); i++) {
        vonk_rdd *left = vonk_filter(vonk_cache(vonk_reduce_by_key(low, add_fn(), ways[i])), not_third_fn());
        check_outer_join(vonk_full_outer_join(left, vonk_reduce_by_key(high, add_fn(), ways[i]), ways[i]), 1);
        check_outer_join(vonk_full_outer_join(left, vonk_union(high, high), ways[i]), 2);
    }
    vonk_stop(ctx);
}

VONK_LIST(Entries, Entry);
VONK_RECORD(Tagged, (int64_t, tag), (Entry, entry));

static Entries by_key_descending(Entries entries) {
    const Entry *sorted = vonk_sorted(vonk_span_Entry(entries.at, entries.len), VONK_DESCENDING);
    const int64_t *none = vonk_sorted(vonk_span_int64_t(NULL, 0), VONK_ASCENDING);
    return (Entries){sorted, sorted && none ? entries.len : 0};
}
VONK_MAP(by_key_descending, Entries, Entries);

static void a_function_can_sort_its_group(void **state) {
    (void)state;
    static Tagged records[RECORDS];
    static const char letters[] = "abcdefghij";
    for (size_t i = 0; i < RECORDS; i++)
        records[i] = (Tagged){__builtin_ctzll(i + 1), {{letters + vonk_mix(i) % 10, 1}, (int64_t)i}};
    assert_null(vonk_sorted(vonk_span_Tagged(records, RECORDS), VONK_ASCENDING));
    vonk_ctx *ctx = open_small();
    vonk_rdd *groups = vonk_group_by_key(vonk_parallelize(ctx, vonk_span_Tagged(records, RECORDS), 3), VONK_AUTO);
    vonk_rows *rows;
    assert_false(vonk_collect(vonk_map(vonk_values(groups), by_key_descending_fn()), &rows, NULL));
    size_t count = 0;
    for (const Entries *group; (group = vonk_next_Entries(rows)); count += group->len)
        for (const Entry *entry = group->at; entry + 1 < group->at + group->len; entry++)
            assert_true(*entry[0].key.at > *entry[1].key.at ||
                        (*entry[0].key.at == *entry[1].key.at && entry[0].value < entry[1].value));
    assert_int_equal(count, RECORDS);
    vonk_stop(ctx);
}

static int64_t least_of_each_sign(int64_t value) {
    const int64_t values[] = {value, -value};
    vonk_type type = *VONK_TYPE(int64_t);
    const int64_t *as_signed = vonk_sorted((vonk_span){&type, values, 2}, VONK_ASCENDING);
    type = *VONK_TYPE(uint64_t);
    const int64_t *as_unsigned = vonk_sorted((vonk_span){&type, values, 2}, VONK_ASCENDING);
    return *as_unsigned - *as_signed;
}
VONK_MAP(least_of_each_sign, int64_t, int64_t);

static void sorted_types_may_share_an_address(void **state) {
    (void)state;
    vonk_ctx *ctx = open_small();
    int64_t value = 1;
    vonk_rdd *one = vonk_parallelize(ctx, vonk_span_int64_t(&value, 1), 1);
    assert_false(vonk_first(vonk_map(one, least_of_each_sign_fn()), vonk_ref_int64_t(&value), NULL));
    assert_int_equal(value, 2);
    vonk_stop(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorted_types_may_share_an_address),
        cmocka_unit_test(a_function_can_sort_its_group),
        cmocka_unit_test(key_rules_decide_what_meets),
        cmocka_unit_test(key_rules_order_stably),
        cmocka_unit_test(combined_inputs_are_joined_as_they_come),
        cmocka_unit_test(one_key_may_exceed_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
