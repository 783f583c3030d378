/* The inputs of the six workloads. */
#include "generator.h"

/* A bijection on 40 bits, which leaves no trace of order or density. */
static int64_t scatter(uint64_t x) {
    const uint64_t mask = ((uint64_t)1 << 40) - 1;
    for (int round = 0; round < 2; round++) {
        x = ((x + 1) * 0x9e3779b97f) & mask;
        x ^= x >> 21;
    }
    return (int64_t)x;
}

static void put_keyed(int64_t key) { put_pair(key, (int64_t)below(1000)); }

static void random_line(uint64_t row) {
    (void)row;
    for (int i = 0; i < 100; i++) put_char((char)('!' + below(94)));
    put_char('\n');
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
    put_pair((int64_t)source, (int64_t)popular(nodes));
}

static void clustered_point(uint64_t row) {
    (void)row;
    uint64_t cluster = below(16);
    for (uint64_t d = 0; d < 8; d++) {
        double centre = (double)(mix(cluster * 8 + d + 1) % 160) - 80, noise = 0;
        for (int i = 0; i < 3; i++) noise += unit() - 0.5;
        put_four_decimals(centre + 20 * noise);
        put_char(d < 7 ? ',' : '\n');
    }
}

/* A huge vocabulary, in which some words are long and some are not ASCII. */
static void log_line(uint64_t row) {
    (void)row;
    static const char *const stems[] = {"", "id-", "gr\xc3\xb6\xc3\x9f\x65_", "/var/lib/service/cache/objects/"};
    for (uint64_t left = 1 + below(11); left > 0; left--) {
        uint64_t word = mix(zipf(scaled(5e6)) + 1);
        put(stems[word % 4]);
        put_digits(word >> 32, 16, 1);
        put_char(left > 1 ? ' ' : '\n');
    }
}

static void url_line(uint64_t row) {
    (void)row;
    uint64_t host = zipf(4), section = zipf(50), item = below(scaled(1e6)), visit = below(1000);
    put_number("https://www.shop-", (int64_t)host);
    put_number(".example.com/catalogue/products/by-department/section-", (int64_t)section);
    put("/item?id=");
    put_digits(item, 10, 9);
    put_number("&visit=", (int64_t)visit);
    put_char('\n');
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

/* No clusters, and 17 digits laid out as %.17g does: 0.00012345678901234567 or -1.2345678901234567e-05. */
static void precise_point(uint64_t row) {
    (void)row;
    const uint64_t sixteen_digits = 10000000000000000;
    for (int d = 0; d < 8; d++) {
        double x = unit() - 0.5;
        uint64_t digits = below(sixteen_digits), first = (uint64_t)(fabs(x) * 10);
        if (x < 0) put_char('-');
        put_number(first ? "0.000" : "", (int64_t)(first ? first : 1 + below(9)));
        if (!first) put_char('.');
        put_digits(digits, 10, 16);
        if (!first) put("e-05");
        put_char(d < 7 ? ',' : '\n');
    }
}

const shape workload_shapes[] = {
    {"random-lines", random_line, 2e6},
    {"scattered-keys", scattered_row, 12e6},
    {"unique-keys", unique_row, 2e6},
    {"foreign-keys", foreign_row, 10e6},
    {"popular-edges", popular_edge, 10e6},
    {"clustered-points", clustered_point, 3e6},
    {"log-lines", log_line, 1.7e6},
    {"urls", url_line, 2e6},
    {"zipf-keys", zipf_row, 12e6},
    {"high-bit-keys", high_bits_row, 8e6},
    {"many-keys-left", scattered_row, 6e6},
    {"many-keys-right", scattered_row, 6e6},
    {"sparse-edges", sparse_edge, 7e6},
    {"precise-points", precise_point, 1.1e6},
    {0},
};
