/* The owner of a context's nodes and shuffles: their ids, their schemas and their lifetimes. Safe from any thread. */
#ifndef VONK_GRAPH_GRAPH_H
#define VONK_GRAPH_GRAPH_H

#include "base/settings.h"
#include "graph/capture.h"

/* The longest chain of narrow operators in one stage. */
enum { VONK_MAX_DEPTH = 1 << 17 };

typedef struct vonk_graph {
    /* Set these, then call vonk_graph_init. */
    vonk_memory *memory;
    const vonk_settings *_Atomic settings; /* for S3; NULL outside a driver */
    size_t working_bytes;
    int32_t cores, default_parallelism; /* the latter is 0 if unset */
    int32_t (*fan_out)(uint64_t bytes_hint, int32_t partitions, size_t working_bytes);

    vonk_schemas *schemas;
    vonk_broadcasts broadcasts;
    _Atomic int64_t next_node_id, next_shuffle_id;
    atomic_size_t marked_nodes; /* that want a checkpoint */
} vonk_graph;

/* Destroy it whatever the outcome, after releasing every node. */
vonk_status vonk_graph_init(vonk_graph *graph, vonk_error *err);
void vonk_graph_destroy(vonk_graph *graph);

static inline int32_t vonk_graph_parallelism(const vonk_graph *graph) {
    return graph->default_parallelism ? graph->default_parallelism : graph->cores;
}

/* All accept NULL. The last release frees all that nothing else refers to, without recursion. */
vonk_node *vonk_node_retain(const vonk_node *node);
void vonk_node_release(const vonk_node *node);
vonk_shuffle *vonk_shuffle_retain(const vonk_shuffle *shuffle);
void vonk_shuffle_release(const vonk_shuffle *shuffle);

/* Sets `wants_checkpoint`, and keeps the graph's count. */
void vonk_node_mark(vonk_node *node, bool wants_checkpoint);
/* Frees the dependencies and the data of a checkpointed node. Nothing may be reading them any more. */
void vonk_node_cut_lineage(vonk_node *node);

#endif
