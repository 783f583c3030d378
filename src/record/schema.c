#include "record/schema.h"

#include <assert.h>
#include <pthread.h>
#include <xxhash.h>

#include "base/idmap.h"
#include "base/util.h"
#include "base/vec.h"

enum { MOST_FIELDS = 4096, MOST_NAME_BYTES = 255 };

typedef struct owned {
    vonk_schema schema;
    struct owned *same_hash;
    VONK_VEC(vonk_step) steps;
    char name[MOST_NAME_BYTES + 1];
    vonk_field fields[];
} owned;

struct vonk_schemas {
    pthread_mutex_t lock;
    vonk_idmap by_hash;
};

/* All that decides a schema; its layout follows from C's rules. */
typedef struct {
    vonk_kind kind;
    vonk_str name;
    size_t count;
    const vonk_schema *const *parts;
    const vonk_key_rules *rules;
} shape;

vonk_schemas *vonk_schemas_create(void) {
    vonk_schemas *schemas = calloc(1, sizeof *schemas);
    if (schemas) pthread_mutex_init(&schemas->lock, NULL);
    return schemas;
}

static void free_chain(owned *made) {
    while (made) {
        owned *next = made->same_hash;
        vonk_vec_free(&made->steps);
        free(made);
        made = next;
    }
}

void vonk_schemas_destroy(vonk_schemas *schemas) {
    if (!schemas) return;
    for (size_t i = 0; i < schemas->by_hash.capacity; i++) free_chain(schemas->by_hash.slots[i].value);
    vonk_idmap_free(&schemas->by_hash);
    pthread_mutex_destroy(&schemas->lock);
    free(schemas);
}

static bool add_step(owned *made, vonk_step step) {
    if (made->steps.len && step.kind == VONK_STEP_BYTES) {
        vonk_step *last = &made->steps.at[made->steps.len - 1];
        if (last->kind == VONK_STEP_BYTES && last->offset + last->size == step.offset) {
            last->size += step.size;
            return true;
        }
    }
    return vonk_vec_push(&made->steps, step);
}

static bool lay_out_record(owned *made) {
    vonk_schema *schema = &made->schema;
    for (size_t i = 0; i < schema->type.count && schema->type.size <= VONK_MAX_TYPE_BYTES; i++) {
        const vonk_schema *field = vonk_schema_field(schema, i);
        made->fields[i].offset = vonk_round_up(schema->type.size, field->align);
        schema->type.size = made->fields[i].offset + field->type.size;
        schema->least_bytes += field->least_bytes;
        for (size_t s = 0; s < field->step_count; s++) {
            vonk_step step = field->steps[s];
            step.offset += made->fields[i].offset;
            if (!add_step(made, step)) return false;
        }
    }
    schema->type.size = vonk_round_up(schema->type.size, schema->align);
    return true;
}

/* Fills in the size, the offsets and the steps. False when out of memory. */
static bool lay_out(owned *made) {
    static const uint8_t number_bytes[] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1};
    vonk_schema *schema = &made->schema;
    vonk_type *type = &schema->type;
    const vonk_schema *item = type->kind > VONK_KIND_RECORD ? vonk_schema_field(schema, 0) : NULL;
    switch (type->kind) {
    case VONK_KIND_RECORD: return lay_out_record(made);
    case VONK_KIND_STR:
    case VONK_KIND_LIST:
        type->size = sizeof(vonk_list);
        schema->align = _Alignof(vonk_list);
        schema->has_views = true;
        schema->least_bytes = item ? 8 : 1;
        return add_step(made, (vonk_step){item ? VONK_STEP_LIST : VONK_STEP_STR, 0, 0, item});
    case VONK_KIND_ARRAY:
        type->size = item->type.size * type->count;
        schema->least_bytes = item->least_bytes * type->count;
        return add_step(made, item->dense ? (vonk_step){VONK_STEP_BYTES, 0, type->size, NULL}
                                          : (vonk_step){VONK_STEP_ARRAY, 0, type->count, item});
    case VONK_KIND_OPTION:
        made->fields[0].offset = item->align;
        type->size = item->align + item->type.size;
        schema->least_bytes = 1;
        return add_step(made, (vonk_step){VONK_STEP_OPTION, 0, item->align, item});
    default:
        type->size = schema->align = schema->least_bytes = number_bytes[type->kind];
        schema->has_floats = type->kind == VONK_KIND_F32 || type->kind == VONK_KIND_F64;
        return add_step(made, (vonk_step){VONK_STEP_BYTES, 0, type->size, NULL});
    }
}

