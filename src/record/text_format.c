/* Writing numbers. Floats get the shortest digits, laid out as Python does, which is what PySpark's users know. */
#include <math.h>

#include "record/float_text.h"
#include "record/text.h"

/* clang-format off */
#define ONE(p) p "0" p "1" p "2" p "3" p "4" p "5" p "6" p "7" p "8" p "9"
#define TWO(p) ONE(p "0") ONE(p "1") ONE(p "2") ONE(p "3") ONE(p "4") ONE(p "5") ONE(p "6") ONE(p "7") ONE(p "8") ONE(p "9")
#define THREE(p) TWO(p "0") TWO(p "1") TWO(p "2") TWO(p "3") TWO(p "4") TWO(p "5") TWO(p "6") TWO(p "7") TWO(p "8") TWO(p "9")
const char vonk_four_digits[] =
    THREE("0") THREE("1") THREE("2") THREE("3") THREE("4") THREE("5") THREE("6") THREE("7") THREE("8") THREE("9");
/* clang-format on */

const uint64_t vonk_powers_of_ten[20] = {1U,
                                         10U,
                                         100U,
                                         1000U,
                                         10000U,
                                         100000U,
                                         1000000U,
                                         10000000U,
                                         100000000U,
                                         1000000000U,
                                         10000000000U,
                                         100000000000U,
                                         1000000000000U,
                                         10000000000000U,
                                         100000000000000U,
                                         1000000000000000U,
                                         10000000000000000U,
                                         100000000000000000U,
                                         1000000000000000000U,
                                         10000000000000000000U};

/* Rewrites d.ddde+XX in place, without the exponent if that is from -4 to 15. */
static char *lay_out(char *out, char *end) {
    if (end[-4] != 'e') return end;
    int exponent = ((end[-2] - '0') * 10 + end[-1] - '0') * (end[-3] == '-' ? -1 : 1);
    if (exponent < -4 || exponent > 15) return end;
    end -= 4;
    if (end == out + 1) end = stpcpy(end, ".");
    size_t decimals = (size_t)(end - out) - 2;
    if (exponent < 0) {
        char first = out[0];
        size_t zeros = (size_t)-exponent;
        memmove(out + zeros + 2, out + 2, 16);
        memset(out, '0', zeros + 1);
        out[1] = '.';
        out[zeros + 1] = first;
        return end + zeros;
    }
    memset(end, '0', 16);
    size_t moved = (size_t)exponent;
    for (size_t i = 1; i <= moved; i++) out[i] = out[i + 1];
    out[moved + 1] = '.';
    return out + 2 + vonk_max(decimals, moved + 1);
}

static char *format(char *out, double value, bool single) {
    if (isnan(value)) return stpcpy(out, "nan");
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value)) return stpcpy(out, "inf");
    return lay_out(out, single ? vonk_float_to_chars(out, (float)value) : vonk_double_to_chars(out, value));
}

char *vonk_format_f64(char *out, double value) { return format(out, value, false); }
char *vonk_format_f32(char *out, float value) { return format(out, value, true); }
