#include "record/order.h"

#include "record/key.h"
#include "record/move.h"

/* Compound keys are spelled a field at a time, each at the end of its vonk_str. Where those have no `at` yet, the bytes
 * are only counted. */
VONK_ALWAYS_INLINE void put(vonk_str *out, const void *bytes, size_t len) {
    if (out->at) vonk_copy((char *)out->at + out->len, bytes, len);
    out->len += len;
}

/* A zero byte is written as 0 1 and the end as 0 0, so a string sorts before those that it begins. */
static void spell_str(vonk_str *out, vonk_str text) {
    for (const char *zero; text.len && (zero = memchr(text.at, 0, text.len));) {
        size_t len = (size_t)(zero - text.at) + 1;
        put(out, text.at, len);
        put(out, "\1", 1);
        text = (vonk_str){text.at + len, text.len - len};
    }
    put(out, text.at, text.len);
    put(out, "\0", 2);
}

/* An integer keeps its own width. */
static void spell_numbers(vonk_str *out, const vonk_type *type, vonk_batch numbers) {
    size_t width = type->kind == VONK_KIND_F32 ? 8 : vonk_min(type->size, 8);
    bool is_signed = type->kind == VONK_KIND_I8 || type->kind == VONK_KIND_I16 || type->kind == VONK_KIND_I32;
    uint64_t words[64], sign = is_signed ? VONK_SIGN_BIT : 0;
    for (size_t done = 0; numbers.count;) {
        vonk_batch some = vonk_batch_take(&numbers, VONK_LENGTH(words));
        vonk_number_words(type->kind, some, words, 1);
        for (size_t i = 0; i < some.count; i++)
            put(&out[done++], &(uint64_t){__builtin_bswap64(words[i] << (64 - 8 * width) ^ sign)}, width);
    }
}

static void spell(vonk_str *out, const vonk_schema *schema, vonk_batch values);

/* All arrays of a type are equally long, so their items need no marks. */
static void spell_arrays(vonk_str *out, const vonk_schema *item, size_t count, vonk_batch arrays) {
    if (item->type.kind == VONK_KIND_U8)
        for (size_t i = 0; i < arrays.count; i++) put(&out[i], vonk_batch_row(&arrays, i), count);
    else
        for (size_t k = 0; k < count; k++) spell(out, item, vonk_batch_field(&arrays, k * item->type.size));
}

static void spell_items(vonk_str *out, const vonk_schema *item, vonk_list items) {
    if (item->type.kind == VONK_KIND_U8) {
        spell_str(out, (vonk_str){items.at, items.len});
        return;
    }
    for (size_t k = 0; k < items.len; k++) {
        put(out, "\1", 1);
        spell(out, item, (vonk_batch){items.at + k * item->type.size, 0, 1});
    }
    put(out, "", 1);
}

static void spell(vonk_str *out, const vonk_schema *schema, vonk_batch values) {
    const vonk_type *type = &schema->type;
    if (type->kind < VONK_KIND_STR) {
        spell_numbers(out, type, values);
    } else if (type->kind == VONK_KIND_STR) {
        for (size_t i = 0; i < values.count; i++) spell_str(&out[i], *(const vonk_str *)vonk_batch_row(&values, i));
    } else if (type->kind == VONK_KIND_RECORD) {
        for (size_t i = 0; i < type->count; i++)
            spell(out, vonk_schema_field(schema, i), vonk_batch_field(&values, vonk_schema_offset(schema, i)));
    } else if (type->kind == VONK_KIND_ARRAY) {
        spell_arrays(out, vonk_schema_field(schema, 0), type->count, values);
    } else {
        for (size_t i = 0; i < values.count; i++)
            spell_items(&out[i], vonk_schema_field(schema, 0), vonk_items_of(schema, vonk_batch_row(&values, i)));
    }
}

/* Leaves `keys` as they are unless the binding spells them all in one family. */
static vonk_status spell_by_rules(const vonk_key_rules *rules, vonk_arena *arena, vonk_ordered_keys *keys,
                                  vonk_error *err) {
    size_t count = keys->records.count;
    vonk_str *spelled = vonk_arena_alloc(arena, count * sizeof *spelled, _Alignof(vonk_str), err);
    if (!spelled) return err->status;
    uint64_t family = 0;
    for (size_t i = 0; i < count; i++) {
        const char *key = vonk_batch_row(&keys->records, i);
        char room[256];
        uint64_t own = rules->spell(key, room, sizeof room, &spelled[i]);
        if (!own || (i && own != family)) return VONK_OK;
        family = own;
        if (spelled[i].at && spelled[i].at != room) continue;
        char *kept = vonk_arena_alloc(arena, spelled[i].len, 1, err);
        if (!kept) return err->status;
        if (spelled[i].at)
            spelled[i].at = memcpy(kept, room, spelled[i].len);
        else
            rules->spell(key, kept, spelled[i].len, &spelled[i]);
    }
    keys->form = VONK_ORDER_BYTES;
    keys->family = family;
    keys->items = (vonk_batch){(const char *)spelled, sizeof *spelled, count};
    return VONK_OK;
}

vonk_status vonk_ordered_keys_of(const vonk_schema *key, bool descending, vonk_batch records, vonk_arena *arena,
                                 vonk_ordered_keys *out, vonk_error *err) {
    vonk_order_form form = key->type.kind < VONK_KIND_STR ? VONK_ORDER_WORD : VONK_ORDER_BYTES;
    *out = (vonk_ordered_keys){key,    key->has_rules ? VONK_ORDER_CALL : form, descending ? UINT64_MAX : 0, records, 0,
                               records};
    const vonk_key_rules *rules = key->type.rules;
    if (rules && rules->spell && records.count) return spell_by_rules(rules, arena, out, err);
    if (key->has_rules || key->type.kind <= VONK_KIND_STR) return VONK_OK;

    vonk_str *spelled = vonk_arena_alloc(arena, records.count * sizeof *spelled, _Alignof(vonk_str), err);
    if (!spelled) return err->status;
    spell(memset(spelled, 0, records.count * sizeof *spelled), key, records);
    size_t bytes = 0;
    for (size_t i = 0; i < records.count; i++) bytes += spelled[i].len;
    const char *room = vonk_arena_alloc(arena, bytes, 1, err);
    if (!room) return err->status;
    for (size_t i = 0; i < records.count; i++) {
        size_t len = spelled[i].len;
        spelled[i] = (vonk_str){room, 0};
        room += len;
    }
    spell(spelled, key, records);
    out->items = (vonk_batch){(const char *)spelled, sizeof *spelled, records.count};
    return VONK_OK;
}

int vonk_ordered_compare(const vonk_ordered_keys *a, size_t i, const vonk_ordered_keys *b, size_t j) {
    int order = a->form == VONK_ORDER_BYTES
                    ? vonk_compare_strs(vonk_ordered_bytes(a, i), vonk_ordered_bytes(b, j))
                    : vonk_key_compare(a->schema, vonk_batch_row(&a->items, i), vonk_batch_row(&b->items, j));
    return a->flip ? (order < 0) - (order > 0) : order;
}
