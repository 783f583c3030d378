/* Where a shuffle's map outputs are, as an executor knows it. On the wire: the shuffle, the version and the number of
 * maps; then for each map its executor, that executor's address or NULL if it was given before, and its task. */
#ifndef VONK_CLUSTER_LOCATIONS_H
#define VONK_CLUSTER_LOCATIONS_H

#include <stdatomic.h>

#include "base/wire_pass.h"
#include "store/store.h"

/* Some outputs of a shuffle, all on one executor, in map order. */
typedef VONK_VEC(vonk_location) vonk_output_list;

typedef struct {
    int32_t executor;
    char *address;
    vonk_output_list outputs;
    VONK_VEC(int32_t) maps; /* whose outputs those are */
    atomic_bool told;       /* it has been sent `outputs` */
} vonk_holder;

typedef struct {
    atomic_size_t refs;
    int64_t shuffle_id;
    uint64_t version;
    uint64_t epoch; /* the highest at which the driver has confirmed it */
    VONK_VEC(vonk_holder *) holders;
} vonk_locations;

/* `address_of` returns NULL for an executor that it has been asked about already. */
void vonk_locations_write(vonk_wire_out *out, const vonk_map_locations *locations,
                          const char *(*address_of)(void *owner, int32_t executor), void *owner);
/* The caller holds the one reference. NULL, with `err` set, on failure. */
vonk_locations *vonk_locations_read(vonk_wire_in *in, vonk_error *err);
/* Accepts NULL. */
void vonk_locations_release(vonk_locations *locations);

#endif
