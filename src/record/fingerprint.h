/* A key's fingerprint is one word (VONK_KEY_WORD) or two. Equal keys have equal fingerprints. The reverse holds too,
 * except for strings over 15 bytes and general keys: theirs is a hash, and is marked as inexact. */
#ifndef VONK_RECORD_FINGERPRINT_H
#define VONK_RECORD_FINGERPRINT_H

#include "base/util.h"
#include "record/schema.h"

static inline size_t vonk_fingerprint_words(vonk_key_form form) { return form == VONK_KEY_WORD ? 1 : 2; }

typedef struct {
    uint64_t low, high;
} vonk_fingerprint;

VONK_ALWAYS_INLINE vonk_fingerprint vonk_fingerprint_at(const char *at, size_t words) {
    return (vonk_fingerprint){vonk_load_u64(at), words == 2 ? vonk_load_u64(at + 8) : 0};
}

static inline bool vonk_fingerprint_inexact(vonk_key_form form, vonk_fingerprint print) {
    return form >= VONK_KEY_STR && print.high >> 56 == 0xFF;
}

static inline uint64_t vonk_fold_product(uint64_t a, uint64_t b) {
    return vonk_scale(a, b) ^ a * b; /* gcc would keep one 128-bit product on the stack */
}

/* All of a fingerprint in one word. Multiplied by an odd constant, that has well-mixed top bits; partitions and a
 * table's slots use different constants, so that neither shows in the other. */
VONK_ALWAYS_INLINE uint64_t vonk_fingerprint_digest(vonk_fingerprint print) {
    uint64_t high = vonk_fold_product(print.high, 0xD6E8FEB86659FD93U);
    return vonk_fold_product(print.low ^ high ^ 0x243F6A8885A308D3U, 0x9E3779B97F4A7C15U);
}

/* This is the key's hash. */
VONK_ALWAYS_INLINE uint64_t vonk_fingerprint_hash(vonk_fingerprint print) {
    return vonk_fingerprint_digest(print) * 0xBF58476D1CE4E5B9U;
}

/* Of the key at the front of each record. They lie in `room`, which has two words for each, or are the keys themselves.
 */
vonk_batch vonk_fingerprints(const vonk_schema *key, vonk_batch records, uint64_t *room);

#endif
