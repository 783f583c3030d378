/* The engine's own form of a vonk_type: checked, copied, and compiled into steps for the codec. */
#ifndef VONK_RECORD_SCHEMA_H
#define VONK_RECORD_SCHEMA_H

#include <vonk/binding.h>

#include "base/error.h"
#include "base/wire.h"

enum { VONK_MAX_NESTING = 64, VONK_MAX_TYPE_PARTS = 1 << 16 };

typedef struct vonk_schema vonk_schema;

typedef enum { VONK_STEP_BYTES, VONK_STEP_STR, VONK_STEP_LIST, VONK_STEP_OPTION, VONK_STEP_ARRAY } vonk_step_kind;

/* One part of a record, with nested records flattened and neighbouring numbers merged. */
typedef struct {
    vonk_step_kind kind;
    size_t offset;
    size_t size;             /* BYTES: how many; OPTION: the value's offset in it; ARRAY: its items */
    const vonk_schema *item; /* LIST, OPTION, ARRAY */
} vonk_step;

/* How keys of a type are told apart; see record/fingerprint.h. */
typedef enum {
    VONK_KEY_WORD,   /* one number, or integers that fill up to 8 bytes */
    VONK_KEY_PACKED, /* integers of up to 16 bytes in all */
    VONK_KEY_STR,
    VONK_KEY_GENERAL,
} vonk_key_form;

/* Immutable, and valid as long as its vonk_schemas. */
struct vonk_schema {
    vonk_type type; /* its fields point at other schemas */
    size_t align, depth, parts;
    vonk_key_form key_form;
    bool has_floats;
    bool has_views; /* strings or lists, at any depth */
    bool fixed;     /* only numbers, so every record's encoding has `least_bytes` */
    bool dense;     /* that, and no padding: its bytes in memory are its encoding */
    bool has_rules; /* a binding decides equality and order, at any depth */
    const vonk_step *steps;
    size_t step_count;
    size_t least_bytes; /* of an encoded record */
};

/* How every VONK_LIST lies in memory. */
typedef struct {
    const char *at;
    size_t len;
} vonk_list;

/* Records of one schema, `step` bytes apart. */
typedef struct {
    const char *at;
    size_t step, count;
} vonk_batch;

static inline const char *vonk_batch_row(const vonk_batch *batch, size_t i) { return batch->at + i * batch->step; }

/* Removes up to `most` records from the front of a batch, and returns them. */
static inline vonk_batch vonk_batch_take(vonk_batch *batch, size_t most) {
    vonk_batch front = {batch->at, batch->step, batch->count < most ? batch->count : most};
    batch->count -= front.count;
    if (batch->count) batch->at += front.count * front.step;
    return front;
}

/* The field at `offset` of each record. */
static inline vonk_batch vonk_batch_field(const vonk_batch *batch, size_t offset) {
    return (vonk_batch){batch->at + offset, batch->step, batch->count};
}

/* How many entries `fields` has. */
static inline size_t vonk_type_parts(vonk_kind kind, size_t count) {
    return kind == VONK_KIND_RECORD ? count : kind > VONK_KIND_RECORD;
}

/* A record's field i, or for i = 0 the item of an array, list or option. */
static inline const vonk_schema *vonk_schema_field(const vonk_schema *schema, size_t i) {
    return (const vonk_schema *)schema->type.fields[i].type;
}
static inline size_t vonk_schema_offset(const vonk_schema *schema, size_t i) { return schema->type.fields[i].offset; }
static inline bool vonk_schema_is_pair(const vonk_schema *schema) {
    return schema->type.kind == VONK_KIND_RECORD && schema->type.count == 2;
}
/* A record's first field; any other type is its own key. Either way the key lies at offset 0. */
static inline const vonk_schema *vonk_schema_key(const vonk_schema *schema) {
    return schema->type.kind == VONK_KIND_RECORD && !schema->type.rules ? vonk_schema_field(schema, 0) : schema;
}

/* The items of an array, list or option. */
static inline vonk_list vonk_items_of(const vonk_schema *schema, const char *value) {
    if (schema->type.kind == VONK_KIND_LIST) return *(const vonk_list *)(const void *)value;
    if (schema->type.kind == VONK_KIND_ARRAY) return (vonk_list){value, schema->type.count};
    return (vonk_list){value + vonk_schema_offset(schema, 0), *value != 0};
}

/* Where a pair's value lies. */
static inline size_t vonk_value_offset(const vonk_schema *pair) { return vonk_schema_offset(pair, 1); }
static inline size_t vonk_value_bytes(const vonk_schema *pair) { return pair->type.fields[1].type->size; }

/* Owns schemas, and keeps each distinct one once. Safe from any thread. */
typedef struct vonk_schemas vonk_schemas;
vonk_schemas *vonk_schemas_create(void);
void vonk_schemas_destroy(vonk_schemas *schemas);

/* Each of these returns NULL with `err` set. Those that take schemas pass a NULL one on, so calls can be nested. */
const vonk_schema *vonk_schema_of(vonk_schemas *schemas, const vonk_type *type, vonk_error *err);
/* Laid out as a C compiler would. */
const vonk_schema *vonk_schema_record(vonk_schemas *schemas, const vonk_schema *const *fields, size_t count,
                                      vonk_error *err);
const vonk_schema *vonk_schema_pair(vonk_schemas *schemas, const vonk_schema *key, const vonk_schema *value,
                                    vonk_error *err);
const vonk_schema *vonk_schema_list(vonk_schemas *schemas, const vonk_schema *item, vonk_error *err);
const vonk_schema *vonk_schema_option(vonk_schemas *schemas, const vonk_schema *item, vonk_error *err);

/* The form in saved files and messages. It holds kinds, counts and names, but not a binding's rules. */
void vonk_schema_write(const vonk_schema *schema, vonk_wire_out *out);
const vonk_schema *vonk_schema_read(vonk_schemas *schemas, vonk_wire_in *in, vonk_error *err);

/* Kinds, sizes and offsets agree; names need not. */
bool vonk_type_matches(const vonk_type *a, const vonk_type *b);
/* The same, whatever their key rules, which a saved schema has lost. */
bool vonk_type_same_layout(const vonk_type *a, const vonk_type *b);

/* For messages, as in `Node = (list of int64_t, double)`; cut short with "..." if it must be. */
typedef struct {
    char text[400];
} vonk_type_name;
vonk_type_name vonk_type_describe(const vonk_type *type);

#endif
