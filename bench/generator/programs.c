/* The inputs of the nine programs. */
#include "generator.h"

#include <stdbool.h>
#include <time.h>

#define LOG_ROWS 1e6
#define CUSTOMERS 2e5
#define FIRST_SECOND 1769385600 /* a week that runs from January into February */
#define WEEK_SECONDS (7 * 86400)

static const char *const agents[] = {
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "curl/8.5.0",
};

/* As in a language, the commoner words are the shorter. */
static void put_word(uint64_t rank) {
    uint64_t bits = mix(rank + 1);
    int letters = 2 + (63 - __builtin_clzll(rank + 1)) / 3 + (int)(bits % 3);
    for (int i = 0; i < letters; i++, bits >>= 4)
        put_char((i % 2 ? "aeiouaeioaeioeey" : "bcdfghklmnprstvw")[bits % 16]);
}

/* Sentences, in which word number `slip` is replaced at random. The same state gives the same text otherwise. */
static void put_prose(uint64_t words, uint64_t slip, uint64_t slipped_rank) {
    const uint64_t vocabulary = (uint64_t)(1e6 * sqrt(scale));
    bool starts = true;
    for (uint64_t i = 0; i < words; i++) {
        char *first = cursor;
        uint64_t rank = zipf(vocabulary), pause = below(16);
        put_word(i == slip ? slipped_rank : rank);
        if (starts) *first += 'A' - 'a';
        starts = pause == 0;
        put(i + 1 == words ? "." : starts ? ". " : pause == 1 ? ", " : " ");
    }
}

static void put_sentences(uint64_t words) { put_prose(words, words, 0); }

static void put_page(void) {
    uint64_t page = zipf(scaled(5e4));
    put_char('/');
    put_word(page % 40);
    put_char('/');
    put_word(1000 + page);
}

/* Visitors come and go among a few hundred who are on the site. Lines are a little out of order, as from many servers.
 */
static void request(uint64_t row) {
    static uint64_t present[256];
    for (int i = 0; !row && i < 256; i++) present[i] = popular(scaled(1e5));
    uint64_t seat = below(scaled(256) < 256 ? scaled(256) : 256);
    if (!below(8)) present[seat] = popular(scaled(1e5));
    uint64_t user = mix(present[seat] + 1);
    for (int i = 0; i < 4; i++) put_number(i ? "." : "", (int64_t)(user >> 8 * i & 255));
    put(" - ");
    if (user >> 62)
        put_char('-');
    else
        put_word(100000 + present[seat]);

    time_t now = FIRST_SECOND + (time_t)(row * (uint64_t)WEEK_SECONDS / scaled(LOG_ROWS) + below(20));
    struct tm parts;
    cursor += strftime(cursor, 64, " [%d/%b/%Y:%H:%M:%S +0000] \"GET ", gmtime_r(&now, &parts));
    put_page();
    put_number(" HTTP/1.1\" ", below(20) ? 200 : 404);
    put_number(" ", 200 + (int64_t)popular(90000));
    put(" \"https://www.example.com");
    put_page();
    put("\" \"");
    put(agents[(user >> 32) % 4]);
    put("\"\n");
}

/* One in ten is a copy of one of the thousand before it, or of that one's original, with a word changed. */
static void document(uint64_t row) {
    uint64_t original = row, slip = below(300), slipped_rank = below(1000), resume = state;
    while (original && mix(original) % 10 == 0) original -= 1 + mix(~original) % (original < 1000 ? original : 1000);
    put_number("", (int64_t)(mix(row + 1) >> 24));
    put_char('\t');
    state = mix(original);
    put_prose(30 + popular(600), original == row ? UINT64_MAX : slip, slipped_rank);
    state = resume;
    put_char('\n');
}

/* A bijection below 2^30. */
static int64_t id_of(uint64_t rank) { return (int64_t)((rank + 1) * 0x2545f491 % (1 << 30)); }

