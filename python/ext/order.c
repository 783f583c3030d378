/* The order of keys: Python's, except that NaN comes after every number. */
#include "keys.h"

#include "task.h"

enum { UNDECIDED = 2 };

/* ---- Numbers ---- */

/* Any int or float as the nearest double, and what that is short of it. */
typedef struct {
    uint64_t word;
    int64_t rest;
} number;

static number number_of(vonk_py_head head) {
    if (head.kind == VONK_PY_FLOAT) return (number){vonk_float_word(head.real), 0};
    double nearest = (double)head.number;
    int64_t rest = nearest >= 0x1p63 ? head.number - INT64_MAX - 1 : head.number - (int64_t)nearest;
    return (number){vonk_float_word(nearest), rest};
}

/* ---- Comparing ---- */

/* Named tuples and bools order like tuples and ints. */
static vonk_py_tag family_of(vonk_py_tag kind) {
    if (vonk_py_is_number(kind)) return VONK_PY_FLOAT;
    if (vonk_py_is_text(kind)) return VONK_PY_TEXT;
    return vonk_py_is_tuple(kind) ? VONK_PY_TUPLE : kind;
}

static int compare_natively(vonk_str *a, vonk_str *b, size_t depth) {
    vonk_py_head left = vonk_py_read_head(a), right = vonk_py_read_head(b);
    if (family_of(left.kind) != family_of(right.kind) || depth > VONK_PY_MAX_DEPTH) return UNDECIDED;
    switch (family_of(left.kind)) {
    case VONK_PY_NONE: return depth ? 0 : UNDECIDED; /* a sequence passes over equal items */
    case VONK_PY_TEXT:
    case VONK_PY_DATE:
    case VONK_PY_DATETIME:
    case VONK_PY_BYTES: return vonk_compare_strs(left.bytes, right.bytes);
    case VONK_PY_FLOAT: {
        number x = number_of(left), y = number_of(right);
        return x.word != y.word ? vonk_compare_words(x.word, y.word) : (x.rest > y.rest) - (x.rest < y.rest);
    }
    case VONK_PY_TUPLE:
    case VONK_PY_LIST:
        for (size_t i = 0; i < vonk_min(left.count, right.count); i++) {
            int order = compare_natively(a, b, depth + 1);
            if (order) return order;
        }
        return vonk_compare_words(left.count, right.count);
    default: return UNDECIDED;
    }
}

static bool are_alike_sequences(PyObject *a, PyObject *b) {
    richcmpfunc compare = Py_TYPE(a)->tp_richcompare;
    return compare == Py_TYPE(b)->tp_richcompare &&
           (compare == PyTuple_Type.tp_richcompare || compare == PyList_Type.tp_richcompare);
}

/* UNDECIDED for failure. Like Python's sort, it needs only __lt__. */
static int compare_objects(PyObject *a, PyObject *b) {
    bool a_is_nan = vonk_py_is_nan(a), b_is_nan = vonk_py_is_nan(b);
    if ((a_is_nan && PyNumber_Check(b)) || (b_is_nan && PyNumber_Check(a))) return a_is_nan - b_is_nan;
    if (!are_alike_sequences(a, b)) {
        int before = PyObject_RichCompareBool(a, b, Py_LT), after = before ? 0 : PyObject_RichCompareBool(b, a, Py_LT);
        return before < 0 || after < 0 ? UNDECIDED : after - before;
    }
    for (Py_ssize_t i = 0; i < Py_SIZE(a) && i < Py_SIZE(b); i++) {
        PyObject *left = PySequence_Fast_GET_ITEM(a, i), *right = PySequence_Fast_GET_ITEM(b, i);
        int same = vonk_py_same_key(left, right);
        if (same > 0) continue;
        if (same < 0 || Py_EnterRecursiveCall(" while comparing keys")) return UNDECIDED;
        int order = compare_objects(left, right);
        Py_LeaveRecursiveCall();
        return order;
    }
    return vonk_compare_words((uint64_t)Py_SIZE(a), (uint64_t)Py_SIZE(b));
}

int vonk_py_key_compare(const void *a, const void *b) {
    vonk_str in[] = {vonk_py_unstamped(*(const vonk_str *)a), vonk_py_unstamped(*(const vonk_str *)b)};
    int order = compare_natively(&in[0], &in[1], 0);
    if (order != UNDECIDED) return order;
    if (!vonk_py_enter()) return 0;
    PyObject *left = vonk_py_key_object(*(const vonk_str *)a);
    PyObject *right = left ? vonk_py_key_object(*(const vonk_str *)b) : NULL;
    if (right) order = compare_objects(left, right);
    if (order == UNDECIDED) vonk_py_fail();
    Py_XDECREF(left);
    Py_XDECREF(right);
    return order == UNDECIDED ? 0 : order;
}

/* ---- Spelling ---- */

/* Keys are of one family if their parts are, place by place. So a tuple's spelling is just its items'. */
typedef struct {
    char *room;
    size_t room_bytes, len;
    uint64_t family;
} speller;

static void put(speller *out, const void *bytes, size_t len) {
    if (out->len + len <= out->room_bytes) memcpy(out->room + out->len, bytes, len);
    out->len += len;
}

/* Bytes 0 and 1 become two, and 0 ends it, so that a string sorts before those that it begins. */
static void spell_bytes(speller *out, vonk_str text) {
    for (size_t i = 0; i < text.len; i++) {
        if ((uint8_t)text.at[i] <= 1) put(out, "\1", 1);
        put(out, &text.at[i], 1);
    }
    put(out, "", 1);
}

static bool spell(speller *out, vonk_py_head head, vonk_str *in, size_t depth) {
    vonk_py_tag family = family_of(head.kind);
    out->family = vonk_mix(out->family + family);
    if (family == VONK_PY_FLOAT) {
        number n = number_of(head);
        uint64_t word = __builtin_bswap64(n.word);
        uint16_t rest = __builtin_bswap16((uint16_t)(n.rest + 0x8000));
        put(out, &word, sizeof word);
        put(out, &rest, sizeof rest);
    } else if (vonk_py_is_string(family)) {
        spell_bytes(out, head.bytes);
    } else if ((family == VONK_PY_TUPLE || family == VONK_PY_LIST) && depth <= VONK_PY_MAX_DEPTH) {
        out->family += head.count << 8;
        for (size_t i = 0; i < head.count; i++)
            if (!spell(out, vonk_py_read_head(in), in, depth + 1)) return false;
    } else {
        return family == VONK_PY_NONE && depth;
    }
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the speller writes to it */
uint64_t vonk_py_key_spell(const void *key, char *room, size_t room_bytes, vonk_str *spelled) {
    vonk_str in = vonk_py_unstamped(*(const vonk_str *)key);
    vonk_py_head head = vonk_py_read_head(&in);
    if (vonk_py_is_string(head.kind)) {
        *spelled = head.bytes;
        return family_of(head.kind);
    }
    speller out = {room, room_bytes, 0, 0};
    if (!spell(&out, head, &in, 0)) return 0;
    *spelled = (vonk_str){out.len <= room_bytes ? room : NULL, out.len};
    return out.family | VONK_SIGN_BIT;
}
