#include "exec/table.h"

#include "record/codec.h"
#include "record/fingerprint.h"
#include "record/key.h"
#include "record/move.h"
#include "record/words.h"

/* In cache, a collision's mispredicted branch is the main cost, so small tables are kept sparse. */
#define SPARSE_SLOTS (64 * VONK_KIB)

vonk_table vonk_table_for(vonk_task *task, const vonk_schema *key, size_t row_bytes, bool owns_keys) {
    /* Inexact fingerprints are checked against the keys themselves. */
    if (!row_bytes && key->key_form >= VONK_KEY_STR) row_bytes = key->type.size;
    return (vonk_table){.task = task,
                        .key = key,
                        .row_bytes = row_bytes,
                        .owns_keys = owns_keys && key->has_views,
                        .key_bytes = {.memory = task->memory}};
}

static size_t slots_for(size_t keys) {
    return vonk_pow2_ceil(vonk_max(vonk_min(keys * 8, SPARSE_SLOTS), keys * 5 / 2));
}

void vonk_table_clear(vonk_table *table, size_t most_keys) {
    table->slot_count = vonk_min(table->slot_count, slots_for(vonk_min(most_keys, table->count + VONK_BATCH_ROWS)));
    if (table->slot_count) memset(table->slots.at, 0, table->slot_count * sizeof(uint32_t));
    table->count = table->prints.len = table->rows.len = 0;
    vonk_arena_reset(&table->key_bytes);
}

void vonk_table_free(vonk_table *table) {
    vonk_buffer_free(&table->slots);
    vonk_buffer_free(&table->prints);
    vonk_buffer_free(&table->rows);
    vonk_arena_free(&table->key_bytes);
    table->count = table->slot_count = 0;
}

size_t vonk_table_bytes(const vonk_table *table) {
    return slots_for(table->count) * sizeof(uint32_t) + table->prints.len + table->rows.len +
           vonk_arena_used(&table->key_bytes);
}

/* Where a key's search starts. */
VONK_ALWAYS_INLINE uint32_t home_of(vonk_fingerprint print, size_t slot_count) {
    return (uint32_t)(vonk_fingerprint_digest(print) * 0x94D049BB133111EBU >> (__builtin_clzll(slot_count) + 1));
}

/* In a large table, each of a lookup's dependent loads is first made for the whole batch, so that the misses overlap.
 */
VONK_ALWAYS_INLINE void find_homes(const vonk_table *table, vonk_batch prints, uint32_t *homes, size_t words) {
    const uint32_t *slots = (const uint32_t *)table->slots.at;
    size_t slot_count = table->slot_count;
    for (size_t i = 0; i < prints.count; i++)
        homes[i] = home_of(vonk_fingerprint_at(vonk_batch_row(&prints, i), words), slot_count);
    if (slot_count <= SPARSE_SLOTS) return;
    for (size_t i = 0; i < prints.count; i++) __builtin_prefetch(&slots[homes[i]]);
    for (size_t i = 0; i < prints.count; i++) {
        __builtin_prefetch(table->prints.at + slots[homes[i]] * words * 8);
        if (table->row_bytes)
            __builtin_prefetch(table->rows.at + slots[homes[i]] * table->row_bytes - (slots[homes[i]] != 0));
    }
}

static bool grow_slots(vonk_table *table, size_t keys) {
    size_t slot_count = vonk_max(slots_for(keys), table->slot_count * 2),
           words = vonk_fingerprint_words(table->key->key_form);
    if (slot_count > (size_t)1 << 32)
        return vonk_task_fail(table->task, VONK_ELIMIT, "too many keys whose hashes cannot be told apart");
    table->slot_count = 0;
    if (!vonk_task_reserve(table->task, &table->slots, slot_count * sizeof(uint32_t))) return false;
    table->slot_count = slot_count;
    uint32_t *slots = memset(table->slots.at, 0, slot_count * sizeof *slots), homes[VONK_BATCH_ROWS], id = 0;
    for (vonk_batch rest = {table->prints.at + words * 8, words * 8, table->count}; rest.count;) {
        vonk_batch prints = vonk_batch_take(&rest, VONK_BATCH_ROWS);
        find_homes(table, prints, homes, words);
        for (size_t i = 0; i < prints.count; i++) {
            size_t slot = homes[i];
            while (slots[slot]) slot = (slot + 1) & (slot_count - 1);
            slots[slot] = ++id;
        }
    }
    return true;
}

static bool make_room(vonk_table *table, size_t more) {
    size_t keys = table->count + more, print_bytes = vonk_fingerprint_words(table->key->key_form) * 8;
    if (!vonk_task_reserve(table->task, &table->prints, (keys + 1) * print_bytes)) return false;
    memset(table->prints.at, 0, print_bytes); /* what an empty slot leads to */
    if (table->row_bytes && !vonk_task_reserve(table->task, &table->rows, keys * table->row_bytes)) return false;
    return slots_for(keys) <= table->slot_count || grow_slots(table, keys);
}

