/* Keys in the form that sorting and range search work on: a number is one word, and any other key is a string of bytes
 * in the same order. Only a binding's keys are left to be compared by a call. */
#ifndef VONK_RECORD_ORDER_H
#define VONK_RECORD_ORDER_H

#include <vonk/binding.h>

#include "base/arena.h"
#include "record/words.h"

typedef enum { VONK_ORDER_WORD, VONK_ORDER_BYTES, VONK_ORDER_CALL } vonk_order_form;

typedef struct {
    const vonk_schema *schema;
    vonk_order_form form;
    uint64_t flip;    /* all ones if descending */
    vonk_batch items; /* for VONK_ORDER_BYTES each starts with a vonk_str; otherwise these are the records */
    /* A binding's keys are spelled only if all are of one family, and bytes of two families cannot be compared. */
    uint64_t family;
    vonk_batch records;
} vonk_ordered_keys;

/* The same keys of a binding, to be compared by calls. */
static inline vonk_ordered_keys vonk_ordered_by_calls(const vonk_ordered_keys *keys) {
    return (vonk_ordered_keys){keys->schema, VONK_ORDER_CALL, keys->flip, keys->records, 0, keys->records};
}

static inline vonk_key_run vonk_ordered_run(const vonk_ordered_keys *keys) {
    return (vonk_key_run){keys->records.at, keys->records.step, keys->records.count};
}

/* Of the key at the front of each record. The result points into the records and into `arena`. */
vonk_status vonk_ordered_keys_of(const vonk_schema *key, bool descending, vonk_batch records, vonk_arena *arena,
                                 vonk_ordered_keys *out, vonk_error *err);

/* Negative if a's key i comes before b's key j. */
int vonk_ordered_compare(const vonk_ordered_keys *a, size_t i, const vonk_ordered_keys *b, size_t j);

static inline vonk_str vonk_ordered_bytes(const vonk_ordered_keys *keys, size_t i) {
    return *(const vonk_str *)(const void *)vonk_batch_row(&keys->items, i);
}

/* Not for VONK_ORDER_CALL. A number has only depth 0. */
static inline uint64_t vonk_ordered_word(const vonk_ordered_keys *keys, size_t i, size_t depth) {
    if (keys->form == VONK_ORDER_BYTES) return vonk_str_word(vonk_ordered_bytes(keys, i), depth) ^ keys->flip;
    return vonk_number_word(keys->schema->type.kind, vonk_batch_row(&keys->items, i)) ^ keys->flip;
}

/* Whether keys that share this word may still differ, VONK_WORD_BYTES deeper. */
static inline bool vonk_ordered_goes_on(const vonk_ordered_keys *keys, uint64_t word) {
    return keys->form == VONK_ORDER_BYTES && (uint8_t)(word ^ keys->flip) == VONK_GOES_ON;
}

#endif
