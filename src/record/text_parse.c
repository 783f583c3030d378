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

/* 1 / 10^n is just above, or exactly, reciprocal / 2^(63 + bits), and the reciprocal has its top bit set. */
typedef struct {
    uint64_t reciprocal;
    int bits;
} power;

/* `five` is 5^n, and `width` the bits of 5^n - 1. */
#define POWER(n, five, width) \
    { (uint64_t)(((uint128)1 << (63 + (width))) / (five)), (n) + (width) }
/* clang-format off */
static const power powers[] = {
    POWER(0, 1, 0), POWER(1, 5, 3),
    POWER(2, 25, 5), POWER(3, 125, 7),
    POWER(4, 625, 10), POWER(5, 3125, 12),
    POWER(6, 15625, 14), POWER(7, 78125, 17),
    POWER(8, 390625, 19), POWER(9, 1953125, 21),
    POWER(10, 9765625, 24), POWER(11, 48828125, 26),
    POWER(12, 244140625, 28), POWER(13, 1220703125, 31),
    POWER(14, 6103515625, 33), POWER(15, 30517578125, 35),
    POWER(16, 152587890625, 38), POWER(17, 762939453125, 40),
    POWER(18, 3814697265625, 42), POWER(19, 19073486328125, 45),
    POWER(20, 95367431640625, 47), POWER(21, 476837158203125, 49),
    POWER(22, 2384185791015625, 52), POWER(23, 11920928955078125, 54),
    POWER(24, 59604644775390625, 56), POWER(25, 298023223876953125, 59),
    POWER(26, 1490116119384765625, 61), POWER(27, 7450580596923828125, 63),
};
/* clang-format on */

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
    return vonk_fold_digits_(end - decimals - 1, count - decimals) * vonk_powers_of_ten[decimals] +
           vonk_fold_digits_(end, decimals);
#endif
}

/* Any float of up to 19 significant digits, scaled by 10^0 to 10^-27. `used` is the length before any exponent. */
__attribute__((noinline)) static vonk_scanned_ long_float(vonk_str text, size_t point, size_t used) {
    const vonk_scanned_ none = {0, 0};
    uint64_t minus = *text.at == '-', bits = 0;
    size_t wholes = point - minus, decimals = used - point - (used > point), last = vonk_min(decimals, 16);
    if (wholes > 16) return none;
    if (wholes + decimals > 19 &&
        (wholes > 1 || text.at[minus] != '0' || decimals > 19 + (size_t)(text.at[point + 1] == '0')))
        return none;
    uint64_t digits = vonk_fold_digits_(text.at + point, wholes) * vonk_powers_of_ten[vonk_min(decimals, 19)] +
                      vonk_fold_4_(text.at + point + 1, decimals - last) * vonk_powers_of_ten[16] +
                      vonk_fold_digits_(text.at + used, last);

    const char *exponent = text.at + used;
    if ((*exponent | 0x20) == 'e') { /* only as printf writes it: e-05 or e+12 */
        used += 4;
        if (used > text.len || (exponent[1] != '-' && exponent[1] != '+') || (vonk_digit_mask_(exponent + 2) & 7) != 3)
            return none;
        decimals += vonk_fold_4_(exponent + 2, 2) * (uint64_t)(exponent[1] == '-' ? 1 : -1);
    }
    if (decimals >= VONK_LENGTH(powers) || !nearest_double(digits, decimals, &bits)) return none;
    return (vonk_scanned_){used, bits | minus << 63};
}

vonk_scanned_ vonk_quick_float_(vonk_str text) {
    static const double exact_powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};
    const vonk_scanned_ none = {0, 0};
    if (!vonk_in_window_(text.at)) return none;
    uint64_t minus = *text.at == '-', stops = ~(vonk_digit_mask_(text.at) | minus);
    size_t point = (size_t)__builtin_ctzll(stops), used = point, decimals = 0;
    if (VONK_LIKELY(text.at[point] == '.')) {
        used = (size_t)__builtin_ctzll(stops & (stops - 1));
        decimals = used - point - 1;
    }
    size_t count = point - minus + decimals;
    if (VONK_UNLIKELY(point == minus || used > text.len)) return none;
    if (count > VONK_LENGTH(exact_powers) || (text.at[used] | 0x20) == 'e') return long_float(text, point, used);

    /* Both numbers are exact as doubles, so one division rounds correctly. */
    double value = (double)(int64_t)fold_around_point(text.at + point + 1 + decimals, count, decimals);
    value /= exact_powers[decimals];
    return (vonk_scanned_){used, vonk_load_u64(&value) | minus << 63};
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
