/* Java's properties format: `KEY VALUE`, `KEY=VALUE` or `KEY: VALUE`, comments after # or !, and backslash escapes.
 * The text is UTF-8, as Spark reads it. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "cli/flags.h"

#define BLANKS " \t\f"

/* Undoes \uXXXX, whose `u` is at *from, into UTF-8. False if it is malformed, or half of a surrogate pair. */
static bool unescape_code_point(char **from, char **to) {
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = *++*from))) return false;
    unsigned long code = strtoul(digits, NULL, 16);
    int tail = (code >= 0x80) + (code >= 0x800);
    *(*to)++ = (char)((tail ? 0xFF80U >> tail : 0) | code >> 6 * tail);
    while (tail--) *(*to)++ = (char)(0x80 | (code >> 6 * tail & 0x3F));
    return code && (code < 0xD800 || code > 0xDFFF);
}

/* Unescapes in place, up to one of `stops` or the line's end, and leaves *at there. Returns the end of the result,
 * or NULL for a bad escape. */
static char *take_text(char **at, const char *stops) {
    static const char letters[] = "tnrf", controls[] = "\t\n\r\f";
    char *from = *at, *to = from;
    while (*from && !strchr("\r\n", *from) && !strchr(stops, *from)) {
        if (*from++ != '\\') {
            *to++ = from[-1];
        } else if (*from == '\r' || *from == '\n') {
            from += 1 + (from[0] == '\r' && from[1] == '\n');
            from += strspn(from, BLANKS);
        } else if (*from == 'u') {
            if (!unescape_code_point(&from, &to)) return NULL;
            from++;
        } else if (*from) {
            const char *letter = strchr(letters, *from++);
            *to++ = *(letter ? controls + (letter - letters) : from - 1);
        }
    }
    *at = from;
    return to;
}

static vonk_status take_entry(char **at, vonk_properties *properties, vonk_error *err) {
    char *key = *at, *key_end = take_text(at, BLANKS "=:");
    *at += strspn(*at, BLANKS);
    if (**at == '=' || **at == ':') *at += 1 + strspn(*at + 1, BLANKS);
    char *value = *at, *value_end = key_end ? take_text(at, "") : NULL;
    if (!value_end) return vonk_error_set(err, VONK_EINVAL, "a \\u escape is malformed; write the character as UTF-8");
    while (value_end > value && value_end[-1] == ' ') value_end--;
    *at += **at != '\0';
    *key_end = *value_end = '\0';
    return vonk_properties_set(properties, key, value) ? VONK_OK : vonk_error_nomem(err);
}

vonk_status vonk_read_properties_file(const char *path, vonk_properties *properties, vonk_error *err) {
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t capacity = 0;
    ssize_t len = file ? getdelim(&text, &capacity, '\0', file) : -1;
    vonk_status status = file && (len >= 0 || feof(file)) ? VONK_OK : vonk_error_errno(err, "reading it");
    if (len > 0 && !text[len - 1]) status = vonk_error_set(err, VONK_EINVAL, "it is not text");
    for (char *at = text; !status && len > 0 && *(at += strspn(at, BLANKS "\r\n"));) {
        if (*at == '#' || *at == '!')
            at += strcspn(at, "\r\n");
        else
            status = take_entry(&at, properties, err);
    }
    free(text);
    if (file) (void)fclose(file);
    return status ? vonk_error_prefix(err, "--properties-file %s", path) : VONK_OK;
}
