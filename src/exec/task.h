/* Running one task: the whole of what the layers above need from this folder. */
#ifndef VONK_EXEC_TASK_H
#define VONK_EXEC_TASK_H

#include "base/properties.h"
#include "exec/accumulators.h"
#include "graph/action.h"
#include "store/store.h"

/* The map output that could not be read. `executor` is -1 if the tracker had no entry. */
typedef struct {
    int64_t shuffle_id, task_id;
    int32_t map, executor;
} vonk_fetch_failure;

typedef struct vonk_task_spec vonk_task_spec;
typedef struct vonk_delivery vonk_delivery;

/* What an executor lends its tasks. The callbacks are called on the task's thread, and may block. */
typedef struct vonk_host {
    vonk_memory *memory;
    vonk_store *store;
    size_t working_bytes;
    bool checksums;                  /* of map outputs; needed only where one can be lost */
    const atomic_size_t *idle_slots; /* may be NULL */

    /* Appends the segments of one reduce partition, in map order. If some are only outlines (see delivery.h), it sets
     * *rest. On VONK_EFETCH it fills in `failure`. */
    vonk_status (*read_shuffle)(const struct vonk_host *host, const vonk_task_spec *task, const vonk_shuffle *shuffle,
                                int32_t partition, vonk_segments *out, vonk_delivery **rest,
                                vonk_fetch_failure *failure, vonk_error *err);
    /* May be NULL. Asks other executors for a cached partition that this store lacks. */
    vonk_status (*fetch_cached)(const struct vonk_host *host, const vonk_task_spec *task, const vonk_node *node,
                                int32_t partition, vonk_segments *out, bool *found, vonk_error *err);
    /* Appends a partition of an INLINE node that came without its data, and so has no `inline_ends`. */
    vonk_status (*fetch_inline)(const vonk_task_spec *task, const vonk_node *node, int32_t partition, vonk_buffer *out,
                                vonk_error *err);
    /* May be NULL. The answer lasts as long as the task; it is NULL, with `err` set, for an unknown id. */
    const vonk_acc_definition *(*find_accumulator)(void *accumulators, int64_t id, vonk_error *err);
    void *accumulators;
} vonk_host;

struct vonk_task_spec {
    int64_t id;
    int32_t partition, attempt;
    const vonk_node *node;
    const vonk_shuffle *shuffle; /* a map task writes this */
    const vonk_action *action;   /* a result task runs this */
    const atomic_bool *killed;   /* may be NULL */
    size_t stack_bytes;          /* free on the calling thread; a deeper pipeline fails with VONK_ELIMIT */

    /* Only for the task to look at. */
    int64_t stage_id;
    int32_t stage_attempt, task_count; /* the latter of that attempt */
    const vonk_properties *properties; /* the job's local properties; may be NULL */
    bool in_executor;                  /* and not on a thread of the driver's process */
};

/* The stack that a task's thread should have, for the documented depth of a stage. Untouched pages cost nothing. */
#define VONK_TASK_STACK_BYTES ((size_t)64 << 20)

typedef struct {
    /* VONK_ECANCELLED if it was killed; VONK_EFETCH with `fetch`, whatever user code did afterwards. */
    vonk_error error;
    vonk_fetch_failure fetch;

    /* The rest only on success. */
    vonk_buffer result;
    uint64_t records;                    /* that the action read, or that the map task wrote */
    uint64_t input_records, input_bytes; /* from files; the bytes only of splits that were read to their end */
    uint64_t shuffle_bytes, shuffle_read_bytes, shuffle_read_segments, spilled_bytes, checksum;
    struct {
        uint64_t bytes, segments, wait_ms;
    } remote; /* the part of its shuffle reads that came from other executors */
    /* Bytes for each reduce partition, if there are fewer than VONK_SIZED_PARTITIONS. */
    VONK_VEC(uint64_t) partition_bytes;
    /* Put in the store under the task's id. A task that fails leaves nothing there. */
    VONK_VEC(vonk_cached_partition) cached;
    vonk_acc_update *updates;

    bool brief, unstarted; /* from the backend; see vonk_task_end */
} vonk_task_report;

enum { VONK_SIZED_PARTITIONS = 1000 };

/* Runs on the calling thread. `report` need not be initialised, and must be freed whatever the outcome. */
vonk_status vonk_task_run(const vonk_host *host, const vonk_task_spec *spec, vonk_task_report *report);
void vonk_task_report_free(vonk_task_report *report);

/* For `read_shuffle`: the calling thread's task has waited so long for these from other executors. */
void vonk_count_remote_read(const vonk_segments *segments, int64_t wait_ms);

/* Whether the calling thread is running a task. */
bool vonk_in_task(void);
/* The task that the calling thread is running, or NULL. Safe in a signal handler. */
const vonk_task_spec *vonk_current_task(void);
/* For a crash handler: the user's function that this thread is in, or NULL. */
const vonk_code *vonk_running_code(void);

/* Runs a user's callback on the driver as if in a task, so that it can use vonk_fail and vonk_alloc. */
vonk_status vonk_call_as_task(const vonk_host *host, void (*callback)(void *), void *argument, vonk_error *err);

/* The partition of one key under a HASH or CUSTOM partitioning. */
vonk_status vonk_partition_of(const vonk_host *host, const vonk_partitioning *partitioning,
                              const vonk_schema *key_schema, const void *key, int32_t *partition, vonk_error *err);

/* Sub-partitions for each partition of a kernel's shuffle: a power of two. */
int32_t vonk_fan_out(uint64_t bytes_hint, int32_t partitions, size_t working_bytes);

#endif
