/* The steps that may shuffle. The reference for each sorts its inputs and looks keys up. */
#include <assert.h>
#include <stdio.h>

#include "base/util.h"
#include "dataset.h"

/* Few choices, so that inputs often have the partitioner already. */
static function placement(const vonk_type *key, size_t which) {
    static const uint64_t salts[] = {1, 2};
    return (function){key, type_of("l"), {.salts = {salts + which, 1}}};
}

static vonk_partitioner random_partitioner(trial *t, const vonk_type *key) {
    switch (below(t, 5)) {
    case 0: return vonk_hashed(random_partition_count(t));
    case 1: return vonk_hashed(3);
    case 2: return vonk_custom(3, map_fn(DIGEST, placement(key, below(t, 2))));
    default: return VONK_AUTO;
    }
}

/* A second input with the same type of key, and some of the same records. Often it is partitioned like the first. */
static dataset relative_of(trial *t, dataset in) {
    dataset some = filtered(t, in);
    if (!below(t, 3)) return some;
    dataset both = united(t, some, new_source(t, in.type, below(t, t->records / 2 + 2)));
    return both.rows.too_large ? some : both;
}

static dataset partner_of(trial *t, dataset in) {
    const vonk_type *value = random_type(&t->random, 1);
    if (coin(t)) return new_source(t, pair_type(key_type(in.type), value), below(t, t->records + 1));
    dataset relative = relative_of(t, in);
    dataset changed = values_mapped(relative, REMAKE, random_function(t, field_type(in.type, 1), value));
    return changed.rows.too_large ? relative : changed;
}

/* `rows` are sorted by `key`. Returns those that have the key of the first, and takes them off. */
static records next_group(records *rows, const vonk_type *key) {
    records group = rows_with_key(*rows, key, rows->at[0]);
    rows->at += group.len;
    rows->len -= group.len;
    return group;
}

static records by_key(dataset d) { return sorted_rows(d.rows, key_type(d.type), VONK_ASCENDING); }

static dataset merged_by_key(dataset in, vonk_rdd *rdd) {
    const vonk_type *value = field_type(in.type, 1);
    dataset out = {rdd, in.type, {.too_large = in.rows.too_large}, false};
    for (records rest = by_key(in); rest.len;) {
        records group = next_group(&rest, key_type(in.type));
        void *total = memcpy(scratch(value->size), field_of(in.type, group.at[0], 1), value->size);
        for (size_t i = 1; i < group.len; i++) merge_values(value, total, field_of(in.type, group.at[i], 1));
        add_pair(&out, group.at[0], total);
    }
    return out;
}

static dataset reduce_by_key(trial *t, dataset in) {
    vonk_fold_fn merge = merge_fn(random_function(t, field_type(in.type, 1), field_type(in.type, 1)));
    return merged_by_key(in, vonk_reduce_by_key(in.rdd, merge, random_partitioner(t, key_type(in.type))));
}

static dataset combine_or_aggregate_by_key(trial *t, dataset in) {
    const vonk_type *tally = tally_type(field_type(in.type, 1));
    function create = random_function(t, field_type(in.type, 1), tally);
    vonk_fold_fn add = add_to_tally_fn(create), merge = merge_fn(random_function(t, tally, tally));
    vonk_ref zero = {tally, memset(scratch(tally->size), 0, tally->size)};
    vonk_partitioner p = random_partitioner(t, key_type(in.type));
    vonk_rdd *rdd = coin(t) ? vonk_combine_by_key(in.rdd, map_fn(TALLY, create), add, merge, p)
                            : vonk_aggregate_by_key(in.rdd, zero, add, merge, p);
    return merged_by_key(values_mapped(in, TALLY, create), rdd);
}

static vonk_str list_of_values(const vonk_type *pair, records group) {
    size_t size = field_type(pair, 1)->size;
    char *items = scratch(group.len * size);
    for (size_t i = 0; i < group.len; i++) memcpy(items + i * size, field_of(pair, group.at[i], 1), size);
    return (vonk_str){items, group.len};
}

enum { MOST_SIDES = 3 };

