/* An attempt's waiting work, arranged so that finding a task for an executor does not search. */
#include "sched/parts.h"

sched_queue *vonk_sched_queue_at(vonk_sched *s, sched_attempt *attempt, uint64_t place, vonk_locality level,
                                 bool alive) {
    sched_queue *queue = vonk_idmap_get(&attempt->places, place);
    if (queue) return queue;
    queue = sched_zeroed(s, 1, sizeof *queue);
    if (!queue || !sched_got(s, vonk_idmap_put(&attempt->places, place, queue))) {
        free(queue);
        return NULL;
    }
    queue->level = level;
    queue->alive = alive;
    return queue;
}

void vonk_sched_join_queue(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_queue *queue) {
    int32_t index = (int32_t)(entry - attempt->entries);
    if (!queue || (queue->entries.len && queue->entries.at[queue->entries.len - 1] == index)) return;
    if (sched_got(s, vonk_vec_push(&queue->entries, index) && vonk_vec_push(&attempt->entry_queues, queue)))
        entry->queue_count++;
}

static void rewind_to(sched_queue *queue, int32_t index) {
    if (!queue->cursor || queue->entries.at[queue->cursor - 1] < index) return;
    for (size_t low = 0; low < queue->cursor;) {
        size_t middle = (low + queue->cursor) / 2;
        if (queue->entries.at[middle] < index)
            low = middle + 1;
        else
            queue->cursor = middle;
    }
}

static void count_waiting(sched_attempt *attempt, const sched_entry *entry, int change) {
    if (entry->wait == WAIT_RETRY) attempt->work[WORK_RETRY] += change;
    if (entry->wait == WAIT_COPY) attempt->work[WORK_COPY] += change;
    for (size_t i = 0; entry->wait == WAIT_PLACE && i < entry->queue_count; i++) {
        sched_queue *queue = attempt->entry_queues.at[entry->first_queue + i];
        queue->queued += change;
        if (queue->alive) attempt->work[queue->level] += change;
        if (change > 0) rewind_to(queue, (int32_t)(entry - attempt->entries));
    }
}

void vonk_sched_set_wait(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_wait wait) {
    count_waiting(attempt, entry, -1);
    entry->wait = wait;
    if (!wait) return;
    count_waiting(attempt, entry, 1);
    memset(attempt->refusals, 0, sizeof attempt->refusals);
    if (wait == WAIT_PLACE) return;
    sched_indexes *backlog = &attempt->backlogs[wait == WAIT_COPY].entries;
    sched_got(s, vonk_vec_push(backlog, (int32_t)(entry - attempt->entries)));
}

void vonk_sched_requeue(vonk_sched *s, sched_attempt *attempt, sched_entry *entry) {
    if (entry->copies || entry->wait == WAIT_PLACE || entry->wait == WAIT_RETRY) return;
    vonk_sched_set_wait(s, attempt, entry, entry->failed_on ? WAIT_RETRY : WAIT_PLACE);
    vonk_sched_rerank(s, attempt);
}

static bool failed_on_host(const sched_failure *failure, const sched_host *host) {
    while (failure && failure->executor->host != host) failure = failure->next;
    return failure;
}

/* A retry goes to a host where it has not failed; if there is none, to such an executor; if none, anywhere. */
static bool may_retry_on(const vonk_sched *s, const sched_entry *entry, const sched_executor *executor) {
    if (!failed_on_host(entry->failed_on, executor->host)) return true;
    int64_t hosts = 0, executors = 0;
    bool failed_here = false;
    for (const sched_failure *failure = entry->failed_on; failure; failure = failure->next) {
        const sched_host *host = failure->executor->host;
        hosts += host->usable_executors && !failed_on_host(failure->next, host);
        executors += sched_usable(failure->executor);
        failed_here |= failure->executor == executor;
    }
    return hosts == s->usable_hosts && (!failed_here || executors == s->usable_executors);
}

