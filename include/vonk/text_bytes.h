/* What the scanners of <vonk/text.h> do to many bytes at once, in SSE2 and in 64-bit words. Not for programs. */
#ifndef VONK_TEXT_BYTES_H
#define VONK_TEXT_BYTES_H

#include <string.h>
#include <vonk/records.h>

#if defined(__SSE2__) && !defined(VONK_NO_SSE2)
#include <emmintrin.h>
#define VONK_SSE2_ 1
#endif

#define VONK_HOT_ VONK_INLINE_ __attribute__((always_inline))
#define VONK_RARE_(test) __builtin_expect(!!(test), 0)

VONK_HOT_ bool vonk_is_blank_(char c) { return (c == ' ') | ((unsigned char)(c - '\t') < 5); }
VONK_HOT_ bool vonk_is_digit_(char c) { return (unsigned char)(c - '0') < 10; }

VONK_HOT_ uint64_t vonk_load_8_(const char *at) {
    uint64_t word;
    memcpy(&word, at, 8);
    return word;
}

/* The masks have a bit for each of the 32 bytes from `at`, lowest first. vonk_fold_digits_ gives the value of the
 * `count` digits, 0 to 16, that stop at `end`; it reads the 16 bytes before `end`. */
#ifdef VONK_SSE2_

/* The library defines these, so that the compiler must use them from memory: seeing their values, gcc builds them
 * again for each field. */
typedef struct {
    char keep[32]; /* 16 zeros, then 16 times the low four bits */
    char zero_to_least[16], past_digits[16], tab_to_least[16], past_controls[16], spaces[16];
    int16_t tens[8], hundreds[8], ten_thousands[8];
} __attribute__((aligned(32))) vonk_constants_;
#ifdef __cplusplus
extern "C" VONK_API const vonk_constants_ vonk_scan_constants_;
#else
extern VONK_API const vonk_constants_ vonk_scan_constants_;
#endif

VONK_HOT_ __m128i vonk_load_16_(const void *at) { return _mm_loadu_si128((const __m128i *)at); }
#define VONK_CONSTANT_(name) _mm_load_si128((const __m128i *)(const void *)vonk_scan_constants_.name)

VONK_HOT_ uint64_t vonk_bits_(__m128i low, __m128i high) {
    return (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high) << 16;
}

VONK_HOT_ uint64_t vonk_byte_mask_(const char *at, char c) {
    __m128i wanted = _mm_set1_epi8(c);
    return vonk_bits_(_mm_cmpeq_epi8(vonk_load_16_(at), wanted), _mm_cmpeq_epi8(vonk_load_16_(at + 16), wanted));
}

VONK_HOT_ __m128i vonk_digits_(const char *at) {
    return _mm_cmplt_epi8(_mm_add_epi8(vonk_load_16_(at), VONK_CONSTANT_(zero_to_least)), VONK_CONSTANT_(past_digits));
}

VONK_HOT_ __m128i vonk_blanks_(const char *at) {
    __m128i bytes = vonk_load_16_(at), moved = _mm_add_epi8(bytes, VONK_CONSTANT_(tab_to_least));
    return _mm_or_si128(_mm_cmpeq_epi8(bytes, VONK_CONSTANT_(spaces)),
                        _mm_cmplt_epi8(moved, VONK_CONSTANT_(past_controls)));
}

VONK_HOT_ uint64_t vonk_digit_mask_(const char *at) { return vonk_bits_(vonk_digits_(at), vonk_digits_(at + 16)); }
VONK_HOT_ uint64_t vonk_blank_mask_(const char *at) { return vonk_bits_(vonk_blanks_(at), vonk_blanks_(at + 16)); }

VONK_HOT_ __m128i vonk_keep_last_(size_t count) { return vonk_load_16_(vonk_scan_constants_.keep + count); }

