/* Writing floats: the shortest digits, laid out as Python does, since that is what PySpark's users compare with. */
#include <math.h>

#include "record/float_text.h"
#include "record/text.h"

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
