#ifndef VONK_BASE_UTIL_H
#define VONK_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VONK_KIB ((size_t)1 << 10)
#define VONK_MIB ((size_t)1 << 20)
#define VONK_GIB ((size_t)1 << 30)

#define VONK_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* The struct of which `pointer` is the given member. */
#define VONK_CONTAINER(pointer, T, member) ((T *)(void *)((char *)(pointer)-offsetof(T, member)))
#define VONK_LIKELY(test) __builtin_expect(!!(test), 1)
#define VONK_UNLIKELY(test) __builtin_expect(!!(test), 0)
/* For a body that is specialised by constant arguments or compiled once for each instruction set. */
#define VONK_ALWAYS_INLINE static inline __attribute__((always_inline))

static inline size_t vonk_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t vonk_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t vonk_clamp(size_t x, size_t low, size_t high) { return vonk_max(low, vonk_min(x, high)); }
static inline size_t vonk_round_up(size_t x, size_t unit) { return (x + unit - 1) / unit * unit; }
static inline size_t vonk_pow2_floor(size_t x) { return (size_t)1 << (63 - __builtin_clzll(x | 1)); }
static inline size_t vonk_pow2_ceil(size_t x) { return x <= 1 ? 1 : vonk_pow2_floor(x - 1) * 2; }

static inline uint64_t vonk_load_u64(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}
static inline void vonk_store_u64(void *at, uint64_t word) { memcpy(at, &word, sizeof word); }

/* A bijection in which every input bit reaches every output bit. */
static inline uint64_t vonk_mix(uint64_t x) {
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93U;
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93U;
    return x ^ (x >> 32);
}

/* Reads `fraction` as a number in [0, 1) and scales it to [0, count). */
static inline size_t vonk_scale(uint64_t fraction, size_t count) {
    return (size_t)((__extension__(unsigned __int128) fraction * count) >> 64);
}

/* The next number of a seeded stream. */
static inline uint64_t vonk_random(uint64_t *state) { return vonk_mix(*state += 0x9E3779B97F4A7C15U); }

#endif
