#include "values.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "base/vec.h"

static VONK_VEC(char *) chunks;
static size_t chunk_left;
static char *chunk_at;

void *scratch(size_t bytes) {
    void *in_task = vonk_alloc(bytes);
    if (in_task) return in_task;
    bytes = vonk_round_up(bytes + 1, 16);
    if (bytes > chunk_left) {
        chunk_left = vonk_max(bytes, 64 * VONK_KIB);
        chunk_at = malloc(chunk_left);
        if (!chunk_at || !vonk_vec_push(&chunks, chunk_at)) abort();
    }
    chunk_left -= bytes;
    return chunk_at + chunk_left;
}

void free_scratch(void) {
    for (size_t i = 0; i < chunks.len; i++) free(chunks.at[i]);
    vonk_vec_free(&chunks);
    chunk_left = 0;
}

void set_field(const vonk_type *type, void *record, size_t i, const void *value) {
    memcpy((char *)record + type->fields[i].offset, value, field_type(type, i)->size);
}

void set_option(const vonk_type *type, void *option, const void *value) {
    *(bool *)option = value != NULL;
    if (value) set_field(type, option, 0, value);
}

vonk_str items_of(const vonk_type *type, const void *value) {
    if (type->kind == VONK_KIND_ARRAY) return (vonk_str){value, type->count};
    if (type->kind == VONK_KIND_OPTION) return (vonk_str){field_of(type, value, 0), *(const bool *)value};
    return *(const vonk_str *)value;
}

/* How many fields or items a value has, and where one of them lies. */
static size_t part_count(const vonk_type *type, const void *value) {
    return type->kind == VONK_KIND_RECORD ? type->count : items_of(type, value).len;
}

static vonk_ref part_of(const vonk_type *type, const void *value, size_t i) {
    if (type->kind == VONK_KIND_RECORD) return (vonk_ref){field_type(type, i), (char *)field_of(type, value, i)};
    return (vonk_ref){field_type(type, 0), (char *)items_of(type, value).at + i * field_type(type, 0)->size};
}

static bool is_integer(const vonk_type *type) { return type->kind <= VONK_KIND_U64; }
static bool is_float(const vonk_type *type) { return type->kind == VONK_KIND_F32 || type->kind == VONK_KIND_F64; }
static bool has_parts(const vonk_type *type) { return type->kind >= VONK_KIND_RECORD; }

static uint64_t bits_of(const vonk_type *type, const void *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, type->size);
    return bits;
}

static double float_of(const vonk_type *type, const void *value) {
    return type->kind == VONK_KIND_F32 ? *(const float *)value : *(const double *)value;
}

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

int compare_values(const vonk_type *type, const void *a, const void *b) {
    if (has_parts(type)) {
        size_t in_a = part_count(type, a), in_b = part_count(type, b);
        for (size_t i = 0; i < vonk_min(in_a, in_b); i++) {
            vonk_ref part = part_of(type, a, i);
            int order = compare_values(part.type, part.at, part_of(type, b, i).at);
            if (order) return order;
        }
        return compare_numbers(in_a, in_b);
    }
    if (type->kind == VONK_KIND_STR) {
        vonk_str x = items_of(type, a), y = items_of(type, b);
        int order = x.len && y.len ? memcmp(x.at, y.at, vonk_min(x.len, y.len)) : 0;
        return order ? order : compare_numbers(x.len, y.len);
    }
    if (is_float(type)) {
        double x = float_of(type, a), y = float_of(type, b);
        return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
    }
    uint64_t sign = type->kind <= VONK_KIND_I64 ? (uint64_t)1 << (8 * type->size - 1) : 0;
    return compare_numbers(bits_of(type, a) ^ sign, bits_of(type, b) ^ sign);
}

uint64_t digest_of(const vonk_type *type, const void *value) {
    uint64_t digest = 0x243F6A8885A308D3U;
    if (has_parts(type)) {
        for (size_t i = 0; i < part_count(type, value); i++) {
            vonk_ref part = part_of(type, value, i);
            digest = vonk_mix(digest * 3 + digest_of(part.type, part.at));
        }
        return digest;
    }
    if (type->kind == VONK_KIND_STR) {
        vonk_str text = items_of(type, value);
        size_t i = 0;
        for (; i + 8 <= text.len; i += 8) digest = vonk_mix(digest + vonk_load_u64(text.at + i));
        for (; i < text.len; i++) digest = vonk_mix(digest + (uint8_t)text.at[i]);
        return vonk_mix(digest + text.len);
    }
    if (is_float(type) && isnan(float_of(type, value))) return digest;
    return vonk_mix(digest + (is_float(type) && float_of(type, value) == 0 ? 0 : bits_of(type, value)));
}

