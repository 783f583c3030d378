#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int chosen = -1;

static vonk_simd best_level(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? VONK_SIMD_AVX2 : VONK_SIMD_SSE2;
#else
    return VONK_SIMD_PLAIN;
#endif
}

void vonk_simd_limit(vonk_simd level) {
    vonk_simd best = best_level();
    chosen = (int)(level < best ? level : best);
}

vonk_simd vonk_simd_level(void) {
    if (chosen < 0) {
        const char *wish = getenv("VONK_SIMD");
        vonk_simd level = VONK_SIMD_AVX2;
        if (wish && !strcmp(wish, "plain")) level = VONK_SIMD_PLAIN;
        if (wish && !strcmp(wish, "sse2")) level = VONK_SIMD_SSE2;
        vonk_simd_limit(level);
    }
    return (vonk_simd)chosen;
}
