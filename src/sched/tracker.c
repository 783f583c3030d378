/* Where the map outputs and cached partitions are. */
#include "sched/parts.h"

/* Reducers are placed near their input only if both sides have fewer partitions than this. */
enum { SIZED_PARTITIONS = 1000 };

bool vonk_sched_make_room(vonk_sched *s, sched_dataset *dataset) {
    if (dataset->at) return true;
    size_t count = dataset->partitions;
    if (!dataset->seen && !(dataset->seen = sched_zeroed(s, count, 1))) return false;
    if (dataset->shuffle && !s->config.local && !dataset->checksums &&
        !(dataset->checksums = sched_zeroed(s, count, sizeof *dataset->checksums)))
        return false;
    if (!dataset->pieces && !(dataset->pieces = sched_zeroed(s, count, sizeof *dataset->pieces))) return false;
    if (!(dataset->at = sched_zeroed(s, count, sizeof *dataset->at))) return false;
    for (size_t i = 0; i < count; i++) dataset->at[i] = (vonk_location){-1, -1};
    return true;
}

void vonk_sched_free_pieces(sched_dataset *dataset) {
    for (int32_t i = 0; dataset->pieces && i < dataset->partitions; i++) free(dataset->pieces[i].reduce_bytes);
    free(dataset->pieces);
    free(dataset->at);
    dataset->pieces = NULL;
    dataset->at = NULL;
}

static void store(vonk_sched *s, sched_dataset *dataset, int32_t partition, vonk_location at, uint64_t bytes) {
    dataset->at[partition] = at;
    dataset->pieces[partition].bytes = bytes;
    dataset->seen[partition] |= SEEN_BEFORE;
    dataset->bytes += bytes;
    dataset->stored++;
    dataset->version = ++s->stamps;
    vonk_sched_review(s, dataset);
}

static void keep_reduce_bytes(vonk_sched *s, sched_dataset *shuffle, int32_t map, const uint64_t *bytes) {
    int32_t reducers = shuffle->shuffle->partitioning.count;
    if (!bytes || !s->config.reduce_locality || s->usable_hosts < 2) return;
    if (reducers >= SIZED_PARTITIONS || shuffle->partitions >= SIZED_PARTITIONS) return;
    uint64_t *copy = shuffle->pieces[map].reduce_bytes = sched_zeroed(s, reducers, sizeof *copy);
    if (copy) memcpy(copy, bytes, reducers * sizeof *copy);
}

bool vonk_sched_store_output(vonk_sched *s, sched_dataset *shuffle, const sched_task *task, const vonk_task_end *end) {
    int32_t map = task->info.partition;
    store(s, shuffle, map, (vonk_location){task->info.id, task->info.executor}, end->bytes);
    keep_reduce_bytes(s, shuffle, map, end->partition_bytes);
    if (sched_complete(shuffle)) s->epoch++;
    if (!shuffle->checksums) return false;
    bool changed = shuffle->seen[map] & SEEN_CHECKSUM && shuffle->checksums[map] != end->checksum;
    shuffle->seen[map] |= SEEN_CHECKSUM;
    shuffle->checksums[map] = end->checksum;
    return changed;
}

static bool has_missing_input(vonk_sched *s, sched_dataset *node) {
    if (!sched_got(s, vonk_sched_walk(s, node, WALK_INPUTS, &s->walked))) return false;
    for (size_t i = 0; i < s->walked.len; i++)
        if (s->walked.at[i]->shuffle && !sched_complete(s->walked.at[i])) return true;
    return false;
}

