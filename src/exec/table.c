#include "exec/table.h"

#include "record/codec.h"
#include "record/fingerprint.h"
#include "record/key.h"
#include "record/move.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Slots come in groups, which one instruction searches. A key takes the first empty slot from its home group on. A slot
 * holds an id plus 1 in the bits that number the slots, and a tag from the key's hash in the rest, so a search seldom
 * looks at another key's fingerprint. */
enum { GROUP = 4 };
/* A full group costs a mispredicted branch, so tables are sparse while they are small. */
#define SPARSE_SLOTS (16 * VONK_KIB)
#define CACHED_SLOTS (64 * VONK_KIB)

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
    return vonk_pow2_ceil(vonk_max(vonk_clamp(keys * 4, GROUP, SPARSE_SLOTS), keys * 5 / 2));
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

static uint32_t id_bits(const vonk_table *table) { return (uint32_t)(table->slot_count - 1); }

/* Each place is the first slot of a key's home group, and above that its tag. */
VONK_ALWAYS_INLINE void find_places(const vonk_table *table, vonk_batch prints, uint32_t *places, size_t words) {
    const uint32_t *slots = (const uint32_t *)table->slots.at, ids = id_bits(table);
    for (size_t i = 0; i < prints.count; i++) {
        uint64_t digest = vonk_fingerprint_digest(vonk_fingerprint_at(vonk_batch_row(&prints, i), words));
        places[i] = (uint32_t)(digest * 0x94D049BB133111EBU >> 32) & -(uint32_t)GROUP;
        __builtin_prefetch(&slots[places[i] & ids]);
    }
}

/* A bit for each slot of a group that is empty or has the tag of `place`. */
VONK_ALWAYS_INLINE uint32_t candidates(const uint32_t *group, uint32_t place, uint32_t ids) {
    typedef uint32_t vector __attribute__((vector_size(GROUP * sizeof(uint32_t)), may_alias));
    vector slots = *(const vector *)group, hits = (vector)((((slots ^ place) & ~ids) == 0) | (slots == 0));
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_ps((__m128)hits);
#else
    hits &= (vector){1, 2, 4, 8};
    return hits[0] | hits[1] | hits[2] | hits[3];
#endif
}

