/* Reading numbers: the quick way for floats, and the general way for everything that the inline scanners pass on. */
#include "record/float_text.h"
#include "record/text.h"

__thread vonk_window_ vonk_thread_window_ __attribute__((tls_model("initial-exec")));

#ifdef VONK_SSE2_
#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
const vonk_constants_ vonk_scan_constants_ = {
    .keep = {FOUR(FOUR(0)), FOUR(FOUR(15))},
    .zero_to_least = {FOUR(FOUR(128 - '0'))},
    .past_digits = {FOUR(FOUR(-128 + 10))},
    .tab_to_least = {FOUR(FOUR(128 - '\t'))},
    .past_controls = {FOUR(FOUR(-128 + 5))},
    .spaces = {FOUR(FOUR(' '))},
    .tens = {FOUR(10 * 256 + 1, 10 * 256 + 1)},
    .hundreds = {FOUR(100, 1)},
    .ten_thousands = {FOUR(10000, 1)},
};
#endif

__extension__ typedef unsigned __int128 uint128;

/* 1 / ten_to_the is just above, or exactly, reciprocal / 2^(63 + bits), and the reciprocal has its top bit set. */
typedef struct {
    uint64_t ten_to_the, reciprocal;
    int bits;
} power;

#define POWER(ten_to_the, bits) \
    { ten_to_the##U, (uint64_t)(((uint128)1 << (63 + (bits))) / ten_to_the##U), bits }
static const power powers[] = {
    POWER(1, 0),
    POWER(10, 4),
    POWER(100, 7),
    POWER(1000, 10),
    POWER(10000, 14),
    POWER(100000, 17),
    POWER(1000000, 20),
    POWER(10000000, 24),
    POWER(100000000, 27),
    POWER(1000000000, 30),
    POWER(10000000000, 34),
    POWER(100000000000, 37),
    POWER(1000000000000, 40),
    POWER(10000000000000, 44),
    POWER(100000000000000, 47),
    POWER(1000000000000000, 50),
    POWER(10000000000000000, 54),
    POWER(100000000000000000, 57),
    POWER(1000000000000000000, 60),
    POWER(10000000000000000000, 64),
};

/* The double nearest to digits / 10^decimals. The true product lies less than 2 above the one computed, so this is
 * exact unless that is so close to halfway between two doubles; then, once in 700, it returns false. */
static inline bool nearest_double(uint64_t digits, size_t decimals, uint64_t *bits) {
    const power *scale = &powers[decimals];
    int shift = __builtin_clzll(digits | 1);
    uint64_t product = (uint64_t)((uint128)(digits << shift) * scale->reciprocal >> 64);
    int spare = 10 + (int)(product >> 63);
    uint64_t half = (uint64_t)1 << (spare - 1);
    if (((product + 1 - half) & (2 * half - 1)) <= 1) return false;
    uint64_t mantissa = ((product >> (spare - 1)) + 1) >> 1; /* its leading 1, and any carry, add to the exponent */
    *bits = digits ? ((uint64_t)(1075 + spare - shift - scale->bits) << 52) + mantissa : 0;
    return true;
}

/* The value of `count` digits, at most 15, that stop at `end`, with a point before the last `decimals` of them. */
static inline uint64_t fold_around_point(const char *end, size_t count, size_t decimals) {
#ifdef VONK_SSE2_
    __m128i after = vonk_keep_last_(decimals), before = _mm_andnot_si128(after, vonk_keep_last_(count));
    return vonk_fold_16_(
        _mm_or_si128(_mm_and_si128(vonk_load_16_(end - 16), after), _mm_and_si128(vonk_load_16_(end - 17), before)));
#else
    return vonk_fold_digits_(end - decimals - 1, count - decimals) * powers[decimals].ten_to_the +
           vonk_fold_digits_(end, decimals);
#endif
}

vonk_scanned_ vonk_quick_float_(vonk_str text) {
    static const double exact_powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};
    const vonk_scanned_ none = {0, 0};
    if (!vonk_in_window_(text.at)) return none;
    uint64_t minus = *text.at == '-', stops = ~(vonk_digit_mask_(text.at) | minus), bits = 0;
    size_t point = (size_t)__builtin_ctzll(stops), used = point, decimals = 0;
    if (VONK_LIKELY(text.at[point] == '.')) {
        used = (size_t)__builtin_ctzll(stops & (stops - 1));
        decimals = used - point - 1;
    }
    size_t wholes = point - minus, count = wholes + decimals;
    if (VONK_UNLIKELY(!wholes || used > text.len || (text.at[used] | 0x20) == 'e')) return none;

    if (count <= VONK_LENGTH(exact_powers)) { /* both numbers are exact as doubles, so one division rounds correctly */
        double value = (double)(int64_t)fold_around_point(text.at + point + 1 + decimals, count, decimals);
        value /= exact_powers[decimals];
        return (vonk_scanned_){used, vonk_load_u64(&value) | minus << 63};
    }
    if (VONK_UNLIKELY(wholes > 16 || count > 19 + (size_t)(text.at[minus] == '0'))) return none;
    size_t last = vonk_min(decimals, 16);
    uint64_t digits = vonk_fold_digits_(text.at + point, wholes) * powers[decimals].ten_to_the +
                      vonk_fold_4_(text.at + point + 1, decimals - last) * powers[16].ten_to_the +
                      vonk_fold_digits_(text.at + used, last);
    return nearest_double(digits, decimals, &bits) ? (vonk_scanned_){used, bits | minus << 63} : none;
}

