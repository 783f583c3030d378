/* The steps that check an action, in its waiting or its asynchronous form, and hand their input on. */
#include "base/util.h"
#include "dataset.h"

static vonk_rows *rows_of(trial *t, vonk_job *job) {
    expect_ok(t, vonk_job_wait(job, VONK_FOREVER, NULL));
    vonk_rows *rows = vonk_job_rows(job);
    vonk_job_free(job);
    return rows;
}

static void expect_rows(trial *t, vonk_rows *rows, dataset wanted) {
    uint64_t *digests = scratch((wanted.rows.len + 1) * sizeof *digests);
    size_t len = 0;
    for (const void *record; len <= wanted.rows.len && (record = next_record(rows, wanted.type));)
        digests[len++] = digest_of(wanted.type, record);
    expect_ok(t, vonk_rows_close(rows, NULL));
    expect_digests(t, &wanted, digests, len);
}

/* Runs vonk_ACTION or vonk_ACTION_async with these arguments, and compares its rows. */
#define EXPECT_ACTION(t, wanted, action, ...)                       \
    do {                                                            \
        vonk_rows *got = NULL;                                      \
        if (coin(t))                                                \
            got = rows_of(t, (vonk_##action##_async)(__VA_ARGS__)); \
        else                                                        \
            expect_ok(t, (vonk_##action)(__VA_ARGS__, &got, NULL)); \
        expect_rows(t, got, wanted);                                \
    } while (0)

static bool collectable(const trial *t, dataset d) { return d.rows.bytes <= t->collectable_bytes && !d.rows.too_large; }

static dataset one_row(const vonk_type *type, const void *row) {
    dataset d = {.type = type};
    add_row(&d, row);
    return d;
}

static dataset count(trial *t, dataset in) {
    int64_t wanted = (int64_t)in.rows.len, got = -1;
    expect_rows(t, rows_of(t, vonk_count_async(in.rdd)), one_row(type_of("l"), &wanted));
    expect_ok(t, vonk_count(in.rdd, &got, NULL));
    expect(t, got == wanted, "counted %d", (int)got);
    return in;
}

static dataset collect(trial *t, dataset in) {
    if (collectable(t, in)) EXPECT_ACTION(t, in, collect, in.rdd);
    return in;
}

static dataset to_local_iterator(trial *t, dataset in) {
    vonk_rows *rows;
    if (!collectable(t, in)) return in;
    expect_ok(t, vonk_to_local_iterator(in.rdd, &rows, NULL));
    expect_rows(t, rows, in);
    return in;
}

/* Cuts `all` down to the first few, and returns how many to ask for. */
static int64_t random_prefix(trial *t, dataset *all) {
    size_t wanted = below(t, collectable(t, *all) ? all->rows.len + 3 : 5);
    all->rows.len = vonk_min(all->rows.len, wanted);
    all->ordered = true;
    return (int64_t)wanted;
}

/* Whether a few records from each partition might be too much to collect. */
static bool has_large_rows(const trial *t, dataset d) {
    size_t most = t->collectable_bytes / 5 / (size_t)(vonk_partition_count(d.rdd) + 1);
    for (size_t i = 0; i < d.rows.len && !collectable(t, d); i++)
        if (bytes_in(d.type, d.rows.at[i]) > most) return true;
    return false;
}

static dataset take(trial *t, dataset in) {
    if (has_large_rows(t, in)) return in;
    if (!in.ordered) pin(t, &in);
    dataset prefix = in;
    int64_t wanted = random_prefix(t, &prefix);
    EXPECT_ACTION(t, prefix, take, in.rdd, wanted);
    vonk_ref first = {in.type, scratch(in.type->size)};
    vonk_error err;
    expect(t, vonk_first(in.rdd, first, &err) == (in.rows.len ? VONK_OK : VONK_EEMPTY), "first gave the wrong status");
    expect(t, !in.rows.len || compare_values(in.type, first.at, in.rows.at[0]) == 0, "first gave the wrong record");
    return in;
}

static dataset top_or_take_ordered(trial *t, dataset in) {
    if (has_large_rows(t, in)) return in;
    vonk_order order = coin(t) ? VONK_ASCENDING : VONK_DESCENDING;
    dataset prefix = {NULL, in.type, sorted_rows(in.rows, in.type, order), true};
    int64_t wanted = random_prefix(t, &prefix);
    if (order == VONK_ASCENDING) EXPECT_ACTION(t, prefix, take_ordered, in.rdd, wanted);
    if (order == VONK_DESCENDING) EXPECT_ACTION(t, prefix, top, in.rdd, wanted);
    return in;
}

static dataset lookup(trial *t, dataset in) {
    vonk_ref key = {key_type(in.type), scratch(in.type->size)};
    make_value(key.type, key.at, below(t, t->keys), below(t, 256));
    if (in.rows.len && coin(t)) key.at = (void *)in.rows.at[below(t, in.rows.len)];
    dataset values = {NULL, field_type(in.type, 1), {0}, in.ordered};
    for (size_t i = 0; i < in.rows.len; i++)
        if (compare_values(key.type, in.rows.at[i], key.at) == 0) add_row(&values, field_of(in.type, in.rows.at[i], 1));
    if (collectable(t, values)) EXPECT_ACTION(t, values, lookup, in.rdd, key);
    return in;
}

static dataset count_by_key(trial *t, dataset in) {
    const vonk_type *key = key_type(in.type);
    dataset counts = {.type = pair_type(key, type_of("l"))};
    records sorted = sorted_rows(in.rows, key, VONK_ASCENDING);
    for (size_t i = 0, len; i < sorted.len; i += len) {
        len = rows_with_key(sorted, key, sorted.at[i]).len;
        add_pair(&counts, sorted.at[i], &len);
    }
    if (collectable(t, counts)) EXPECT_ACTION(t, counts, count_by_key, in.rdd);
    return in;
}

static void *zeroed(const vonk_type *type) { return memset(scratch(type->size), 0, type->size); }

/* Over the records' tallies, since those have a zero. */
static dataset reduce_fold_and_aggregate(trial *t, dataset in) {
    const vonk_type *type = tally_type(in.type);
    function tally = random_function(t, in.type, type);
    dataset tallies = mapped(in, TALLY, tally);
    if (has_large_rows(t, in) || tallies.rows.too_large) return in;
    void *total = zeroed(type);
    for (size_t i = 0; i < tallies.rows.len; i++) merge_values(type, total, tallies.rows.at[i]);

    vonk_fold_fn add = add_to_tally_fn(tally), merge = merge_fn(random_function(t, type, type));
    vonk_ref value = {type, zeroed(type)};
    vonk_error err;
    switch (below(t, in.rows.len ? 6 : 5)) {
    case 0:
        expect(t, vonk_reduce(tallies.rdd, merge, value, &err) == (in.rows.len ? VONK_OK : VONK_EEMPTY),
               "reduce gave the wrong status");
        break;
    case 1: expect_ok(t, vonk_fold(tallies.rdd, merge, value, NULL)); break;
    case 2: expect_ok(t, vonk_aggregate(in.rdd, add, merge, value, NULL)); break;
    case 3: expect_rows(t, rows_of(t, vonk_fold_async(tallies.rdd, merge, value)), one_row(type, total)); return in;
    case 4:
        expect_rows(t, rows_of(t, vonk_aggregate_async(in.rdd, add, merge, value)), one_row(type, total));
        return in;
    default: expect_rows(t, rows_of(t, vonk_reduce_async(tallies.rdd, merge)), one_row(type, total)); return in;
    }
    expect(t, compare_values(type, value.at, total) == 0, "the wrong total");
    return in;
}

static uint64_t wrapping_add(uint64_t a, uint64_t b) { return a + b; }
VONK_REDUCE(wrapping_add, uint64_t);

/* Four jobs at once, which share stages and one accumulator. */
static dataset foreach_at_once(trial *t, dataset in) {
    uint64_t wanted = 0, got = 0;
    function f = random_function(t, in.type, in.type);
    f.env.total = vonk_accumulator(t->ctx, vonk_ref_uint64_t(&got), wrapping_add_fn());
    vonk_job *jobs[] = {vonk_foreach_async(in.rdd, foreach_fn(f)),
                        vonk_foreach_partition_async(in.rdd, foreach_partition_fn(f))};
    expect_ok(t, vonk_foreach(in.rdd, foreach_fn(f), NULL));
    expect_ok(t, vonk_foreach_partition(in.rdd, foreach_partition_fn(f), NULL));
    for (size_t i = 0; i < VONK_LENGTH(jobs); i++) expect_rows(t, rows_of(t, jobs[i]), (dataset){.type = in.type});
    for (size_t i = 0; i < in.rows.len; i++) wanted += 4 * digest_of(in.type, in.rows.at[i]);
    expect_ok(t, vonk_acc_value(t->ctx, f.env.total, vonk_ref_uint64_t(&got), NULL));
    expect(t, got == wanted, "the accumulator has the wrong total");
    return in;
}

static dataset submit(trial *t, dataset in) {
    contents all = pin(t, &in);
    int64_t *picks = scratch(all.partitions * sizeof *picks);
    size_t picked = 0;
    dataset wanted = {.type = in.type, .ordered = true};
    for (size_t p = all.partitions; p--;) {
        if (coin(t)) continue;
        picks[picked++] = (int64_t)p;
        for (size_t i = p ? all.ends[p - 1] : 0; i < all.ends[p]; i++) add_row(&wanted, in.rows.at[i]);
    }
    if (collectable(t, wanted)) expect_rows(t, rows_of(t, vonk_submit(in.rdd, picks, picked)), wanted);
    return in;
}

/* Saves lines of one length, and reads them back in the two ways that are not by line. */
static dataset save_as_text_file(trial *t, dataset in) {
    enum { LINE_BYTES = 17 };
    dataset lines = mapped(in, HEX_LINE, random_function(t, in.type, type_of("s")));
    const char *path = new_path(t);
    contents parts = pin(t, &lines);
    expect_ok(t, vonk_save_as_text_file(lines.rdd, path, NULL));
    if (!parts.partitions) return in;

    char *text = scratch(parts.len * LINE_BYTES);
    vonk_str *views = scratch((parts.len + parts.partitions) * sizeof *views);
    dataset fixed = {vonk_fixed_records(t->ctx, path, LINE_BYTES, (int64_t)below(t, 9)), lines.type, {0}, true};
    for (size_t i = 0; i < parts.len; i++) {
        char *line = memcpy(text + i * LINE_BYTES, items_of(lines.type, lines.rows.at[i]).at, LINE_BYTES - 1);
        line[LINE_BYTES - 1] = '\n';
        *views = (vonk_str){line, LINE_BYTES};
        add_row(&fixed, views++);
    }
    pin(t, &fixed);
    dataset whole = {vonk_values(vonk_whole_files(t->ctx, path, (int64_t)below(t, 4))), lines.type, {0}, true};
    for (size_t p = 0, first = 0; p < parts.partitions; first = parts.ends[p++]) {
        *views = (vonk_str){text + first * LINE_BYTES, (parts.ends[p] - first) * LINE_BYTES};
        add_row(&whole, views++);
    }
    pin(t, &whole);
    return in;
}

const step action_steps[] = {
    {"count", count, false},
    {"collect", collect, false},
    {"to_local_iterator", to_local_iterator, false},
    {"take and first", take, false},
    {"top or take_ordered", top_or_take_ordered, false},
    {"lookup", lookup, true},
    {"count_by_key", count_by_key, true},
    {"reduce, fold or aggregate", reduce_fold_and_aggregate, false},
    {"foreach", foreach_at_once, false},
    {"submit", submit, false},
    {"save_as_text_file", save_as_text_file, false},
    {0},
};