bool vonk_table_expect(vonk_table *table, size_t records) {
    return !records || records * VONK_TABLE_BYTES_PER_KEY > table->task->working_bytes || make_room(table, records);
}

/* One batch's search. Keys that this batch added are not in the rows yet, but still in the batch. */
typedef struct {
    const vonk_table *table;
    vonk_batch batch;
    const uint32_t *firsts;
} search;

/* For keys whose inexact fingerprints are equal. Such strings have one length, of at least 16. */
static inline bool same_key(const vonk_schema *key, const char *a, const char *b) {
    if (key->key_form != VONK_KEY_STR) return vonk_key_equal(key, a, b);
    const vonk_str one = *(const vonk_str *)a, other = *(const vonk_str *)b;
    if (one.len > 48) return !memcmp(one.at, other.at, one.len);
    size_t last = one.len - 16, middle = last / 2;
    return !((memcmp(one.at, other.at, 16) != 0) | (memcmp(one.at + middle, other.at + middle, 16) != 0) |
             (memcmp(one.at + last, other.at + last, 16) != 0));
}

__attribute__((noinline)) static bool is_key_of(const search *in, size_t record, size_t id) {
    const vonk_table *table = in->table;
    const char *known = id < table->count ? table->rows.at + id * table->row_bytes
                                          : vonk_batch_row(&in->batch, in->firsts[id - table->count]);
    return same_key(table->key, vonk_batch_row(&in->batch, record), known);
}

/* Whether each listed record really has the key of its id. */
static bool confirm(const search *in, const uint32_t *ids, const uint32_t *records, size_t count) {
    const vonk_table *table = in->table;
    const vonk_batch rows = vonk_table_rows(table);
    if (table->key->key_form == VONK_KEY_STR && table->slot_count > SPARSE_SLOTS)
        for (size_t i = 0; i < count; i++) {
            const vonk_str *known = (const vonk_str *)vonk_batch_row(&rows, ids[records[i]]);
            __builtin_prefetch(known->at);
            __builtin_prefetch(known->at + known->len - 1);
        }
    bool all = true;
    for (size_t i = 0; i < count; i++)
        all &= same_key(table->key, vonk_batch_row(&in->batch, records[i]), vonk_batch_row(&rows, ids[records[i]]));
    return all;
}

/* Returns what the key's slot holds, which is 0 if it is new, and leaves *slot at it. Whether a key is new is as good
 * as random, so the only branch is on a collision. */
VONK_ALWAYS_INLINE uint32_t probe(const search *in, const uint32_t *slots, size_t mask, const char *known,
                                  size_t record, vonk_fingerprint print, size_t *slot, vonk_key_form form) {
    size_t words = vonk_fingerprint_words(form);
    for (;; *slot = (*slot + 1) & mask) {
        uint32_t entry = slots[*slot];
        vonk_fingerprint other = vonk_fingerprint_at(known + entry * words * 8, words);
        uint64_t differs = ((other.low ^ print.low) | (other.high ^ print.high)) & -(uint64_t)(entry != 0);
        __asm__("" : "+r"(differs)); /* keeps the compiler from turning the mask back into a branch */
        if (VONK_UNLIKELY(differs)) continue;
        if (VONK_LIKELY(!vonk_fingerprint_inexact(form, print)) || !entry || is_key_of(in, record, entry - 1))
            return entry;
    }
}

/* Settles the records whose key is in its home slot, and lists the others as open. With no branch and no store that a
 * later load could depend on, the records go through the processor side by side. Returns how many are open. */
VONK_ALWAYS_INLINE size_t look_at_homes(const search *in, vonk_batch prints, const uint32_t *homes, uint32_t *ids,
                                        uint32_t *open, vonk_inserted *settled, vonk_key_form form) {
    const uint32_t *slots = (const uint32_t *)in->table->slots.at;
    const char *known = in->table->prints.at;
    uint32_t unsure[VONK_BATCH_ROWS];
    size_t words = vonk_fingerprint_words(form), count = 0, unsure_count = 0;
    for (size_t i = 0; i < prints.count; i++) {
        uint32_t entry = slots[homes[i]];
        vonk_fingerprint print = vonk_fingerprint_at(vonk_batch_row(&prints, i), words);
        vonk_fingerprint other = vonk_fingerprint_at(known + entry * words * 8, words);
        size_t missed = ((other.low ^ print.low) | (other.high ^ print.high) | (settled && !entry)) != 0;
        ids[i] = entry - 1;
        if (settled) {
            settled->repeats[i - count] = (uint32_t)i;
            settled->repeat_ids[i - count] = entry - 1;
        }
        open[count] = (uint32_t)i;
        count += missed;
        if (form < VONK_KEY_STR) continue;
        unsure[unsure_count] = (uint32_t)i;
        unsure_count += vonk_fingerprint_inexact(form, print) & (missed ^ 1);
    }
    if (!unsure_count || confirm(in, ids, unsure, unsure_count)) return count;
    for (size_t i = 0; i < prints.count; i++) open[i] = (uint32_t)i; /* two keys share a hash */
    return prints.count;
}

