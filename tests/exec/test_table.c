/* The hash table against a linear search by the plain definition of equality, for every form of key. */
#include <vonk.h>
#include <vonk/binding.h>

#include "exec/table.h"
#include "record/key.h"
#include "support/testing.h"

enum { RECORDS = 5000, MOST_TEXT = 80 };

VONK_RECORD(Packed, (int64_t, wide), (int16_t, narrow));
VONK_LIST(Reals, double);
VONK_LIST(Counts, int64_t);
VONK_RECORD(Tuple, (vonk_str, text), (int64_t, number), (double, real));
VONK_RECORD(Keys, (int64_t, word), (Packed, packed), (double, real), (vonk_str, text), (Tuple, tuple), (Reals, reals),
            (Counts, counts));

static uint64_t hash_length(const void *key) { return ((const vonk_str *)key)->len; }
static bool same_text(const void *a, const void *b) {
    return vonk_str_equal(*(const vonk_str *)a, *(const vonk_str *)b);
}
static const vonk_key_rules poor_rules = {.hash = hash_length, .equal = same_text};
static const vonk_type poorly_hashed = {VONK_KIND_STR, "PoorlyHashed", sizeof(vonk_str), 0, NULL, &poor_rules};

typedef struct {
    vonk_schemas *schemas;
    uint64_t random;
    Keys records[RECORDS];
    char texts[RECORDS][MOST_TEXT];
    size_t wrong;
} world;

static size_t below(world *w, size_t limit) { return vonk_random(&w->random) % limit; }

/* Texts of one length differ in a single byte, anywhere. Zero is a key too, though an empty slot leads to it. */
static void draw_records(world *w, size_t variety) {
    static const double reals[] = {0.0, -0.0, __builtin_nan(""), -__builtin_nan("1")};
    for (size_t i = 0; i < RECORDS; i++) {
        Keys *keys = &w->records[i];
        size_t len = below(w, vonk_min(variety, MOST_TEXT));
        memset(w->texts[i], 0, MOST_TEXT);
        w->texts[i][below(w, len + 1)] = 'x';
        keys->word = (int64_t)(below(w, variety) << 32);
        keys->packed = (Packed){keys->word, (int16_t)below(w, 2)};
        keys->real = below(w, 2) ? reals[below(w, VONK_LENGTH(reals))] : (double)keys->word;
        keys->text = (vonk_str){w->texts[i], len};
        keys->tuple = (Tuple){keys->text, (int64_t)below(w, 2), reals[below(w, VONK_LENGTH(reals))]};
        keys->reals = (Reals){&keys->real, below(w, 2)};
        keys->counts = (Counts){&keys->word, below(w, 2)};
    }
}

static uint32_t search(const vonk_table *table, const char *key) {
    vonk_batch rows = vonk_table_rows(table);
    for (size_t id = 0; id < rows.count; id++)
        if (vonk_key_equal(table->key, vonk_batch_row(&rows, id), key)) return (uint32_t)id;
    return VONK_NOT_FOUND;
}

static void check_batch(world *w, vonk_table *table, vonk_batch batch) {
    uint32_t before[VONK_BATCH_ROWS];
    vonk_table_find(table, batch, before);
    size_t known = table->count, added = 0;
    vonk_inserted result;
    w->wrong += !vonk_table_insert(table, batch, &result);
    for (size_t i = 0; i < batch.count; i++) {
        uint32_t id = search(table, vonk_batch_row(&batch, i));
        w->wrong += result.ids[i] != id || before[i] != (id < known ? id : VONK_NOT_FOUND) || id > known + added;
        if (id == known + added) w->wrong += result.firsts[added++] != i;
    }
    uint32_t latest[RECORDS] = {0}; /* each key's last repeat, plus 1 */
    for (size_t n = 0; n < batch.count - added; n++) {
        uint32_t i = result.repeats[n], id = result.repeat_ids[n];
        w->wrong += id != result.ids[i] || i < latest[id] || (id >= known && result.firsts[id - known] == i);
        latest[id] = i + 1;
    }
    w->wrong += added != result.new_count || table->count != known + added;
}

static void check_key(world *w, const vonk_type *type, size_t offset) {
    vonk_task *task = vonk_this_task();
    vonk_table table = vonk_table_for(task, vonk_schema_of(w->schemas, type, task->error), type->size, true);
    for (vonk_batch rest = {(const char *)w->records + offset, sizeof(Keys), RECORDS}; rest.count;) {
        if (!below(w, 20)) vonk_table_clear(&table, below(w, 100));
        check_batch(w, &table, vonk_batch_take(&rest, 1 + below(w, below(w, 2) ? 8 : VONK_BATCH_ROWS)));
    }
    vonk_table_free(&table);
}

static void check_all_keys(void *argument) {
    world *w = argument;
    const vonk_type *all = VONK_TYPE(Keys);
    for (size_t variety = 3; variety < 1000; variety *= 15) {
        draw_records(w, variety);
        for (size_t i = 0; i < all->count; i++) check_key(w, all->fields[i].type, all->fields[i].offset);
        check_key(w, &poorly_hashed, offsetof(Keys, text));
    }
}

static void keys_are_numbered_in_the_order_they_come(void **state) {
    (void)state;
    static world w;
    vonk_error err;
    vonk_host host = {.memory = vonk_memory_create(&(vonk_memory_config){VONK_GIB, "/", false}),
                      .working_bytes = VONK_MIB};
    w.schemas = vonk_schemas_create();
    assert_false(vonk_call_as_task(&host, check_all_keys, &w, &err));
    assert_int_equal(w.wrong, 0);
    vonk_schemas_destroy(w.schemas);
    vonk_memory_destroy(host.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_are_numbered_in_the_order_they_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