/* `lists` is one list, or a record with one for each side. The order within a list is the engine's, so it is sorted. */
static dataset grouped(trial *t, const dataset *sides, size_t count, vonk_rdd *rdd, const vonk_type *lists) {
    const vonk_type *key = key_type(sides[0].type);
    dataset out = {rdd, pair_type(key, lists), {0}, false};
    records sorted[MOST_SIDES];
    for (size_t s = 0; s < count; s++) sorted[s] = by_key(sides[s]);
    for (size_t first = 0; first < count; first++) {
        for (records rest = sorted[first]; rest.len;) {
            const char *row = next_group(&rest, key).at[0];
            vonk_str values[MOST_SIDES];
            bool seen = false;
            for (size_t s = 0; s < count; s++) {
                values[s] = list_of_values(sides[s].type, rows_with_key(sorted[s], key, row));
                seen |= s < first && values[s].len;
            }
            if (!seen) add_pair(&out, row, values);
        }
    }
    return values_mapped(out, SORT_LISTS, random_function(t, lists, lists));
}

static dataset group_by_key(trial *t, dataset in) {
    vonk_rdd *rdd = vonk_group_by_key(in.rdd, random_partitioner(t, key_type(in.type)));
    return grouped(t, &in, 1, rdd, type_of("[%s]", field_type(in.type, 1)->name));
}

static dataset cogroup(trial *t, dataset in) {
    size_t count = 1 + below(t, MOST_SIDES), used = 0;
    assert(count > 0);
    dataset sides[MOST_SIDES];
    vonk_rdd *rdds[MOST_SIDES];
    char lists[1024] = "";
    for (size_t s = 0; s < count; s++) {
        sides[s] = s ? partner_of(t, in) : in;
        rdds[s] = sides[s].rdd;
        used += (size_t)snprintf(lists + used, sizeof lists - used, "[%s]", field_type(sides[s].type, 1)->name);
    }
    vonk_partitioner p = random_partitioner(t, key_type(in.type));
    vonk_rdd *rdd = count == 2 ? vonk_cogroup(rdds[0], rdds[1], p) : vonk_group_with(rdds, count, p);
    return grouped(t, sides, count, rdd, type_of("(%s)", lists));
}

/* A row is NULL for a missing side. */
static void add_joined(dataset *out, const dataset sides[2], const bool keeps[2], const char *a, const char *b) {
    const vonk_type *both = field_type(out->type, 1);
    char *value = scratch(both->size);
    for (size_t s = 0; s < 2; s++) {
        const char *row = s ? b : a, *field = row ? field_of(sides[s].type, row, 1) : NULL;
        if (keeps[1 - s])
            set_option(field_type(both, s), value + both->fields[s].offset, field);
        else
            set_field(both, value, s, field);
    }
    add_pair(out, a ? a : b, value);
}

static dataset joined(trial *t, const dataset sides[2], const bool keeps[2]) {
    static vonk_rdd *(*const joins[2][2])(vonk_rdd *, vonk_rdd *, vonk_partitioner) = {
        {vonk_join, vonk_right_outer_join}, {vonk_left_outer_join, vonk_full_outer_join}};
    const vonk_type *key = key_type(sides[0].type);
    vonk_rdd *rdd = joins[keeps[0]][keeps[1]](sides[0].rdd, sides[1].rdd, random_partitioner(t, key));
    const vonk_type *type =
        type_of("(%s(%s%s%s%s))", key->name, keeps[1] ? "?" : "", field_type(sides[0].type, 1)->name,
                keeps[0] ? "?" : "", field_type(sides[1].type, 1)->name);
    dataset out = {rdd, type, {0}, false};
    records left = by_key(sides[0]), right = by_key(sides[1]);
    for (size_t i = 0; i < left.len && !out.rows.too_large; i++) {
        records matches = rows_with_key(right, key, left.at[i]);
        for (size_t j = 0; j < matches.len; j++) add_joined(&out, sides, keeps, left.at[i], matches.at[j]);
        if (!matches.len && keeps[0]) add_joined(&out, sides, keeps, left.at[i], NULL);
    }
    for (size_t j = 0; j < right.len && keeps[1]; j++)
        if (!rows_with_key(left, key, right.at[j]).len) add_joined(&out, sides, keeps, NULL, right.at[j]);
    return out;
}

static dataset join(trial *t, dataset in) {
    bool keeps[2] = {coin(t), coin(t)};
    size_t other = coin(t);
    dataset sides[2] = {in, in};
    sides[other] = partner_of(t, in);
    dataset out = joined(t, sides, keeps);
    if (!out.rows.too_large) return out;
    sides[other] = reduce_by_key(t, sides[other]);
    return sides[other].rows.too_large ? out : joined(t, sides, keeps);
}

