#include "base/pool.h"

#include <sys/mman.h>

#include "base/extents.h"
#include "base/util.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

#define HUGE_PAGE (2 * VONK_MIB)
#define REGION_BYTES (128 * VONK_MIB)
/* A tiny job should not wait for the kernel to clear a huge page. */
#define SMALL_START_BYTES HUGE_PAGE
/* Free pages that may stay resident beyond the budget, so that fragments do not cause a fault for each allocation. */
#define SLACK_BYTES (8 * VONK_MIB)

typedef struct vonk_pool_region {
    char *mapping, *start;
    size_t bytes;
    vonk_extents extents;
    bool resident[]; /* one for each page */
} region;

void vonk_pool_init(vonk_pool *pool, size_t budget_bytes, bool huge_pages) {
    *pool = (vonk_pool){.budget_bytes = budget_bytes, .huge_pages = huge_pages};
    pthread_mutex_init(&pool->lock, NULL);
}

void vonk_pool_destroy(vonk_pool *pool) {
    for (size_t i = 0; i < pool->regions.len; i++) {
        region *old = pool->regions.at[i];
        ASAN_UNPOISON_MEMORY_REGION(old->start, old->bytes);
        munmap(old->mapping, old->bytes + HUGE_PAGE);
        vonk_vec_free(&old->extents.gaps);
        free(old);
    }
    vonk_vec_free(&pool->regions);
    pthread_mutex_destroy(&pool->lock);
}

static bool add_region(vonk_pool *pool, size_t bytes) {
    bytes = vonk_max(vonk_round_up(bytes, HUGE_PAGE), REGION_BYTES);
    if (!vonk_vec_reserve(&pool->regions, pool->regions.len + 1)) return false;
    region *added = calloc(1, sizeof *added + bytes / VONK_POOL_PAGE);
    if (!added) return false;
    added->mapping =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (added->mapping == MAP_FAILED) {
        free(added);
        return false;
    }
    added->start = added->mapping + (-(uintptr_t)added->mapping & (HUGE_PAGE - 1));
    added->bytes = bytes;
    size_t small = pool->regions.len ? 0 : SMALL_START_BYTES;
    madvise(added->start + small, bytes - small, pool->huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    pool->regions.at[pool->regions.len++] = added;
    return true;
}

/* Returns how many bytes changed state. */
static size_t mark_resident(region *in, vonk_extent range, bool resident) {
    size_t changed = 0;
    for (size_t page = range.start / VONK_POOL_PAGE; page < (range.start + range.len) / VONK_POOL_PAGE; page++) {
        changed += in->resident[page] != resident;
        in->resident[page] = resident;
    }
    return changed * VONK_POOL_PAGE;
}

static void release_gap(vonk_pool *pool, region *in, vonk_extent gap) {
    size_t released = pool->resident_bytes > pool->budget_bytes ? mark_resident(in, gap, false) : 0;
    if (!released) return;
    /* Otherwise the kernel would fill the hole again, to make a huge page of it. */
    madvise(in->start, in->bytes, MADV_NOHUGEPAGE);
    madvise(in->start + gap.start, gap.len, MADV_DONTNEED);
    pool->resident_bytes -= released;
}

/* From the top down, since first fit reuses the low pages soonest. */
static void release_free_pages(vonk_pool *pool) {
    for (size_t i = pool->regions.len; i--;) {
        region *in = pool->regions.at[i];
        release_gap(pool, in, (vonk_extent){in->extents.top, in->bytes - in->extents.top});
        for (size_t gap = in->extents.gaps.len; gap--;) release_gap(pool, in, in->extents.gaps.at[gap]);
    }
}

static char *take_from(vonk_pool *pool, region *in, size_t bytes) {
    size_t start;
    if (!vonk_extents_take(&in->extents, bytes, in->bytes, &start)) return NULL;
    pool->resident_bytes += mark_resident(in, (vonk_extent){start, bytes}, true);
    ASAN_UNPOISON_MEMORY_REGION(in->start + start, bytes);
    return in->start + start;
}

void *vonk_pool_take(vonk_pool *pool, size_t bytes) {
    char *taken = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < pool->regions.len && !taken; i++) taken = take_from(pool, pool->regions.at[i], bytes);
    if (!taken && add_region(pool, bytes)) taken = take_from(pool, pool->regions.at[pool->regions.len - 1], bytes);
    if (pool->resident_bytes > pool->budget_bytes + SLACK_BYTES) release_free_pages(pool);
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

void vonk_pool_give_back(vonk_pool *pool, void *start, size_t bytes) {
    ASAN_POISON_MEMORY_REGION(start, bytes);
    pthread_mutex_lock(&pool->lock);
    region **in = pool->regions.at;
    while ((uintptr_t)start - (uintptr_t)(*in)->start >= (*in)->bytes) in++;
    vonk_extents_give_back(&(*in)->extents, (vonk_extent){(size_t)((char *)start - (*in)->start), bytes});
    pthread_mutex_unlock(&pool->lock);
}
