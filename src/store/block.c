#include "store/block.h"

#include <stdatomic.h>
#include <string.h>

#include "store/spill.h"

enum { ON_DISK = 1, ONE_PIN = 2 };

struct vonk_block {
    vonk_blocks *blocks;
    char *bytes; /* freed by whoever leaves `state` at exactly ON_DISK */
    size_t len;
    atomic_size_t refs, state;
    vonk_spilled spilled;
    vonk_block *older, *newer; /* in the queue of blocks that can be spilled; NULL when not in it */
};

struct vonk_blocks {
    vonk_memory *memory;
    pthread_mutex_t lock;
    vonk_block queue; /* the head of a ring */
    vonk_spill spill;
};

static _Thread_local uint64_t spilled_bytes;

uint64_t vonk_spilled_by_this_thread(void) { return spilled_bytes; }

static void enqueue(vonk_block *block) {
    vonk_block *head = &block->blocks->queue;
    pthread_mutex_lock(&block->blocks->lock);
    block->older = head->older;
    block->newer = head;
    head->older = head->older->newer = block;
    pthread_mutex_unlock(&block->blocks->lock);
}

static void dequeue_locked(vonk_block *block) {
    if (!block->older) return;
    block->older->newer = block->newer;
    block->newer->older = block->older;
    block->older = block->newer = NULL;
}

/* Takes the block out of the queue, with a reference, unless it is pinned, dying or already claimed. */
static bool claim_locked(vonk_block *block) {
    if (!block->older || atomic_load(&block->state)) return false;
    size_t refs = atomic_load(&block->refs);
    while (refs && !atomic_compare_exchange_weak(&block->refs, &refs, refs + 1)) continue;
    if (refs) dequeue_locked(block);
    return refs;
}

static vonk_status spill_claimed(vonk_block *block, vonk_error *err) {
    vonk_status status = vonk_spill_write(&block->blocks->spill, block->bytes, block->len, &block->spilled, err);
    if (status) {
        enqueue(block);
    } else {
        spilled_bytes += block->len;
        if (!atomic_fetch_or(&block->state, ON_DISK)) vonk_memory_free(block->bytes);
    }
    vonk_block_release(block);
    return status;
}

/* The oldest goes first: it is either stale, or a cached block, which is written once however often it is read. */
static vonk_status spill_oldest(void *owner, bool *freed, vonk_error *err) {
    vonk_blocks *blocks = owner;
    pthread_mutex_lock(&blocks->lock);
    vonk_block *block = blocks->queue.newer;
    while (block != &blocks->queue && !claim_locked(block)) block = block->newer;
    pthread_mutex_unlock(&blocks->lock);
    *freed = block != &blocks->queue;
    return *freed ? spill_claimed(block, err) : VONK_OK;
}

vonk_status vonk_block_spill(vonk_block *block, vonk_error *err) {
    pthread_mutex_lock(&block->blocks->lock);
    bool claimed = claim_locked(block);
    pthread_mutex_unlock(&block->blocks->lock);
    return claimed ? spill_claimed(block, err) : VONK_OK;
}

vonk_blocks *vonk_blocks_create(vonk_memory *memory) {
    vonk_blocks *blocks = calloc(1, sizeof *blocks);
    if (!blocks) return NULL;
    blocks->memory = memory;
    pthread_mutex_init(&blocks->lock, NULL);
    blocks->queue.older = blocks->queue.newer = &blocks->queue;
    vonk_spill_init(&blocks->spill, vonk_memory_spill_dir(memory));
    vonk_memory_set_spiller(memory, spill_oldest, blocks);
    return blocks;
}

void vonk_blocks_destroy(vonk_blocks *blocks) {
    if (!blocks) return;
    vonk_memory_set_spiller(blocks->memory, NULL, NULL);
    vonk_spill_destroy(&blocks->spill);
    pthread_mutex_destroy(&blocks->lock);
    free(blocks);
}

vonk_memory *vonk_blocks_memory(const vonk_blocks *blocks) { return blocks->memory; }

vonk_block *vonk_block_adopt(vonk_blocks *blocks, vonk_buffer *bytes, vonk_error *err) {
    vonk_block *block = malloc(sizeof *block);
    if (!block) {
        vonk_buffer_free(bytes);
        vonk_error_nomem(err);
        return NULL;
    }
    *block = (vonk_block){.blocks = blocks, .bytes = bytes->at, .len = bytes->len, .refs = 1};
    *bytes = (vonk_buffer){0};
    /* Memory that is mapped from a file is on disk already. */
    if (block->bytes && !vonk_memory_is_mapped(block->bytes)) enqueue(block);
    return block;
}

vonk_block *vonk_block_retain(vonk_block *block) {
    atomic_fetch_add_explicit(&block->refs, 1, memory_order_relaxed);
    return block;
}

void vonk_block_release(vonk_block *block) {
    if (!block || atomic_fetch_sub(&block->refs, 1) != 1) return;
    pthread_mutex_lock(&block->blocks->lock);
    dequeue_locked(block);
    pthread_mutex_unlock(&block->blocks->lock);
    if (atomic_load(&block->state) & ON_DISK)
        vonk_spill_discard(&block->blocks->spill, &block->spilled);
    else
        vonk_memory_free(block->bytes);
    free(block);
}

const char *vonk_block_pin(vonk_block *block) {
    size_t state = atomic_load(&block->state);
    while (!(state & ON_DISK))
        if (atomic_compare_exchange_weak(&block->state, &state, state + ONE_PIN))
            return block->bytes ? block->bytes : "";
    return NULL;
}

void vonk_block_unpin(vonk_block *block) {
    if (atomic_fetch_sub(&block->state, ONE_PIN) == (ONE_PIN | ON_DISK)) vonk_memory_free(block->bytes);
}

#ifdef __x86_64__
__attribute__((target("prfchw"))) /* a no-op on the processors that lack it */
#endif
void vonk_block_prefetch(const vonk_block *block) {
    __builtin_prefetch(&block->refs, 1);
}

/* Harmless if the bytes have been spilled and freed. */
void vonk_block_prefetch_bytes(const vonk_block *block, size_t offset, size_t len) {
    __builtin_prefetch(block->bytes + offset);
    __builtin_prefetch(block->bytes + offset + (len < 128 ? len : 128) - 1);
}

vonk_status vonk_block_read(vonk_block *block, size_t offset, size_t len, void *out, vonk_error *err) {
    if (offset > block->len || len > block->len - offset)
        return vonk_error_set(err, VONK_ECORRUPT, "a block is shorter than its index says");
    if (!len) return VONK_OK;
    const char *bytes = vonk_block_pin(block);
    if (!bytes) return vonk_spill_read(&block->blocks->spill, &block->spilled, offset, len, out, err);
    memcpy(out, bytes + offset, len);
    vonk_block_unpin(block);
    return VONK_OK;
}
