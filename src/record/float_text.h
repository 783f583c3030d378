/* The C++ library's exact conversions, for C. */
#ifndef VONK_RECORD_FLOAT_TEXT_H
#define VONK_RECORD_FLOAT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the bytes read, 0 if there is no number. If it is too large or too small, *value is left alone. */
size_t vonk_from_chars(const char *at, size_t len, double *value, bool *out_of_range);

/* These return the end of what they wrote. The first two write the shortest digits, as in -1.5e+07: up to 24 bytes. */
char *vonk_double_to_chars(char *out, double value);
char *vonk_float_to_chars(char *out, float value);
char *vonk_fixed_to_chars(char *out, size_t room, double value, int decimals);

#ifdef __cplusplus
}
#endif

#endif
