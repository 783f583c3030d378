/* Numbers and the fronts of strings as machine words, for hashing and ordering. */
#ifndef VONK_RECORD_WORDS_H
#define VONK_RECORD_WORDS_H

#include "base/util.h"
#include "record/schema.h"

#define VONK_SIGN_BIT ((uint64_t)1 << 63)

static inline uint64_t vonk_float_word(double x) {
    if (x != x) return UINT64_MAX;
    x += 0.0; /* -0.0 becomes 0.0 */
    uint64_t bits = vonk_load_u64(&x);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | VONK_SIGN_BIT);
}

/* A word whose unsigned order and equality are the number's. */
VONK_ALWAYS_INLINE uint64_t vonk_number_word(vonk_kind kind, const void *at) {
    switch (kind) {
    case VONK_KIND_I8: return (uint64_t)(int64_t) * (const int8_t *)at ^ VONK_SIGN_BIT;
    case VONK_KIND_I16: return (uint64_t)(int64_t) * (const int16_t *)at ^ VONK_SIGN_BIT;
    case VONK_KIND_I32: return (uint64_t)(int64_t) * (const int32_t *)at ^ VONK_SIGN_BIT;
    case VONK_KIND_I64: return vonk_load_u64(at) ^ VONK_SIGN_BIT;
    case VONK_KIND_U16: return *(const uint16_t *)at;
    case VONK_KIND_U32: return *(const uint32_t *)at;
    case VONK_KIND_U64: return vonk_load_u64(at);
    case VONK_KIND_F32: return vonk_float_word(*(const float *)at);
    case VONK_KIND_F64: return vonk_float_word(*(const double *)at);
    default: return *(const uint8_t *)at;
    }
}

/* The words of a batch of numbers, `words_step` words apart. */
void vonk_number_words(vonk_kind kind, vonk_batch numbers, uint64_t *words, size_t words_step);

/* The first `len` bytes, at most 15, zero-padded to two words.
 *
 * A branch on the length would mispredict on most words of real text. So this loads 16 bytes wherever they lie in one
 * page, as libc's string functions do, and masks off the rest; sanitizers are told to look away. */
__attribute__((no_sanitize("address", "thread"))) static inline void vonk_load_front(const char *at, size_t len,
                                                                                     uint64_t words[2]) {
    typedef uint64_t loose_word __attribute__((aligned(1), may_alias));
    static const uint8_t masks[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    if (VONK_UNLIKELY(!len || ((uintptr_t)at & 4095) > 4096 - 16)) {
        words[0] = words[1] = 0;
        for (size_t i = 0; i < len; i++) words[i / 8] |= (uint64_t)(uint8_t)at[i] << (i % 8 * 8);
        return;
    }
    const loose_word *wide = (const loose_word *)at, *mask = (const loose_word *)(masks + 16 - len);
    words[0] = wide[0] & mask[0];
    words[1] = wide[1] & mask[1];
}

enum { VONK_WORD_BYTES = 7, VONK_GOES_ON = 8 };

/* Seven bytes of a string from `depth` on, which is at most its length, big-endian. The low byte counts them, or is
 * VONK_GOES_ON. Among strings that agree up to `depth`, the order of these words is the order of the strings. */
static inline uint64_t vonk_str_word(vonk_str text, size_t depth) {
    size_t left = text.len - depth;
    if (left >= 8) return (__builtin_bswap64(vonk_load_u64(text.at + depth)) & ~(uint64_t)0xFF) | VONK_GOES_ON;
    uint64_t words[2];
    vonk_load_front(left ? text.at + depth : "", left, words);
    return __builtin_bswap64(words[0]) | left;
}

static inline int vonk_compare_words(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static inline int vonk_compare_strs(vonk_str a, vonk_str b) {
    size_t shared = vonk_min(a.len, b.len);
    int order = shared ? memcmp(a.at, b.at, shared) : 0;
    return order ? (order > 0) - (order < 0) : vonk_compare_words(a.len, b.len);
}

#endif
