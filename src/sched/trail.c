/* The trail: the shuffles in the latest job's lineage, in the order that gives their stages ids.
 *
 * A loop's next job has the same trail and a little more. So each dataset remembers the stretch of the trail that the
 * walk laid while it was behind that dataset, and a walk that arrives within the stretch jumps to its end. */
#include "sched/parts.h"

static bool stretch_holds(const vonk_sched *s, const sched_stretch *stretch) {
    return stretch->noted_at && stretch->end <= s->trail.len &&
           (!stretch->end || s->trail.at[stretch->end - 1].laid_at < stretch->noted_at);
}

/* Returns where the walk goes on: at `dataset`, or at `from` if all behind the dataset is on the trail. */
static sched_dataset *enter(vonk_sched *s, sched_dataset *dataset, sched_dataset *from, size_t *passed) {
    if (stretch_holds(s, &dataset->stretch) && dataset->stretch.start <= *passed) {
        *passed = vonk_max(*passed, dataset->stretch.end);
        return from;
    }
    dataset->stretch = (sched_stretch){.start = *passed};
    dataset->walk_from = from;
    dataset->walk_edge = 0;
    return dataset;
}

static bool lay(vonk_sched *s, sched_dataset *shuffle, size_t place) {
    if (place < s->trail.len && s->trail.at[place].shuffle == shuffle) return true;
    s->trail.len = place;
    return vonk_vec_push(&s->trail, (sched_trail_step){shuffle, ++s->stamps});
}

bool vonk_sched_lay_trail(vonk_sched *s, sched_dataset *root) {
    size_t passed = 0;
    for (sched_dataset *at = enter(s, root, NULL, &passed); at;) {
        if (at->walk_edge < at->edge_count) {
            at = enter(s, at->edges[at->walk_edge++].parent, at, &passed);
            continue;
        }
        if (at->shuffle && !lay(s, at, passed++)) return false;
        at->stretch.end = passed;
        at->stretch.noted_at = ++s->stamps;
        at = at->walk_from;
    }
    s->trail.len = passed;
    return true;
}

void vonk_sched_leave_trail(vonk_sched *s, const sched_dataset *dataset) {
    if (dataset->shuffle && stretch_holds(s, &dataset->stretch)) s->trail.len = sched_place_on_trail(dataset);
}
