#include "record/key.h"

#include "record/words.h"

static int compare_items(const vonk_schema *item, vonk_list a, vonk_list b, bool equality);

/* With `equality` only zero or not matters, and a binding is not asked for an order that its keys may not have. */
static int compare(const vonk_schema *schema, const char *a, const char *b, bool equality) {
    const vonk_type *type = &schema->type;
    if (type->rules) return equality ? !type->rules->equal(a, b) : type->rules->compare(a, b);
    switch (type->kind) {
    case VONK_KIND_STR: return vonk_compare_strs(*(const vonk_str *)a, *(const vonk_str *)b);
    case VONK_KIND_RECORD:
        for (size_t i = 0; i < type->count; i++) {
            size_t offset = vonk_schema_offset(schema, i);
            int order = compare(vonk_schema_field(schema, i), a + offset, b + offset, equality);
            if (order) return order;
        }
        return 0;
    case VONK_KIND_ARRAY:
    case VONK_KIND_LIST:
    case VONK_KIND_OPTION:
        return compare_items(vonk_schema_field(schema, 0), vonk_items_of(schema, a), vonk_items_of(schema, b),
                             equality);
    default: return vonk_compare_words(vonk_number_word(type->kind, a), vonk_number_word(type->kind, b));
    }
}

static int compare_items(const vonk_schema *item, vonk_list a, vonk_list b, bool equality) {
    if (equality && a.len != b.len) return 1;
    if (item->type.kind == VONK_KIND_U8 && !item->has_rules)
        return vonk_compare_strs((vonk_str){a.at, a.len}, (vonk_str){b.at, b.len});
    if (equality && item->dense && !item->has_floats && !item->has_rules)
        return a.len && memcmp(a.at, b.at, a.len * item->type.size) != 0;
    for (size_t i = 0; i < vonk_min(a.len, b.len); i++) {
        int order = compare(item, a.at + i * item->type.size, b.at + i * item->type.size, equality);
        if (order) return order;
    }
    return vonk_compare_words(a.len, b.len);
}

bool vonk_key_equal(const vonk_schema *schema, const void *a, const void *b) { return !compare(schema, a, b, true); }

int vonk_key_compare(const vonk_schema *schema, const void *a, const void *b) { return compare(schema, a, b, false); }

static const char *picked(vonk_picked keys, size_t i) { return vonk_batch_row(&keys.rows, keys.picks[i]); }

static uint64_t difference_16(const char *a, const char *b) {
    return (vonk_load_u64(a) ^ vonk_load_u64(b)) | (vonk_load_u64(a + 8) ^ vonk_load_u64(b + 8));
}

static bool same_bytes(vonk_str a, vonk_str b) {
    if (a.len != b.len) return false;
    if (a.len > 48) return !memcmp(a.at, b.at, a.len);
    if (a.len < 16) {
        uint64_t left[2], right[2];
        vonk_load_front(a.at, a.len, left);
        vonk_load_front(b.at, b.len, right);
        return !((left[0] ^ right[0]) | (left[1] ^ right[1]));
    }
    size_t last = a.len - 16, middle = last / 2;
    return !(difference_16(a.at, b.at) | difference_16(a.at + middle, b.at + middle) |
             difference_16(a.at + last, b.at + last));
}

/* A field at a time, so that the schema is walked once for all. */
bool vonk_keys_equal(const vonk_schema *schema, vonk_picked a, vonk_picked b, size_t count) {
    const vonk_type *type = &schema->type;
    bool all = true;
    if (!count) return true;
    if (type->kind == VONK_KIND_STR) {
        for (size_t i = 0; i < count; i++) __builtin_prefetch(((const vonk_str *)picked(b, i))->at);
        for (size_t i = 0; i < count; i++)
            all &= same_bytes(*(const vonk_str *)picked(a, i), *(const vonk_str *)picked(b, i)) ||
                   (type->rules && type->rules->equal(picked(a, i), picked(b, i)));
    } else if (type->kind == VONK_KIND_RECORD && !type->rules) {
        for (size_t i = 0; all && i < type->count; i++) {
            size_t offset = vonk_schema_offset(schema, i);
            all =
                vonk_keys_equal(vonk_schema_field(schema, i), (vonk_picked){vonk_batch_field(&a.rows, offset), a.picks},
                                (vonk_picked){vonk_batch_field(&b.rows, offset), b.picks}, count);
        }
    } else if (schema->dense && type->size == 8 && !schema->has_rules) {
        for (size_t i = 0; i < count; i++)
            all &= vonk_load_u64(picked(a, i)) == vonk_load_u64(picked(b, i)) ||
                   vonk_key_equal(schema, picked(a, i), picked(b, i));
    } else {
        for (size_t i = 0; i < count; i++) all &= vonk_key_equal(schema, picked(a, i), picked(b, i));
    }
    return all;
}