/* The rows of `a` whose key is in `b`, or those whose key is not. */
static dataset selected(dataset a, dataset b, const vonk_type *key, bool present, vonk_rdd *rdd) {
    dataset out = {rdd, a.type, {0}, false};
    records sorted = sorted_rows(b.rows, key, VONK_ASCENDING);
    for (size_t i = 0; i < a.rows.len; i++)
        if (!!rows_with_key(sorted, key, a.rows.at[i]).len == present) add_row(&out, a.rows.at[i]);
    return out;
}

static dataset without_duplicates(dataset in, vonk_rdd *rdd) {
    dataset out = {rdd, in.type, {0}, false};
    for (records rest = sorted_rows(in.rows, in.type, VONK_ASCENDING); rest.len;)
        add_row(&out, next_group(&rest, in.type).at[0]);
    return out;
}

static dataset subtract_by_key(trial *t, dataset in) {
    dataset other = partner_of(t, in);
    const vonk_type *key = key_type(in.type);
    return selected(in, other, key, false, vonk_subtract_by_key(in.rdd, other.rdd, random_partitioner(t, key)));
}

static dataset distinct(trial *t, dataset in) {
    dataset doubled = united(t, in, filtered(t, in));
    if (!doubled.rows.too_large && coin(t)) in = doubled;
    return without_duplicates(in, vonk_distinct(in.rdd, random_partitioner(t, in.type)));
}

static dataset intersection(trial *t, dataset in) {
    dataset other = relative_of(t, in);
    vonk_rdd *rdd = vonk_intersection(in.rdd, other.rdd, random_partitioner(t, in.type));
    return without_duplicates(selected(in, other, in.type, true, NULL), rdd);
}

static dataset subtract(trial *t, dataset in) {
    dataset other = relative_of(t, in);
    return selected(in, other, in.type, false, vonk_subtract(in.rdd, other.rdd, random_partitioner(t, in.type)));
}

static dataset partition_by(trial *t, dataset in) {
    return (dataset){vonk_partition_by(in.rdd, random_partitioner(t, key_type(in.type))), in.type, in.rows, false};
}

static dataset repartition(trial *t, dataset in) {
    return (dataset){vonk_repartition(in.rdd, random_partition_count(t)), in.type, in.rows, false};
}

static dataset sort_by_key(trial *t, dataset in) {
    vonk_order order = coin(t) ? VONK_ASCENDING : VONK_DESCENDING;
    if (!in.ordered) pin(t, &in);
    vonk_rdd *rdd = vonk_sort_by_key(in.rdd, order, coin(t) ? 0 : random_partition_count(t));
    return (dataset){rdd, in.type, sorted_rows(in.rows, key_type(in.type), order), true};
}

/* With a custom partitioner, the place of every record is known. */
static dataset repartition_and_sort(trial *t, dataset in) {
    vonk_order order = coin(t) ? VONK_ASCENDING : VONK_DESCENDING;
    int64_t count = coin(t) ? 3 : random_partition_count(t);
    function place = placement(key_type(in.type), below(t, 2));
    if (!in.ordered) pin(t, &in);
    vonk_partitioner p = vonk_custom(count, map_fn(DIGEST, place));
    dataset out = {vonk_repartition_and_sort_within_partitions(in.rdd, p, order), in.type, {0}, true};
    records sorted = sorted_rows(in.rows, place.in, order);
    int64_t *places = scratch(sorted.len * sizeof *places);
    for (size_t i = 0; i < sorted.len; i++) map_record(DIGEST, &place, sorted.at[i], &places[i]);
    for (int64_t partition = 0; partition < count; partition++)
        for (size_t i = 0; i < sorted.len; i++)
            if ((places[i] % count + count) % count == partition) add_row(&out, sorted.at[i]);
    return out;
}

const step wide_steps[] = {
    {"reduce_by_key", reduce_by_key, true},
    {"combine or aggregate by key", combine_or_aggregate_by_key, true},
    {"group_by_key", group_by_key, true},
    {"cogroup", cogroup, true},
    {"join", join, true},
    {"join", join, true},
    {"subtract_by_key", subtract_by_key, true},
    {"distinct", distinct, false},
    {"intersection", intersection, false},
    {"subtract", subtract, false},
    {"partition_by", partition_by, false},
    {"repartition", repartition, false},
    {"sort_by_key", sort_by_key, false},
    {"repartition_and_sort_within_partitions", repartition_and_sort, false},
    {0},
};
