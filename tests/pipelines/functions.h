/* The user's functions, for any record type. The engine and the reference call the same code for each record. */
#ifndef PIPELINES_FUNCTIONS_H
#define PIPELINES_FUNCTIONS_H

#include "values.h"

VONK_LIST(Salts, uint64_t);
/* The env of them all. New records get one of `keys` keys; if `skewed`, half of them get the same one. */
VONK_RECORD(Env, (vonk_str, in), (vonk_str, out), (Salts, salts), (uint64_t, keys), (bool, skewed), (vonk_acc, total));
VONK_RECORD(Seeds, (uint64_t, first), (uint64_t, end));

/* These map one record to one. */
typedef enum {
    REMAKE,     /* a new record, decided by the old one */
    SWAP,       /* (A, B) to (B, A), which points into its input */
    SORT_LISTS, /* a list, or a record of lists, with the items in order */
    TALLY,      /* V to its tally_type */
    DIGEST,     /* to a uint64_t */
    HEX_LINE,   /* to 16 characters */
} mapping;

typedef struct {
    const vonk_type *in, *out;
    Env env;
} function;

/* The sum of some values' digests, and the greatest of them. All zeros is neutral under merge_values. */
static inline const vonk_type *tally_type(const vonk_type *value) { return type_of("(L?%s)", value->name); }

void map_record(mapping how, const function *f, const void *in, void *out);
/* Record `copy` of those that a flat map makes, which makes `copies_of` them. A filter keeps what has any. */
void remake_record(const function *f, const void *in, size_t copy, void *out);
size_t copies_of(const function *f, const void *in);
/* vonk_next_T for any type. */
const void *next_record(vonk_rows *rows, const vonk_type *type);

/* Executors find a function by its place in the binary, so its descriptor must be set before vonk_start. This
 * also forgets the functions made so far. */
void prepare_functions(void);

vonk_map_fn map_fn(mapping how, function f);
vonk_filter_fn filter_fn(function f);
vonk_flat_map_fn flat_map_fn(function f);
/* The same flat map, as a partition function. */
vonk_partitions_fn partitions_fn(function f);
/* From Seeds: it remakes each uint64_t in the range. */
vonk_partitions_fn source_fn(function f);
vonk_fold_fn merge_fn(function f);
vonk_fold_fn add_to_tally_fn(function f);
/* Both add each record's digest to env.total. */
vonk_foreach_fn foreach_fn(function f);
vonk_foreach_partition_fn foreach_partition_fn(function f);

#endif
