/* Decides each record's stream: its partition times the fan-out, plus its sub-partition. */
#ifndef VONK_EXEC_ROUTER_H
#define VONK_EXEC_ROUTER_H

#include "exec/resident.h"
#include "record/ranges.h"

typedef struct {
    vonk_op *op; /* on whose behalf a custom function runs */
    const vonk_schema *key;
    vonk_partitioning partitioning;
    size_t fan_out; /* a power of two, unless by range */
    size_t one_of;  /* not 0 to divide just one of so many hashed partitions, as a shuffle into them would */
    uint64_t salt;  /* not 0 to split a sub-partition again, by other bits */
    uint64_t dealt; /* DEAL: where the next record goes */

    /* RANGE */
    vonk_resident bounds;
    bool descending;
    bool marks_equal; /* keys equal to bound i get a stream of their own, 2i + 1 */
    vonk_ranges ranges;
    vonk_arena bound_bytes;

    vonk_arena scratch;
} vonk_router;

vonk_router vonk_router_for(vonk_op *op, const vonk_schema *key, vonk_partitioning partitioning, size_t fan_out);
/* For RANGE: call once `bounds` is filled. */
bool vonk_router_take_bounds(vonk_router *router);
bool vonk_route(vonk_router *router, vonk_batch batch, uint32_t *streams);
void vonk_router_free(vonk_router *router);

#endif