/* Whether a number that no double holds is tiny rather than huge. */
static bool is_tiny(vonk_str number) {
    int64_t magnitude = 0, exponent = 0;
    bool past_point = false, past_zeros = false, negative = false;
    size_t i = 0;
    for (; i < number.len && (number.at[i] | 0x20) != 'e'; i++) {
        past_point |= number.at[i] == '.';
        past_zeros |= number.at[i] > '0';
        if (vonk_is_digit_(number.at[i])) magnitude += past_zeros - past_point;
    }
    for (; i < number.len; i++) {
        negative |= number.at[i] == '-';
        if (vonk_is_digit_(number.at[i]) && exponent < INT64_MAX / 100) exponent = exponent * 10 + number.at[i] - '0';
    }
    return magnitude + (negative ? -exponent : exponent) < 0;
}

static vonk_number any_float(vonk_str text) {
    size_t plus = text.len > 1 && text.at[0] == '+' && text.at[1] != '-';
    double value = text.at[0] == '-' ? -0.0 : 0.0;
    bool out_of_range = false;
    size_t used = vonk_from_chars(text.at + plus, text.len - plus, &value, &out_of_range);
    vonk_number number = {used ? VONK_NUMBER_OK : VONK_NUMBER_JUNK, vonk_load_u64(&value), plus + used, false};
    if (out_of_range && !is_tiny((vonk_str){text.at, number.used})) number.fault = VONK_NUMBER_OUT_OF_RANGE;
    return number;
}

static vonk_number any_integer(vonk_str text, bool is_signed) {
    uint64_t minus = text.at[0] == '-', magnitude = 0;
    size_t sign = minus || text.at[0] == '+', used = sign;
    bool overflow = false;
    for (; used < text.len && vonk_is_digit_(text.at[used]); used++) {
        overflow |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        overflow |= __builtin_add_overflow(magnitude, text.at[used] - '0', &magnitude);
    }
    overflow |= is_signed ? magnitude > (uint64_t)INT64_MAX + minus : minus && magnitude;
    vonk_number number = {VONK_NUMBER_OK, minus ? -magnitude : magnitude, used, false};
    if (overflow) number.fault = VONK_NUMBER_OUT_OF_RANGE;
    if (used == sign) number.fault = VONK_NUMBER_JUNK;
    return number;
}

/* A tab that separates fields is no blank to skip. */
static size_t skip_blanks(vonk_str line, size_t at, char sep) {
    while (at < line.len && vonk_is_blank_(line.at[at]) && (sep == ' ' || line.at[at] != sep)) at++;
    return at;
}

vonk_number vonk_parse_number(vonk_str line, char sep, vonk_kind kind) {
    size_t start = skip_blanks(line, 0, sep);
    if (start == line.len) return (vonk_number){.fault = VONK_NUMBER_JUNK};
    vonk_str text = {line.at + start, line.len - start};
    vonk_scanned_ quick = vonk_quick_number_(text, kind, false);
    vonk_number number = {VONK_NUMBER_OK, quick.value, quick.used, false};
    if (!quick.used) number = kind == VONK_KIND_F64 ? any_float(text) : any_integer(text, kind == VONK_KIND_I64);

    size_t end = start + number.used;
    number.used = skip_blanks(line, end, sep);
    if (number.used == line.len) return number;
    number.separated = sep == ' ' ? number.used > end : line.at[number.used++] == sep;
    if (!number.separated) number.fault = VONK_NUMBER_JUNK;
    return number;
}

vonk_scanned_ vonk_any_number_(vonk_str line, char sep, vonk_kind kind) {
    vonk_number number = vonk_parse_number(line, sep, kind);
    return (vonk_scanned_){number.fault ? 0 : number.used, number.bits};
}
