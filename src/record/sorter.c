#include "record/sorter.h"

enum {
    FEW = 24, /* insertion sort wins up to here */
    MOST_BUCKETS = 4096,
    MOST_LEVELS = 48, /* of ties within ties; past that, merge sort keeps the stack and the time bounded */
};

typedef struct {
    uint64_t word, index;
} entry;

static void insertion_sort(entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (entries[i - 1].word <= entries[i].word) continue;
        entry moved = entries[i];
        size_t to = i;
        do entries[to] = entries[to - 1];
        while (--to && entries[to - 1].word > moved.word);
        entries[to] = moved;
    }
}

/* Orders the entries by (word - low) >> shift, and returns the size of the largest bucket. */
__attribute__((noinline)) static size_t distribute(entry *entries, entry *spare, size_t count, uint64_t low, int shift,
                                                   size_t buckets) {
    uint32_t starts[MOST_BUCKETS], sum = 0;
    size_t largest = 0;
    memset(starts, 0, buckets * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[(entries[i].word - low) >> shift]++;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t size = starts[bucket];
        starts[bucket] = sum;
        sum += size;
        largest = vonk_max(largest, size);
    }
    for (size_t i = 0; i < count; i++) spare[starts[(entries[i].word - low) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    return largest;
}

/* Leaves every entry within FEW places of where it belongs. Buckets divide the range that the words really span, so
 * shared high bits cost nothing. */
static void sort_roughly(entry *entries, entry *spare, size_t count) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = vonk_min(low, entries[i].word);
        high = vonk_max(high, entries[i].word);
    }
    if (low == high) return;
    int bits = __builtin_ctzll(vonk_min(vonk_pow2_ceil(2 * count), MOST_BUCKETS));
    int span = 64 - __builtin_clzll(high - low), shift = span > bits ? span - bits : 0;
    if (distribute(entries, spare, count, low, shift, ((high - low) >> shift) + 1) <= FEW || !shift) return;
    for (size_t first = 0; first + FEW < count;) {
        uint64_t bucket = (entries[first].word - low) >> shift;
        size_t end = first + FEW;
        if ((entries[end].word - low) >> shift != bucket) {
            first++;
            continue;
        }
        while (end < count && (entries[end].word - low) >> shift == bucket) end++;
        sort_roughly(entries + first, spare, end - first);
        first = end;
    }
}

static void sort_words(entry *entries, entry *spare, size_t count) {
    if (count > FEW) sort_roughly(entries, spare, count);
    insertion_sort(entries, count);
}

static void merge_sort(const vonk_ordered_keys *keys, entry *entries, entry *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2, left = 0, right = half;
    merge_sort(keys, entries, spare, half);
    merge_sort(keys, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *entries);
    for (entry *to = entries; left < half; to++) {
        bool right_first =
            right < count && vonk_ordered_compare(keys, entries[right].index, keys, spare[left].index) < 0;
        *to = right_first ? entries[right++] : spare[left++];
    }
}

/* How far all the keys agree, given that they do up to `depth`. It may fall short by less than a word. */
static size_t skip_shared(const vonk_ordered_keys *keys, const entry *entries, size_t count, size_t depth) {
    vonk_str first = vonk_ordered_bytes(keys, entries[0].index);
    size_t shared = first.len;
    for (size_t i = count - 1; i && shared > depth; i--) {
        vonk_str other = vonk_ordered_bytes(keys, entries[i].index);
        size_t end = vonk_min(shared, other.len);
        for (shared = depth; shared + 8 <= end; shared += 8) {
            uint64_t differs = vonk_load_u64(first.at + shared) ^ vonk_load_u64(other.at + shared);
            if (!differs) continue;
            shared += (size_t)__builtin_ctzll(differs) / 8;
            break;
        }
    }
    return shared;
}

static void sort_bytes(const vonk_ordered_keys *keys, entry *entries, entry *spare, size_t count, size_t depth,
                       size_t level) {
    if (level == MOST_LEVELS) {
        merge_sort(keys, entries, spare, count);
        return;
    }
    depth = skip_shared(keys, entries, count, depth);
    for (size_t i = 0; i < count; i++)
        entries[i].word = vonk_str_word(vonk_ordered_bytes(keys, entries[i].index), depth) ^ keys->flip;
    sort_words(entries, spare, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && entries[end].word == entries[first].word;) end++;
        if (end - first > 1 && vonk_ordered_goes_on(keys, entries[first].word))
            sort_bytes(keys, entries + first, spare, end - first, depth + VONK_WORD_BYTES, level + 1);
    }
}

uint32_t *vonk_sort(const vonk_ordered_keys *keys, vonk_arena *arena, vonk_error *err) {
    size_t count = keys->items.count;
    entry *entries = vonk_arena_alloc(arena, count * VONK_SORT_BYTES_PER_RECORD, _Alignof(entry), err);
    if (!entries) return NULL;
    entry *spare = entries + count;
    uint32_t *order = (uint32_t *)spare;
    const vonk_key_rules *rules = keys->form == VONK_ORDER_CALL ? keys->schema->type.rules : NULL;
    if (rules && rules->sort && rules->sort(vonk_ordered_run(keys), keys->flip, order)) return order;
    for (size_t i = 0; i < count; i++) entries[i].index = i;
    if (keys->form == VONK_ORDER_WORD) {
        vonk_number_words(keys->schema->type.kind, keys->items, &entries->word, 2);
        for (size_t i = 0; keys->flip && i < count; i++) entries[i].word = ~entries[i].word;
        sort_words(entries, spare, count);
    } else if (keys->form == VONK_ORDER_BYTES && count) {
        sort_bytes(keys, entries, spare, count, 0, 0);
    } else {
        merge_sort(keys, entries, spare, count);
    }
    for (size_t i = 0; i < count; i++) order[i] = (uint32_t)entries[i].index;
    return order;
}
