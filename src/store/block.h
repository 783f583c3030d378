/* Blocks: immutable runs of bytes that the store keeps in memory until the budget is spent, and then on disk.
 * Safe from any thread. */
#ifndef VONK_STORE_BLOCK_H
#define VONK_STORE_BLOCK_H

#include <vonk/records.h>

#include "base/buffer.h"

typedef struct vonk_block vonk_block;

/* All blocks of one executor. It becomes the budget's spiller. Release every block before destroying it. */
typedef struct vonk_blocks vonk_blocks;
vonk_blocks *vonk_blocks_create(vonk_memory *memory);
void vonk_blocks_destroy(vonk_blocks *blocks);
vonk_memory *vonk_blocks_memory(const vonk_blocks *blocks);
/* Bytes that the calling thread has spilled so far. */
uint64_t vonk_spilled_by_this_thread(void);

/* Takes over the buffer, even when it fails. The caller holds the one reference. */
vonk_block *vonk_block_adopt(vonk_blocks *blocks, vonk_buffer *bytes, vonk_error *err);
vonk_block *vonk_block_retain(vonk_block *block);
void vonk_block_release(vonk_block *block);

/* Moves it to disk now, unless it is there or pinned. */
vonk_status vonk_block_spill(vonk_block *block, vonk_error *err);

/* Copies a range out. A damaged spill is VONK_ECORRUPT. */
vonk_status vonk_block_read(vonk_block *block, size_t offset, size_t len, void *out, vonk_error *err);

/* Lends the whole block's memory until it is unpinned, or returns NULL if it is on disk. */
const char *vonk_block_pin(vonk_block *block);
void vonk_block_unpin(vonk_block *block);

/* Hints, for a loop over many blocks to give so many turns ahead. Every use of a block writes to its counts. */
enum { VONK_BLOCKS_AHEAD = 12 };
void vonk_block_prefetch(const vonk_block *block);
void vonk_block_prefetch_bytes(const vonk_block *block, size_t offset, size_t len);

#endif
