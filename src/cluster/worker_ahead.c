/* Shuffle data for tasks that are still queued here. Brief tasks are queued many at a time, and a round trip costs more
 * than one of them, so a task that fetches its own partition asks for theirs too. */
#include "cluster/worker.h"

static vonk_advance *advance_of(const vonk_worker_task *task, int64_t shuffle_id) {
    for (size_t i = 0; i < task->advances.len; i++)
        if (task->advances.at[i].shuffle_id == shuffle_id) return &task->advances.at[i];
    return NULL;
}

/* False if somebody has seen to that shuffle for the task already. */
static bool claim(vonk_worker_task *task, int64_t shuffle_id) {
    return !advance_of(task, shuffle_id) && vonk_vec_push(&task->advances, (vonk_advance){.shuffle_id = shuffle_id});
}

bool vonk_take_advance(vonk_worker_task *task, const vonk_locations *locations, vonk_segments *out) {
    pthread_mutex_lock(&task->worker->lock);
    vonk_advance *advance = advance_of(task, locations->shuffle_id);
    bool found = advance && advance->has_come && advance->version == locations->version;
    if (found) {
        *out = advance->segments;
        *advance = (vonk_advance){.shuffle_id = advance->shuffle_id};
    }
    pthread_mutex_unlock(&task->worker->lock);
    return found;
}

void vonk_add_companions(vonk_worker_task *task, vonk_fetch_request *request, int64_t *task_ids) {
    vonk_worker *worker = task->worker;
    pthread_mutex_lock(&worker->lock);
    bool any = worker->tasks.count > (size_t)worker->terms.slots && claim(task, request->id);
    for (size_t i = 0; any && i < worker->tasks.capacity && request->count < VONK_MOST_PARTITIONS_AT_ONCE; i++) {
        vonk_worker_task *other = worker->tasks.slots[i].value;
        if (!other || other->stage != task->stage || !claim(other, request->id)) continue;
        task_ids[request->count] = other->launch.spec.id;
        request->partitions[request->count++] = other->launch.spec.partition;
    }
    pthread_mutex_unlock(&worker->lock);
}

void vonk_give_advance(vonk_worker *worker, int64_t task_id, const vonk_locations *locations, vonk_segments *segments) {
    pthread_mutex_lock(&worker->lock);
    const vonk_worker_task *task = vonk_idmap_get(&worker->tasks, (uint64_t)task_id);
    vonk_advance *advance = task ? advance_of(task, locations->shuffle_id) : NULL;
    if (advance) {
        *advance = (vonk_advance){locations->shuffle_id, locations->version, true, *segments};
        *segments = (vonk_segments){0};
    }
    pthread_mutex_unlock(&worker->lock);
}

void vonk_free_advances(vonk_worker_task *task) {
    for (size_t i = 0; i < task->advances.len; i++) vonk_segments_free(&task->advances.at[i].segments);
    vonk_vec_free(&task->advances);
}