static void score(uint64_t row) {
    (void)row;
    put_number("", id_of(popular(scaled(3e5))));
    put_number(",", id_of(zipf(scaled(1e6))));
    put_char(',');
    put_four_decimals(1 + 4 * unit());
    put_char('\n');
}

/* People in circles of 16. Four circles in five also follow celebrities, which joins them into one component. */
static void friendship(uint64_t row) {
    (void)row;
    uint64_t circles = scaled(1e5), open = circles - circles / 5, person = below(16 * circles);
    uint64_t other = person < 16 * open && below(2) ? popular(16 * open) : person / 16 * 16 + below(16);
    put_pair(id_of(person), id_of(other));
}

static void put_email(uint64_t customer) {
    put_word(mix(customer) % 3000 + 500);
    put_char('.');
    put_word(mix(~customer) % 50000 + 5000);
    put_number("", (int64_t)customer);
    put(customer % 3 ? "@mail.example.com" : "@example.org");
}

static void customer(uint64_t row) {
    put_email(row);
    put_char('\t');
    put_sentences(2);
    put_number("\t", 1 + (int64_t)below(400));
    put_char(' ');
    put_sentences(6);
    put_char('\t');
    put_sentences(10 + below(50));
    put_char('\n');
}

/* A few are of no known customer. */
static void order(uint64_t row) {
    put_number("", 1000000 + (int64_t)row);
    put_char('\t');
    put_email(popular(scaled(CUSTOMERS * 1.1)));
    put_number("\t", 99 + (int64_t)popular(50000));
    put_char('\t');
    put_sentences(5 + below(35));
    put_char('\n');
}

static void event(uint64_t row) {
    static const char *const types[] = {"view", "view", "view", "click", "search"};
    static const char *const countries[] = {"US", "IN", "DE", "BR", "GB", "JP", "FR", "NG", "ID", "MX", "CA", "NL"};
    uint64_t user = mix(popular(scaled(1e5)) + 1), type = below(5);
    put("{\"id\":\"");
    put_digits(draw(), 16, 16);
    put_number("\",\"time\":", FIRST_SECOND * 1000LL + (int64_t)(row * 40 + below(40)));
    put(",\"type\":\"");
    put(types[type]);
    put_number("\",\"user\":{\"id\":", (int64_t)(user >> 34));
    put(",\"country\":\"");
    put(countries[user % 12 * (user / 12 % 13) / 12]);
    put("\",\"agent\":\"");
    put(agents[(user >> 32) % 4]);
    put("\"},\"page\":\"");
    put_page();
    if (type == 4) {
        put("\",\"query\":\"\\\"");
        put_sentences(1 + below(4));
        put("\\\" caf\\u00e9");
    }
    put("\",\"tags\":[");
    for (uint64_t left = below(4); left > 0; left--) {
        put_char('"');
        put_word(zipf(200));
        put(left > 1 ? "\"," : "\"");
    }
    put_number("],\"ms\":", 20 + (int64_t)popular(60000));
    put("}\n");
}

/* About one label in five is 1. Every fourth feature has a long tail. */
static void sample(uint64_t row) {
    (void)row;
    char *label = cursor++;
    double margin = -2;
    for (uint64_t d = 0; d < 16; d++) {
        double x = d % 4 ? 2 * unit() - 1 : -log(1 - unit()) - 1;
        margin += x * ((double)(mix(d + 1) % 200) / 100 - 1);
        put_char(',');
        put_four_decimals(x);
    }
    *label = unit() < 1 / (1 + exp(-margin)) ? '1' : '0';
    put_char('\n');
}

const shape program_shapes[] = {
    {"web-log", request, LOG_ROWS},    {"documents", document, 1.6e5},     {"scores", score, 7.5e6},
    {"friendships", friendship, 10e6}, {"customers", customer, CUSTOMERS}, {"orders", order, 6.4e5},
    {"events", event, 8.5e5},          {"samples", sample, 1.63e6},        {0},
};
