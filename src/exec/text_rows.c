/* The scanners of <vonk/text.h> that need a task, to fail it or for its memory: strict rows, and quoted fields. */
#include <math.h>
#include <vonk/functions.h>

#include "record/text.h"

static const char *fault_of(vonk_str field, vonk_kind kind) {
    vonk_number as_asked = vonk_parse_number(field, '\0', kind),
                as_float = vonk_parse_number(field, '\0', VONK_KIND_F64);
    if (as_float.fault == VONK_NUMBER_JUNK || as_float.separated) return "is not a number";
    if (as_asked.fault == VONK_NUMBER_JUNK) return "is not an integer";
    if (as_asked.fault == VONK_NUMBER_OK) return "is not a finite number";
    return kind == VONK_KIND_F64 ? "is too large for a double" : "is out of range for a 64-bit integer";
}

static void fail_at_field(vonk_str rest, char sep, vonk_kind kind, size_t index) {
    vonk_str field;
    vonk_scan_field(&rest, sep, &field);
    field = vonk_trim(field);
    if (field.len)
        vonk_fail_at(field, "field %zu, %s, %s", index + 1, vonk_excerpt_of(field).text, fault_of(field, kind));
    else
        vonk_fail_at(field, "field %zu is empty", index + 1);
}

static void fail_at_count(vonk_str rest, char sep, size_t read, size_t count) {
    bool more = read == count;
    if (more && !vonk_trim(rest).len) {
        vonk_fail_at(rest, "a trailing separator follows the last of %zu fields", count);
        return;
    }
    vonk_fail_at(rest, "too %s fields: expected %zu separated by %s, found %zu", more ? "many" : "few", count,
                 vonk_excerpt_of((vonk_str){&sep, 1}).text, read + (more ? vonk_split(rest, sep, NULL, 0) : 0));
}

vonk_scanned_ vonk_row_number_(vonk_str rest, char sep, vonk_kind kind, size_t index, size_t count) {
    vonk_number number = vonk_parse_number(rest, sep, kind);
    double as_float;
    memcpy(&as_float, &number.bits, sizeof as_float);
    if (!number.fault && (kind != VONK_KIND_F64 || isfinite(as_float))) {
        if (number.separated == (index + 1 < count)) return (vonk_scanned_){number.used, number.bits};
        vonk_consume_(&rest, number.used);
        fail_at_count(rest, sep, index + 1, count);
    } else if (index || vonk_trim(rest).len) {
        size_t found = index + vonk_split(rest, sep, NULL, 0); /* too few is what another separator looks like */
        if (found < count)
            fail_at_count(rest, sep, found, count);
        else
            fail_at_field(rest, sep, kind, index);
    }
    return (vonk_scanned_){0, 0};
}

/* A copy in which each "" is one quote; there are `pairs` of them. */
static bool undouble_quotes(vonk_str *field, size_t pairs) {
    char *copy = vonk_alloc(field->len - pairs);
    if (!copy) return false;
    for (size_t from = 0, to = 0; from < field->len; from += 1 + (field->at[from] == '"')) copy[to++] = field->at[from];
    *field = (vonk_str){copy, field->len - pairs};
    return true;
}

bool vonk_scan_csv(vonk_str *line, char sep, vonk_str *field) {
    *field = (vonk_str){line->at, 0};
    if (!line->len) return false;
    const char *end = line->at + line->len, *past = NULL;
    if (line->at[0] == '"') {
        size_t pairs = 0;
        for (past = line->at + 1;; past++, pairs++) {
            past = memchr(past, '"', (size_t)(end - past));
            if (!past) return false;
            if (++past == end || *past != '"') break;
        }
        vonk_str inside = {line->at + 1, (size_t)(past - line->at) - 2};
        if ((past < end && *past != sep) || (pairs && !undouble_quotes(&inside, pairs))) return false;
        *field = inside;
    } else {
        past = memchr(line->at, sep, line->len);
        if (!past) past = end;
        field->len = (size_t)(past - line->at);
    }
    vonk_consume_(line, (size_t)(past - line->at) + (past < end));
    return true;
}

size_t vonk_split_csv(vonk_str line, char sep, vonk_str *fields, size_t room) {
    for (size_t count = 0;;) {
        bool ends_empty = !line.len;
        vonk_str field;
        if (!vonk_scan_csv(&line, sep, &field) && !ends_empty) {
            vonk_fail_at(line, "field %zu has a quote that is not closed, or text after its closing quote", count + 1);
            return 0;
        }
        if (count < room) fields[count] = field;
        count++;
        if (ends_empty || (!line.len && line.at[-1] != sep)) return count;
    }
}
