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
    for (size_t i = 0; i < vonk_min(a.len, b.len); i++) {
        int order = compare(item, a.at + i * item->type.size, b.at + i * item->type.size, equality);
        if (order) return order;
    }
    return vonk_compare_words(a.len, b.len);
}

bool vonk_key_equal(const vonk_schema *schema, const void *a, const void *b) { return !compare(schema, a, b, true); }

int vonk_key_compare(const vonk_schema *schema, const void *a, const void *b) { return compare(schema, a, b, false); }