static vonk_key_form key_form_of(const vonk_schema *schema) {
    if (schema->has_rules) return VONK_KEY_GENERAL;
    if (schema->type.kind == VONK_KIND_STR) return VONK_KEY_STR;
    if (schema->type.kind < VONK_KIND_STR) return VONK_KEY_WORD;
    if (!schema->fixed || schema->has_floats || schema->least_bytes > 16) return VONK_KEY_GENERAL;
    return schema->dense && schema->type.size <= 8 ? VONK_KEY_WORD : VONK_KEY_PACKED;
}

static owned *build(const shape *wanted, vonk_error *err) {
    size_t parts = vonk_type_parts(wanted->kind, wanted->count);
    owned *made = calloc(1, sizeof *made + parts * sizeof(vonk_field));
    if (!made) {
        vonk_error_nomem(err);
        return NULL;
    }
    vonk_schema *schema = &made->schema;
    memcpy(made->name, wanted->name.at, wanted->name.len);
    schema->type =
        (vonk_type){wanted->kind, *made->name ? made->name : NULL, 0, wanted->count, made->fields, wanted->rules};
    schema->has_rules = wanted->rules;
    schema->align = schema->parts = 1;
    for (size_t i = 0; i < parts; i++) {
        const vonk_schema *part = wanted->parts[i];
        assert(part);
        made->fields[i].type = &part->type;
        schema->align = vonk_max(schema->align, part->align);
        schema->depth = vonk_max(schema->depth, part->depth + 1);
        schema->parts += part->parts;
        schema->has_views |= part->has_views;
        schema->has_floats |= part->has_floats;
        schema->has_rules |= part->has_rules;
    }
    if (schema->depth > VONK_MAX_NESTING || schema->parts > VONK_MAX_TYPE_PARTS) {
        vonk_error_set(err, VONK_ELIMIT, "a record type is limited to %d levels of nesting and %d fields in all",
                       VONK_MAX_NESTING, VONK_MAX_TYPE_PARTS);
    } else if (!lay_out(made)) {
        vonk_error_nomem(err);
    } else if (schema->type.size > VONK_MAX_TYPE_BYTES) {
        vonk_error_set(err, VONK_ELIMIT, "a record's fixed part is limited to 16 MiB: use a list for more");
    } else {
        schema->steps = made->steps.at;
        schema->step_count = made->steps.len;
        schema->fixed = true;
        for (size_t i = 0; i < made->steps.len; i++) schema->fixed &= schema->steps[i].kind == VONK_STEP_BYTES;
        schema->dense = schema->fixed && schema->least_bytes == schema->type.size;
        schema->key_form = key_form_of(schema);
        return made;
    }
    free_chain(made);
    return NULL;
}

static bool has_shape(const owned *made, const shape *wanted) {
    const vonk_type *type = &made->schema.type;
    if (type->kind != wanted->kind || type->count != wanted->count || type->rules != wanted->rules) return false;
    if (strlen(made->name) != wanted->name.len || memcmp(made->name, wanted->name.at, wanted->name.len) != 0)
        return false;
    for (size_t i = 0; i < vonk_type_parts(type->kind, type->count); i++)
        if (type->fields[i].type != &wanted->parts[i]->type) return false;
    return true;
}

static const vonk_schema *intern(vonk_schemas *schemas, shape wanted, vonk_error *err) {
    if (wanted.kind != VONK_KIND_RECORD && wanted.kind != VONK_KIND_ARRAY)
        wanted.count = vonk_type_parts(wanted.kind, 0);
    wanted.name.len = strnlen(wanted.name.at, vonk_min(wanted.name.len, MOST_NAME_BYTES));
    uint64_t hash = XXH3_64bits_withSeed(wanted.name.at, wanted.name.len, wanted.count * 16 + wanted.kind);
    for (size_t i = 0; i < vonk_type_parts(wanted.kind, wanted.count); i++) {
        if (!wanted.parts[i]) return NULL;
        hash = vonk_mix(hash ^ (uintptr_t)wanted.parts[i]);
    }
    pthread_mutex_lock(&schemas->lock);
    owned *chain = vonk_idmap_get(&schemas->by_hash, hash), *found = chain;
    while (found && !has_shape(found, &wanted)) found = found->same_hash;
    if (!found && (found = build(&wanted, err))) {
        if (vonk_idmap_put(&schemas->by_hash, hash, found)) {
            found->same_hash = chain;
        } else {
            free_chain(found);
            found = NULL;
            vonk_error_nomem(err);
        }
    }
    pthread_mutex_unlock(&schemas->lock);
    return found ? &found->schema : NULL;
}

static const vonk_schema *unnamed(vonk_schemas *schemas, vonk_kind kind, const vonk_schema *const *parts, size_t count,
                                  vonk_error *err) {
    return intern(schemas, (shape){kind, {"", 0}, count, parts, NULL}, err);
}

