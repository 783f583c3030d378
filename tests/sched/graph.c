/* Graphs with only what the scheduler reads. */
#include <stdio.h>

#include "sched/world.h"

test_node *graph_node(test_world *world, const char *name, int32_t partitions) {
    test_node *made = test_zeroed(1, sizeof *made);
    made->node.id = (int64_t)world->nodes.len;
    made->node.partitions = partitions;
    snprintf(made->name, sizeof made->name, "%s", name);
    TEST_PUSH(&world->nodes, made);
    return made;
}

test_shuffle *graph_shuffle(test_world *world, test_node *parent, int32_t reducers) {
    test_shuffle *made = test_zeroed(1, sizeof *made);
    made->shuffle.id = (int64_t)world->shuffles.len;
    made->shuffle.parent = &parent->node;
    made->shuffle.partitioning.count = reducers;
    made->updates = test_zeroed(parent->node.partitions, sizeof *made->updates);
    made->last = test_zeroed(parent->node.partitions, sizeof *made->last);
    for (int32_t i = 0; i < parent->node.partitions; i++) made->last[i].executor = -1;
    TEST_PUSH(&world->shuffles, made);
    return made;
}

static void add_dep(vonk_node *node, vonk_dep dep) {
    vonk_dep *deps = realloc(node->deps, (node->dep_count + 1) * sizeof dep);
    if (!deps) abort();
    node->deps = deps;
    node->deps[node->dep_count++] = dep;
}

void graph_narrow(test_node *node, vonk_dep_kind kind, test_node *parent) {
    vonk_dep dep = {kind, &parent->node, .divisor = 1};
    const vonk_dep *before = node->node.dep_count ? &node->node.deps[node->node.dep_count - 1] : NULL;
    if (before && before->kind == kind) {
        dep.offset = before->offset + before->parent->partitions;
        dep.divisor = before->parent->partitions;
    }
    if (kind == VONK_DEP_PRUNED) {
        dep.picks = test_zeroed(node->node.partitions, sizeof *dep.picks);
        for (int32_t i = 0; i < node->node.partitions; i++)
            dep.picks[i] = parent->node.partitions - 1 - i % parent->node.partitions;
    }
    add_dep(&node->node, dep);
}

void graph_read(test_node *node, test_shuffle *shuffle) {
    add_dep(&node->node, (vonk_dep){VONK_DEP_SHUFFLE, .shuffle = &shuffle->shuffle});
}

void graph_free(test_world *world) {
    for (size_t i = 0; i < world->nodes.len; i++) {
        vonk_node *node = &world->nodes.at[i]->node;
        for (size_t d = 0; d < node->dep_count; d++) free(node->deps[d].picks);
        for (int32_t p = 0; node->hosts && p < node->partitions; p++) free(node->hosts[p]);
        free(node->hosts);
        free(node->deps);
        free(node);
    }
    for (size_t i = 0; i < world->shuffles.len; i++) {
        free(world->shuffles.at[i]->updates);
        free(world->shuffles.at[i]->last);
        free(world->shuffles.at[i]);
    }
    vonk_vec_free(&world->nodes);
    vonk_vec_free(&world->shuffles);
}
