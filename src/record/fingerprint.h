/* A key's fingerprint is one word (VONK_KEY_WORD) or two. Equal keys have equal fingerprints. The reverse holds too,
 * except for strings over 15 bytes and general keys: theirs is a hash, and is marked as inexact. */
#ifndef VONK_RECORD_FINGERPRINT_H
#define VONK_RECORD_FINGERPRINT_H

#include "base/util.h"
#include "record/schema.h"

static inline size_t vonk_fingerprint_words(vonk_key_form form) { return form == VONK_KEY_WORD ? 1 : 2; }

static inline bool vonk_fingerprint_inexact(vonk_key_form form, const uint64_t *print) {
    return form >= VONK_KEY_STR && print[1] >> 56 == 0xFF;
}

/* This is the key's hash. */
VONK_ALWAYS_INLINE uint64_t vonk_fingerprint_hash(const uint64_t *print, size_t words) {
    if (words == 1) return vonk_mix(print[0]);
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    return vonk_mix(print[0] + (vonk_scale(print[1], odd) ^ (print[1] * odd)));
}

/* Of the key at the front of each record. */
void vonk_fingerprints(const vonk_schema *key, vonk_batch records, uint64_t *prints);

#endif
