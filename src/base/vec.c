#include "base/vec.h"

#include "base/util.h"

bool vonk_vec_grow(void *address_of_at, size_t *capacity, size_t count, size_t item_bytes) {
    void *at;
    memcpy(&at, address_of_at, sizeof at);
    size_t grown = vonk_max(count, vonk_max(*capacity * 2, 4));
    if (grown > SIZE_MAX / item_bytes || !(at = realloc(at, grown * item_bytes))) return false;
    memcpy(address_of_at, &at, sizeof at);
    *capacity = grown;
    return true;
}
