/* The driver's side of accumulators. Accepting an update only queues it, because merging runs user code. */
#ifndef VONK_DRIVER_ACCUMULATORS_H
#define VONK_DRIVER_ACCUMULATORS_H

#include "driver/context.h"

/* For vonk_host. */
const vonk_acc_definition *vonk_accumulators_find(void *ctx, int64_t id, vonk_error *err);

/* With the lock held, before the scheduler hears of a success: removes updates of partitions that were cached before.
 */
void vonk_accumulators_drop_repeats(vonk_ctx *ctx, vonk_acc_update **updates);
/* With the lock held: takes the updates of an accepted task that belong to cached partitions, and if `counts` all. */
void vonk_accumulators_accept(vonk_ctx *ctx, vonk_acc_update **updates, bool counts);
/* Merges all that is queued. */
void vonk_accumulators_settle(vonk_ctx *ctx);
void vonk_accumulators_destroy(vonk_ctx *ctx);

#endif
