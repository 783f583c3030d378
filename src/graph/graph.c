#include "graph/graph.h"

#include "io/fs.h"
#include "io/input.h"

vonk_status vonk_graph_init(vonk_graph *graph, vonk_error *err) {
    vonk_broadcasts_init(&graph->broadcasts);
    graph->schemas = vonk_schemas_create();
    return graph->schemas ? VONK_OK : vonk_error_nomem(err);
}

void vonk_graph_destroy(vonk_graph *graph) {
    vonk_broadcasts_destroy(&graph->broadcasts);
    if (graph->schemas) vonk_schemas_destroy(graph->schemas);
}

vonk_node *vonk_node_retain(const vonk_node *node) {
    if (node) atomic_fetch_add(&((vonk_node *)node)->refs, 1);
    return (vonk_node *)node;
}

vonk_shuffle *vonk_shuffle_retain(const vonk_shuffle *shuffle) {
    if (shuffle) atomic_fetch_add(&((vonk_shuffle *)shuffle)->refs, 1);
    return (vonk_shuffle *)shuffle;
}

void vonk_node_mark(vonk_node *node, bool wants_checkpoint) {
    if (node->wants_checkpoint != wants_checkpoint) node->graph->marked_nodes += wants_checkpoint ? 1 : SIZE_MAX;
    node->wants_checkpoint = wants_checkpoint;
}

static void free_combiner(vonk_combiner *combiner) {
    vonk_capture_release(combiner->create.env);
    vonk_capture_release(combiner->add.env);
    vonk_capture_release(combiner->merge.env);
    vonk_buffer_free(&combiner->zero);
}

/* Dropping a last reference only puts the node on the list `doomed`, so the stack stays flat. */
static void drop_node(vonk_node *node, vonk_node **doomed) {
    if (!node || atomic_fetch_sub(&node->refs, 1) != 1) return;
    node->next_doomed = *doomed;
    *doomed = node;
}

static void drop_shuffle(vonk_shuffle *shuffle, vonk_node **doomed) {
    if (!shuffle || atomic_fetch_sub(&shuffle->refs, 1) != 1) return;
    drop_node(shuffle->parent, doomed);
    vonk_capture_release(shuffle->partitioning.function.env);
    free_combiner(&shuffle->combiner);
    free(shuffle);
}

static void drop_lineage(vonk_node *node, vonk_node **doomed) {
    for (size_t i = 0; i < node->dep_count; i++) {
        drop_node(node->deps[i].parent, doomed);
        drop_shuffle(node->deps[i].shuffle, doomed);
        free(node->deps[i].picks);
    }
    free(node->deps);
    node->deps = NULL;
    node->dep_count = 0;
    vonk_capture_release(node->function.env);
    node->function.env = NULL;
    vonk_buffer_free(&node->inline_data);
}

static void free_doomed(vonk_node *doomed) {
    while (doomed) {
        vonk_node *node = doomed;
        doomed = node->next_doomed;
        vonk_node_mark(node, false);
        if (node->checkpoint_dir) vonk_fs_remove_tree(node->checkpoint_dir, node->graph->settings);
        free(node->checkpoint_dir);
        drop_lineage(node, &doomed);
        vonk_capture_release(node->partitioning.function.env);
        free_combiner(&node->combiner);
        for (int32_t i = 0; node->hosts && i < node->partitions; i++) free(node->hosts[i]);
        free((void *)node->hosts);
        vonk_input_free(node->input);
        vonk_input_free(node->checkpoint);
        vonk_buffer_free(&node->value);
        free(node->inline_ends);
        free(node);
    }
}

void vonk_node_release(const vonk_node *node) {
    vonk_node *doomed = NULL;
    drop_node((vonk_node *)node, &doomed);
    free_doomed(doomed);
}

void vonk_shuffle_release(const vonk_shuffle *shuffle) {
    vonk_node *doomed = NULL;
    drop_shuffle((vonk_shuffle *)shuffle, &doomed);
    free_doomed(doomed);
}

void vonk_node_cut_lineage(vonk_node *node) {
    vonk_node *doomed = NULL;
    drop_lineage(node, &doomed);
    free_doomed(doomed);
}
