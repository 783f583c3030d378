/* An executor process's stages. The driver forgets one only after all its tasks have reported. The first task to run
 * unpacks it, since that may mean waiting for broadcasts. */
#include "cluster/worker.h"

typedef struct vonk_worker_stage {
    vonk_task_spec shared; /* by its tasks */
    vonk_properties properties;
    bool is_barrier;
    vonk_message *places; /* under the worker's lock */

    pthread_mutex_t lock; /* taken before any of the worker's */
    vonk_message *packed; /* NULL once it has been unpacked */
    vonk_parcel parcel;
    vonk_stage_plan plan;
    vonk_error failure; /* to unpack it, which its tasks report */
} stage;

static void free_stage(stage *old) {
    if (!old) return;
    vonk_message_free(old->packed);
    vonk_message_free(old->places);
    vonk_parcel_free(&old->parcel);
    vonk_properties_free(&old->properties);
    free(old);
}

vonk_status vonk_on_stage(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    uint64_t serial = vonk_wire_get_u64(&message->body);
    stage *new = malloc(sizeof *new);
    if (!new) return vonk_error_nomem(err);
    *new = (stage){.shared.in_executor = true, .lock = PTHREAD_MUTEX_INITIALIZER};
    new->is_barrier = vonk_wire_get_bounded(&message->body, 1);
    vonk_pass_stage_facts(&(vonk_wire){.in = &message->body}, &new->shared, &new->properties);
    vonk_status status = vonk_body_check(&message->body, err);
    if (!status && !((new->packed = vonk_message_keep(message)) && vonk_idmap_put(&worker->stages, serial, new)))
        status = vonk_error_nomem(err);
    if (status) free_stage(new);
    return status;
}

vonk_status vonk_on_forget_stage(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    uint64_t serial = vonk_wire_get_u64(&message->body);
    if (vonk_body_check(&message->body, err)) return err->status;
    /* Its tasks took the lock as they ended, so this comes after all that they did. */
    pthread_mutex_lock(&worker->lock);
    stage *old = vonk_idmap_remove(&worker->stages, serial);
    pthread_mutex_unlock(&worker->lock);
    free_stage(old);
    return VONK_OK;
}

vonk_task_spec vonk_worker_stage_facts(const stage *of) { return of->shared; }

/* If the broadcasts do not come, as when this task is killed, the next one tries again. */
static vonk_status unpack(vonk_worker_task *task, stage *self, vonk_error *err) {
    vonk_worker *worker = task->worker;
    vonk_wire_in in = self->packed->body;
    if (vonk_worker_unwrap(task, &in, err)) return err->status;
    self->parcel = vonk_worker_parcel(worker, &in);
    pthread_mutex_lock(&worker->unpacking);
    vonk_pass_stage(&self->parcel, &self->plan);
    pthread_mutex_unlock(&worker->unpacking);
    if (vonk_parcel_finish(&self->parcel, &self->failure))
        vonk_error_prefix(&self->failure, "executor %d could not take the stage", worker->terms.id);
    vonk_message_free(self->packed);
    self->packed = NULL;
    return VONK_OK;
}

vonk_status vonk_worker_prepare(vonk_launch *launch, vonk_error *err) {
    vonk_task_spec *spec = &launch->spec;
    vonk_worker_task *task = vonk_worker_task_of(spec);
    stage *of = task->stage;
    pthread_mutex_lock(&of->lock);
    vonk_status status = of->packed ? unpack(task, of, err) : VONK_OK;
    pthread_mutex_unlock(&of->lock);
    if (status) return status;
    if (of->failure.status) return (*err = of->failure).status;
    if (spec->partition >= of->plan.node->partitions)
        return vonk_error_set(err, VONK_ECORRUPT, "a task is for a partition that its stage does not have");
    spec->node = of->plan.node;
    spec->shuffle = of->plan.shuffle;
    spec->action = of->plan.action;
    return VONK_OK;
}

vonk_status vonk_on_places(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    stage *of = vonk_idmap_get(&worker->stages, vonk_wire_get_u64(&message->body));
    if (!of || of->places) return vonk_error_set(err, VONK_ECORRUPT, "a stage's places came out of turn");
    pthread_mutex_lock(&worker->lock);
    of->places = vonk_message_keep(message);
    vonk_stir_tasks(worker);
    pthread_mutex_unlock(&worker->lock);
    return of->places ? VONK_OK : vonk_error_nomem(err);
}

vonk_status vonk_barrier_places(vonk_str *places, vonk_error *err) {
    vonk_worker_task *task = vonk_worker_task_of(vonk_current_task());
    if (!task->stage->is_barrier) return vonk_error_set(err, VONK_EINVAL, "this task is not in a barrier stage");
    pthread_mutex_lock(&task->worker->lock);
    while (!task->stage->places && !task->launch.killed) pthread_cond_wait(&task->stirred, &task->worker->lock);
    const vonk_message *known = task->stage->places;
    pthread_mutex_unlock(&task->worker->lock);
    if (known) *places = known->body.rest;
    return known ? VONK_OK : vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
}