void vonk_sched_store_block(vonk_sched *s, const vonk_event_block *block, bool accepted) {
    int32_t partition = block->block.partition;
    sched_dataset *node = accepted ? vonk_idmap_get(&s->nodes, block->block.node_id) : NULL;
    if (node && node->node->keep && block->task_id >= node->first_valid_task && partition >= 0 &&
        partition < node->partitions && vonk_sched_make_room(s, node)) {
        /* A store keeps one copy of a partition, so this is the one already known. */
        if (node->at[partition].executor == block->executor) return;
        if (!sched_stored(node, partition)) {
            /* Nearly always it was just computed from its inputs, and hiding them changes no plan. */
            if (node->stored + 1 == node->partitions && has_missing_input(s, node))
                s->plans_stale = s->must_advance = true;
            store(s, node, partition, (vonk_location){block->task_id, block->executor}, block->block.bytes);
            return;
        }
    }
    sched_do(s, &(vonk_command){VONK_DO_DROP_CACHED,
                                .drop = {block->block.node_id, block->task_id, partition, block->executor}});
}

static void before_removal(vonk_sched *s, sched_dataset *dataset) {
    if (sched_complete(dataset) && dataset->wants) s->plans_stale = true;
    if (dataset->shuffle) s->epoch++;
    dataset->version = ++s->stamps;
}

void vonk_sched_clear(vonk_sched *s, sched_dataset *dataset) {
    dataset->first_valid_task = s->next_task;
    /* A store may hold another task's copy in place of a block that was forgotten since. */
    bool may_hold_data = dataset->stored || (dataset->at && !dataset->shuffle);
    if (dataset->stored) before_removal(s, dataset);
    vonk_sched_free_pieces(dataset);
    if (!may_hold_data) return;
    dataset->stored = 0;
    dataset->bytes = 0;
    vonk_sched_review(s, dataset);
    sched_do(s, &(vonk_command){dataset->shuffle ? VONK_DO_DROP_SHUFFLE : VONK_DO_DROP_NODE, .drop.id = dataset->id});
}

/* The tasks of a barrier stage may have talked to each other, so their outputs stand or fall together. */
static void lose_barrier_output(vonk_sched *s, sched_dataset *shuffle, int32_t map) {
    if (shuffle->stage && shuffle->stage->live) {
        vonk_error why;
        vonk_error_set(&why, VONK_EFETCH, "the output of barrier task %d was lost", map);
        vonk_sched_fail_stage(s, shuffle->stage, &why, false);
    } else {
        vonk_sched_clear(s, shuffle);
    }
}

void vonk_sched_lose_piece(vonk_sched *s, sched_dataset *dataset, int32_t partition) {
    if (!sched_stored(dataset, partition)) return;
    if (dataset->shuffle && dataset->barrier) {
        lose_barrier_output(s, dataset, partition);
        return;
    }
    vonk_location was = dataset->at[partition];
    before_removal(s, dataset);
    dataset->bytes -= dataset->pieces[partition].bytes;
    free(dataset->pieces[partition].reduce_bytes);
    dataset->pieces[partition] = (sched_piece){0};
    dataset->at[partition] = (vonk_location){-1, -1};
    dataset->stored--;
    vonk_sched_review(s, dataset);

    const sched_executor *holder = vonk_idmap_get(&s->executors_by_id, was.executor);
    if (!holder->lost)
        sched_do(s, &(vonk_command){dataset->shuffle ? VONK_DO_DROP_MAP_OUTPUT : VONK_DO_DROP_CACHED,
                                    .drop = {dataset->id, was.task_id, partition, was.executor}});
    sched_entry *entry = dataset->stage ? vonk_sched_live_entry(dataset->stage, partition) : NULL;
    if (!entry) return;
    dataset->stage->live->undone++;
    vonk_sched_requeue(s, dataset->stage->live, entry);
}

void vonk_sched_wipe(vonk_sched *s, sched_executor *executor, bool outputs_too) {
    sched_dataset *dataset;
    TAILQ_FOREACH (dataset, &s->datasets, among_all) {
        if (dataset->shuffle && !outputs_too) continue;
        for (int32_t i = 0; dataset->stored && i < dataset->partitions; i++)
            if (dataset->at[i].executor == executor->id) vonk_sched_lose_piece(s, dataset, i);
    }
    if (outputs_too) executor->trusted_from = ++s->epoch;
}