static bool may_copy_on(const sched_attempt *attempt, const sched_entry *entry, const sched_executor *executor) {
    const sched_task *task;
    LIST_FOREACH (task, &attempt->stage->copies[entry->position], among_copies)
        if (task->attempt == attempt && !task->killed && task->executor->host == executor->host) return false;
    return !failed_on_host(entry->failed_on, executor->host);
}

static sched_entry *pick_from_backlog(vonk_sched *s, sched_attempt *attempt, bool copy,
                                      const sched_executor *executor) {
    sched_backlog *backlog = &attempt->backlogs[copy];
    sched_wait wait = copy ? WAIT_COPY : WAIT_RETRY;
    while (backlog->head < backlog->entries.len && attempt->entries[backlog->entries.at[backlog->head]].wait != wait)
        backlog->head++;
    sched_queue *own = vonk_sched_queue_at(s, attempt, executor->place, VONK_PROCESS_LOCAL, true);
    if (!own) return NULL;
    if (own->passed_roster != s->roster) memset(own->passed, 0, sizeof own->passed);
    own->passed_roster = s->roster;
    size_t *next = &own->passed[copy];
    for (*next = vonk_max(*next, backlog->head); *next < backlog->entries.len; ++*next) {
        sched_entry *entry = &attempt->entries[backlog->entries.at[*next]];
        if (entry->wait == wait && (copy ? may_copy_on(attempt, entry, executor) : may_retry_on(s, entry, executor)))
            return entry;
    }
    return NULL;
}

sched_entry *vonk_sched_pick(vonk_sched *s, sched_attempt *attempt, int kind, const sched_executor *executor) {
    sched_queue *queue;
    switch (kind) {
    case VONK_PROCESS_LOCAL: queue = vonk_idmap_get(&attempt->places, executor->place); break;
    case VONK_NODE_LOCAL: queue = vonk_idmap_get(&attempt->places, executor->host->place); break;
    case VONK_NO_PREF: queue = &attempt->no_preference; break;
    case VONK_ANY_LOCALITY: queue = &attempt->anywhere; break;
    default: return pick_from_backlog(s, attempt, kind == WORK_COPY, executor);
    }
    if (!queue || !queue->queued) return NULL;
    while (attempt->entries[queue->entries.at[queue->cursor]].wait != WAIT_PLACE) queue->cursor++;
    return &attempt->entries[queue->entries.at[queue->cursor]];
}

vonk_locality vonk_sched_locality_on(const sched_attempt *attempt, const sched_entry *entry,
                                     const sched_executor *executor) {
    if (entry->queue_count == 1) return VONK_NO_PREF;
    const sched_queue *own = vonk_idmap_get(&attempt->places, executor->place);
    const sched_queue *hosts = vonk_idmap_get(&attempt->places, executor->host->place);
    vonk_locality best = VONK_ANY_LOCALITY;
    for (size_t i = 0; i < entry->queue_count; i++) {
        const sched_queue *queue = attempt->entry_queues.at[entry->first_queue + i];
        if ((queue == own || queue == hosts) && queue->level < best) best = queue->level;
    }
    return best;
}

static void set_alive(sched_attempt *attempt, uint64_t place, bool alive) {
    sched_queue *queue = vonk_idmap_get(&attempt->places, place);
    if (!queue || queue->alive == alive) return;
    queue->alive = alive;
    attempt->work[queue->level] += alive ? queue->queued : -queue->queued;
}

void vonk_sched_roster_changed(vonk_sched *s, const sched_executor *executor) {
    s->roster++;
    sched_attempt *attempt;
    TAILQ_FOREACH (attempt, &s->attempts, among_all) {
        set_alive(attempt, executor->place, sched_usable(executor));
        set_alive(attempt, executor->host->place, executor->host->usable_executors);
        memset(attempt->refusals, 0, sizeof attempt->refusals);
    }
}
