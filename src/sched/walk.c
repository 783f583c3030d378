/* The walk up the lineage. Its stack is threaded through the datasets, so depth costs nothing. */
#include "sched/parts.h"

static void enter(sched_dataset *dataset, sched_dataset *from, sched_reach reach, uint64_t mark) {
    bool stops = reach != WALK_LINEAGE && (dataset->shuffle || (reach == WALK_INPUTS && sched_complete(dataset)));
    dataset->walk_mark = mark;
    dataset->walk_from = from;
    dataset->walk_edge = stops ? dataset->edge_count : 0;
}

bool vonk_sched_walk(vonk_sched *s, sched_dataset *from, sched_reach reach, sched_datasets *out) {
    uint64_t mark = ++s->stamps;
    out->len = 0;
    enter(from, NULL, reach, mark);
    for (sched_dataset *at = from; at;) {
        if (at->walk_edge == at->edge_count) {
            if (!vonk_vec_push(out, at)) return false;
            at = at->walk_from;
            continue;
        }
        sched_dataset *parent = at->edges[at->walk_edge++].parent;
        if (parent->walk_mark == mark) continue;
        enter(parent, at, reach, mark);
        at = parent;
    }
    return true;
}
