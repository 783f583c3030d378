/* Hash, equality and order of keys. They go field by field and never read padding; strings compare as bytes, -0.0
 * equals 0.0, all NaNs are one key that sorts last, and an absent option sorts first. The hash is the same in every
 * run. */
#ifndef VONK_RECORD_KEY_H
#define VONK_RECORD_KEY_H

#include "record/schema.h"

/* A key partitioned by hash into n lies in partition vonk_scale(hash, n). */
uint64_t vonk_key_hash(const vonk_schema *schema, const void *key);
bool vonk_key_equal(const vonk_schema *schema, const void *a, const void *b);

/* rows[picks[0]], rows[picks[1]], ... */
typedef struct {
    vonk_batch rows;
    const uint32_t *picks;
} vonk_picked;
/* Whether all of so many pairs of keys are equal. It is quickest when they are. */
bool vonk_keys_equal(const vonk_schema *schema, vonk_picked a, vonk_picked b, size_t count);

int vonk_key_compare(const vonk_schema *schema, const void *a, const void *b);

#endif