VONK_ALWAYS_INLINE void insert(const vonk_table *table, vonk_batch batch, vonk_batch prints, vonk_inserted *result,
                               vonk_key_form form) {
    const search in = {table, batch, result->firsts};
    size_t words = vonk_fingerprint_words(form), mask = table->slot_count - 1, added = 0, next = table->count + 1;
    uint32_t *slots = (uint32_t *)table->slots.at, homes[VONK_BATCH_ROWS], open[VONK_BATCH_ROWS];
    uint64_t *known = (uint64_t *)table->prints.at;
    find_homes(table, prints, homes, words);
    size_t open_count = look_at_homes(&in, prints, homes, result->ids, open, result, form);
    /* All records of one key are settled or all are open, so the repeats stay in order for each key. */
    for (size_t n = 0, settled = prints.count - open_count; n < open_count; n++) {
        size_t i = open[n], slot = homes[i];
        vonk_fingerprint print = vonk_fingerprint_at(vonk_batch_row(&prints, i), words);
        uint32_t entry = probe(&in, slots, mask, (const char *)known, i, print, &slot, form), is_new = !entry;
        /* Every store is made either way; those that do not apply are overwritten by the next record's. */
        entry |= (uint32_t)(next + added) & -is_new;
        slots[slot] = entry;
        known[(next + added) * words] = print.low;
        if (words == 2) known[(next + added) * words + 1] = print.high;
        result->ids[i] = result->repeat_ids[settled + n - added] = entry - 1;
        result->firsts[added] = result->repeats[settled + n - added] = (uint32_t)i;
        added += is_new;
    }
    result->new_count = added;
}

VONK_ALWAYS_INLINE void find(const vonk_table *table, vonk_batch batch, vonk_batch prints, uint32_t *ids,
                             vonk_key_form form) {
    const search in = {table, batch, ids};
    uint32_t homes[VONK_BATCH_ROWS], open[VONK_BATCH_ROWS];
    size_t words = vonk_fingerprint_words(form), mask = table->slot_count - 1;
    find_homes(table, prints, homes, words);
    size_t open_count = look_at_homes(&in, prints, homes, ids, open, NULL, form);
    for (size_t n = 0; n < open_count; n++) {
        size_t i = open[n], slot = homes[i];
        vonk_fingerprint print = vonk_fingerprint_at(vonk_batch_row(&prints, i), words);
        ids[i] = probe(&in, (const uint32_t *)table->slots.at, mask, table->prints.at, i, print, &slot, form) - 1;
    }
}

#define WITH_CONSTANT_FORM(form, body, ...)                          \
    switch (form) {                                                  \
    case VONK_KEY_WORD: body(__VA_ARGS__, VONK_KEY_WORD); break;     \
    case VONK_KEY_PACKED: body(__VA_ARGS__, VONK_KEY_PACKED); break; \
    default: body(__VA_ARGS__, VONK_KEY_STR); break;                 \
    }

bool vonk_table_insert(vonk_table *table, vonk_batch batch, vonk_inserted *result) {
    if (!make_room(table, batch.count)) return false;
    uint64_t room[2 * VONK_BATCH_ROWS];
    vonk_batch prints = vonk_fingerprints(table->key, batch, room);
    WITH_CONSTANT_FORM(table->key->key_form, insert, table, batch, prints, result)

    size_t first_new = table->count;
    table->count += result->new_count;
    table->prints.len = (table->count + 1) * vonk_fingerprint_words(table->key->key_form) * 8;
    table->rows.len = table->count * table->row_bytes;
    if (!table->row_bytes) return true;
    char *rows = table->rows.at + first_new * table->row_bytes;
    batch.count = result->new_count;
    vonk_gather(rows, table->row_bytes, batch, result->firsts, table->key->type.size);
    for (size_t i = 0; table->owns_keys && i < batch.count && !vonk_task_failed(table->task); i++)
        vonk_own(table->key, rows + i * table->row_bytes, &table->key_bytes, table->task->error);
    return !vonk_task_failed(table->task);
}

bool vonk_table_insert_all(vonk_table *table, vonk_batch records, uint32_t *ids) {
    vonk_inserted result;
    while (records.count) {
        vonk_batch batch = vonk_batch_take(&records, VONK_BATCH_ROWS);
        if (!vonk_task_alive(table->task) || !vonk_table_insert(table, batch, &result)) return false;
        if (ids) ids = (uint32_t *)memcpy(ids, result.ids, batch.count * sizeof *ids) + batch.count;
    }
    return true;
}

void vonk_table_find(const vonk_table *table, vonk_batch batch, uint32_t *ids) {
    if (!table->count) {
        memset(ids, 0xFF, batch.count * sizeof *ids);
        return;
    }
    uint64_t room[2 * VONK_BATCH_ROWS];
    vonk_batch prints = vonk_fingerprints(table->key, batch, room);
    WITH_CONSTANT_FORM(table->key->key_form, find, table, batch, prints, ids)
}
