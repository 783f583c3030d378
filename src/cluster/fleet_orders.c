/* The driver's orders, as messages. A stage is packed once for each attempt, and sent once to each executor. */
#include <sys/eventfd.h>

#include "base/thread.h"
#include "cluster/fleet.h"

typedef struct {
    uint64_t serial;
    vonk_wire_out body; /* of its message */
    vonk_parcel parcel;
    VONK_VEC(int32_t) sent_to;
    VONK_VEC(int32_t) executors; /* of a barrier stage's tasks */
    size_t launched;
} stage;

void vonk_member_send(vonk_member *member, vonk_wire_out *message) {
    if (member && member->state == VONK_SERVING)
        member->unreachable |= !vonk_message_send(&member->link, VONK_DRIVER_ID, message);
    vonk_vec_free(message);
}

static void send_number(vonk_member *member, vonk_message_kind kind, uint64_t number) {
    vonk_wire_out message = vonk_message_begin(kind, -1, 0);
    vonk_wire_put_u64(&message, number);
    vonk_member_send(member, &message);
}

static vonk_member *member_of(vonk_fleet *fleet, int32_t id) { return vonk_idmap_get(&fleet->members, (uint64_t)id); }

void vonk_fleet_tell_all(vonk_fleet *fleet, vonk_message_kind kind, uint64_t number) {
    for (size_t i = 0; i < fleet->members.capacity; i++)
        if (fleet->members.slots[i].value) send_number(fleet->members.slots[i].value, kind, number);
}

vonk_status vonk_fleet_wrap(vonk_fleet *fleet, const vonk_wire_out *packed, const vonk_idmap *broadcasts,
                            vonk_wire_out *out, vonk_error *err) {
    vonk_wire_put_u64(out, broadcasts->count);
    for (size_t i = 0; i < broadcasts->capacity; i++) {
        if (!broadcasts->slots[i].value) continue;
        vonk_wire_put_u64(out, broadcasts->slots[i].id);
        out->failed |= !vonk_idmap_put(&fleet->broadcasts, broadcasts->slots[i].id, broadcasts->slots[i].value);
    }
    vonk_wire_put_raw(out, packed->at, packed->len);
    return out->failed ? vonk_error_nomem(err) : VONK_OK;
}

static void free_stage(stage *old) {
    if (!old) return;
    vonk_vec_free(&old->body);
    vonk_parcel_free(&old->parcel);
    vonk_vec_free(&old->executors);
    vonk_vec_free(&old->sent_to);
    free(old);
}

static vonk_status pack_stage(vonk_fleet *fleet, vonk_launch *launch, stage *new, vonk_error *err) {
    vonk_wire_put_u64(&new->body, new->serial);
    vonk_wire_put_u64(&new->body, launch->info->attempt->barrier);
    vonk_pass_stage_facts(&(vonk_wire){.out = &new->body}, &launch->spec, NULL);
    vonk_wire_out plan = {0};
    vonk_idmap broadcasts = {0};
    new->parcel = (vonk_parcel){{.out = &plan}, fleet->schemas, .broadcasts = &broadcasts};
    vonk_pass_stage(&new->parcel, &(vonk_stage_plan){launch->spec.node, launch->spec.shuffle, launch->spec.action});
    vonk_status status = vonk_parcel_finish(&new->parcel, err);
    if (!status) status = vonk_fleet_wrap(fleet, &plan, &broadcasts, &new->body, err);
    new->parcel.broadcasts = NULL;
    vonk_idmap_free(&broadcasts);
    vonk_vec_free(&plan);
    return status;
}

static stage *stage_of(vonk_fleet *fleet, vonk_launch *launch, vonk_error *err) {
    uintptr_t key = (uintptr_t)launch->info->attempt;
    stage *known = vonk_idmap_get(&fleet->stages, key);
    if (known) return known;
    stage *new = calloc(1, sizeof *new);
    if (!new) {
        vonk_error_nomem(err);
        return NULL;
    }
    new->serial = fleet->next_stage++;
    if (!pack_stage(fleet, launch, new, err)) {
        if (vonk_idmap_put(&fleet->stages, key, new)) return new;
        vonk_error_nomem(err);
    }
    free_stage(new);
    return NULL;
}

static vonk_status send_stage(vonk_member *member, stage *packed, vonk_error *err) {
    if (vonk_idmap_get(&member->stages, packed->serial)) return VONK_OK;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_STAGE, -1, 0);
    vonk_wire_put_raw(&message, packed->body.at, packed->body.len);
    bool ready = !message.failed && vonk_vec_push(&packed->sent_to, member->id) &&
                 vonk_idmap_put(&member->stages, packed->serial, member);
    vonk_member_send(ready ? member : NULL, &message);
    return ready ? VONK_OK : vonk_error_nomem(err);
}