VONK_HOT_ uint64_t vonk_fold_16_(__m128i ones) {
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, VONK_CONSTANT_(tens)), 8);
    __m128i fours = _mm_madd_epi16(twos, VONK_CONSTANT_(hundreds));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), VONK_CONSTANT_(ten_thousands));
    uint64_t both = (uint64_t)_mm_cvtsi128_si64(eights);
    return (both & 0xFFFFFFFFU) * 100000000U + (both >> 32);
}

VONK_HOT_ uint64_t vonk_fold_digits_(const char *end, size_t count) {
    return vonk_fold_16_(_mm_and_si128(vonk_load_16_(end - 16), vonk_keep_last_(count)));
}

#else

#define VONK_EVERY_BYTE_(byte) (0x0101010101010101U * (unsigned char)(byte))

/* `count` is at most 128. No step carries from one byte into the next. */
VONK_HOT_ uint64_t vonk_range_mask_(const char *at, int first, int count) {
    const uint64_t tops = VONK_EVERY_BYTE_(0x80), start = VONK_EVERY_BYTE_(first);
    uint64_t mask = 0;
    for (int i = 0; i < 32; i += 8) {
        uint64_t word = vonk_load_8_(at + i), past_first = ((word | tops) - (start & ~tops)) ^ ((word ^ ~start) & tops);
        uint64_t inside = ~(((past_first & ~tops) + VONK_EVERY_BYTE_(128 - count)) | past_first) & tops;
        mask |= (inside * 0x0002040810204081U) >> 56 << i;
    }
    return mask;
}

VONK_HOT_ uint64_t vonk_byte_mask_(const char *at, char c) { return vonk_range_mask_(at, c, 1); }
VONK_HOT_ uint64_t vonk_digit_mask_(const char *at) { return vonk_range_mask_(at, '0', 10); }
VONK_HOT_ uint64_t vonk_blank_mask_(const char *at) { return vonk_byte_mask_(at, ' ') | vonk_range_mask_(at, '\t', 5); }

VONK_HOT_ uint64_t vonk_fold_8_(const char *end, size_t count) {
    uint64_t ones = vonk_load_8_(end - 8) & VONK_EVERY_BYTE_(15) << (32 - 4 * count) << (32 - 4 * count);
    uint64_t twos = (ones * (10 * 256 + 1)) >> 8 & 0x00FF00FF00FF00FFU;
    uint64_t fours = (twos * (100 * 65536 + 1)) >> 16 & 0x0000FFFF0000FFFFU;
    return (fours * (((uint64_t)10000 << 32) + 1)) >> 32;
}

VONK_HOT_ uint64_t vonk_fold_digits_(const char *end, size_t count) {
    size_t low = count < 8 ? count : 8;
    return vonk_fold_8_(end - 8, count - low) * 100000000U + vonk_fold_8_(end, low);
}

#endif

/* How many set bits the mask starts with, but at most `most`. */
VONK_HOT_ size_t vonk_run_(uint64_t mask, size_t most) {
    size_t run = (size_t)__builtin_ctzll(~mask);
    return run < most ? run : most;
}

/* The value of the `count` digits, 0 to 4, that start at `at`. */
VONK_HOT_ uint64_t vonk_fold_4_(const char *at, size_t count) {
    uint32_t ones = (uint32_t)((vonk_load_8_(at) & 0x0F0F0F0FU) << (32 - 8 * count));
    uint32_t twos = (ones * (10 * 256 + 1)) >> 8 & 0x00FF00FFU;
    return (twos * (100 * 65536 + 1)) >> 16;
}

/* The value of `count` digits, at most 20, from `at`. False past 64 bits. */
VONK_HOT_ bool vonk_digits_value_(const char *at, size_t count, uint64_t *value) {
    if (count <= 16) {
        *value = vonk_fold_digits_(at + count, count);
        return true;
    }
    uint64_t head = vonk_fold_4_(at, count - 16), tail = vonk_fold_digits_(at + count, 16);
    *value = head * 10000000000000000U + tail;
    return !VONK_RARE_(head >= 1844) || (head == 1844 && *value >= tail);
}

#endif
