/* The driver's orders, as messages. A stage is packed once for each attempt, and sent once to each executor. */
#include <sys/eventfd.h>

#include "base/thread.h"
#include "cluster/fleet.h"

typedef struct {
    uint64_t serial;
    vonk_wire_out packed;
    vonk_parcel parcel;
    vonk_idmap broadcasts;
    VONK_VEC(int32_t) sent_to;
} stage;

void vonk_member_send(vonk_member *member, vonk_wire_out *message) {
    if (member && member->state == VONK_SERVING)
        member->unreachable |= !vonk_message_send(&member->link, VONK_DRIVER_ID, message);
    vonk_vec_free(message);
}

void vonk_member_send_number(vonk_member *member, vonk_message_kind kind, uint64_t number) {
    vonk_wire_out message = vonk_message_begin(kind, -1, 0);
    vonk_wire_put_u64(&message, number);
    vonk_member_send(member, &message);
}

static vonk_member *member_of(vonk_fleet *fleet, int32_t id) { return vonk_idmap_get(&fleet->members, (uint64_t)id); }

/* Sends a message that makes `id` one of a member's set. */
static vonk_status send_once(vonk_member *member, vonk_idmap *set, uint64_t id, vonk_wire_out *message,
                             vonk_error *err) {
    bool ready = !message->failed && vonk_idmap_put(set, id, member);
    vonk_member_send(ready ? member : NULL, message);
    return ready ? VONK_OK : vonk_error_nomem(err);
}

vonk_status vonk_member_send_broadcasts(vonk_fleet *fleet, vonk_member *member, const vonk_idmap *broadcasts,
                                        vonk_error *err) {
    vonk_status status = VONK_OK;
    for (size_t i = 0; !status && i < broadcasts->capacity; i++) {
        const void *capture = broadcasts->slots[i].value;
        uint64_t id = broadcasts->slots[i].id;
        if (!capture || vonk_idmap_get(&member->broadcasts, id)) continue;
        vonk_wire_out message = vonk_message_begin(VONK_MSG_BROADCAST, -1, 0);
        vonk_wire_put_u64(&message, id);
        vonk_parcel parcel = {{.out = &message}, .schemas = fleet->schemas};
        vonk_pass_capture(&parcel, &capture);
        if (!(status = vonk_parcel_finish(&parcel, err)))
            status = send_once(member, &member->broadcasts, id, &message, err);
        vonk_parcel_free(&parcel);
        vonk_vec_free(&message);
    }
    return status;
}

static void free_stage(stage *old) {
    if (!old) return;
    vonk_vec_free(&old->packed);
    vonk_parcel_free(&old->parcel);
    vonk_idmap_free(&old->broadcasts);
    vonk_vec_free(&old->sent_to);
    free(old);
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
    new->parcel = (vonk_parcel){{.out = &new->packed}, fleet->schemas, .broadcasts = &new->broadcasts};
    vonk_wire_put_u64(&new->packed, new->serial);
    vonk_pass_stage_facts(&new->parcel.wire, &launch->spec, NULL);
    vonk_pass_stage(&new->parcel, &(vonk_stage_plan){launch->spec.node, launch->spec.shuffle, launch->spec.action});
    if (!vonk_parcel_finish(&new->parcel, err)) {
        if (vonk_idmap_put(&fleet->stages, key, new)) return new;
        vonk_error_nomem(err);
    }
    free_stage(new);
    return NULL;
}

static vonk_status send_stage(vonk_fleet *fleet, vonk_member *member, stage *packed, vonk_error *err) {
    if (vonk_idmap_get(&member->stages, packed->serial)) return VONK_OK;
    if (vonk_member_send_broadcasts(fleet, member, &packed->broadcasts, err)) return err->status;
    if (!vonk_vec_push(&packed->sent_to, member->id)) return vonk_error_nomem(err);
    vonk_wire_out message = vonk_message_begin(VONK_MSG_STAGE, -1, 0);
    vonk_wire_put_raw(&message, packed->packed.at, packed->packed.len);
    return send_once(member, &member->stages, packed->serial, &message, err);
}

vonk_status vonk_fleet_launch(vonk_backend *backend, vonk_launch *launch, vonk_error *err) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    vonk_member *member = member_of(fleet, launch->info->executor);
    stage *packed = stage_of(fleet, launch, err);
    vonk_status status = packed ? send_stage(fleet, member, packed, err) : err->status;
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
    vonk_ultimatum ultimatum = {launch->spec.id, vonk_now_ms() + fleet->kill_timeout_ms, launch->info->executor};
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
            vonk_member_send_number(member, VONK_MSG_FORGET_STAGE, old->serial);
    }
    pthread_mutex_unlock(&fleet->lock);
    free_stage(old);
}

void vonk_fleet_forget_broadcast(vonk_backend *backend, int64_t id) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    for (size_t i = 0; i < fleet->members.capacity; i++) {
        vonk_member *member = fleet->members.slots[i].value;
        if (member && vonk_idmap_remove(&member->broadcasts, (uint64_t)id))
            vonk_member_send_number(member, VONK_MSG_FORGET_BROADCAST, (uint64_t)id);
    }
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
