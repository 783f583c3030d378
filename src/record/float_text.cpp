#include "record/float_text.h"

#include <charconv>

size_t vonk_from_chars(const char *at, size_t len, double *value, bool *out_of_range) {
    std::from_chars_result result = std::from_chars(at, at + len, *value);
    *out_of_range = result.ec == std::errc::result_out_of_range;
    return static_cast<size_t>(result.ptr - at);
}

char *vonk_double_to_chars(char *out, double value) {
    return std::to_chars(out, out + 24, value, std::chars_format::scientific).ptr;
}

char *vonk_float_to_chars(char *out, float value) {
    return std::to_chars(out, out + 24, value, std::chars_format::scientific).ptr;
}

char *vonk_fixed_to_chars(char *out, size_t room, double value, int decimals) {
    return std::to_chars(out, out + room, value, std::chars_format::fixed, decimals).ptr;
}
