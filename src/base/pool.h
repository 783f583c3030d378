/* Pages for large allocations. Freed pages stay resident, because reusing one is many times cheaper than faulting one
 * in; they go back to the kernel only when the resident total passes the budget. */
#ifndef VONK_BASE_POOL_H
#define VONK_BASE_POOL_H

#include <pthread.h>

#include "base/vec.h"

enum { VONK_POOL_PAGE = 16 << 10 };

typedef struct {
    pthread_mutex_t lock;
    VONK_VEC(struct vonk_pool_region *) regions;
    size_t budget_bytes, resident_bytes;
    bool huge_pages;
} vonk_pool;

void vonk_pool_init(vonk_pool *pool, size_t budget_bytes, bool huge_pages);
void vonk_pool_destroy(vonk_pool *pool);

/* `bytes` is a multiple of VONK_POOL_PAGE. NULL when the system refuses. */
void *vonk_pool_take(vonk_pool *pool, size_t bytes);
void vonk_pool_give_back(vonk_pool *pool, void *start, size_t bytes);

#endif
