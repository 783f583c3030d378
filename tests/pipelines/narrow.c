/* Sources, and the steps that need no shuffle. */
#include <math.h>

#include "dataset.h"

dataset new_source(trial *t, const vonk_type *type, size_t count) {
    function f = random_function(t, type_of("L"), type);
    dataset out = {.type = type, .ordered = true};
    char *array = scratch(count * type->size);
    for (uint64_t seed = 0; seed < count; seed++) {
        remake_record(&f, &seed, 0, array + seed * type->size);
        add_row(&out, array + seed * type->size);
    }
    out.rows.too_large = false;
    size_t partitions = (size_t)random_partition_count(t);
    if (coin(t)) {
        out.rdd = vonk_parallelize(t->ctx, (vonk_span){type, array, out.rows.len}, (int64_t)partitions);
        tell(t, "(parallelize)", &out);
        return out;
    }
    Seeds *splits = scratch(partitions * sizeof *splits);
    for (size_t p = 0, first = 0; p < partitions; first = splits[p++].end)
        splits[p] = (Seeds){first, p + 1 == partitions ? out.rows.len : first + below(t, out.rows.len - first + 1)};
    out.rdd = vonk_source(t->ctx, vonk_span_Seeds(splits, partitions), NULL, source_fn(f));
    tell(t, "(source)", &out);
    return out;
}

static const void *apply(mapping how, const function *f, const void *in) {
    void *out = scratch(f->out->size);
    map_record(how, f, in, out);
    return out;
}

dataset mapped(dataset in, mapping how, function f) {
    dataset out = {vonk_map(in.rdd, map_fn(how, f)), f.out, {.too_large = in.rows.too_large}, in.ordered};
    for (size_t i = 0; i < in.rows.len; i++) add_row(&out, apply(how, &f, in.rows.at[i]));
    return out;
}

dataset values_mapped(dataset in, mapping how, function f) {
    const vonk_type *type = pair_type(key_type(in.type), f.out);
    dataset out = {vonk_map_values(in.rdd, map_fn(how, f)), type, {.too_large = in.rows.too_large}, in.ordered};
    for (size_t i = 0; i < in.rows.len; i++)
        add_pair(&out, in.rows.at[i], apply(how, &f, field_of(in.type, in.rows.at[i], 1)));
    return out;
}

static function remaking(trial *t, const vonk_type *in) { return random_function(t, in, random_type(&t->random, 2)); }

static dataset map(trial *t, dataset in) { return mapped(in, REMAKE, remaking(t, in.type)); }

static dataset swap(trial *t, dataset in) {
    return mapped(in, SWAP, random_function(t, in.type, pair_type(field_type(in.type, 1), field_type(in.type, 0))));
}

static dataset map_values(trial *t, dataset in) {
    return values_mapped(in, REMAKE, remaking(t, field_type(in.type, 1)));
}

dataset filtered(trial *t, dataset in) {
    function f = random_function(t, in.type, in.type), shared = f;
    int64_t broadcast = coin(t) ? vonk_broadcast(t->ctx, vonk_ref_Salts(&shared.env.salts)) : -1;
    dataset out = {vonk_filter(in.rdd, filter_fn(shared)), in.type, {0}, in.ordered};
    if (broadcast >= 0 && coin(t)) vonk_broadcast_destroy(t->ctx, broadcast);
    for (size_t i = 0; i < in.rows.len; i++)
        if (copies_of(&f, in.rows.at[i])) add_row(&out, in.rows.at[i]);
    return out;
}

static dataset expanded(dataset in, vonk_rdd *rdd, function f, bool keeps_keys) {
    dataset out = {rdd, keeps_keys ? pair_type(key_type(in.type), f.out) : f.out, {0}, in.ordered};
    for (size_t i = 0; i < in.rows.len && !out.rows.too_large; i++) {
        const void *from = keeps_keys ? field_of(in.type, in.rows.at[i], 1) : in.rows.at[i];
        for (size_t copy = 0, copies = copies_of(&f, from); copy < copies; copy++) {
            void *made = scratch(f.out->size);
            remake_record(&f, from, copy, made);
            keeps_keys ? add_pair(&out, in.rows.at[i], made) : add_row(&out, made);
        }
    }
    return out;
}

