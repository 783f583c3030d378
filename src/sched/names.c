#include "sched/names.h"

#include <stdlib.h>

#include "base/util.h"

void *vonk_sched_named(vonk_idmap *table, vonk_str name, size_t bytes, size_t name_offset) {
    uint64_t key = 0;
    for (size_t i = 0; i < name.len; i++) key = vonk_mix(key + (unsigned char)name.at[i]);
    char *entry;
    for (; (entry = vonk_idmap_get(table, key)); key++)
        if (!strncmp(entry + bytes, name.at, name.len) && !entry[bytes + name.len]) return entry;

    entry = calloc(1, bytes + name.len + 1);
    if (!entry || !vonk_idmap_put(table, key, entry)) {
        free(entry);
        return NULL;
    }
    const char *copy = memcpy(entry + bytes, name.at, name.len);
    memcpy(entry + name_offset, &copy, sizeof copy);
    return entry;
}

bool vonk_sched_next_name(const char **list, vonk_str *name) {
    if (!*list) return false;
    *list += strspn(*list, ",");
    *name = (vonk_str){*list, strcspn(*list, ",")};
    *list += name->len;
    return name->len;
}