size_t bytes_in(const vonk_type *type, const void *value) {
    if (!has_parts(type)) return type->size + (type->kind == VONK_KIND_STR ? items_of(type, value).len : 0);
    size_t bytes = type->size;
    for (size_t i = 0; i < part_count(type, value); i++) {
        vonk_ref part = part_of(type, value, i);
        bytes += bytes_in(part.type, part.at) - (type->kind == VONK_KIND_LIST ? 0 : part.type->size);
    }
    return bytes;
}

static uint64_t make_integer(size_t size, uint64_t seed, uint64_t draw) {
    uint64_t top = (uint64_t)1 << (8 * size - 1);
    const uint64_t awkward[] = {0, UINT64_MAX, top, top - 1, seed, seed, -seed, seed << (size * 5)};
    return draw % 16 < VONK_LENGTH(awkward) ? awkward[draw % 16] : vonk_mix(draw);
}

static double make_float(uint64_t draw, uint64_t noise) {
    double sign = noise & 1 ? 1 : -1;
    const double awkward[] = {sign * 0.0, copysign(nan(noise & 2 ? "1" : "0x7000000000000"), sign), INFINITY, -INFINITY,
                              0x1p-1074};
    return draw % 32 < VONK_LENGTH(awkward) ? awkward[draw % 32] : (double)(int32_t)(draw >> 32) / 1024;
}

/* Lengths lie around 8, 16 and 255, where encodings change, and most strings differ only near their end. */
static vonk_str make_string(uint64_t draw) {
    size_t len = draw % 1024 == 0 ? 5000 : draw % 64 == 1 ? 250 + (draw >> 10) % 12 : (draw >> 10) % 27;
    char *text = scratch(len);
    memset(text, "\0\0a\xff"[(draw >> 20) % 4], len);
    size_t varied = vonk_min(len, (draw >> 24) % 6);
    uint64_t tail = vonk_mix(draw);
    memcpy(draw >> 30 & 3 ? text + len - varied : text, &tail, varied);
    return (vonk_str){len || draw >> 40 & 1 ? text : NULL, len};
}

void make_value(const vonk_type *type, void *value, uint64_t seed, uint64_t noise) {
    uint64_t draw = vonk_mix(seed + 0x13198A2E03707344U);
    memset(value, (int)(noise & 255), type->size);
    switch (type->kind) {
    case VONK_KIND_F32: *(float *)value = (float)make_float(draw, noise); return;
    case VONK_KIND_F64: *(double *)value = make_float(draw, noise); return;
    case VONK_KIND_BOOL: *(bool *)value = draw & 1; return;
    case VONK_KIND_STR: *(vonk_str *)value = make_string(draw); return;
    case VONK_KIND_OPTION: *(bool *)value = draw % 4; break;
    case VONK_KIND_LIST:
        *(vonk_str *)value = (vonk_str){scratch(draw % 5 * field_type(type, 0)->size), draw % 5};
        break;
    case VONK_KIND_RECORD:
    case VONK_KIND_ARRAY: break;
    default: memcpy(value, &(uint64_t){make_integer(type->size, seed, draw)}, type->size); return;
    }
    for (size_t i = 0, count = part_count(type, value); i < count; i++) {
        vonk_ref part = part_of(type, value, i);
        bool ties = i + 1 < count && draw >> (8 + i) & 1; /* so that later parts must decide */
        make_value(part.type, part.at, ties ? seed % 3 : seed * 7 + i, vonk_mix(noise + i));
    }
}

static vonk_str merge_strings(vonk_str a, vonk_str b) {
    vonk_str longer = a.len > b.len ? a : b, shorter = a.len > b.len ? b : a;
    char *text = scratch(longer.len);
    for (size_t i = 0; i < longer.len; i++)
        text[i] = (char)(i < shorter.len && shorter.at[i] > longer.at[i] ? shorter.at[i] : longer.at[i]);
    return (vonk_str){text, longer.len};
}

void merge_values(const vonk_type *type, void *into, const void *other) {
    if (is_integer(type)) {
        memcpy(into, &(uint64_t){bits_of(type, into) + bits_of(type, other)}, type->size);
    } else if (type->kind == VONK_KIND_STR) {
        *(vonk_str *)into = merge_strings(items_of(type, into), items_of(type, other));
    } else if (type->kind == VONK_KIND_RECORD || type->kind == VONK_KIND_ARRAY) {
        for (size_t i = 0; i < type->count; i++) {
            vonk_ref part = part_of(type, into, i);
            merge_values(part.type, part.at, part_of(type, other, i).at);
        }
    } else if (compare_values(type, other, into) > 0) {
        memcpy(into, other, type->size);
    }
}
