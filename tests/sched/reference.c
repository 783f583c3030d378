/* What a job needs, worked out afresh from the graph each time. */
#include "sched/world.h"

static const sched_stage *stage_of(const test_world *world, const vonk_shuffle *shuffle) {
    const sched_stage *stage;
    TAILQ_FOREACH (stage, &world->sched->stages, among_all)
        if (stage->shuffle && stage->shuffle->shuffle == shuffle) return stage;
    if (world->sched->deferring) return NULL;
    world_broke(world, "I1 does not hold: a shuffle that a job reaches has no stage");
}

static bool is_listed(const test_stages *stages, const sched_stage *stage) {
    for (size_t i = 0; i < stages->len; i++)
        if (stages->at[i] == stage) return true;
    return false;
}

static void add_parents(test_world *world, const vonk_node *node, bool only_missing, test_stages *out) {
    test_node *visited = world->nodes.at[node->id];
    if (visited->mark == world->marks || node->checkpoint) return;
    visited->mark = world->marks;
    if (only_missing && vonk_sched_cached_size(world->sched, node->id).partitions == node->partitions) return;
    for (size_t i = 0; i < node->dep_count; i++) {
        const vonk_shuffle *shuffle = node->deps[i].shuffle;
        if (!shuffle)
            add_parents(world, node->deps[i].parent, only_missing, out);
        else if (!only_missing || vonk_sched_map_outputs(world->sched, shuffle->id).missing)
            TEST_PUSH(out, stage_of(world, shuffle));
    }
}

test_stages reference_parents(test_world *world, const sched_stage *stage, bool only_missing) {
    test_stages parents = {0};
    world->marks++;
    add_parents(world, stage->last->node, only_missing, &parents);
    return parents;
}

test_stages reference_needs(test_world *world, const test_job *job, bool past_failed) {
    test_stages needs = {0};
    const sched_stage *stage;
    TAILQ_FOREACH (stage, &world->sched->stages, among_all)
        if (stage->job && stage->job->id == job->id) TEST_PUSH(&needs, stage);
    for (size_t i = 0; i < needs.len; i++) {
        if (needs.at[i]->live || (needs.at[i]->failed && !past_failed)) continue;
        test_stages parents = reference_parents(world, needs.at[i], true);
        for (size_t p = 0; p < parents.len; p++)
            if (parents.at[p] && !is_listed(&needs, parents.at[p])) TEST_PUSH(&needs, parents.at[p]);
        vonk_vec_free(&parents);
    }
    return needs;
}

bool reference_job_needs(test_world *world, const test_job *job, int64_t stage_id, bool past_failed) {
    test_stages needs = reference_needs(world, job, past_failed);
    bool needed = is_listed(&needs, vonk_idmap_get(&world->sched->stages_by_id, stage_id));
    vonk_vec_free(&needs);
    return needed;
}

bool reference_can_start(test_world *world, const sched_stage *stage) {
    test_stages missing = reference_parents(world, stage, true);
    bool none = !missing.len;
    vonk_vec_free(&missing);
    return none && !stage->failed;
}

static void number_behind(test_world *world, const vonk_node *node, int64_t *next_id) {
    test_node *visited = world->nodes.at[node->id];
    if (visited->mark == world->marks || node->checkpoint) return;
    visited->mark = world->marks;
    for (size_t i = 0; i < node->dep_count; i++) {
        number_behind(world, vonk_dep_node(&node->deps[i]), next_id);
        test_shuffle *shuffle = (test_shuffle *)node->deps[i].shuffle;
        if (!shuffle || shuffle->mark == world->marks) continue;
        shuffle->mark = world->marks;
        bool shared = false;
        for (size_t j = 0; j < world->jobs.len; j++) shared |= shuffle->jobs >> j & 1 && !world->jobs.at[j]->ended;
        if (!shared) shuffle->stage_id = (*next_id)++;
        shuffle->jobs |= (uint64_t)1 << (world->jobs.len - 1) % 64;
    }
}

int64_t reference_number_stages(test_world *world, const test_job *job) {
    WORLD_EXPECT(world, "the limit of 64 checked jobs", world->jobs.len <= 64);
    world->marks++;
    number_behind(world, job->spec.node, &world->next_stage_id);
    return world->next_stage_id++;
}

bool reference_done(const test_world *world, const vonk_attempt_info *attempt, int32_t position) {
    if (!attempt->shuffle) return ((const test_job *)attempt->job)->receipts[position] >= 0;
    vonk_sched_outputs outputs = vonk_sched_map_outputs(world->sched, attempt->shuffle->id);
    return outputs.at && outputs.at[position].executor >= 0;
}
