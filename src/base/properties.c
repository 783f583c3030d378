#include "base/properties.h"

#include <string.h>

static vonk_property *find(const vonk_properties *properties, const char *key) {
    for (size_t i = 0; i < properties->len; i++)
        if (strcmp(properties->at[i].key, key) == 0) return &properties->at[i];
    return NULL;
}

const char *vonk_properties_get(const vonk_properties *properties, const char *key) {
    const vonk_property *found = find(properties, key);
    return found ? found->value : NULL;
}

bool vonk_properties_set(vonk_properties *properties, const char *key, const char *value) {
    vonk_property *old = find(properties, key), fresh = {NULL, NULL};
    if (value) {
        fresh = (vonk_property){strdup(key), strdup(value)};
        if (!fresh.key || !fresh.value || (!old && !vonk_vec_push(properties, fresh))) {
            free(fresh.key);
            free(fresh.value);
            return false;
        }
    }
    if (!old) return true;
    free(old->key);
    free(old->value);
    if (value)
        *old = fresh;
    else
        memmove(old, old + 1, (size_t)(properties->at + --properties->len - old) * sizeof *old);
    return true;
}

bool vonk_properties_set_all(vonk_properties *properties, const vonk_properties *from) {
    for (size_t i = 0; i < from->len; i++)
        if (!vonk_properties_set(properties, from->at[i].key, from->at[i].value)) return false;
    return true;
}

void vonk_properties_free(vonk_properties *properties) {
    for (size_t i = 0; i < properties->len; i++) {
        free(properties->at[i].key);
        free(properties->at[i].value);
    }
    vonk_vec_free(properties);
}
