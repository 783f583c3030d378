/* One request, put to many holders at once and tried again if it breaks. It runs on the calling thread. */
#ifndef VONK_CLUSTER_FETCH_H
#define VONK_CLUSTER_FETCH_H

#include "cluster/worker.h"

typedef VONK_VEC(vonk_holder *) vonk_holders;

/* Set the first four fields, and free it whatever the outcome. */
typedef struct {
    vonk_worker_task *task;
    const atomic_bool *given_up;
    vonk_fetch_request request;
    vonk_error *err;

    vonk_segments segments;
    vonk_holders outliners; /* those that sent only outlines */
    /* After VONK_EFETCH: whose fault it is, and which of its outputs. */
    const vonk_holder *culprit;
    int32_t at_fault;
    bool refused; /* so trying again is of no use */
} vonk_fetch;

/* Both pass over this executor. */
vonk_status vonk_fetch_once(vonk_fetch *self, vonk_holder *const *holders, size_t count);
vonk_status vonk_fetch_with_retries(vonk_fetch *self, vonk_holder *const *holders, size_t count);
/* The segments of one map keep their order. */
void vonk_fetch_sort_by_map(vonk_fetch *self);
/* After a shuffle's VONK_EFETCH: names the output at fault, there and in the error. */
void vonk_fetch_blame(const vonk_fetch *self, vonk_fetch_failure *failure);
void vonk_fetch_free(vonk_fetch *self);

/* worker_waves.c. For the records that a fetch has left with its outliners. NULL when out of memory. */
vonk_delivery *vonk_deliver_rest(vonk_fetch *first, vonk_locations *locations);

#endif
