/* Values of any type, handled by walking the type. */
#ifndef PIPELINES_VALUES_H
#define PIPELINES_VALUES_H

#include "types.h"

/* Inside a task this is vonk_alloc; outside, the memory lasts until free_scratch. */
void *scratch(size_t bytes);
void free_scratch(void);

static inline const char *field_of(const vonk_type *type, const void *record, size_t i) {
    return (const char *)record + type->fields[i].offset;
}
void set_field(const vonk_type *type, void *record, size_t i, const void *value);
/* An absent option if `value` is NULL. */
void set_option(const vonk_type *type, void *option, const void *value);
/* The items of a string, array, list or option. `len` counts items. */
vonk_str items_of(const vonk_type *type, const void *value);

/* The order that the API documents. */
int compare_values(const vonk_type *type, const void *a, const void *b);
/* The same for equal values and, short of a 64-bit collision, for no others. */
uint64_t digest_of(const vonk_type *type, const void *value);
/* With all that it points to. */
size_t bytes_in(const vonk_type *type, const void *value);

/* `seed` decides the value, and favours awkward ones. `noise` decides what must not matter: padding, an absent
 * option's contents, the sign of a zero and the bits of a NaN. */
void make_value(const vonk_type *type, void *value, uint64_t seed, uint64_t noise);
/* Associative and commutative: it adds integers, and takes some maximum of everything else. */
void merge_values(const vonk_type *type, void *into, const void *other);

#endif
