/* An RDD beside the records that it must hold, and the steps that make one from another. */
#ifndef PIPELINES_DATASET_H
#define PIPELINES_DATASET_H

#include "functions.h"

/* One seed's run. */
typedef struct {
    uint64_t random;
    vonk_ctx *ctx;
    size_t records; /* about how many a source has */
    uint64_t keys;
    bool skewed;
    size_t collectable_bytes;
    char *dir;
    int paths;
    char story[16384];
} trial;

/* In scratch memory. It stops growing at a limit, and a step that gets there is dropped. */
typedef struct {
    const char **at;
    size_t len, capacity, bytes;
    bool too_large;
} records;

typedef struct {
    vonk_rdd *rdd;
    const vonk_type *type;
    records rows;
    bool ordered; /* the RDD must give the rows in this order */
} dataset;

/* What an RDD really holds: a digest for each record, and where each partition ends. */
typedef struct {
    uint64_t *digests;
    size_t len, *ends, partitions;
} contents;

#define expect(t, test, ...) ((test) ? (void)0 : give_up(t, __FILE__, __LINE__, __VA_ARGS__))
#define expect_ok(t, call) expect(t, (call) == VONK_OK, "%s failed", #call)
_Noreturn void give_up(const trial *t, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void tell(trial *t, const char *step, const dataset *result);

size_t below(trial *t, size_t n);
static inline bool coin(trial *t) { return below(t, 2); }
int64_t random_partition_count(trial *t);
function random_function(trial *t, const vonk_type *in, const vonk_type *out);
const char *new_path(trial *t);

void add_row(dataset *d, const void *row);
/* To a dataset of pairs. */
void add_pair(dataset *d, const void *a, const void *b);
/* Stably, by the `key` type at the start of each. */
records sorted_rows(records rows, const vonk_type *key, vonk_order order);
/* The stretch of sorted rows that have this key. */
records rows_with_key(records sorted, const vonk_type *type, const void *key);

contents contents_of(trial *t, const dataset *d);
void expect_digests(trial *t, const dataset *d, const uint64_t *digests, size_t len);
/* Checks the RDD and adopts its order, to which it must keep from now on, since results are repeatable. */
contents pin(trial *t, dataset *d);

typedef struct {
    const char *name;
    dataset (*apply)(trial *t, dataset in);
    bool needs_pairs;
} step;
/* Each ends with a NULL name. */
extern const step narrow_steps[], wide_steps[], action_steps[];

dataset new_source(trial *t, const vonk_type *type, size_t count);
dataset mapped(dataset in, mapping how, function f);
dataset values_mapped(dataset in, mapping how, function f);
dataset filtered(trial *t, dataset in);
dataset united(trial *t, dataset a, dataset b);

#endif
