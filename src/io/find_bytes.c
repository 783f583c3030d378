#include "io/find_bytes.h"

#include "base/cpu.h"
#include "base/util.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* A bit for each of 64 bytes that equals `c`. */
typedef uint64_t masker(const char *at, char c);

VONK_ALWAYS_INLINE size_t find(vonk_str text, char common, char rare, uint32_t *offsets, size_t most, bool *met_rare,
                               masker *mask_of, unsigned lowest_bit(uint64_t)) {
    size_t count = 0;
    uint64_t rare_seen = 0;
    for (size_t at = 0; at < text.len && count < most; at += 64) {
        uint64_t rare_mask = mask_of(text.at + at, rare), mask = mask_of(text.at + at, common) | rare_mask;
        if (VONK_UNLIKELY(text.len - at < 64)) mask &= ((uint64_t)1 << (text.len - at)) - 1;
        rare_seen |= rare_mask;
        uint32_t *out = offsets + count;
        count += (size_t)__builtin_popcountll(mask);
        /* Storing a few offsets too many is cheaper than a mispredicted end of the loop. */
        do {
            for (int i = 0; i < 4; i++, mask &= mask - 1) *out++ = (uint32_t)at + lowest_bit(mask);
        } while (mask);
    }
    *met_rare = rare_seen != 0;
    return vonk_min(count, most);
}

VONK_ALWAYS_INLINE unsigned lowest_bit_plain(uint64_t mask) { return (unsigned)__builtin_ctzll(mask | 1ULL << 63); }

VONK_ALWAYS_INLINE uint64_t mask_plain(const char *at, char c) {
    const uint64_t lows = 0x7F7F7F7F7F7F7F7FU;
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 8) {
        uint64_t differences = vonk_load_u64(at + i) ^ 0x0101010101010101U * (unsigned char)c;
        uint64_t equal = ~(((differences & lows) + lows) | differences | lows);
        mask |= (equal * 0x0002040810204081U) >> 56 << i;
    }
    return mask;
}

#ifdef __x86_64__
VONK_ALWAYS_INLINE uint64_t mask_sse2(const char *at, char c) {
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(at + i)), _mm_set1_epi8(c));
        mask |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
    return mask;
}

VONK_TARGET_AVX2 VONK_ALWAYS_INLINE uint64_t mask_avx2(const char *at, char c) {
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)at), _mm256_set1_epi8(c));
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(at + 32)), _mm256_set1_epi8(c));
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

VONK_TARGET_AVX2 VONK_ALWAYS_INLINE unsigned lowest_bit_avx2(uint64_t mask) { return (unsigned)_tzcnt_u64(mask); }

VONK_TARGET_AVX2 static size_t find_avx2(vonk_str text, char common, char rare, uint32_t *offsets, size_t most,
                                         bool *met_rare) {
    return find(text, common, rare, offsets, most, met_rare, mask_avx2, lowest_bit_avx2);
}
#endif

size_t vonk_find_bytes(vonk_str text, char common, char rare, uint32_t *offsets, size_t most, bool *met_rare) {
#ifdef __x86_64__
    vonk_simd level = vonk_simd_level();
    if (level == VONK_SIMD_AVX2) return find_avx2(text, common, rare, offsets, most, met_rare);
    if (level == VONK_SIMD_SSE2) return find(text, common, rare, offsets, most, met_rare, mask_sse2, lowest_bit_plain);
#endif
    return find(text, common, rare, offsets, most, met_rare, mask_plain, lowest_bit_plain);
}
