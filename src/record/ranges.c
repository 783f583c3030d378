#include "record/ranges.h"

/* The bounds from `first` to `end`, which agree up to `depth`. A key that gets here agrees with them up to `known`. */
typedef struct vonk_ranges_node {
    size_t known, depth, first, end;
    size_t start, count; /* in words and branches */
} node;

typedef struct vonk_ranges_branch {
    uint32_t first; /* of the bounds with this word */
    uint32_t child; /* the node that tells them apart, or 0 if they are all equal */
} branch;

enum { LANES = 8 };

static bool add_branch(vonk_ranges *ranges, uint64_t word, size_t first, size_t child) {
    return vonk_vec_push(&ranges->words, word) &&
           vonk_vec_push(&ranges->branches, (branch){(uint32_t)first, (uint32_t)child});
}

static size_t shared_bytes(const vonk_ordered_keys *bounds, const node *in) {
    if (bounds->form != VONK_ORDER_BYTES || in->first == in->end) return 0;
    vonk_str low = vonk_ordered_bytes(bounds, in->first), high = vonk_ordered_bytes(bounds, in->end - 1);
    size_t shared = in->known;
    while (shared < vonk_min(low.len, high.len) && low.at[shared] == high.at[shared]) shared++;
    return shared;
}

static bool build_node(vonk_ranges *ranges, size_t index) {
    const vonk_ordered_keys *bounds = &ranges->bounds;
    node built = ranges->nodes.at[index];
    built.depth = shared_bytes(bounds, &built);
    built.start = ranges->words.len;
    for (size_t first = built.first, end; first < built.end; first = end, built.count++) {
        uint64_t word = vonk_ordered_word(bounds, first, built.depth);
        for (end = first + 1; end < built.end && vonk_ordered_word(bounds, end, built.depth) == word;) end++;
        bool differ = vonk_ordered_goes_on(bounds, word) && vonk_ordered_compare(bounds, first, bounds, end - 1);
        if (!add_branch(ranges, word, first, differ ? ranges->nodes.len : 0)) return false;
        if (differ && !vonk_vec_push(&ranges->nodes, (node){built.depth + VONK_WORD_BYTES, 0, first, end, 0, 0}))
            return false;
    }
    ranges->nodes.at[index] = built;
    return add_branch(ranges, UINT64_MAX, built.end, 0);
}

vonk_status vonk_ranges_init(vonk_ranges *ranges, const vonk_ordered_keys *bounds, vonk_error *err) {
    *ranges = (vonk_ranges){.bounds = *bounds};
    if (bounds->form == VONK_ORDER_CALL) return VONK_OK;
    bool built = vonk_vec_push(&ranges->nodes, (node){.end = bounds->items.count});
    for (size_t i = 0; built && i < ranges->nodes.len; i++) built = build_node(ranges, i);
    return built ? VONK_OK : vonk_error_nomem(err);
}

void vonk_ranges_free(vonk_ranges *ranges) {
    vonk_vec_free(&ranges->nodes);
    vonk_vec_free(&ranges->words);
    vonk_vec_free(&ranges->branches);
}

/* For each lane, the first of the node's entries whose word is not below the lane's. The searches have no branches and
 * run in step, so that their loads overlap. */
VONK_ALWAYS_INLINE void search(const uint64_t *words, const node *in, const uint64_t *wanted, size_t *found,
                               size_t lanes) {
    for (size_t lane = 0; lane < lanes; lane++) found[lane] = in->start;
    for (size_t left = in->count + 1; left > 1; left -= left / 2)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < lanes; lane++)
            found[lane] += left / 2 & -(size_t)(words[found[lane] + left / 2 - 1] < wanted[lane]);
}

/* Whether a key differs from all the node's bounds in the bytes that they share, and if so its place. */
VONK_ALWAYS_INLINE bool strays(const vonk_ranges *ranges, const node *in, const vonk_ordered_keys *keys, size_t key,
                               uint32_t *place) {
    if (in->depth == in->known) return false;
    vonk_str text = vonk_ordered_bytes(keys, key), bound = vonk_ordered_bytes(&ranges->bounds, in->first);
    int order = vonk_compare_strs((vonk_str){text.at + in->known, vonk_min(text.len, in->depth) - in->known},
                                  (vonk_str){bound.at + in->known, in->depth - in->known});
    *place = (uint32_t)(2 * ((order > 0) == !keys->flip ? in->end : in->first));
    return order;
}

/* Goes on from the search of the root. */
static uint32_t descend(const vonk_ranges *ranges, const vonk_ordered_keys *keys, size_t key, uint64_t word,
                        size_t found) {
    for (const node *in = ranges->nodes.at;;) {
        const branch *next = &ranges->branches.at[found];
        if (ranges->words.at[found] != word || found == in->start + in->count) return 2 * next->first;
        if (!next->child) {
            int order =
                vonk_ordered_goes_on(keys, word) ? vonk_ordered_compare(keys, key, &ranges->bounds, next->first) : 0;
            return order > 0 ? 2 * next[1].first : 2 * next->first + !order;
        }
        in = &ranges->nodes.at[next->child];
        uint32_t place;
        if (strays(ranges, in, keys, key, &place)) return place;
        word = vonk_str_word(vonk_ordered_bytes(keys, key), in->depth) ^ keys->flip;
        search(ranges->words.at, in, &word, &found, 1);
    }
}

static uint32_t find_by_calls(const vonk_ordered_keys *bounds, const vonk_ordered_keys *keys, size_t key) {
    size_t low = 0, high = bounds->items.count;
    bool equal = false;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = vonk_ordered_compare(bounds, middle, keys, key);
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
            equal = !order;
        }
    }
    return (uint32_t)(2 * low + equal);
}

void vonk_ranges_find(const vonk_ranges *ranges, const vonk_ordered_keys *keys, uint32_t *places) {
    size_t count = keys->items.count;
    if (keys->form == VONK_ORDER_CALL || keys->family != ranges->bounds.family) {
        vonk_ordered_keys bounds = vonk_ordered_by_calls(&ranges->bounds), called = vonk_ordered_by_calls(keys);
        const vonk_key_rules *rules = keys->schema->type.rules;
        if (rules && rules->search &&
            rules->search(vonk_ordered_run(&bounds), vonk_ordered_run(keys), keys->flip, places))
            return;
        for (size_t i = 0; i < count; i++) places[i] = find_by_calls(&bounds, &called, i);
        return;
    }
    const node *root = ranges->nodes.at;
    for (size_t next = 0; next < count;) {
        uint64_t words[LANES] = {0};
        size_t found[LANES], owners[LANES], lanes = 0;
        for (; lanes < LANES && next < count; next++) {
            if (strays(ranges, root, keys, next, &places[next])) continue;
            words[lanes] = vonk_ordered_word(keys, next, root->depth);
            owners[lanes++] = next;
        }
        search(ranges->words.at, root, words, found, LANES);
        for (size_t lane = 0; lane < lanes; lane++)
            places[owners[lane]] = descend(ranges, keys, owners[lane], words[lane], found[lane]);
    }
}
