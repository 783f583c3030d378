/* Writes one of the benchmark's inputs to stdout. The same arguments always give the same bytes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOMINAL_MEGABYTES 200.0

static double scale;
static uint64_t state;

/* The finaliser of SplitMix64: a bijection, so distinct numbers stay distinct. */
static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

static uint64_t draw(void) { return mix(state += 0x9e3779b97f4a7c15); }
static uint64_t below(uint64_t n) { return draw() % n; }
static double unit(void) { return (double)(draw() >> 11) * 0x1p-53; }
/* A count that is given for 200 MB, at the size asked for. */
static uint64_t scaled(double count) { return (uint64_t)ceil(count * scale); }
/* Rank r out of n comes up in proportion to 1 / (r + 1). */
static uint64_t zipf(uint64_t n) { return (uint64_t)pow((double)n + 1, unit()) - 1; }

/* A bijection on 40 bits, which leaves no trace of order or density. */
static int64_t scatter(uint64_t x) {
    const uint64_t mask = ((uint64_t)1 << 40) - 1;
    for (int round = 0; round < 2; round++) {
        x = ((x + 1) * 0x9e3779b97f) & mask;
        x ^= x >> 21;
    }
    return (int64_t)x;
}

static void put_pair(int64_t a, int64_t b) { printf("%" PRId64 ",%" PRId64 "\n", a, b); }
static void put_keyed(int64_t key) { put_pair(key, (int64_t)below(1000)); }

static void random_line(uint64_t row) {
    (void)row;
    for (int i = 0; i < 100; i++) putchar_unlocked('!' + (int)below(94));
    putchar_unlocked('\n');
}

static void scattered_row(uint64_t row) {
    (void)row;
    put_keyed(scatter(below(scaled(3e6))));
}

static void unique_row(uint64_t row) { put_keyed(scatter(row)); }

static void foreign_row(uint64_t row) {
    (void)row;
    put_keyed(scatter(below(scaled(2e6))));
}

static void popular_edge(uint64_t row) {
    (void)row;
    uint64_t nodes = scaled(1e6), source = below(nodes);
    put_pair((int64_t)source, (int64_t)(pow(unit(), 3) * (double)nodes));
}

static void clustered_point(uint64_t row) {
    (void)row;
    uint64_t cluster = below(16);
    for (uint64_t d = 0; d < 8; d++) {
        double centre = (double)(mix(cluster * 8 + d + 1) % 160) - 80, noise = 0;
        for (int i = 0; i < 3; i++) noise += unit() - 0.5;
        long fixed = lround((centre + 20 * noise) * 1e4); /* several times faster than %.4f */
        printf("%s%ld.%04ld%c", fixed < 0 ? "-" : "", labs(fixed) / 10000, labs(fixed) % 10000, d < 7 ? ',' : '\n');
    }
}

/* A huge vocabulary, in which some words are long and some are not ASCII. */
static void log_line(uint64_t row) {
    (void)row;
    static const char *const stems[] = {"", "id-", "gr\xc3\xb6\xc3\x9f\x65_", "/var/lib/service/cache/objects/"};
    for (uint64_t left = 1 + below(11); left > 0; left--) {
        uint64_t word = mix(zipf(scaled(5e6)) + 1);
        printf("%s%" PRIx64 "%c", stems[word % 4], word >> 32, left > 1 ? ' ' : '\n');
    }
}

static void url_line(uint64_t row) {
    (void)row;
    uint64_t host = zipf(4), section = zipf(50), item = below(scaled(1e6)), visit = below(1000);
    printf("https://www.shop-%" PRIu64 ".example.com/catalogue/products/by-department/section-%" PRIu64
           "/item?id=%09" PRIu64 "&visit=%" PRIu64 "\n",
           host, section, item, visit);
}

static void zipf_row(uint64_t row) {
    (void)row;
    put_keyed(scatter(zipf(scaled(1e7))));
}

static void high_bits_row(uint64_t row) {
    (void)row;
    uint64_t keys = scaled(2e6);
    put_keyed((int64_t)(below(keys) << __builtin_clzll(keys)));
}

static void sparse_edge(uint64_t row) {
    (void)row;
    uint64_t nodes = scaled(7e5), source = below(nodes);
    put_pair(-scatter(source), -scatter(zipf(nodes)));
}

/* No clusters, and every digit of a double. */
static void precise_point(uint64_t row) {
    (void)row;
    for (int d = 0; d < 8; d++) printf("%.17g%c", (unit() - 0.5) * 1e-3, d < 7 ? ',' : '\n');
}

static const struct {
    const char *name;
    void (*put_row)(uint64_t row);
    double rows;
} shapes[] = {
    {"random-lines", random_line, 2e6},     {"scattered-keys", scattered_row, 12e6},
    {"unique-keys", unique_row, 2e6},       {"foreign-keys", foreign_row, 10e6},
    {"popular-edges", popular_edge, 10e6},  {"clustered-points", clustered_point, 3e6},
    {"log-lines", log_line, 1.7e6},         {"urls", url_line, 2e6},
    {"zipf-keys", zipf_row, 12e6},          {"high-bit-keys", high_bits_row, 8e6},
    {"many-keys-left", scattered_row, 6e6}, {"many-keys-right", scattered_row, 6e6},
    {"sparse-edges", sparse_edge, 7e6},     {"precise-points", precise_point, 1.1e6},
};

int main(int argc, char **argv) {
    const size_t count = sizeof shapes / sizeof *shapes;
    scale = argc == 3 ? strtod(argv[2], NULL) / NOMINAL_MEGABYTES : 0;
    for (size_t s = 0; scale > 0 && s < count; s++) {
        if (strcmp(argv[1], shapes[s].name) != 0) continue;
        static char buffer[1 << 18];
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
        state = mix(s + 1);
        for (uint64_t row = 0, rows = scaled(shapes[s].rows); row < rows; row++) shapes[s].put_row(row);
        if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
        perror("generate");
        return 1;
    }
    fputs("usage: generate SHAPE MEGABYTES\nshapes:", stderr);
    for (size_t s = 0; s < count; s++) fprintf(stderr, " %s", shapes[s].name);
    fputc('\n', stderr);
    return 2;
}
