/* Where a task would rather run: the first answer found on the way up its narrow dependencies. */
#include "sched/names.h"
#include "sched/parts.h"

/* A reducer prefers each host that holds at least one part in this many of its input. */
enum { REDUCE_SHARE = 5 };

static bool has_reduce_bytes(const sched_dataset *dataset) {
    return dataset->shuffle && dataset->stored && dataset->pieces[0].reduce_bytes;
}

bool vonk_sched_may_prefer(const vonk_sched *s, const sched_datasets *inputs) {
    for (size_t i = 0; i < inputs->len && !s->config.local; i++) {
        const sched_dataset *input = inputs->at[i];
        if (input->shuffle ? has_reduce_bytes(input) : input->stored || input->node->hosts) return true;
    }
    return false;
}

static void prefer_host(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, const sched_host *host) {
    if (!host) return;
    sched_queue *queue = vonk_sched_queue_at(s, attempt, host->place, VONK_NODE_LOCAL, host->usable_executors);
    vonk_sched_join_queue(s, attempt, entry, queue);
}

static sched_executor *holder_of(const vonk_sched *s, const sched_dataset *dataset, int32_t partition) {
    return vonk_idmap_get(&s->executors_by_id, dataset->at[partition].executor);
}

static void prefer_large_inputs(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, const sched_dataset *shuffle,
                                int32_t reducer) {
    uint64_t total = 0;
    for (int32_t map = 0; map < shuffle->partitions; map++) {
        const uint64_t *bytes = shuffle->pieces[map].reduce_bytes;
        if (!bytes || !bytes[reducer]) continue;
        holder_of(s, shuffle, map)->host->tally += bytes[reducer];
        total += bytes[reducer];
    }
    for (int32_t map = 0; map < shuffle->partitions; map++) {
        const uint64_t *bytes = shuffle->pieces[map].reduce_bytes;
        if (!bytes || !bytes[reducer]) continue;
        sched_host *host = holder_of(s, shuffle, map)->host;
        if (host->tally * REDUCE_SHARE >= total) prefer_host(s, attempt, entry, host);
        host->tally = 0;
    }
}

static void prefer_own_places(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_partition at) {
    const sched_dataset *dataset = at.dataset;
    const vonk_node *node = dataset->node;
    if (sched_stored(dataset, at.partition)) {
        const sched_executor *holder = holder_of(s, dataset, at.partition);
        sched_queue *queue = vonk_sched_queue_at(s, attempt, holder->place, VONK_PROCESS_LOCAL, sched_usable(holder));
        vonk_sched_join_queue(s, attempt, entry, queue);
        prefer_host(s, attempt, entry, holder->host);
        return;
    }
    const char *hosts = node->hosts ? node->hosts[at.partition] : NULL;
    for (vonk_str name; vonk_sched_next_name(&hosts, &name);)
        prefer_host(s, attempt, entry, vonk_sched_host_named(s, name));
    if (!entry->queue_count && dataset->edge_count == 1 && has_reduce_bytes(dataset->edges[0].parent))
        prefer_large_inputs(s, attempt, entry, dataset->edges[0].parent,
                            vonk_dep_partitions(node, &node->deps[0], at.partition).first);
}

/* A dataset remembers the first of its partitions that a search meets; only further ones need the set. */
static bool first_visit(vonk_sched *s, sched_partition at, uint64_t mark, vonk_idmap *visited) {
    sched_dataset *dataset = at.dataset;
    if (dataset->walk_mark != mark) {
        dataset->walk_mark = mark;
        dataset->walk_edge = at.partition;
        return true;
    }
    uint64_t key = (uint64_t)dataset->id * VONK_MAX_PARTITIONS + at.partition;
    if (dataset->walk_edge == (size_t)at.partition || vonk_idmap_get(visited, key)) return false;
    return sched_got(s, vonk_idmap_put(visited, key, dataset));
}

/* Backwards, so that they come off the stack in declared order. */
static void push_parents(vonk_sched *s, sched_partition at) {
    const vonk_node *node = at.dataset->node;
    size_t first = 0, end = at.dataset->edge_count;
    if (end && vonk_is_union(node)) {
        first = vonk_union_dep(node, at.partition);
        end = first + 1;
    }
    for (size_t i = end; i-- > first;) {
        sched_dataset *parent = at.dataset->edges[i].parent;
        if (parent->shuffle) continue;
        vonk_partition_range range = vonk_dep_partitions(node, &node->deps[i], at.partition);
        while (range.count--)
            sched_got(s, vonk_vec_push(&s->to_locate, (sched_partition){parent, range.first + range.count}));
    }
}

void vonk_sched_join_preferred(vonk_sched *s, sched_attempt *attempt, sched_entry *entry) {
    uint64_t mark = ++s->stamps;
    vonk_idmap visited = {0};
    sched_partition start = {attempt->stage->last, sched_partition_at(attempt->stage, entry->position)};
    s->to_locate.len = 0;
    sched_got(s, vonk_vec_push(&s->to_locate, start));
    while (s->to_locate.len && !s->broken) {
        sched_partition at = s->to_locate.at[--s->to_locate.len];
        if (!first_visit(s, at, mark, &visited)) continue;
        prefer_own_places(s, attempt, entry, at);
        if (entry->queue_count) break;
        push_parents(s, at);
    }
    vonk_idmap_free(&visited);
}
