#include "record/fingerprint.h"

#define XXH_INLINE_ALL /* keys are short, so the call would be much of the cost */
#include <xxhash.h>

#include "record/codec.h"
#include "record/key.h"
#include "record/words.h"

#define INEXACT ((uint64_t)0xFF << 56)

VONK_ALWAYS_INLINE void print_str(vonk_str text, uint64_t print[2]) {
    if (VONK_UNLIKELY(text.len > 15)) {
        print[0] = XXH3_64bits(text.at, text.len);
        print[1] = INEXACT | text.len;
        return;
    }
    uint64_t words[2];
    vonk_load_front(text.at, text.len, words);
    print[0] = words[0];
    print[1] = words[1] | (uint64_t)text.len << 56;
}

/* Adds one more word to the hash in the low word of print i. */
VONK_ALWAYS_INLINE void take_in(uint64_t *prints, size_t i, uint64_t word) {
    prints[2 * i] = vonk_mix(prints[2 * i] + word);
}

static void hash_values(const vonk_schema *schema, vonk_batch values, uint64_t *prints);

static uint64_t hash_items(const vonk_schema *item, vonk_list items) {
    if (item->dense && !item->has_floats && !item->has_rules) return XXH3_64bits(items.at, items.len * item->type.size);
    uint64_t print[2] = {items.len};
    for (size_t i = 0; i < items.len; i++) hash_values(item, (vonk_batch){items.at + i * item->type.size, 0, 1}, print);
    return print[0];
}

/* A field at a time, so that the schema is walked once for the batch. The high words are its scratch space. */
static void hash_values(const vonk_schema *schema, vonk_batch values, uint64_t *prints) {
    const vonk_type *type = &schema->type;
    if (type->rules) {
        for (size_t i = 0; i < values.count; i++) take_in(prints, i, type->rules->hash(vonk_batch_row(&values, i)));
    } else if (type->kind < VONK_KIND_STR) {
        vonk_number_words(type->kind, values, prints + 1, 2);
        for (size_t i = 0; i < values.count; i++) take_in(prints, i, prints[2 * i + 1]);
    } else if (type->kind == VONK_KIND_STR) {
        for (size_t i = 0; i < values.count; i++) {
            uint64_t print[2];
            print_str(*(const vonk_str *)vonk_batch_row(&values, i), print);
            take_in(prints, i, vonk_fingerprint_digest((vonk_fingerprint){print[0], print[1]}));
        }
    } else if (type->kind == VONK_KIND_RECORD) {
        for (size_t i = 0; i < type->count; i++)
            hash_values(vonk_schema_field(schema, i), vonk_batch_field(&values, vonk_schema_offset(schema, i)), prints);
    } else {
        for (size_t i = 0; i < values.count; i++)
            take_in(prints, i,
                    hash_items(vonk_schema_field(schema, 0), vonk_items_of(schema, vonk_batch_row(&values, i))));
    }
}

/* The integers side by side, without their padding. */
static void print_packed(const vonk_schema *key, vonk_batch records, uint64_t *prints) {
    size_t print_bytes = vonk_fingerprint_words(key->key_form) * sizeof *prints;
    if (key->least_bytes < print_bytes) memset(prints, 0, records.count * print_bytes);
    vonk_pack(key, records, (char *)prints, print_bytes);
}

vonk_batch vonk_fingerprints(const vonk_schema *key, vonk_batch records, uint64_t *room) {
    size_t print_bytes = vonk_fingerprint_words(key->key_form) * sizeof *room;
    if (key->key_form == VONK_KEY_STR) {
        for (size_t i = 0; i < records.count; i++)
            print_str(*(const vonk_str *)vonk_batch_row(&records, i), room + 2 * i);
    } else if (key->key_form == VONK_KEY_GENERAL) {
        for (size_t i = 0; i < records.count; i++) room[2 * i] = 1;
        hash_values(key, records, room);
        for (size_t i = 0; i < records.count; i++) room[2 * i + 1] = INEXACT;
    } else if (key->has_floats) {
        vonk_number_words(key->type.kind, records, room, 1);
    } else if (key->dense && key->type.size == print_bytes) {
        return records;
    } else {
        print_packed(key, records, room);
    }
    return (vonk_batch){(const char *)room, print_bytes, records.count};
}

uint64_t vonk_key_hash(const vonk_schema *schema, const void *key) {
    uint64_t room[2] = {0};
    vonk_batch print = vonk_fingerprints(schema, (vonk_batch){key, schema->type.size, 1}, room);
    return vonk_fingerprint_hash(vonk_fingerprint_at(print.at, vonk_fingerprint_words(schema->key_form)));
}
