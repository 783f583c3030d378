/* Schemas, captures and functions. Only code and key rules go by address, so the rest may be made at run time. */
#include "base/util.h"
#include "graph/wire_parts.h"

static const vonk_schema *pass_schema(vonk_parcel *parcel, const void *schema, size_t depth);

static void *pass_new_schema(vonk_parcel *parcel, const vonk_schema *schema, size_t depth) {
    vonk_wire *wire = &parcel->wire;
    vonk_type type = schema ? schema->type : (vonk_type){0};
    uintptr_t rules = (uintptr_t)type.rules;
    VONK_PASS(wire, type.kind, VONK_KIND_OPTION);
    VONK_PASS(wire, type.size, VONK_MAX_TYPE_BYTES);
    VONK_PASS(wire, type.count, VONK_MAX_TYPE_BYTES);
    vonk_pass_text(wire, &type.name);
    vonk_pass_address(parcel, &rules, sizeof *type.rules, "a key rule");
    size_t count = vonk_pass_count(wire, vonk_type_parts(type.kind, type.count));
    vonk_parcel_check(parcel, count == vonk_type_parts(type.kind, type.count) && depth <= VONK_MAX_NESTING);
    vonk_field *fields = vonk_parcel_room(parcel, type.fields, count, sizeof *fields);
    for (size_t i = 0; i < count && !vonk_parcel_failed(parcel); i++) {
        const vonk_schema *field = pass_schema(parcel, (const vonk_schema *)fields[i].type, depth + 1);
        if (!schema) fields[i].type = (const vonk_type *)field;
        VONK_PASS(wire, fields[i].offset, VONK_MAX_TYPE_BYTES);
    }
    if (schema || vonk_parcel_failed(parcel)) return NULL;
    type.fields = fields;
    type.rules = (const vonk_key_rules *)rules;
    vonk_error cause;
    if (!(schema = vonk_schema_of(parcel->schemas, &type, &cause))) vonk_parcel_fail(parcel, &cause);
    return (void *)schema;
}

/* Records the part that a reader has made. Returns it, or else the one that was written. */
static const void *made(vonk_parcel *parcel, vonk_part_kind kind, size_t place, void *part, const void *written) {
    return vonk_parcel_reads(parcel) ? parcel->parts[kind].at[place] = part : written;
}

static const vonk_schema *pass_schema(vonk_parcel *parcel, const void *schema, size_t depth) {
    size_t place = 0;
    if (!vonk_pass_mention(parcel, VONK_PART_SCHEMA, &schema, &place)) return schema;
    return made(parcel, VONK_PART_SCHEMA, place, pass_new_schema(parcel, schema, depth), schema);
}

void vonk_pass_schema(vonk_parcel *parcel, const vonk_schema **schema) {
    const vonk_schema *passed = pass_schema(parcel, *schema, 0);
    if (vonk_parcel_reads(parcel)) *schema = passed;
}

static void pass_broadcast(vonk_parcel *parcel, vonk_moved_broadcast *moved) {
    uint64_t id = moved->here ? (uint64_t)vonk_capture_head_of(moved->here)->broadcast_id : 0;
    VONK_PASS_ANY(&parcel->wire, id);
    VONK_PASS_ANY(&parcel->wire, moved->there);
    if (vonk_parcel_reads(parcel))
        vonk_parcel_check(parcel, (moved->here = vonk_idmap_get(parcel->broadcasts, id)) != NULL);
    else
        vonk_parcel_allocated(parcel, vonk_idmap_put(parcel->broadcasts, id, (void *)moved->here));
}

static void *pass_new_capture(vonk_parcel *parcel, const void *capture) {
    static const vonk_capture_head unread;
    const vonk_capture_head *head = capture ? vonk_capture_head_of(capture) : &unread;
    const vonk_schema *schema = head->schema;
    vonk_pass_schema(parcel, &schema);
    size_t count = vonk_pass_count(&parcel->wire, head->shared.len);
    vonk_moved_broadcast *moved = vonk_parcel_room(parcel, NULL, count, sizeof *moved);
    for (size_t i = 0; i < count && !vonk_parcel_failed(parcel); i++)
        pass_broadcast(parcel, capture ? &(vonk_moved_broadcast){head->shared.at[i], (uintptr_t)head->shared.at[i]}
                                       : &moved[i]);
    vonk_str image = vonk_pass_str(&parcel->wire, (vonk_str){capture, head->bytes});
    if (capture || !vonk_parcel_check(parcel, schema) || vonk_parcel_failed(parcel)) return NULL;
    vonk_error cause;
    capture = vonk_capture_restore(parcel->arena.memory, schema, image, moved, count, &cause);
    if (!capture) vonk_parcel_fail(parcel, &cause);
    return (void *)capture;
}

void vonk_pass_capture(vonk_parcel *parcel, const void **capture) {
    const void *part = *capture;
    size_t place = 0;
    if (vonk_pass_mention(parcel, VONK_PART_CAPTURE, &part, &place))
        part = made(parcel, VONK_PART_CAPTURE, place, pass_new_capture(parcel, part), part);
    if (vonk_parcel_reads(parcel)) *capture = part;
}

static void pass_type(vonk_parcel *parcel, const vonk_type **type) {
    vonk_error cause;
    const vonk_schema *schema = *type ? vonk_schema_of(parcel->schemas, *type, &cause) : NULL;
    if (*type && !schema) vonk_parcel_fail(parcel, &cause);
    vonk_pass_schema(parcel, &schema);
    if (vonk_parcel_reads(parcel)) *type = schema ? &schema->type : NULL;
}

static void *pass_new_code(vonk_parcel *parcel, const vonk_code *written) {
    vonk_code *code = vonk_parcel_room(parcel, written, 1, sizeof *code);
    if (!code) return NULL;
    vonk_pass_name(parcel, &code->name);
    vonk_pass_name(parcel, &code->file);
    VONK_PASS_ANY(&parcel->wire, code->line);
    VONK_PASS_ANY(&parcel->wire, code->state_bytes);
    pass_type(parcel, &code->in);
    pass_type(parcel, &code->out);
    pass_type(parcel, &code->env);
    uintptr_t loop = (uintptr_t)code->loop;
    vonk_pass_address(parcel, &loop, 1, code->name ? code->name : "a function");
    if (!written) code->loop = (__typeof__(code->loop))loop;
    return code;
}

void vonk_pass_function(vonk_parcel *parcel, vonk_function *function) {
    const void *part = function->code;
    size_t place = 0;
    if (vonk_pass_mention(parcel, VONK_PART_CODE, &part, &place))
        part = made(parcel, VONK_PART_CODE, place, pass_new_code(parcel, part), part);
    if (vonk_parcel_reads(parcel)) function->code = part;
    vonk_pass_capture(parcel, &function->env);
}
