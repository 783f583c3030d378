/* The scheduler's mirror of the graph: which datasets exist, and which of them may still be read. */
#include "sched/parts.h"

/* Stands for an output's bookkeeping, so that spent shuffles with no data cannot pile up either. */
enum { PIECE_OVERHEAD_BYTES = 256 };

static vonk_idmap *table_for(vonk_sched *s, const vonk_shuffle *shuffle) { return shuffle ? &s->shuffles : &s->nodes; }

static size_t edges_due(const vonk_node *node, const vonk_shuffle *shuffle) {
    if (shuffle) return 1;
    return node->checkpoint ? 0 : node->dep_count;
}

static sched_dataset *new_dataset(vonk_sched *s, const vonk_node *node, const vonk_shuffle *shuffle,
                                  sched_dataset *from) {
    size_t edges = edges_due(node, shuffle);
    sched_dataset *dataset = sched_zeroed(s, 1, sizeof *dataset + edges * sizeof(sched_edge));
    if (!dataset) return NULL;
    dataset->id = shuffle ? shuffle->id : node->id;
    if (!sched_got(s, vonk_idmap_put(table_for(s, shuffle), dataset->id, dataset))) {
        free(dataset);
        return NULL;
    }
    dataset->node = node;
    dataset->shuffle = shuffle;
    dataset->partitions = node->partitions;
    dataset->barrier = node->barrier;
    dataset->version = ++s->stamps;
    dataset->walk_from = from;
    dataset->walk_edge = edges;
    TAILQ_INSERT_TAIL(&s->datasets, dataset, among_all);
    return dataset;
}

static void attach(sched_dataset *child, sched_dataset *parent) {
    sched_edge *edge = &child->edges[child->edge_count++];
    edge->parent = parent;
    edge->child = child;
    LIST_INSERT_HEAD(&parent->readers, edge, among_readers);
    parent->refs++;
    if (!parent->shuffle) child->barrier |= parent->barrier;
}

sched_dataset *vonk_sched_mirror(vonk_sched *s, const vonk_node *node) {
    sched_dataset *root = vonk_idmap_get(&s->nodes, node->id);
    if (root) return root;
    root = new_dataset(s, node, NULL, NULL);
    for (sched_dataset *at = root; at;) {
        if (at->edge_count == at->walk_edge) {
            at = at->walk_from;
            continue;
        }
        const vonk_dep *dep = at->shuffle ? NULL : &at->node->deps[at->edge_count];
        const vonk_shuffle *shuffle = dep ? dep->shuffle : NULL;
        const vonk_node *above = !dep ? at->node : shuffle ? shuffle->parent : dep->parent;
        sched_dataset *parent = vonk_idmap_get(table_for(s, shuffle), shuffle ? shuffle->id : above->id);
        if (parent)
            attach(at, parent);
        else if (!(at = new_dataset(s, above, shuffle, at)))
            return NULL;
    }
    return root;
}

/* A spent dataset has map outputs or cached partitions that nobody will read unless something else is lost. */
static void update_spent(vonk_sched *s, sched_dataset *dataset) {
    uint64_t weight = !dataset->wants ? dataset->bytes + (uint64_t)dataset->stored * PIECE_OVERHEAD_BYTES : 0;
    if (weight && !dataset->spent_bytes) TAILQ_INSERT_TAIL(&s->spent, dataset, among_spent);
    if (!weight && dataset->spent_bytes) TAILQ_REMOVE(&s->spent, dataset, among_spent);
    s->spent_bytes += weight - dataset->spent_bytes;
    dataset->spent_bytes = weight;
}

/* A dataset that is wanted and incomplete wants its parents. Only a change in that travels upwards. */
void vonk_sched_review(vonk_sched *s, sched_dataset *dataset) {
    dataset->next_to_review = NULL;
    for (sched_dataset *pending = dataset; pending;) {
        sched_dataset *at = pending;
        pending = at->next_to_review;
        at->to_review = false;
        update_spent(s, at);
        bool wants_parents = at->wants && !sched_complete(at);
        if (wants_parents == at->wants_parents) continue;
        at->wants_parents = wants_parents;
        for (size_t i = 0; i < at->edge_count; i++) {
            sched_dataset *parent = at->edges[i].parent;
            parent->wants += wants_parents ? 1 : -1;
            if (parent->to_review) continue;
            parent->to_review = true;
            parent->next_to_review = pending;
            pending = parent;
        }
    }
}

void vonk_sched_unref(vonk_sched *s, sched_dataset *dataset) {
    if (--dataset->refs || dataset->unused) return;
    dataset->unused = true;
    dataset->next_unused = s->unused;
    s->unused = dataset;
}

void vonk_sched_pin(vonk_sched *s, sched_dataset *dataset) {
    dataset->refs++;
    dataset->wants++;
    vonk_sched_review(s, dataset);
}

void vonk_sched_unpin(vonk_sched *s, sched_dataset *dataset) {
    dataset->wants--;
    vonk_sched_review(s, dataset);
    vonk_sched_unref(s, dataset);
}

void vonk_sched_cut_lineage(vonk_sched *s, sched_dataset *dataset) {
    for (size_t i = 0; i < dataset->edge_count; i++) {
        sched_edge *edge = &dataset->edges[i];
        LIST_REMOVE(edge, among_readers);
        if (dataset->wants_parents)
            vonk_sched_unpin(s, edge->parent);
        else
            vonk_sched_unref(s, edge->parent);
    }
    dataset->edge_count = 0;
}

void vonk_sched_free_dataset(sched_dataset *dataset) {
    vonk_sched_free_pieces(dataset);
    free(dataset->seen);
    free(dataset->checksums);
    free(dataset);
}

static void forget(vonk_sched *s, sched_dataset *dataset) {
    if (s->config.reference_tracking) vonk_sched_clear(s, dataset);
    dataset->wants = 1; /* takes it off the spent list if its outputs stay */
    update_spent(s, dataset);
    vonk_sched_leave_trail(s, dataset);
    vonk_sched_cut_lineage(s, dataset);
    vonk_idmap_remove(table_for(s, dataset->shuffle), dataset->id);
    TAILQ_REMOVE(&s->datasets, dataset, among_all);
    vonk_sched_free_dataset(dataset);
}

void vonk_sched_sweep(vonk_sched *s) {
    while (s->unused) {
        sched_dataset *dataset = s->unused;
        s->unused = dataset->next_unused;
        dataset->unused = false;
        if (!dataset->refs) forget(s, dataset);
    }
    uint64_t allowed = s->config.local ? 0 : s->config.spent_shuffle_bytes;
    while (s->spent_bytes > allowed && s->config.reference_tracking) vonk_sched_clear(s, TAILQ_FIRST(&s->spent));
}
