/* Reading and building lines of text. Part of <vonk.h>.
 *
 * Nothing here looks at the locale, needs a terminator, or reads past the end of a string in your own memory.
 * A blank is ASCII white space: space, \t, \n, \v, \f or \r. The separator ' ' stands for any run of blanks. */
#ifndef VONK_TEXT_H
#define VONK_TEXT_H

#include <vonk/records.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Whole rows of numbers ----
 *
 *   int64_t f[2];
 *   if (vonk_scan_row_i64(line, ',', f, 2)) vonk_emit_Pair(out, (Pair){f[0], f[1]});
 *
 * True if the line is exactly `n` numbers, with or without blanks around them. A blank line is false and no error.
 * Any other line is false and fails the task through vonk_fail_at, with the field and the cause: too few or too many
 * fields, an empty one, a trailing separator, not a number, not an integer, out of range, or not finite. */
VONK_INLINE_ bool vonk_scan_row_i64(vonk_str line, char sep, int64_t *out, size_t n);
VONK_INLINE_ bool vonk_scan_row_f64(vonk_str line, char sep, double *out, size_t n);

/* ---- One field at a time ----
 *
 * A scanner consumes a field from the front of `line`, and the separator after it if there is one. It returns false
 * and consumes nothing at the end of the line, on junk, or on overflow; it never fails the task. */

/* The next run of bytes that are not blanks. It consumes the blanks before it and one after it. */
VONK_INLINE_ bool vonk_scan_word(vonk_str *line, vonk_str *word);
/* The bytes up to `sep`, as they are. At the end of the line `field` is set empty, so "a,b," reads as a and b, then
 * false with an empty field; vonk_split tells that from "a,b". */
VONK_INLINE_ bool vonk_scan_field(vonk_str *line, char sep, vonk_str *field);
/* Decimal digits after an optional sign. Blanks around a number are skipped. */
VONK_INLINE_ bool vonk_scan_i64(vonk_str *line, char sep, int64_t *value);
VONK_INLINE_ bool vonk_scan_u64(vonk_str *line, char sep, uint64_t *value);
/* As in 1, -2.5, .5, 1e-9, inf and nan; correctly rounded. */
VONK_INLINE_ bool vonk_scan_f64(vonk_str *line, char sep, double *value);
/* Like vonk_scan_field, but a field may be "in double quotes", and then hold separators and "" for a quote. The field
 * points into the line, or if it held a "" into vonk_alloc memory. Here ' ' is just a space. A quote that is never
 * closed, or is followed by anything but the separator, is junk. */
VONK_API bool vonk_scan_csv(vonk_str *line, char sep, vonk_str *field);

/* ---- All fields at once ----
 *
 * Both return how many fields the line has, and store the first `room` of them. "a,b," has three and "" has one;
 * vonk_split at ' ' counts words. For bad quoting vonk_split_csv fails the task and returns 0. */
VONK_API size_t vonk_split(vonk_str line, char sep, vonk_str *fields, size_t room);
VONK_API size_t vonk_split_csv(vonk_str line, char sep, vonk_str *fields, size_t room);

/* ---- Strings ---- */

/* A view of a C string. */
VONK_API vonk_str vonk_cstr(const char *text);
VONK_API bool vonk_str_equal(vonk_str a, vonk_str b);
/* Without the blanks at either end. */
VONK_API vonk_str vonk_trim(vonk_str text);

/* ---- Building a line ----
 *
 * Inside a task, start from `vonk_text t = {0}`, put the parts, and return or emit `t.str`, which lies in vonk_alloc
 * memory. If there is no memory the task fails and the text stops growing. */
typedef struct {
    vonk_str str;
    size_t capacity;
} vonk_text;

VONK_API void vonk_put_str(vonk_text *text, vonk_str part);
VONK_API void vonk_put_char(vonk_text *text, char c);
VONK_API void vonk_put_i64(vonk_text *text, int64_t value);
VONK_API void vonk_put_u64(vonk_text *text, uint64_t value);
/* The shortest digits that read back the same, laid out as Python's repr does: 1.0, 0.001, 1e-05, 1e+16, inf, nan. */
VONK_API void vonk_put_f64(vonk_text *text, double value);
/* As printf's %.*f, with `decimals` held between 0 and 1074. */
VONK_API void vonk_put_fixed(vonk_text *text, double value, int decimals);

#ifdef __cplusplus
}
#endif

#include <vonk/text_inline.h>

#endif
