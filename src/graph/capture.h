/* Captures: deep copies of a user's values (envs, zeros, broadcasts), each in one counted allocation. A capture is
 * known by the address of its value, so vonk_function.env is one. Immutable, and safe from any thread.
 *
 * The layout depends only on the value, so a broadcast captured again in another process has the same offsets. */
#ifndef VONK_GRAPH_CAPTURE_H
#define VONK_GRAPH_CAPTURE_H

#include <pthread.h>

#include "base/vec.h"
#include "graph/node.h"

/* Holds a reference to each. */
typedef VONK_VEC(const void *) vonk_captures;
void vonk_captures_free(vonk_captures *captures);

/* Lies just before the value. */
typedef struct {
    _Alignas(16) atomic_size_t refs;
    const vonk_schema *schema;
    size_t bytes;                       /* from the value to the end of its strings and lists */
    int64_t broadcast_id;               /* -1 unless it is a broadcast */
    const struct vonk_broadcasts *home; /* of a broadcast, in the process that made it */
    /* The broadcasts that its strings and lists point into. */
    vonk_captures shared;
} vonk_capture_head;

static inline vonk_capture_head *vonk_capture_head_of(const void *capture) { return (vonk_capture_head *)capture - 1; }

/* The live broadcasts, by address. */
typedef struct vonk_broadcasts {
    pthread_mutex_t lock;
    vonk_captures live;
    int64_t next_id;
    /* May be NULL. Told when the last reference to one goes, on that thread and perhaps under any lock. */
    void (*on_free)(void *owner, int64_t id);
    void *owner;
} vonk_broadcasts;

/* Copies all but what lies in one of `broadcasts`, which may be NULL. NULL, with `err` set, on failure. */
const void *vonk_capture(vonk_memory *memory, vonk_broadcasts *broadcasts, const vonk_schema *schema, const void *value,
                         vonk_error *err);
/* A broadcast, and where it lay in the process that made a capture which points into it. */
typedef struct {
    const void *here;
    uintptr_t there;
} vonk_moved_broadcast;
/* Makes a capture from the bytes of one in another process. VONK_ECORRUPT if they are not laid out as one. */
const void *vonk_capture_restore(vonk_memory *memory, const vonk_schema *schema, vonk_str image,
                                 const vonk_moved_broadcast *moved, size_t moved_count, vonk_error *err);
/* Both accept NULL. */
const void *vonk_capture_retain(const void *capture);
void vonk_capture_release(const void *capture);

void vonk_broadcasts_init(vonk_broadcasts *broadcasts);
void vonk_broadcasts_destroy(vonk_broadcasts *broadcasts);
/* Captures `value` and repoints it at the copy. Returns the new id, or -1 with `err` set. */
int64_t vonk_broadcasts_add(vonk_broadcasts *broadcasts, vonk_memory *memory, const vonk_schema *schema, void *value,
                            vonk_error *err);
void vonk_broadcasts_remove(vonk_broadcasts *broadcasts, int64_t id);

#endif
