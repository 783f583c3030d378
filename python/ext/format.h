/* The encoding of one Python value, and the one place that parses it. README.md lists the tags. */
#ifndef VONK_PY_FORMAT_H
#define VONK_PY_FORMAT_H

#include "record/words.h"

/* Containers nest this deep; a deeper value is pickled whole. */
enum { VONK_PY_MAX_DEPTH = 48 };

/* Tags up to VONK_PY_PICKLE are also the kinds of heads. */
typedef enum {
    VONK_PY_NONE,
    VONK_PY_BOOL, /* true; false has the tag after VONK_PY_PICKLE */
    VONK_PY_INT,
    VONK_PY_FLOAT,
    VONK_PY_ASCII,
    VONK_PY_TEXT, /* UTF-8 with surrogates, and not all ASCII */
    VONK_PY_BYTES,
    VONK_PY_DATE, /* these two hold Python's own bytes, which are in order and decide the hash */
    VONK_PY_DATETIME,
    VONK_PY_TUPLE,
    VONK_PY_NAMED_TUPLE,
    VONK_PY_LIST,
    VONK_PY_DICT, /* `count` keys and values in all */
    VONK_PY_SET,
    VONK_PY_FROZENSET,
    VONK_PY_GROUP,
    VONK_PY_OBJECT,
    VONK_PY_ARRAY,
    VONK_PY_PICKLE,
    VONK_PY_FALSE,
    VONK_PY_STAMP, /* no value: 8 bytes of hash, in front of a key */
    VONK_PY_DAMAGED,

    VONK_PY_INT_OF_BYTES = 0x20, /* plus 1 to 8 */
    VONK_PY_SHORT_TUPLE = 0x40,  /* plus its length */
    VONK_PY_SHORT_ASCII = 0x80,  /* plus its length */
} vonk_py_tag;

/* A scalar, or the start of a container whose `count` items follow. */
typedef struct {
    vonk_py_tag kind;
    uint32_t shape; /* NAMED_TUPLE and OBJECT: see shapes.h */
    union {
        int64_t number; /* INT and BOOL */
        double real;
        size_t count;
        vonk_str bytes;
    };
} vonk_py_head;

static inline bool vonk_py_has_items(vonk_py_tag kind) { return kind >= VONK_PY_TUPLE && kind <= VONK_PY_OBJECT; }
static inline bool vonk_py_is_tuple(vonk_py_tag kind) { return kind == VONK_PY_TUPLE || kind == VONK_PY_NAMED_TUPLE; }
static inline bool vonk_py_is_number(vonk_py_tag kind) { return kind >= VONK_PY_BOOL && kind <= VONK_PY_FLOAT; }
static inline bool vonk_py_is_text(vonk_py_tag kind) { return kind == VONK_PY_ASCII || kind == VONK_PY_TEXT; }
/* Whether it has `bytes` that are in the values' order. */
static inline bool vonk_py_is_string(vonk_py_tag kind) { return kind >= VONK_PY_ASCII && kind <= VONK_PY_DATETIME; }

static inline vonk_str vonk_py_take(vonk_str *in, size_t len) {
    vonk_str front = {in->at, len};
    *in = (vonk_str){in->at + len, in->len - len};
    return front;
}

enum { VONK_PY_STAMP_BYTES = 1 + sizeof(uint64_t) };

static inline bool vonk_py_is_stamped(vonk_str key) {
    return key.len > VONK_PY_STAMP_BYTES && *key.at == VONK_PY_STAMP;
}
/* The value alone, which is all that the functions below can read. */
static inline vonk_str vonk_py_unstamped(vonk_str key) {
    if (vonk_py_is_stamped(key)) vonk_py_take(&key, VONK_PY_STAMP_BYTES);
    return key;
}

/* For the tags that vonk_py_read_head leaves. */
vonk_py_head vonk_py_read_rare_head(vonk_str *in);

/* It trusts nothing in `in`: a count never exceeds the bytes that are left. */
VONK_ALWAYS_INLINE vonk_py_head vonk_py_read_head(vonk_str *in) {
    size_t tag = in->len ? (uint8_t)*in->at : VONK_PY_DAMAGED;
    if (tag - (VONK_PY_INT_OF_BYTES + 1) < 8 && tag - VONK_PY_INT_OF_BYTES < in->len) {
        size_t len = tag - VONK_PY_INT_OF_BYTES, spare_bits = 64 - 8 * len;
        uint64_t words[2];
        vonk_load_front(vonk_py_take(in, 1 + len).at + 1, len, words);
        return (vonk_py_head){VONK_PY_INT, .number = (int64_t)(words[0] << spare_bits) >> spare_bits};
    }
    if (tag >= VONK_PY_SHORT_ASCII && tag - VONK_PY_SHORT_ASCII < in->len) {
        size_t len = tag - VONK_PY_SHORT_ASCII;
        return (vonk_py_head){VONK_PY_ASCII, .bytes = {vonk_py_take(in, 1 + len).at + 1, len}};
    }
    if (tag - VONK_PY_SHORT_TUPLE < 0x40 && tag - VONK_PY_SHORT_TUPLE < in->len) {
        vonk_py_take(in, 1);
        return (vonk_py_head){VONK_PY_TUPLE, .count = tag - VONK_PY_SHORT_TUPLE};
    }
    if (tag == VONK_PY_FLOAT && sizeof(double) < in->len) {
        vonk_py_head head = {.kind = VONK_PY_FLOAT};
        memcpy(&head.real, vonk_py_take(in, 1 + sizeof(double)).at + 1, sizeof(double));
        return head;
    }
    if (tag == VONK_PY_NONE || tag == VONK_PY_BOOL || tag == VONK_PY_FALSE) {
        vonk_py_take(in, 1);
        return (vonk_py_head){tag == VONK_PY_NONE ? VONK_PY_NONE : VONK_PY_BOOL, .number = tag == VONK_PY_BOOL};
    }
    if (tag >= VONK_PY_LIST && tag <= VONK_PY_GROUP && in->len > 1 && (uint8_t)in->at[1] < vonk_min(in->len - 1, 0x80))
        return (vonk_py_head){(vonk_py_tag)tag, .count = (uint8_t)vonk_py_take(in, 2).at[1]};
    vonk_str rest = *in; /* so that `in` can live in registers */
    vonk_py_head head = vonk_py_read_rare_head(&rest);
    *in = rest;
    return head;
}

/* Passes over one value. False if it is damaged. */
bool vonk_py_skip(vonk_str *in);

#endif
