/* What only a language binding needs. C programs have no use for it. */
#ifndef VONK_BINDING_H
#define VONK_BINDING_H

#include <vonk/records.h>

/* Keys that lie `step` bytes apart. */
typedef struct {
    const void *first;
    size_t step, count;
} vonk_key_run;

/* Set as vonk_type.rules, these replace the field-by-field hash, equality and order of a type. The struct is static.
 * A callback reports trouble with vonk_fail. */
struct vonk_key_rules {
    uint64_t (*hash)(const void *key); /* the same for equal keys, in every process */
    bool (*equal)(const void *a, const void *b);
    int (*compare)(const void *a, const void *b);
    /* May be NULL. Lets sorting work on bytes: it returns the key's family, or 0 if only `compare` can order it, and
     * sets *spelled to bytes that are in the keys' order within that family. They lie in the key or in `room`; if that
     * is too small, `at` is NULL and `len` says how much is needed. */
    uint64_t (*spell)(const void *key, char *room, size_t room_bytes, vonk_str *spelled);
    /* These two may be NULL, and may return false, to leave keys that were not spelled to `compare`. The first lists
     * the keys' indexes in stable order. The second gives, for each key, twice the number of sorted `bounds` that come
     * before it, plus 1 if the next is equal to it. */
    bool (*sort)(vonk_key_run keys, bool descending, uint32_t *order);
    bool (*search)(vonk_key_run bounds, vonk_key_run keys, bool descending, uint32_t *places);
};

#endif
