/* Comparing and naming types, whether a user's or a schema's. */
#include <stdio.h>

#include "base/util.h"
#include "record/schema.h"

static bool matches(const vonk_type *a, const vonk_type *b, bool rules_too) {
    if (a == b) return true;
    if (a->kind != b->kind || a->size != b->size || (rules_too && a->rules != b->rules)) return false;
    if ((a->kind == VONK_KIND_RECORD || a->kind == VONK_KIND_ARRAY) && a->count != b->count) return false;
    for (size_t i = 0; i < vonk_type_parts(a->kind, a->count); i++)
        if (a->fields[i].offset != b->fields[i].offset || !matches(a->fields[i].type, b->fields[i].type, rules_too))
            return false;
    return true;
}

bool vonk_type_matches(const vonk_type *a, const vonk_type *b) { return matches(a, b, true); }

bool vonk_type_same_layout(const vonk_type *a, const vonk_type *b) { return matches(a, b, false); }

/* False once the name is full. */
static bool append(vonk_type_name *name, const char *text) {
    size_t len = strlen(name->text), room = sizeof name->text - len;
    if ((size_t)snprintf(name->text + len, room, "%s", text) < room) return true;
    memcpy(name->text + sizeof name->text - sizeof "...", "...", sizeof "...");
    return false;
}

static bool spell_out(vonk_type_name *name, const vonk_type *type) {
    static const char *const built_in[] = {"int8_t",   "int16_t",  "int32_t", "int64_t", "uint8_t", "uint16_t",
                                           "uint32_t", "uint64_t", "float",   "double",  "bool",    "vonk_str"};
    char array[48];
    switch (type->kind) {
    case VONK_KIND_RECORD:
        for (size_t i = 0; i < type->count; i++)
            if (!append(name, i ? ", " : "(") || !spell_out(name, type->fields[i].type)) return false;
        return append(name, ")");
    case VONK_KIND_ARRAY:
        (void)snprintf(array, sizeof array, "array of %zu ", type->count);
        return append(name, array) && spell_out(name, type->fields[0].type);
    case VONK_KIND_LIST: return append(name, "list of ") && spell_out(name, type->fields[0].type);
    case VONK_KIND_OPTION: return append(name, "optional ") && spell_out(name, type->fields[0].type);
    default: return append(name, built_in[type->kind]);
    }
}

vonk_type_name vonk_type_describe(const vonk_type *type) {
    vonk_type_name name = {""};
    if (type->kind < VONK_KIND_RECORD || !type->name || (append(&name, type->name) && append(&name, " = ")))
        spell_out(&name, type);
    return name;
}
