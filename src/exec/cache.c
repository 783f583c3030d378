/* Cached partitions. One is computed whole before it is read, so that its readers see the same batches whether this
 * task or an earlier one computed it. */
#include "exec/operators.h"
#include "exec/stash.h"
#include "record/codec.h"

/* Moves the staged records into a block of their exact size. */
static void seal(vonk_task *task, vonk_buffer *staged, vonk_keep keep, vonk_segments *segments) {
    vonk_buffer exact = {0};
    size_t len = staged->len;
    if (!len || vonk_task_failed(task)) return;
    if (len > task->working_bytes) { /* one huge record: not worth a copy */
        exact = *staged;
        *staged = (vonk_buffer){0};
    } else if (vonk_buffer_append(&exact, task->memory, staged->at, len, task->error)) {
        return;
    }
    staged->len = 0;
    vonk_block *block = vonk_block_adopt(vonk_store_blocks(task->host->store), &exact, task->error);
    if (block && (keep != VONK_KEEP_ON_DISK || !vonk_block_spill(block, task->error)))
        vonk_task_allocated(task, vonk_segments_add(segments, (vonk_segment){.block = block, .bytes = len}));
    vonk_block_release(block);
}

static void compute(vonk_task *task, const vonk_node *node, int32_t partition, vonk_segments *segments) {
    /* Small enough to be read back from disk into the processor's cache; just under a whole number of pages. */
    size_t block_bytes = vonk_min(task->working_bytes / 4, 254 * VONK_KIB);
    vonk_keep keep = atomic_load(&node->keep);
    const vonk_node *outer = task->caching;
    int32_t outer_partition = task->caching_partition;
    task->caching = node;
    task->caching_partition = partition;

    vonk_buffer staged = {0};
    vonk_op *input = vonk_op_compute(task, node, partition);
    for (vonk_batch batch; vonk_op_next(input, &batch);) {
        while (batch.count && !vonk_task_failed(task)) {
            vonk_encode(node->schema, &batch, block_bytes, &staged, task->memory, NULL, task->error);
            if (staged.len >= block_bytes) seal(task, &staged, keep, segments);
        }
    }
    vonk_op_close(input);
    seal(task, &staged, keep, segments);
    vonk_buffer_free(&staged);

    task->caching = outer;
    task->caching_partition = outer_partition;
}

static uint64_t key_of(const vonk_node *node, int32_t partition) {
    return (uint64_t)node->id * VONK_MAX_PARTITIONS + (uint64_t)partition;
}

static bool find(vonk_task *task, const vonk_node *node, int32_t partition, vonk_segments *segments) {
    const vonk_new_cached *own = vonk_idmap_get(&task->new_cached, key_of(node, partition));
    if (own) return vonk_task_allocated(task, vonk_segments_add_all(segments, &own->segments));
    const vonk_host *host = task->host;
    bool found = false;
    if (!vonk_store_get_cached(host->store, node->id, partition, segments, &found, task->error) && !found &&
        host->fetch_cached)
        host->fetch_cached(host, task->spec, node, partition, segments, &found, task->error);
    return found;
}

static void remember(vonk_task *task, const vonk_node *node, int32_t partition, const vonk_segments *segments) {
    vonk_new_cached *own = vonk_task_alloc(task, &task->lasting, sizeof *own);
    if (!own) return;
    *own = (vonk_new_cached){.node = node, .partition = partition};
    vonk_task_allocated(task, vonk_idmap_put(&task->new_cached, key_of(node, partition), own) &&
                                  vonk_segments_add_all(&own->segments, segments));
}

vonk_op *vonk_open_cached(vonk_task *task, const vonk_node *node, int32_t partition) {
    vonk_stash stash = {0};
    if (!find(task, node, partition, &stash.segments) && !vonk_task_failed(task)) {
        compute(task, node, partition, &stash.segments);
        remember(task, node, partition, &stash.segments);
    }
    vonk_stash_index_cached(task, &stash, node->schema);
    return vonk_open_stash(task, &stash, partition);
}
