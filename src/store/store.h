/* An executor's named data: map outputs and cached partitions, each a list of blocks. Safe from any thread.
 * Dropping is safe while tasks read: they hold references. */
#ifndef VONK_STORE_STORE_H
#define VONK_STORE_STORE_H

#include "base/places.h"
#include "store/shuffle_index.h"

typedef struct vonk_store vonk_store;

vonk_store *vonk_store_create(vonk_memory *memory);
void vonk_store_destroy(vonk_store *store);
vonk_blocks *vonk_store_blocks(vonk_store *store);

/* Which run of each map task the scheduler accepted, and where. */
typedef struct {
    int64_t shuffle_id;
    uint64_t version; /* equal versions of one shuffle have equal locations */
    const vonk_location *at;
    size_t count;
} vonk_map_locations;

/* Takes over the directories (see shuffle_index.h), even when it fails. */
vonk_status vonk_store_put_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id,
                                      vonk_segments *directories, vonk_error *err);
/* Appends, in map order, what the outputs located on `executor` hold for one reduce partition. The first call for a
 * version indexes them; later ones cost only what they return. If one is not here: VONK_EFETCH and *missing_map. */
vonk_status vonk_store_read_shuffle(vonk_store *store, const vonk_map_locations *locations, int32_t executor,
                                    int32_t partition, vonk_segments *out, int32_t *missing_map, vonk_error *err);
/* The same if that version is indexed, which needs no locations and lets any number of threads read at once. */
vonk_status vonk_store_read_indexed(vonk_store *store, int64_t shuffle_id, uint64_t version, int32_t partition,
                                    vonk_segments *out, bool *found, vonk_error *err);
void vonk_store_drop_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id);
void vonk_store_drop_shuffle(vonk_store *store, int64_t shuffle_id);

/* Takes over the segments, even when it fails. If the partition is there already, that one stays. */
vonk_status vonk_store_put_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id,
                                  vonk_segments *segments, vonk_error *err);
vonk_status vonk_store_get_cached(vonk_store *store, int64_t node_id, int32_t partition, vonk_segments *out,
                                  bool *found, vonk_error *err);
/* Drops it only if that task wrote it. */
void vonk_store_drop_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id);
void vonk_store_drop_node(vonk_store *store, int64_t node_id);

/* Dropping a shuffle or a node in two steps, for a caller that holds a lock: the first takes constant time. */
typedef struct vonk_store_family vonk_store_family;
vonk_store_family *vonk_store_detach(vonk_store *store, bool is_shuffle, int64_t id);
void vonk_store_family_free(vonk_store_family *old); /* accepts NULL */

#endif
