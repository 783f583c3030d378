/* Words, fields and other small things to do with strings. */
#include <stdio.h>

#include "record/text.h"

vonk_str vonk_cstr(const char *text) { return (vonk_str){text, strlen(text)}; }

bool vonk_str_equal(vonk_str a, vonk_str b) { return a.len == b.len && (!a.len || !memcmp(a.at, b.at, a.len)); }

vonk_str vonk_trim(vonk_str text) {
    while (text.len && vonk_is_blank_(text.at[0])) vonk_consume_(&text, 1);
    while (text.len && vonk_is_blank_(text.at[text.len - 1])) text.len--;
    return text;
}

/* Marks the letters from `at` on, for the words that follow. */
static void mark_letters(const char *at) {
    vonk_window_ *window = &vonk_thread_window_;
    size_t len = vonk_min(window->first + window->len - (uintptr_t)at, VONK_MARKED_BYTES_);
    for (size_t i = 0; i < len / 32 + 2; i++) window->letters[i] = (uint32_t)~vonk_blank_mask_(at + 32 * i);
    window->marked_first = (uintptr_t)at;
    window->marked_len = len;
}

vonk_str vonk_any_word_(vonk_str line) {
    if (vonk_in_window_(line.at) &&
        (uintptr_t)line.at - vonk_thread_window_.marked_first >= vonk_thread_window_.marked_len)
        mark_letters(line.at);
    while (line.len && vonk_is_blank_(line.at[0])) vonk_consume_(&line, 1);
    size_t len = 0;
    for (size_t run = 32; run == 32 && (line.len - len >= 32 || vonk_in_window_(line.at + len)); len += run)
        run = vonk_run_(vonk_blank_mask_(line.at + len) ^ 0xFFFFFFFFU, line.len - len);
    while (len < line.len && !vonk_is_blank_(line.at[len])) len++;
    return (vonk_str){line.at, len};
}

size_t vonk_split(vonk_str line, char sep, vonk_str *fields, size_t room) {
    bool ends_empty = sep != ' ' && (!line.len || line.at[line.len - 1] == sep);
    size_t count = 0;
    vonk_str field;
    for (; vonk_scan_field(&line, sep, &field); count++)
        if (count < room) fields[count] = field;
    if (ends_empty && count < room) fields[count] = field;
    return count + ends_empty;
}

vonk_excerpt vonk_excerpt_of(vonk_str text) {
    enum { MOST_BYTES = 60 };
    vonk_excerpt excerpt = {"'"};
    char *out = excerpt.text + 1;
    for (size_t i = 0; i < vonk_min(text.len, MOST_BYTES); i++) {
        unsigned char c = (unsigned char)text.at[i];
        if (c == '\t' || c == '\\')
            out = stpcpy(out, c == '\t' ? "\\t" : "\\\\");
        else
            out += snprintf(out, 5, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    stpcpy(out, text.len > MOST_BYTES ? "'..." : "'");
    return excerpt;
}
