/* Which vector instructions to use. A hot loop is written once, always inlined, and wrapped once for each level. */
#ifndef VONK_BASE_CPU_H
#define VONK_BASE_CPU_H

typedef enum { VONK_SIMD_PLAIN, VONK_SIMD_SSE2, VONK_SIMD_AVX2 } vonk_simd;

#ifdef __x86_64__
/* For a function that runs only at VONK_SIMD_AVX2. */
#define VONK_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#endif

/* The best that the processor has, or less if the environment variable VONK_SIMD is plain or sse2. Cheap. */
vonk_simd vonk_simd_level(void);
/* For tests: from now on, at most `level`. */
void vonk_simd_limit(vonk_simd level);

#endif