static void send_places(vonk_fleet *fleet, const stage *packed) {
    vonk_wire_out places = {0};
    for (size_t i = 0; i < packed->launched; i++) {
        const vonk_member *member = member_of(fleet, packed->executors.at[i]);
        const char *place = member && fleet->door ? member->address + strlen(VONK_TCP_SCHEME) : "localhost:0";
        vonk_wire_put_raw(&places, place, strlen(place));
        vonk_wire_put_raw(&places, ",", 1);
    }
    for (size_t i = 0; i < packed->sent_to.len; i++) {
        vonk_wire_out message = vonk_message_begin(VONK_MSG_PLACES, -1, 0);
        vonk_wire_put_u64(&message, packed->serial);
        vonk_wire_put_raw(&message, places.at, places.len);
        message.failed |= places.failed;
        vonk_member_send(member_of(fleet, packed->sent_to.at[i]), &message);
    }
    vonk_vec_free(&places);
}

/* Each task of a barrier stage's attempt is launched once. With the last, all are told where the others are. */
static vonk_status note_place(vonk_fleet *fleet, stage *packed, const vonk_task_info *task, vonk_error *err) {
    size_t count = (size_t)task->attempt->task_count;
    if (!vonk_vec_reserve(&packed->executors, count)) return vonk_error_nomem(err);
    packed->executors.at[task->index] = task->executor;
    if (++packed->launched == count) send_places(fleet, packed);
    return VONK_OK;
}

vonk_status vonk_fleet_launch(vonk_backend *backend, vonk_launch *launch, vonk_error *err) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    vonk_member *member = member_of(fleet, launch->info->executor);
    stage *packed = stage_of(fleet, launch, err);
    vonk_status status = packed ? send_stage(member, packed, err) : err->status;
    if (packed && !status && launch->info->attempt->barrier) status = note_place(fleet, packed, launch->info, err);
    if (packed && !status) {
        vonk_wire_out message = vonk_message_begin(VONK_MSG_LAUNCH, launch->spec.id, 0);
        vonk_wire_put_u64(&message, packed->serial);
        vonk_wire_put_u64(&message, (uint64_t)launch->spec.partition);
        vonk_wire_put_u64(&message, (uint64_t)launch->spec.attempt);
        vonk_wire_put_u64(&message, launch->info->epoch);
        if (message.failed || !vonk_idmap_put(&member->tasks, (uint64_t)launch->spec.id, launch))
            status = vonk_error_nomem(err);
        vonk_member_send(status ? NULL : member, &message);
        member->given_work = true;
    }
    pthread_mutex_unlock(&fleet->lock);
    return status;
}

void vonk_fleet_kill(vonk_backend *backend, vonk_launch *launch, bool interrupt) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_KILL, launch->spec.id, 0);
    vonk_wire_put_u64(&message, interrupt);
    vonk_ultimatum ultimatum = {launch->spec.id, vonk_now_ms() + fleet->settings->kill_timeout_ms,
                                launch->info->executor};
    pthread_mutex_lock(&fleet->lock);
    vonk_member_send(member_of(fleet, launch->info->executor), &message);
    if (fleet->options.ends_stuck_tasks && vonk_vec_push(&fleet->ultimatums, ultimatum) && fleet->ultimatums.len == 1)
        eventfd_write(fleet->wake_fd, 1);
    pthread_mutex_unlock(&fleet->lock);
}

static void send_drop(vonk_member *member, vonk_command command) {
    if (!member) return;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_DROP, -1, 0);
    vonk_pass_drop(&(vonk_wire){.out = &message}, &command);
    vonk_member_send(member, &message);
}

void vonk_fleet_drop(vonk_backend *backend, const vonk_command *command) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    if (command->kind == VONK_DO_DROP_MAP_OUTPUT || command->kind == VONK_DO_DROP_CACHED)
        send_drop(member_of(fleet, command->drop.executor), *command);
    else
        for (size_t i = 0; i < fleet->members.capacity; i++) send_drop(fleet->members.slots[i].value, *command);
    pthread_mutex_unlock(&fleet->lock);
}

void vonk_fleet_forget_attempt(vonk_backend *backend, const vonk_attempt_info *attempt) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    stage *old = vonk_idmap_remove(&fleet->stages, (uintptr_t)attempt);
    for (size_t i = 0; old && i < old->sent_to.len; i++) {
        vonk_member *member = member_of(fleet, old->sent_to.at[i]);
        if (member && vonk_idmap_remove(&member->stages, old->serial))
            send_number(member, VONK_MSG_FORGET_STAGE, old->serial);
    }
    pthread_mutex_unlock(&fleet->lock);
    free_stage(old);
}

void vonk_fleet_forget_broadcast(vonk_backend *backend, int64_t id) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    if (vonk_idmap_remove(&fleet->broadcasts, (uint64_t)id))
        vonk_fleet_tell_all(fleet, VONK_MSG_FORGET_SHARED, (uint64_t)id);
    pthread_mutex_unlock(&fleet->lock);
}

const vonk_node *vonk_fleet_withheld(vonk_fleet *fleet, const vonk_launch *launch, int64_t node_id) {
    const stage *packed = vonk_idmap_get(&fleet->stages, (uintptr_t)launch->info->attempt);
    return vonk_idmap_get(&packed->parcel.withheld, (uint64_t)node_id);
}

void vonk_fleet_free_stages(vonk_fleet *fleet) {
    for (size_t i = 0; i < fleet->stages.capacity; i++) free_stage(fleet->stages.slots[i].value);
    vonk_idmap_free(&fleet->stages);
}