static dataset flat_map(trial *t, dataset in) {
    function f = remaking(t, in.type);
    return expanded(in, vonk_flat_map(in.rdd, flat_map_fn(f)), f, false);
}

static dataset flat_map_values(trial *t, dataset in) {
    function f = remaking(t, field_type(in.type, 1));
    return expanded(in, vonk_flat_map_values(in.rdd, flat_map_fn(f)), f, true);
}

static dataset map_partitions(trial *t, dataset in) {
    function f = remaking(t, in.type);
    return expanded(in, vonk_map_partitions(in.rdd, partitions_fn(f), false), f, false);
}

static dataset keys_or_values(trial *t, dataset in) {
    size_t field = coin(t);
    dataset out = {field ? vonk_values(in.rdd) : vonk_keys(in.rdd), field_type(in.type, field), {0}, in.ordered};
    for (size_t i = 0; i < in.rows.len; i++) add_row(&out, field_of(in.type, in.rows.at[i], field));
    return out;
}

/* The draw is the engine's, but it must be a subsequence of a plausible length. */
static dataset sample(trial *t, dataset in) {
    bool replaces = coin(t);
    double fraction = (double)below(t, 5) / 4;
    if (in.rows.len > 30000) fraction /= 2;
    contents all = pin(t, &in);
    dataset out = {vonk_sample(in.rdd, replaces, fraction, below(t, 100)), in.type, {0}, true};
    contents drawn = contents_of(t, &out);
    for (size_t i = 0, from = 0; i < drawn.len; i++, from += !replaces) {
        while (from < all.len && all.digests[from] != drawn.digests[i]) from++;
        expect(t, from < all.len, "record %zu of the sample is not from the input, or is out of order", i);
        add_row(&out, in.rows.at[from]);
    }
    double mean = fraction * (double)all.len, variance = replaces ? mean : mean * (1 - fraction);
    expect(t, fabs((double)drawn.len - mean) <= 8 * sqrt(variance), "sampled %zu, not about %.0f", drawn.len, mean);
    return out;
}

dataset united(trial *t, dataset a, dataset b) {
    vonk_rdd *rdd = coin(t) ? vonk_union(a.rdd, b.rdd) : vonk_union_all((vonk_rdd *[]){a.rdd, b.rdd}, 2);
    bool in_turn = vonk_partition_count(rdd) == vonk_partition_count(a.rdd) + vonk_partition_count(b.rdd);
    dataset out = {rdd, a.type, {0}, a.ordered && b.ordered && in_turn};
    for (size_t i = 0; i < a.rows.len; i++) add_row(&out, a.rows.at[i]);
    for (size_t i = 0; i < b.rows.len; i++) add_row(&out, b.rows.at[i]);
    return out;
}

static dataset unite(trial *t, dataset in) {
    return united(t, in, coin(t) ? filtered(t, in) : new_source(t, in.type, below(t, t->records + 1)));
}

static dataset prune_partitions(trial *t, dataset in) {
    contents all = pin(t, &in);
    function f = random_function(t, type_of("l"), type_of("l"));
    dataset out = {vonk_prune_partitions(in.rdd, filter_fn(f)), in.type, {0}, true};
    for (size_t p = 0, i = 0; p < all.partitions; i = all.ends[p++])
        for (; i < all.ends[p] && copies_of(&f, &p); i++) add_row(&out, in.rows.at[i]);
    return out;
}

static dataset coalesce(trial *t, dataset in) {
    int64_t before = vonk_partition_count(in.rdd), asked = random_partition_count(t);
    in.rdd = vonk_coalesce(in.rdd, asked);
    expect(t, vonk_partition_count(in.rdd) == (asked < before ? asked : before), "the wrong number of partitions");
    return in;
}

