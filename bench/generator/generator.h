/* What the shapes of input share: seeded random numbers, and output that is several times faster than printf's. */
#ifndef GENERATOR_H
#define GENERATOR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *name;
    void (*put_row)(uint64_t row); /* puts at most LONGEST_ROW bytes */
    double rows;                   /* for 200 MB */
} shape;

enum { LONGEST_ROW = 1 << 16 };

/* Each ends with a shape that has no name. A shape's place is its seed. */
extern const shape workload_shapes[], program_shapes[];

extern double scale;
extern uint64_t state;
extern char *cursor;

/* The finaliser of SplitMix64: a bijection, so distinct numbers stay distinct. */
static inline uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

static inline uint64_t draw(void) { return mix(state += 0x9e3779b97f4a7c15); }
static inline uint64_t below(uint64_t n) { return draw() % n; }
static inline double unit(void) { return (double)(draw() >> 11) * 0x1p-53; }
/* A count that is given for 200 MB, at the size asked for. */
static inline uint64_t scaled(double count) { return (uint64_t)ceil(count * scale); }
/* Rank r out of n comes up in proportion to 1 / (r + 1). */
static inline uint64_t zipf(uint64_t n) { return (uint64_t)pow((double)n + 1, unit()) - 1; }
/* A milder skew: the first hundredth of the ranks come up a fifth of the time. */
static inline uint64_t popular(uint64_t n) {
    double x = unit();
    return (uint64_t)(x * x * x * (double)n);
}

static inline void put_char(char c) { *cursor++ = c; }
static inline void put(const char *text) { cursor = mempcpy(cursor, text, strlen(text)); }

/* With leading zeros up to `width`, which is at most 20. */
static inline void put_digits(uint64_t value, unsigned base, int width) {
    char digits[40] = {0};
    int count = 0;
    for (; value || count < width; value /= base) digits[19 - count++] = "0123456789abcdef"[value % base];
    memcpy(cursor, digits + 20 - count, 20);
    cursor += count;
}

static inline void put_number(const char *before, int64_t value) {
    put(before);
    if (value < 0) put_char('-');
    put_digits((uint64_t)(value < 0 ? -value : value), 10, 1);
}

static inline void put_pair(int64_t a, int64_t b) {
    put_number("", a);
    put_number(",", b);
    put_char('\n');
}

static inline void put_four_decimals(double value) {
    int64_t fixed = lround(fabs(value) * 1e4);
    put_number(value < 0 && fixed ? "-" : "", fixed / 10000);
    put_char('.');
    put_digits((uint64_t)fixed % 10000, 10, 4);
}

#endif
