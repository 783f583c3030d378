#include "cluster/locations.h"

#include <string.h>

#include "base/idmap.h"
#include "cluster/message.h"

void vonk_locations_write(vonk_wire_out *out, const vonk_map_locations *locations,
                          const char *(*address_of)(void *owner, int32_t executor), void *owner) {
    vonk_wire_put_u64(out, (uint64_t)locations->shuffle_id);
    vonk_wire_put_u64(out, locations->version);
    vonk_wire_put_u64(out, locations->count);
    for (const vonk_location *at = locations->at; locations->count && at < locations->at + locations->count; at++) {
        const char *address = address_of(owner, at->executor);
        vonk_wire_put_u64(out, (uint64_t)at->executor);
        vonk_pass_text(&(vonk_wire){.out = out}, &address);
        vonk_wire_put_u64(out, (uint64_t)at->task_id);
    }
}

static vonk_holder *add_holder(vonk_locations *locations, vonk_idmap *by_id, int32_t executor, const char *address) {
    vonk_holder *holder = calloc(1, sizeof *holder);
    if (!holder || !vonk_vec_push(&locations->holders, holder)) {
        free(holder);
        return NULL;
    }
    holder->executor = executor;
    return (holder->address = strdup(address)) && vonk_idmap_put(by_id, (uint64_t)executor, holder) ? holder : NULL;
}

static vonk_status read_output(vonk_wire_in *in, vonk_locations *locations, vonk_idmap *by_id, int32_t map,
                               vonk_error *err) {
    int32_t executor = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    const char *address = NULL;
    vonk_pass_text(&(vonk_wire){.in = in}, &address);
    vonk_location output = {(int64_t)vonk_wire_get_bounded(in, INT64_MAX), executor};
    vonk_holder *holder = vonk_idmap_get(by_id, (uint64_t)executor);
    if (!holder && address) holder = add_holder(locations, by_id, executor, address);
    in->failed |= !holder && !address;
    if (vonk_body_check(in, err)) return VONK_ECORRUPT;
    bool added = holder && vonk_vec_push(&holder->outputs, output) && vonk_vec_push(&holder->maps, map);
    return added ? VONK_OK : vonk_error_nomem(err);
}

vonk_locations *vonk_locations_read(vonk_wire_in *in, vonk_error *err) {
    vonk_locations *locations = calloc(1, sizeof *locations);
    if (!locations) {
        vonk_error_nomem(err);
        return NULL;
    }
    locations->refs = 1;
    locations->shuffle_id = (int64_t)vonk_wire_get_u64(in);
    locations->version = vonk_wire_get_u64(in);
    int32_t count = (int32_t)vonk_wire_get_bounded(in, INT32_MAX);
    vonk_idmap by_id = {0};
    vonk_status status = vonk_body_check(in, err);
    for (int32_t map = 0; map < count && !status; map++) status = read_output(in, locations, &by_id, map, err);
    vonk_idmap_free(&by_id);
    if (status) vonk_locations_release(locations);
    return status ? NULL : locations;
}

void vonk_locations_release(vonk_locations *locations) {
    if (!locations || atomic_fetch_sub(&locations->refs, 1) != 1) return;
    for (size_t i = 0; i < locations->holders.len; i++) {
        vonk_holder *holder = locations->holders.at[i];
        free(holder->address);
        vonk_vec_free(&holder->outputs);
        vonk_vec_free(&holder->maps);
        free(holder);
    }
    vonk_vec_free(&locations->holders);
    free(locations);
}
