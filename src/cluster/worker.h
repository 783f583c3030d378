/* The state of an executor process, and what its files share. One thread, the service thread, reads the inbox: it
 * obeys the driver, serves blocks and hands replies to tasks, and never waits for a task. */
#ifndef VONK_CLUSTER_WORKER_H
#define VONK_CLUSTER_WORKER_H

#include <pthread.h>

#include "base/idmap.h"
#include "cluster/backend.h"
#include "cluster/bodies.h"
#include "cluster/executor.h"
#include "cluster/locations.h"
#include "cluster/message.h"
#include "cluster/ticket.h"

typedef struct {
    /* Fixed once it has been welcomed. */
    vonk_executor_config config;
    vonk_welcome terms;
    vonk_net *net;
    int driver_fd;      /* its pidfd, that of `vonk executor`, or -1 */
    int agent_fd;       /* -1 unless `vonk executor` started this process */
    vonk_ticket ticket; /* only then */
    vonk_host host;
    vonk_schemas *schemas;
    vonk_backend *slots;

    /* The service thread's own. */
    vonk_idmap stages;
    vonk_idmap streams;      /* that it is sending, by the task that reads them */
    vonk_idmap output_lists; /* by shuffle: which of its own outputs other executors ask for */
    uint32_t driver_messages;
    int64_t driver_silent_ms;
    bool stopping;
    uint64_t ended_seen;
    int64_t give_back_ms; /* when queued tasks go back unless another ends; 0 if none is queued */

    /* No lock is taken while another is held. */
    pthread_mutex_t lock;
    vonk_idmap tasks, locations;
    uint64_t ended;
    pthread_mutex_t sending;
    vonk_link driver;
    vonk_idmap peers;
    pthread_mutex_t unpacking;
    vonk_idmap broadcasts, accumulators;
} vonk_worker;

typedef struct {
    vonk_launch launch;
    vonk_worker *worker;
    uint64_t epoch;
    /* Under the worker's lock. */
    uint32_t call; /* the only one whose replies it wants */
    STAILQ_HEAD(, vonk_message) mail;
    pthread_cond_t mail_came;
} vonk_worker_task;

static inline vonk_worker_task *vonk_worker_task_of(const vonk_task_spec *spec) { return (vonk_worker_task *)spec; }

/* A handler of one kind of message, on the service thread. If it fails, the executor gives up. */
typedef vonk_status vonk_worker_handler(vonk_worker *worker, vonk_message *message, vonk_error *err);

/* worker_tasks.c */
vonk_worker_handler vonk_on_stage, vonk_on_forget_stage, vonk_on_launch, vonk_on_kill;
void vonk_worker_report(void *owner, int64_t task_id, vonk_task_report *report);
/* Returns queued tasks to the driver if they are stuck behind a slow one. Returns when to call it again. */
int64_t vonk_worker_give_back(vonk_worker *worker, int64_t now_ms);

/* worker_data.c: what tasks get from the driver. */
vonk_worker_handler vonk_on_broadcast, vonk_on_forget_broadcast;
const vonk_acc_definition *vonk_worker_find_accumulator(void *worker, int64_t id, vonk_error *err);
vonk_status vonk_worker_fetch_inline(const vonk_task_spec *spec, const vonk_node *node, int32_t partition,
                                     vonk_buffer *out, vonk_error *err);

/* worker_mail.c. Both take over the message. `address` may be NULL for a peer that has been written to before. */
bool vonk_tell_driver(vonk_worker *worker, vonk_wire_out *message);
vonk_status vonk_tell_peer(vonk_worker *worker, int32_t id, const char *address, vonk_wire_out *message,
                           vonk_error *err);
/* Forgets the replies to the task's earlier calls. */
void vonk_begin_call(vonk_worker_task *task);
vonk_wire_out vonk_begin_request(vonk_worker_task *task, vonk_message_kind kind);
/* Waits for a reply, or for news of a lost peer, which is a PEER_LOST from that peer. It fails with VONK_ECANCELLED if
 * the task is killed, and unless `patient` with VONK_EFETCH after too long a silence. */
vonk_status vonk_await_mail(vonk_worker_task *task, bool patient, vonk_message **mail, vonk_error *err);
/* Waits before another try at a peer. False if it is lost, or the task killed. */
bool vonk_await_retry(vonk_worker_task *task, int32_t peer);
/* Sends a request and reads the reply's status. Free *reply whatever the outcome. */
vonk_status vonk_call_driver(vonk_worker_task *task, vonk_wire_out *request, vonk_message **reply, vonk_error *err);
vonk_worker_handler vonk_on_reply, vonk_on_peer_lost;

/* worker_fetch.c */
vonk_worker_handler vonk_on_locations;
void vonk_forget_locations(vonk_worker *worker, int64_t shuffle_id);
vonk_status vonk_worker_read_shuffle(const vonk_host *host, const vonk_task_spec *spec, const vonk_shuffle *shuffle,
                                     int32_t partition, vonk_segments *out, vonk_fetch_failure *failure,
                                     vonk_error *err);
vonk_status vonk_worker_fetch_cached(const vonk_host *host, const vonk_task_spec *spec, const vonk_node *node,
                                     int32_t partition, vonk_segments *out, bool *found, vonk_error *err);

/* worker_serve.c */
vonk_worker_handler vonk_on_fetch, vonk_on_more, vonk_on_hang_up, vonk_on_drop;
void vonk_close_streams_to(vonk_worker *worker, int32_t peer);

#endif
