/* XXH3 of a long run of bytes. */
#ifndef VONK_BASE_CHECKSUM_H
#define VONK_BASE_CHECKSUM_H

#include <stdint.h>
#include <xxhash.h>

/* The same sum with the processor's widest vectors. Only some builds of xxHash for x86 have it. */
XXH64_hash_t XXH3_64bits_dispatch(const void *bytes, size_t len) __attribute__((weak));

static inline uint64_t vonk_checksum(const void *bytes, size_t len) {
    return XXH3_64bits_dispatch ? XXH3_64bits_dispatch(bytes, len) : XXH3_64bits(bytes, len);
}

#endif