static bool grow_slots(vonk_table *table, size_t keys) {
    size_t growth = table->slot_count * sizeof(uint32_t) * 64 <= table->task->working_bytes ? 4 : 2;
    size_t slot_count = vonk_max(slots_for(keys), table->slot_count * growth),
           words = vonk_fingerprint_words(table->key->key_form);
    if (slot_count > (size_t)1 << 32)
        return vonk_task_fail(table->task, VONK_ELIMIT, "too many keys whose hashes cannot be told apart");
    table->slot_count = 0;
    if (!vonk_task_reserve(table->task, &table->slots, slot_count * sizeof(uint32_t))) return false;
    table->slot_count = slot_count;
    uint32_t *slots = memset(table->slots.at, 0, slot_count * sizeof *slots), ids = id_bits(table), id = 0;
    uint32_t places[VONK_BATCH_ROWS];
    for (vonk_batch rest = {table->prints.at + words * 8, words * 8, table->count}; rest.count;) {
        vonk_batch prints = vonk_batch_take(&rest, VONK_BATCH_ROWS);
        find_places(table, prints, places, words);
        for (size_t i = 0; i < prints.count; i++) {
            uint32_t group = places[i] & ids, empty;
            while (!(empty = candidates(&slots[group], 0, 0))) group = (group + GROUP) & ids;
            slots[group + (uint32_t)__builtin_ctz(empty)] = (places[i] & ~ids) | ++id;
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
    vonk_batch batch, prints;
    const uint32_t *firsts;
    uint32_t *ids;
    uint32_t places[VONK_BATCH_ROWS];
    uint32_t open[VONK_BATCH_ROWS]; /* the records that a glance did not settle */
} search;

VONK_ALWAYS_INLINE uint64_t difference(const vonk_table *table, uint32_t entry, vonk_fingerprint print, size_t words) {
    vonk_fingerprint known = vonk_fingerprint_at(table->prints.at + entry * words * 8, words);
    return (known.low ^ print.low) | (known.high ^ print.high);
}

/* Tries each record's first candidate. Those that it fits are listed as repeats, and the others as open; with no
 * `inserted`, an empty slot fits too, and means no id. Each dependent load is made for the whole batch before the next,
 * with no branch, so that the cache misses overlap. Returns how many are open. */
VONK_ALWAYS_INLINE size_t glance(search *in, vonk_inserted *inserted, size_t words) {
    const vonk_table table = *in->table; /* local copies, which the stores below cannot alias */
    const vonk_batch prints = in->prints;
    const uint32_t *slots = (const uint32_t *)table.slots.at, ids = id_bits(&table);
    uint32_t entries[VONK_BATCH_ROWS], *found = in->ids;
    for (size_t i = 0; i < prints.count; i++) {
        const uint32_t *group = &slots[in->places[i] & ids];
        entries[i] = group[__builtin_ctz(candidates(group, in->places[i], ids) | 1U << (GROUP - 1))] & ids;
        __builtin_prefetch(table.prints.at + entries[i] * words * 8);
    }
    const uintptr_t row_ends = (uintptr_t)table.rows.at - 1; /* the caller will want them; there may be none */
    for (size_t i = 0; table.slot_count > CACHED_SLOTS && i < prints.count; i++)
        __builtin_prefetch((const char *)(row_ends + entries[i] * table.row_bytes));
    size_t count = 0;
    for (size_t i = 0; i < prints.count; i++) {
        uint32_t entry = entries[i];
        bool differs = difference(&table, entry, vonk_fingerprint_at(vonk_batch_row(&prints, i), words), words);
        uint32_t id = found[i] = (entry - 1) | -(uint32_t)differs;
        if (inserted) {
            inserted->repeats[i - count] = (uint32_t)i;
            inserted->repeat_ids[i - count] = id;
        }
        in->open[count] = (uint32_t)i;
        count += inserted ? id == VONK_NOT_FOUND : differs & (entry != 0);
    }
    return count;
}

/* Whether each record that was found by an inexact fingerprint really has the key of its id. */
static bool confirm(const search *in) {
    const vonk_batch prints = in->prints;
    uint32_t records[VONK_BATCH_ROWS], ids[VONK_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < prints.count; i++) {
        records[count] = (uint32_t)i;
        ids[count] = in->ids[i];
        count += vonk_fingerprint_inexact(VONK_KEY_STR, vonk_fingerprint_at(vonk_batch_row(&prints, i), 2)) &
                 (in->ids[i] != VONK_NOT_FOUND);
    }
    return vonk_keys_equal(in->table->key, (vonk_picked){in->batch, records},
                           (vonk_picked){vonk_table_rows(in->table), ids}, count);
}

/* Gives most records their ids, and returns how many are left open: all of them if two keys share a hash. */
VONK_ALWAYS_INLINE size_t settle(search *in, vonk_inserted *inserted, vonk_key_form form) {
    size_t words = vonk_fingerprint_words(form);
    find_places(in->table, in->prints, in->places, words);
    if (in->table->count) {
        size_t open_count = glance(in, inserted, words);
        if (form < VONK_KEY_STR || confirm(in)) return open_count;
    }
    for (size_t i = 0; i < in->prints.count; i++) in->open[i] = (uint32_t)i;
    return in->prints.count;
}

__attribute__((noinline)) static bool is_key_of(const search *in, size_t record, size_t id) {
    const vonk_table *table = in->table;
    const char *known = id < table->count ? table->rows.at + id * table->row_bytes
                                          : vonk_batch_row(&in->batch, in->firsts[id - table->count]);
    return vonk_key_equal(table->key, vonk_batch_row(&in->batch, record), known);
}

/* The whole search for one record. Returns its key's id plus 1, or 0 if it is new, and points *slot at its slot. */
VONK_ALWAYS_INLINE uint32_t probe(const search *in, const vonk_table *table, size_t record, vonk_fingerprint print,
                                  uint32_t **slot, vonk_key_form form) {
    const uint32_t place = in->places[record], ids = id_bits(table);
    for (uint32_t first = place & ids;; first = (first + GROUP) & ids) {
        uint32_t *group = (uint32_t *)table->slots.at + first;
        for (uint32_t left = candidates(group, place, ids); VONK_LIKELY(left); left &= left - 1) {
            *slot = &group[__builtin_ctz(left)];
            uint32_t entry = **slot & ids;
            if (VONK_LIKELY(!entry)) return 0;
            if (!difference(table, entry, print, vonk_fingerprint_words(form)) &&
                (!vonk_fingerprint_inexact(form, print) || is_key_of(in, record, entry - 1)))
                return entry;
        }
    }
}

VONK_ALWAYS_INLINE void insert(search *in, vonk_inserted *result, vonk_key_form form) {
    const vonk_table table = *in->table;
    const vonk_batch prints = in->prints;
    size_t words = vonk_fingerprint_words(form), next = table.count + 1, added = 0;
    uint64_t *known = (uint64_t *)table.prints.at;
    /* All records of one key are settled or all are open, so the repeats stay in order for each key. */
    size_t open_count = settle(in, result, form), repeats = prints.count - open_count;
    for (size_t n = 0; n < open_count; n++) {
        size_t i = in->open[n];
        vonk_fingerprint print = vonk_fingerprint_at(vonk_batch_row(&prints, i), words);
        uint32_t *slot, entry = probe(in, &table, i, print, &slot, form);
        if (!entry) {
            entry = (uint32_t)(next + added);
            *slot = (in->places[i] & ~id_bits(&table)) | entry;
            known[entry * words] = print.low;
            if (words == 2) known[entry * words + 1] = print.high;
            result->firsts[added++] = (uint32_t)i;
        } else {
            result->repeats[repeats] = (uint32_t)i;
            result->repeat_ids[repeats++] = entry - 1;
        }
        result->ids[i] = entry - 1;
    }
    result->new_count = added;
}

VONK_ALWAYS_INLINE void find(search *in, vonk_key_form form) {
    for (size_t n = 0, open_count = settle(in, NULL, form); n < open_count; n++) {
        uint32_t i = in->open[n], *slot;
        vonk_fingerprint print = vonk_fingerprint_at(vonk_batch_row(&in->prints, i), vonk_fingerprint_words(form));
        in->ids[i] = probe(in, in->table, i, print, &slot, form) - 1;
    }
}

static void start_search(search *in, const vonk_table *table, vonk_batch batch, uint64_t *room, uint32_t *ids) {
    in->table = table;
    in->batch = batch;
    in->prints = vonk_fingerprints(table->key, batch, room);
    in->firsts = NULL;
    in->ids = ids;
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
    search in;
    start_search(&in, table, batch, room, result->ids);
    in.firsts = result->firsts;
    WITH_CONSTANT_FORM(table->key->key_form, insert, &in, result)

    size_t first_new = table->count;
    table->count += result->new_count;
    table->prints.len = (table->count + 1) * vonk_fingerprint_words(table->key->key_form) * 8;
    table->rows.len = table->count * table->row_bytes;
    if (!table->row_bytes) return true;
    char *rows = table->rows.at + first_new * table->row_bytes;
    batch.count = result->new_count;
    vonk_gather(rows, table->row_bytes, batch, result->firsts, table->key->type.size);
    if (table->owns_keys && !vonk_task_failed(table->task))
        vonk_own(table->key, rows, table->row_bytes, batch.count, &table->key_bytes, table->task->error);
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
    search in;
    start_search(&in, table, batch, room, ids);
    WITH_CONSTANT_FORM(table->key->key_form, find, &in)
}
