/* Finds documents that share at least 80% of their runs of five words: id<TAB>text lines in, id,id lines out.
 *
 * MinHash proposes pairs, and each is then measured. A pair at the threshold is missed once in ten million times. */
#include <vonk.h>

enum { SHINGLE_WORDS = 5, BANDS = 16, HASHES = 2 * BANDS };

VONK_LIST(Shingles, uint64_t);
VONK_RECORD(Document, (int64_t, id), (vonk_str, text));
VONK_RECORD(Band, (int64_t, index), (uint32_t, first), (uint32_t, second));
VONK_RECORD(Member, (Band, band), (int64_t, id));
VONK_LIST(Ids, int64_t);
VONK_RECORD(Pair, (int64_t, a), (int64_t, b));
VONK_RECORD(Half, (int64_t, id), (Document, other));
VONK_RECORD(Both, (Document, other), (vonk_str, text));
VONK_RECORD(Whole, (int64_t, id), (Both, both));

static Document parse(vonk_str line) {
    int64_t id = 0;
    if (!vonk_scan_i64(&line, '\t', &id)) vonk_fail_at(line, "expected id<TAB>text");
    return (Document){id, line};
}
VONK_MAP(parse, vonk_str, Document);

static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
    return x ^ (x >> 32);
}

/* A hash for each run of words, in vonk_alloc memory. */
static uint64_t *shingles_of(vonk_str text, size_t *count) {
    uint64_t *hashes = vonk_alloc((text.len / 2 + 1) * sizeof *hashes);
    size_t words = 0;
    for (vonk_str word; hashes && vonk_scan_word(&text, &word); words++) {
        hashes[words] = 0xcbf29ce484222325; /* FNV-1a */
        for (size_t i = 0; i < word.len; i++) hashes[words] = (hashes[words] ^ (uint8_t)word.at[i]) * 0x100000001b3;
    }
    *count = words < SHINGLE_WORDS ? 0 : words - SHINGLE_WORDS + 1;
    for (size_t i = 0; i < *count; i++)
        for (size_t j = 1; j < SHINGLE_WORDS; j++) hashes[i] = mix(hashes[i]) + hashes[i + j];
    return hashes;
}

static void bands_of(Document document, vonk_out_Member out) {
    size_t count;
    const uint64_t *shingles = shingles_of(document.text, &count);
    uint32_t least[HASHES], factors[HASHES];
    for (int h = 0; h < HASHES; h++) least[h] = UINT32_MAX, factors[h] = (uint32_t)mix(h + 1) | 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t shingle = (uint32_t)mix(shingles[i]);
        for (int h = 0; h < HASHES; h++) least[h] = shingle * factors[h] < least[h] ? shingle * factors[h] : least[h];
    }
    for (int b = 0; count && b < BANDS; b++)
        vonk_emit_Member(out, (Member){{b, least[2 * b], least[2 * b + 1]}, document.id});
}
VONK_FLAT_MAP(bands_of, Document, Member);

static void pairs_of(Ids ids, vonk_out_Pair out) {
    for (size_t i = 0; i < ids.len; i++)
        for (size_t j = 0; j < ids.len; j++)
            if (ids.at[i] < ids.at[j]) vonk_emit_Pair(out, (Pair){ids.at[i], ids.at[j]});
}
VONK_FLAT_MAP(pairs_of, Ids, Pair);

static Half turn(Half half) { return (Half){half.other.id, {half.id, half.other.text}}; }
VONK_MAP(turn, Half, Half);

static Shingles shingle_set(vonk_str text) {
    size_t count, kept = 0;
    uint64_t *shingles = shingles_of(text, &count);
    shingles = vonk_sorted(vonk_span_uint64_t(shingles, count), VONK_ASCENDING);
    for (size_t i = 0; shingles && i < count; i++)
        if (!kept || shingles[i] != shingles[kept - 1]) shingles[kept++] = shingles[i];
    return (Shingles){shingles, kept};
}

static void if_similar(Whole pair, vonk_out_Pair out) {
    Shingles a = shingle_set(pair.both.other.text), b = shingle_set(pair.both.text);
    size_t shared = 0;
    for (size_t i = 0, j = 0; i < a.len && j < b.len;) {
        uint64_t x = a.at[i], y = b.at[j];
        shared += x == y;
        i += x <= y;
        j += y <= x;
    }
    if (5 * shared >= 4 * (a.len + b.len - shared)) vonk_emit_Pair(out, (Pair){pair.both.other.id, pair.id});
}
VONK_FLAT_MAP(if_similar, Whole, Pair);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "near_duplicates DOCUMENTS OUTPUT_DIR");

    vonk_rdd *documents = vonk_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *buckets = vonk_values(vonk_group_by_key(vonk_flat_map(documents, bands_of_fn()), VONK_AUTO));
    vonk_rdd *candidates = vonk_distinct(vonk_flat_map(buckets, pairs_of_fn()), VONK_AUTO);
    vonk_rdd *halves = vonk_map(vonk_join(candidates, documents, VONK_AUTO), turn_fn());
    vonk_rdd *similar = vonk_flat_map(vonk_join(halves, documents, VONK_AUTO), if_similar_fn());
    vonk_status status = vonk_save_as_text_file_with(similar, argv[2], &(vonk_save_options){.separator = ","}, NULL);

    vonk_stop(ctx);
    return status;
}