static dataset zip(trial *t, dataset in) {
    dataset other = map(t, in);
    dataset out = {vonk_zip(in.rdd, other.rdd), pair_type(in.type, other.type), {0}, in.ordered};
    for (size_t i = 0; i < other.rows.len; i++) add_pair(&out, in.rows.at[i], other.rows.at[i]);
    out.rows.too_large |= other.rows.too_large;
    return out;
}

static dataset zip_with_index(trial *t, dataset in) {
    if (!in.ordered) pin(t, &in);
    dataset out = {vonk_zip_with_index(in.rdd), pair_type(in.type, type_of("l")), {0}, true};
    for (size_t i = 0; i < in.rows.len; i++) add_pair(&out, in.rows.at[i], &i);
    return out;
}

static dataset cartesian(trial *t, dataset in) {
    dataset other = new_source(t, random_type(&t->random, 1), below(t, 3 + t->records / (in.rows.len + 1)));
    other.rdd = vonk_coalesce(other.rdd, vonk_partition_count(in.rdd) > 20 ? 1 : 3);
    bool first = coin(t);
    dataset a = first ? in : other, b = first ? other : in;
    dataset out = {vonk_cartesian(a.rdd, b.rdd), pair_type(a.type, b.type), {0}, false};
    for (size_t i = 0; i < a.rows.len; i++)
        for (size_t j = 0; j < b.rows.len; j++) add_pair(&out, a.rows.at[i], b.rows.at[j]);
    return out;
}

static dataset persist(trial *t, dataset in) {
    in.rdd = coin(t) ? vonk_cache(in.rdd) : vonk_persist(in.rdd, VONK_DISK_ONLY);
    if (coin(t)) pin(t, &in);
    if (!below(t, 4)) vonk_unpersist(in.rdd);
    return in;
}

static dataset checkpoint(trial *t, dataset in) {
    in.rdd = vonk_checkpoint(in.rdd);
    pin(t, &in);
    return in;
}

static dataset record_file(trial *t, dataset in) {
    const char *path = new_path(t);
    expect_ok(t, vonk_save_as_record_file(in.rdd, path, NULL));
    if (vonk_partition_count(in.rdd)) in.rdd = vonk_record_file(t->ctx, path, in.type, (int64_t)below(t, 6));
    return in;
}

static dataset text_file(trial *t, dataset in) {
    dataset lines = mapped(in, HEX_LINE, random_function(t, in.type, type_of("s")));
    const char *path = new_path(t);
    static const vonk_compression quick[] = {VONK_UNCOMPRESSED, VONK_UNCOMPRESSED, VONK_GZIP, VONK_ZSTD};
    vonk_save_options options = {.compression = quick[below(t, 4)]};
    expect_ok(t, vonk_save_as_text_file_with(lines.rdd, path, &options, NULL));
    if (vonk_partition_count(in.rdd)) lines.rdd = vonk_text_file(t->ctx, path, (int64_t)below(t, 30));
    return lines;
}

const step narrow_steps[] = {
    {"map", map, false},
    {"swap", swap, true},
    {"map_values", map_values, true},
    {"filter", filtered, false},
    {"flat_map", flat_map, false},
    {"flat_map_values", flat_map_values, true},
    {"map_partitions", map_partitions, false},
    {"keys or values", keys_or_values, true},
    {"sample", sample, false},
    {"union", unite, false},
    {"prune_partitions", prune_partitions, false},
    {"coalesce", coalesce, false},
    {"zip", zip, false},
    {"zip_with_index", zip_with_index, false},
    {"cartesian", cartesian, false},
    {"persist", persist, false},
    {"checkpoint", checkpoint, false},
    {"record_file", record_file, false},
    {"text_file", text_file, false},
    {0},
};
