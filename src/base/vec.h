/* A growable array on malloc, for bookkeeping. Anything that grows with the data belongs in a vonk_buffer. */
#ifndef VONK_BASE_VEC_H
#define VONK_BASE_VEC_H

#include <stdbool.h>
#include <stdlib.h>

#define VONK_VEC(T)                                             \
    struct {                                                    \
        T *at; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t len, capacity;                                   \
    }

/* Both are false when out of memory, and then leave the array as it was. They evaluate `vec` more than once. */
#define vonk_vec_reserve(vec, count) \
    ((count) <= (vec)->capacity || vonk_vec_grow(&(vec)->at, &(vec)->capacity, count, sizeof(__typeof__((vec)->at[0]))))
#define vonk_vec_push(vec, ...) \
    (vonk_vec_reserve(vec, (vec)->len + 1) && ((vec)->at[(vec)->len++] = (__VA_ARGS__), true))
#define vonk_vec_free(vec) (free((void *)(vec)->at), (vec)->at = NULL, (void)((vec)->len = (vec)->capacity = 0))

bool vonk_vec_grow(void *address_of_at, size_t *capacity, size_t count, size_t item_bytes);

#endif
