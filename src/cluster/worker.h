/* The state of an executor process, and what its files share. One thread, the service thread, reads the inbox: it
 * obeys the driver and hands replies to tasks, and never waits for a task. */
#ifndef VONK_CLUSTER_WORKER_H
#define VONK_CLUSTER_WORKER_H

#include <pthread.h>

#include "base/idmap.h"
#include "cluster/backend.h"
#include "cluster/bodies.h"
#include "cluster/executor.h"
#include "cluster/locations.h"
#include "cluster/message.h"
#include "cluster/server.h"
#include "cluster/ticket.h"
#include "cluster/transfer.h"
#include "graph/wire.h"

typedef struct {
    /* Fixed once it has been welcomed. */
    vonk_executor_config config;
    vonk_welcome terms;
    vonk_net *net;
    vonk_server server;
    int driver_fd;      /* its pidfd, that of `vonk executor`, or -1 */
    int agent_fd;       /* -1 unless `vonk executor` started this process */
    vonk_ticket ticket; /* only then */
    vonk_host host;
    vonk_schemas *schemas;
    vonk_backend *slots;

    _Atomic uint64_t losses; /* of peers */

    /* The service thread's own. */
    vonk_idmap stages;
    uint32_t driver_messages;
    vonk_wire_out parts; /* of a large one */
    int64_t driver_silent_ms;
    bool stopping;
    uint64_t ended_seen;
    int64_t give_back_ms; /* when queued tasks go back unless another ends; 0 if none is queued */

    /* No lock is taken while another is held. */
    pthread_mutex_t lock;
    vonk_idmap tasks, locations, peers;
    uint64_t ended;
    pthread_mutex_t sending;
    vonk_link driver;
    pthread_mutex_t serving;
    vonk_idmap output_lists; /* by shuffle: which of its own outputs other executors ask for */
    pthread_mutex_t unpacking;
    vonk_idmap broadcasts, accumulators;
} vonk_worker;

/* What other executors hold of a task's own partition of one shuffle, fetched before it started. */
typedef struct {
    int64_t shuffle_id;
    uint64_t version;
    bool has_come;
    vonk_segments segments;
} vonk_advance;

typedef struct {
    vonk_launch launch;
    vonk_worker *worker;
    struct vonk_worker_stage *stage;
    uint64_t epoch;
    /* Under the worker's lock. */
    uint32_t call; /* the only one whose reply it wants */
    vonk_message *reply;
    VONK_VEC(vonk_advance) advances;
    pthread_cond_t stirred; /* by that, a kill, a lost peer, a wave or its stage's places; several threads may wait */
} vonk_worker_task;

static inline vonk_worker_task *vonk_worker_task_of(const vonk_task_spec *spec) { return (vonk_worker_task *)spec; }

/* A handler of one kind of message, on the service thread. If it fails, the executor gives up. */
typedef vonk_status vonk_worker_handler(vonk_worker *worker, vonk_message *message, vonk_error *err);

/* worker_stages.c */
vonk_worker_handler vonk_on_stage, vonk_on_places, vonk_on_forget_stage;
vonk_task_spec vonk_worker_stage_facts(const struct vonk_worker_stage *of);
/* Gives a task its stage's plan. */
vonk_status vonk_worker_prepare(vonk_launch *launch, vonk_error *err);

/* worker_tasks.c */
vonk_worker_handler vonk_on_launch, vonk_on_kill;
/* With the lock held: has every task look again at what it waits for. */
void vonk_stir_tasks(vonk_worker *worker);
void vonk_worker_report(void *owner, int64_t task_id, vonk_task_report *report);
/* Returns queued tasks to the driver if they are stuck behind a slow one. Returns when to call it again. */
int64_t vonk_worker_give_back(vonk_worker *worker, int64_t now_ms);

/* worker_data.c: what tasks get from the driver. */
vonk_worker_handler vonk_on_forget_shared;
/* Reads what precedes a wrapped parcel, and fetches the broadcasts that this process lacks. */
vonk_status vonk_worker_unwrap(vonk_worker_task *task, vonk_wire_in *in, vonk_error *err);
/* For reading one. Hold `unpacking` if it may point into broadcasts. */
vonk_parcel vonk_worker_parcel(vonk_worker *worker, vonk_wire_in *in);
const vonk_acc_definition *vonk_worker_find_accumulator(void *worker, int64_t id, vonk_error *err);
vonk_status vonk_worker_fetch_inline(const vonk_task_spec *spec, const vonk_node *node, int32_t partition,
                                     vonk_buffer *out, vonk_error *err);

/* worker_mail.c. Sending takes over the message. */
bool vonk_tell_driver(vonk_worker *worker, vonk_wire_out *message);
vonk_wire_out vonk_begin_request(vonk_worker_task *task, vonk_message_kind kind);
/* Sends a request and reads the reply's status. Free *reply whatever the outcome. */
vonk_status vonk_call_driver(vonk_worker_task *task, vonk_wire_out *request, vonk_message **reply, vonk_error *err);
vonk_worker_handler vonk_on_reply;

/* worker_host.c. As vonk_call_driver, unless a process on this host has had the reply with that key. */
vonk_status vonk_call_driver_once(vonk_worker_task *task, uint64_t key, vonk_wire_out *request, vonk_message **reply,
                                  vonk_error *err);
void vonk_forget_reply(const vonk_worker *worker, uint64_t key);

/* worker_peers.c. A borrowed channel is returned between two requests, or else closed. NULL, with `err` set, on
 * failure. */
vonk_channel *vonk_borrow_channel(vonk_worker *worker, const vonk_holder *holder, const atomic_bool *given_up,
                                  vonk_error *err);
void vonk_return_channel(vonk_worker *worker, int32_t id, vonk_channel *channel);
/* Waits before another try at a peer. False if it is lost, or the fetch given up. */
bool vonk_await_retry(vonk_worker_task *task, int32_t id, const atomic_bool *given_up);
vonk_worker_handler vonk_on_peer_lost;

/* worker_ahead.c */
bool vonk_take_advance(vonk_worker_task *task, const vonk_locations *locations, vonk_segments *out);
/* Adds the partitions of other tasks of its stage, and puts those tasks' ids in the same places of `task_ids`. */
void vonk_add_companions(vonk_worker_task *task, vonk_fetch_request *request, int64_t *task_ids);
/* Takes over the segments, unless the task is gone. */
void vonk_give_advance(vonk_worker *worker, int64_t task_id, const vonk_locations *locations, vonk_segments *segments);
void vonk_free_advances(vonk_worker_task *task);

/* worker_locate.c */
vonk_worker_handler vonk_on_locations;
void vonk_forget_locations(vonk_worker *worker, int64_t shuffle_id);
/* Release them. NULL, with `err` set, on failure. */
vonk_locations *vonk_worker_locate(vonk_worker_task *task, int64_t shuffle_id, vonk_fetch_failure *failure,
                                   vonk_error *err);

/* worker_fetch.c */
vonk_status vonk_worker_read_shuffle(const vonk_host *host, const vonk_task_spec *spec, const vonk_shuffle *shuffle,
                                     int32_t partition, vonk_segments *out, vonk_delivery **rest,
                                     vonk_fetch_failure *failure, vonk_error *err);
vonk_status vonk_worker_fetch_cached(const vonk_host *host, const vonk_task_spec *spec, const vonk_node *node,
                                     int32_t partition, vonk_segments *out, bool *found, vonk_error *err);

/* worker_serve.c */
vonk_status vonk_worker_answer_fetch(void *owner, vonk_channel *channel, vonk_error *err);
vonk_worker_handler vonk_on_drop;

#endif