const vonk_schema *vonk_schema_record(vonk_schemas *schemas, const vonk_schema *const *fields, size_t count,
                                      vonk_error *err) {
    return unnamed(schemas, VONK_KIND_RECORD, fields, count, err);
}

const vonk_schema *vonk_schema_pair(vonk_schemas *schemas, const vonk_schema *key, const vonk_schema *value,
                                    vonk_error *err) {
    return vonk_schema_record(schemas, (const vonk_schema *[]){key, value}, 2, err);
}

const vonk_schema *vonk_schema_list(vonk_schemas *schemas, const vonk_schema *item, vonk_error *err) {
    return unnamed(schemas, VONK_KIND_LIST, &item, 1, err);
}

const vonk_schema *vonk_schema_option(vonk_schemas *schemas, const vonk_schema *item, vonk_error *err) {
    return unnamed(schemas, VONK_KIND_OPTION, &item, 1, err);
}

/* A schema is imported from a user's type or from the wire: exactly one of the two is set. */
typedef struct {
    vonk_schemas *schemas;
    vonk_wire_in *in;
    size_t parts_seen;
    vonk_error *err;
} importer;

static bool is_sound(const shape *wanted) {
    if (wanted->kind == VONK_KIND_RECORD) return wanted->count >= 1 && wanted->count <= MOST_FIELDS;
    if (wanted->kind == VONK_KIND_ARRAY) return wanted->count >= 1 && wanted->count <= VONK_MAX_TYPE_BYTES;
    return (unsigned)wanted->kind <= VONK_KIND_OPTION;
}

static bool read_shape(importer *from, const vonk_type *type, shape *wanted) {
    if (from->in) {
        wanted->kind = (vonk_kind)vonk_wire_get_bounded(from->in, VONK_KIND_OPTION);
        wanted->count = vonk_wire_get_u64(from->in);
        wanted->name = vonk_wire_get_str(from->in);
        if (!from->in->failed && is_sound(wanted)) return true;
        from->in->failed = true;
        return !vonk_error_set(from->err, VONK_ECORRUPT, "the description of the record type is damaged");
    }
    if (type) *wanted = (shape){type->kind, {type->name ? type->name : "", SIZE_MAX}, type->count, NULL, type->rules};
    if (type && is_sound(wanted) && (type->fields || type->kind < VONK_KIND_RECORD)) return true;
    return !vonk_error_set(from->err, VONK_ETYPE, "not a record type: define it with VONK_RECORD or its like");
}

static const vonk_schema *import(importer *from, const vonk_type *type, size_t depth) {
    if (depth > VONK_MAX_NESTING || ++from->parts_seen > VONK_MAX_TYPE_PARTS) {
        vonk_error_set(from->err, VONK_ELIMIT, "a record type is limited to %d levels of nesting and %d fields in all",
                       VONK_MAX_NESTING, VONK_MAX_TYPE_PARTS);
        return NULL;
    }
    shape wanted = {.name = {"", 0}};
    if (!read_shape(from, type, &wanted)) return NULL;
    size_t count = vonk_type_parts(wanted.kind, wanted.count);
    const vonk_schema **parts = calloc(count + 1, sizeof(vonk_schema *));
    if (!parts) {
        vonk_error_nomem(from->err);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (!(parts[i] = import(from, type ? type->fields[i].type : NULL, depth + 1))) break;
    wanted.parts = parts;
    const vonk_schema *schema = intern(from->schemas, wanted, from->err);
    free((void *)parts);
    return schema;
}

const vonk_schema *vonk_schema_of(vonk_schemas *schemas, const vonk_type *type, vonk_error *err) {
    const vonk_schema *schema = import(&(importer){schemas, NULL, 0, err}, type, 0);
    if (!schema || vonk_type_matches(&schema->type, type)) return schema;
    vonk_error_set(err, VONK_ETYPE, "%s is not laid out as a plain C struct is: remove #pragma pack",
                   vonk_type_describe(type).text);
    return NULL;
}

const vonk_schema *vonk_schema_read(vonk_schemas *schemas, vonk_wire_in *in, vonk_error *err) {
    return import(&(importer){schemas, in, 0, err}, NULL, 0);
}

void vonk_schema_write(const vonk_schema *schema, vonk_wire_out *out) {
    const vonk_type *type = &schema->type;
    vonk_wire_put_u64(out, type->kind);
    vonk_wire_put_u64(out, type->count);
    vonk_wire_put_str(out, (vonk_str){type->name, type->name ? strlen(type->name) : 0});
    for (size_t i = 0; i < vonk_type_parts(type->kind, type->count); i++)
        vonk_schema_write(vonk_schema_field(schema, i), out);
}
