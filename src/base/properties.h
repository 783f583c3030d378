/* A few named strings, in the order they were first set. Zeroed, it is empty. */
#ifndef VONK_BASE_PROPERTIES_H
#define VONK_BASE_PROPERTIES_H

#include "base/vec.h"

typedef struct {
    char *key, *value;
} vonk_property;

typedef VONK_VEC(vonk_property) vonk_properties;

/* NULL if unset. Valid until that key is set again. */
const char *vonk_properties_get(const vonk_properties *properties, const char *key);
/* Copies both strings; a NULL value removes the key. These two are false when out of memory. */
bool vonk_properties_set(vonk_properties *properties, const char *key, const char *value);
bool vonk_properties_set_all(vonk_properties *properties, const vonk_properties *from);
void vonk_properties_free(vonk_properties *properties);

#endif
