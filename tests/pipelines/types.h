/* Record types by name. Each is made once and never freed. Safe from any thread.
 *
 *   b h i l   int8_t to int64_t      f d   float, double      (xy...)   a record      ?x   an option
 *   B H I L   uint8_t to uint64_t    t s   bool, vonk_str     [x]       a list        3x   an array of 1 to 9 */
#ifndef PIPELINES_TYPES_H
#define PIPELINES_TYPES_H

#include <vonk.h>

const vonk_type *type_named(vonk_str name);
const vonk_type *type_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
const vonk_type *random_type(uint64_t *random, int depth);

static inline const vonk_type *field_type(const vonk_type *type, size_t i) { return type->fields[i].type; }
static inline bool is_pair(const vonk_type *type) { return type->kind == VONK_KIND_RECORD && type->count == 2; }
static inline const vonk_type *key_type(const vonk_type *type) {
    return type->kind == VONK_KIND_RECORD ? field_type(type, 0) : type;
}
static inline const vonk_type *pair_type(const vonk_type *a, const vonk_type *b) {
    return type_of("(%s%s)", a->name, b->name);
}

#endif
