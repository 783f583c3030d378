/* What the layers above may ask between and during steps. */
#include "sched/parts.h"

enum { LONG_CHAIN = 100 };

vonk_sched_outputs vonk_sched_map_outputs(const vonk_sched *sched, int64_t shuffle_id) {
    const sched_dataset *shuffle = vonk_idmap_get(&sched->shuffles, shuffle_id);
    if (!shuffle) return (vonk_sched_outputs){.count = 1, .missing = 1};
    return (vonk_sched_outputs){shuffle->version, shuffle->stored ? shuffle->at : NULL, shuffle->partitions,
                                shuffle->partitions - shuffle->stored};
}

static const sched_dataset *node_with(const vonk_sched *sched, int64_t node_id, int32_t partition) {
    const sched_dataset *node = vonk_idmap_get(&sched->nodes, node_id);
    return node && partition >= 0 && partition < node->partitions ? node : NULL;
}

vonk_location vonk_sched_cached_at(const vonk_sched *sched, int64_t node_id, int32_t partition) {
    const sched_dataset *node = node_with(sched, node_id, partition);
    return node && node->at ? node->at[partition] : (vonk_location){-1, -1};
}

bool vonk_sched_was_cached(const vonk_sched *sched, int64_t node_id, int32_t partition) {
    const sched_dataset *node = node_with(sched, node_id, partition);
    return node && node->seen && node->seen[partition] & SEEN_BEFORE;
}

vonk_sched_cache_size vonk_sched_cached_size(const vonk_sched *sched, int64_t node_id) {
    const sched_dataset *node = vonk_idmap_get(&sched->nodes, node_id);
    return node ? (vonk_sched_cache_size){node->stored, node->bytes} : (vonk_sched_cache_size){0};
}

static vonk_sched_stage_state state_of(const sched_stage *stage) {
    if (stage->live) return VONK_STAGE_IS_RUNNING;
    if (stage->failed) return VONK_STAGE_IS_FAILED;
    return stage->needed_by ? VONK_STAGE_IS_WAITING : VONK_STAGE_IS_IDLE;
}

bool vonk_sched_describe_stage(vonk_sched *sched, int64_t stage_id, vonk_sched_stage_info *info) {
    const sched_stage *stage = vonk_idmap_get(&sched->stages_by_id, stage_id);
    if (!stage) return false;
    /* A loop that caches each round would otherwise describe all its rounds in each. */
    sched_reach reach = stage->last->node->depth > LONG_CHAIN ? WALK_INPUTS : WALK_STAGE;
    if (!vonk_sched_walk(sched, stage->last, reach, &sched->described)) return false;
    sched_numbers *parents = &sched->described_parents;
    sched->described_nodes.len = parents->len = 0;
    for (size_t i = sched->described.len; i--;) {
        const sched_dataset *dataset = sched->described.at[i];
        if (!dataset->shuffle && !vonk_vec_push(&sched->described_nodes, dataset->node)) return false;
        if (dataset->stage && !vonk_vec_push(parents, dataset->stage->id)) return false;
    }
    if (parents->len) qsort(parents->at, parents->len, sizeof *parents->at, sched_ascending);
    *info = (vonk_sched_stage_info){.id = stage->id,
                                    .state = state_of(stage),
                                    .partitions = stage->positions,
                                    .shuffle = stage->shuffle ? stage->shuffle->shuffle : NULL,
                                    .job = TAILQ_FIRST(&stage->members)->job->spec.data,
                                    .nodes = sched->described_nodes.at,
                                    .node_count = sched->described_nodes.len,
                                    .parent_ids = parents->at,
                                    .parent_count = parents->len};
    return true;
}
