#include "dataset.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "support/testing.h"

/* The digests of this many records can be collected under the least budget. */
enum { MOST_ROWS = 40000, MOST_BYTES = 6 << 20 };

void give_up(const trial *t, const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s%s:%d: ", t->story, file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fail();
    abort();
}

void tell(trial *t, const char *step_name, const dataset *result) {
    size_t used = strlen(t->story);
    used += (size_t)snprintf(t->story + used, sizeof t->story - used, result ? "  %s" : "  %s...\n", step_name);
    if (result && used < sizeof t->story)
        snprintf(t->story + used, sizeof t->story - used, " gives %zu of %s in %d partitions, %zu bytes%s\n",
                 result->rows.len, result->type->name, (int)vonk_partition_count(result->rdd), result->rows.bytes,
                 result->rows.too_large ? ": too large, dropped" : "");
}

size_t below(trial *t, size_t n) { return vonk_scale(vonk_random(&t->random), n); }

int64_t random_partition_count(trial *t) { return 1 + (int64_t)below(t, below(t, 8) ? 5 : 40); }

function random_function(trial *t, const vonk_type *in, const vonk_type *out) {
    size_t count = 1 + below(t, 5);
    uint64_t *salts = scratch(count * sizeof *salts);
    for (size_t i = 0; i < count; i++) salts[i] = vonk_random(&t->random);
    return (function){in, out, {.salts = {salts, count}, .keys = t->keys, .skewed = t->skewed}};
}

const char *new_path(trial *t) {
    size_t room = strlen(t->dir) + 32;
    char *path = scratch(room);
    snprintf(path, room, "%s/out %d", t->dir, t->paths++);
    return path;
}

static const char **copy_of(records rows, size_t room) {
    const char **copy = scratch(room * sizeof *copy);
    if (rows.len) memcpy(copy, rows.at, rows.len * sizeof *copy);
    return copy;
}

void add_row(dataset *d, const void *row) {
    records *rows = &d->rows;
    rows->too_large |= rows->len == MOST_ROWS || rows->bytes > MOST_BYTES;
    if (rows->too_large) return;
    if (rows->len >= rows->capacity) {
        rows->capacity = 2 * rows->len + 16;
        rows->at = copy_of(*rows, rows->capacity);
    }
    rows->at[rows->len++] = row;
    rows->bytes += bytes_in(d->type, row);
}

void add_pair(dataset *d, const void *a, const void *b) {
    void *pair = scratch(d->type->size);
    set_field(d->type, pair, 0, a);
    set_field(d->type, pair, 1, b);
    add_row(d, pair);
}

typedef struct {
    const char *row;
    uint64_t digest;
    size_t place;
} entry;

typedef struct {
    const vonk_type *key; /* NULL to sort by digest */
    int sign;
} ordering;

static int compare_entries(const void *left, const void *right, void *argument) {
    const entry *a = left, *b = right;
    const ordering *by = argument;
    int order = by->key ? compare_values(by->key, a->row, b->row) : (a->digest > b->digest) - (a->digest < b->digest);
    return order ? order * by->sign : (a->place > b->place) - (a->place < b->place);
}

/* Either of `rows` and `digests` may be NULL. */
static entry *sorted_entries(const char **rows, const uint64_t *digests, size_t len, ordering by) {
    entry *entries = scratch(len * sizeof *entries);
    for (size_t i = 0; i < len; i++) entries[i] = (entry){rows ? rows[i] : NULL, digests ? digests[i] : 0, i};
    qsort_r(entries, len, sizeof *entries, compare_entries, &by);
    return entries;
}

records sorted_rows(records rows, const vonk_type *key, vonk_order order) {
    entry *entries = sorted_entries(rows.at, NULL, rows.len, (ordering){key, order == VONK_ASCENDING ? 1 : -1});
    rows.at = copy_of(rows, rows.capacity = rows.len);
    for (size_t i = 0; i < rows.len; i++) rows.at[i] = entries[i].row;
    return rows;
}

/* How many rows compare with the key as less than `bound`. */
static size_t rows_before(records sorted, const vonk_type *type, const void *key, int bound) {
    size_t low = 0, high = sorted.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_values(type, sorted.at[middle], key) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

records rows_with_key(records sorted, const vonk_type *type, const void *key) {
    size_t first = rows_before(sorted, type, key, 0);
    return (records){.at = sorted.at + first, .len = rows_before(sorted, type, key, 1) - first};
}

/* An output format whose receipts are the digests, so that data of any size can be checked under any budget. */
static vonk_str write_digests(const void *env, vonk_rows *rows) {
    const vonk_type *type = type_named(*(const vonk_str *)env);
    vonk_text digests = {0};
    for (const void *record; (record = next_record(rows, type));) {
        uint64_t digest = digest_of(type, record);
        vonk_put_str(&digests, (vonk_str){(const char *)&digest, sizeof digest});
    }
    return digests.str;
}

static contents committed; /* commit_job runs on the driver */

static void commit_digests(const void *env, const vonk_str *receipts, size_t count) {
    (void)env;
    for (size_t p = 0; p < count; p++) {
        size_t len = vonk_min(receipts[p].len / sizeof(uint64_t), MOST_ROWS + 1 - committed.len);
        if (len) memcpy(committed.digests + committed.len, receipts[p].at, len * sizeof(uint64_t));
        committed.ends[p] = committed.len += len;
    }
}

contents contents_of(trial *t, const dataset *d) {
    static uint64_t digests[MOST_ROWS + 1];
    static vonk_output_format format = {
        .env = VONK_TYPE(vonk_str), .write_task = write_digests, .commit_job = commit_digests};
    format.record = d->type;
    size_t partitions = (size_t)vonk_partition_count(d->rdd);
    committed = (contents){digests, 0, scratch(partitions * sizeof(size_t)), partitions};
    vonk_str name = vonk_cstr(d->type->name);
    expect_ok(t, vonk_save(d->rdd, &format, vonk_ref_vonk_str(&name), NULL));
    size_t bytes = committed.len * sizeof *digests;
    committed.digests = memcpy(scratch(bytes), digests, bytes);
    return committed;
}

/* The dataset's rows, in the order of the digests. */
static const char **match_digests(trial *t, const dataset *d, const uint64_t *digests, size_t len) {
    expect(t, len == d->rows.len, "%zu records, but expected %zu", len, d->rows.len);
    uint64_t *wanted = scratch(len * sizeof *wanted);
    for (size_t i = 0; i < len; i++) wanted[i] = digest_of(d->type, d->rows.at[i]);
    const entry *expected = sorted_entries(d->rows.at, wanted, len, (ordering){NULL, 1});
    const entry *got = sorted_entries(NULL, digests, len, (ordering){NULL, 1});
    const char **matched = scratch(len * sizeof *matched);
    for (size_t i = 0; i < len; i++) {
        expect(t, got[i].digest == expected[i].digest, "the number of records is right, but some are wrong");
        matched[got[i].place] = expected[i].row;
    }
    for (size_t i = 0; d->ordered && i < len; i++)
        expect(t, digests[i] == wanted[i], "the records are right, but out of order from number %zu", i);
    return matched;
}

void expect_digests(trial *t, const dataset *d, const uint64_t *digests, size_t len) {
    match_digests(t, d, digests, len);
}

contents pin(trial *t, dataset *d) {
    contents found = contents_of(t, d);
    d->rows.at = match_digests(t, d, found.digests, found.len);
    d->rows.capacity = found.len;
    d->ordered = true;
    return found;
}
