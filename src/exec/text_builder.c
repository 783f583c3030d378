/* vonk_text: building a line in the running function's memory. */
#include <vonk/functions.h>

#include "record/float_text.h"
#include "record/text.h"

/* Where `bytes` more can be written, or NULL if there is no memory. */
static inline char *room_for(vonk_text *text, size_t bytes) {
    if (VONK_UNLIKELY(!text->capacity || text->str.len + bytes > text->capacity)) {
        size_t capacity = vonk_max(2 * text->str.len + bytes, (size_t)2 * VONK_NUMBER_ROOM);
        char *grown = vonk_alloc(capacity);
        if (!grown) return NULL;
        if (text->str.len) memcpy(grown, text->str.at, text->str.len);
        *text = (vonk_text){{grown, text->str.len}, capacity};
    }
    return (char *)text->str.at + text->str.len;
}

static void end_at(vonk_text *text, const char *end) { text->str.len = (size_t)(end - text->str.at); }

void vonk_put_str(vonk_text *text, vonk_str part) {
    char *out = room_for(text, part.len);
    if (out && part.len) end_at(text, mempcpy(out, part.at, part.len));
}

void vonk_put_char(vonk_text *text, char c) {
    char *out = room_for(text, 1);
    if (!out) return;
    *out = c;
    text->str.len++;
}

void vonk_put_i64(vonk_text *text, int64_t value) {
    char *out = room_for(text, VONK_NUMBER_ROOM);
    if (out) end_at(text, vonk_format_i64(out, value));
}

void vonk_put_u64(vonk_text *text, uint64_t value) {
    char *out = room_for(text, VONK_NUMBER_ROOM);
    if (out) end_at(text, vonk_format_u64(out, value));
}

void vonk_put_f64(vonk_text *text, double value) {
    char *out = room_for(text, VONK_NUMBER_ROOM);
    if (out) end_at(text, vonk_format_f64(out, value));
}

void vonk_put_fixed(vonk_text *text, double value, int decimals) {
    enum { MOST_DECIMALS = 1074, MOST_BEFORE_THEM = 311 };
    char digits[MOST_BEFORE_THEM + MOST_DECIMALS];
    decimals = decimals < 0 ? 0 : (int)vonk_min((size_t)decimals, MOST_DECIMALS);
    char *end = vonk_fixed_to_chars(digits, sizeof digits, value, decimals);
    vonk_put_str(text, (vonk_str){digits, (size_t)(end - digits)});
}
