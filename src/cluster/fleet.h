/* The backend of executor processes, on the driver's side, and what its files share. One thread, the service thread,
 * starts and watches them, reads the inbox and raises all events. Orders send their messages themselves. */
#ifndef VONK_CLUSTER_FLEET_H
#define VONK_CLUSTER_FLEET_H

#include <pthread.h>

#include "base/idmap.h"
#include "cluster/backend.h"
#include "cluster/bodies.h"
#include "cluster/door.h"
#include "cluster/message.h"
#include "cluster/slurm.h"
#include "graph/wire.h"

typedef enum { VONK_STARTING, VONK_SERVING, VONK_DISMISSED } vonk_member_state;

/* One executor. Only the service thread adds, removes or changes the state of one, so it reads those without a lock. */
typedef struct {
    int32_t id;
    int32_t seat; /* which of the master's executors it is, or replaces; -1 if it came uninvited */
    pid_t pid;
    int pidfd;            /* -1 if there is no process to watch */
    char *address, *host; /* the former is its server's */
    vonk_means means;
    uint32_t messages;   /* that have come from it */
    vonk_wire_out parts; /* of a large one */
    int64_t silent_ms, joined_ms;
    bool has_reported;
    uint64_t named_in; /* the last list of locations that gave its address */

    /* Under the fleet's lock. */
    vonk_member_state state;
    vonk_link link;
    bool unreachable, given_work;
    vonk_idmap tasks;  /* to their vonk_launch */
    vonk_idmap stages; /* the set that it has */
} vonk_member;

/* A task that was killed, and when its executor will be. */
typedef struct {
    int64_t task_id, deadline_ms;
    int32_t executor;
} vonk_ultimatum;

typedef struct {
    vonk_backend backend;
    vonk_executor_options options;
    vonk_launcher *own_launcher;
    vonk_welcome terms;
    int32_t seats;
    vonk_host host; /* the driver's */
    vonk_schemas *schemas;
    vonk_build_id build;
    const vonk_settings *settings;
    vonk_door *door;   /* NULL unless executors come over TCP */
    vonk_slurm *slurm; /* NULL unless it starts them */
    vonk_net *net;
    int wake_fd, epoll_fd; /* the latter holds the former, and every pidfd */
    pthread_t thread;
    bool started;
    atomic_bool stopping;

    /* The service thread's own. */
    int32_t next_id;
    VONK_VEC(int32_t) empty_seats;
    int32_t failed_starts; /* since an executor last reported its first task */
    vonk_error last_failure;
    bool said_no_more;
    uint64_t lists_written;

    /* No event is raised, and no capture released, while it is held. */
    pthread_mutex_t lock;
    vonk_idmap members;
    vonk_idmap stages;     /* by the address of their attempt */
    vonk_idmap broadcasts; /* by id: those that executors may ask for */
    uint64_t next_stage;
    VONK_VEC(vonk_ultimatum) ultimatums; /* by deadline */
} vonk_fleet;

/* fleet_orders.c */
vonk_status vonk_fleet_launch(vonk_backend *backend, vonk_launch *launch, vonk_error *err);
void vonk_fleet_kill(vonk_backend *backend, vonk_launch *launch, bool interrupt);
void vonk_fleet_drop(vonk_backend *backend, const vonk_command *command);
void vonk_fleet_forget_attempt(vonk_backend *backend, const vonk_attempt_info *attempt);
void vonk_fleet_forget_broadcast(vonk_backend *backend, int64_t id);
void vonk_fleet_free_stages(vonk_fleet *fleet);
/* These need the lock. The first takes over the message, and accepts a member that is NULL or not serving. */
void vonk_member_send(vonk_member *member, vonk_wire_out *message);
void vonk_fleet_tell_all(vonk_fleet *fleet, vonk_message_kind kind, uint64_t number);
/* Appends a finished parcel's bytes, wrapped. `broadcasts` are those that it points into. */
vonk_status vonk_fleet_wrap(vonk_fleet *fleet, const vonk_wire_out *packed, const vonk_idmap *broadcasts,
                            vonk_wire_out *out, vonk_error *err);
/* An INLINE node of a running task's stage whose data was not sent, or NULL. */
const vonk_node *vonk_fleet_withheld(vonk_fleet *fleet, const vonk_launch *launch, int64_t node_id);

/* fleet_answers.c. Handles a report or a request from a serving member. If it fails, the member cannot be trusted. */
vonk_status vonk_fleet_hear(vonk_fleet *fleet, vonk_member *member, vonk_message *message, vonk_error *err);

/* fleet_remote.c. All but the first are for the service thread. */
vonk_status vonk_fleet_open_door(vonk_fleet *fleet, vonk_error *err);
/* Fits the terms to a member that is joining, and dismisses the one that it replaces. */
void vonk_fleet_take_means(vonk_fleet *fleet, vonk_member *member, const vonk_means *means, vonk_welcome *terms);
void vonk_fleet_tend_steps(vonk_fleet *fleet);
void vonk_fleet_bury_steps(vonk_fleet *fleet);

/* fleet_roster.c, on the service thread. */
void vonk_fleet_fill_seats(vonk_fleet *fleet);
void vonk_fleet_admit(vonk_fleet *fleet, vonk_message *message);
/* Tells the driver that it is lost, and kills it. `culprit` is the task at fault, or one of these. It may be freed. */
enum { VONK_ANY_TASK = -1, VONK_NO_TASK = -2 };
void vonk_fleet_dismiss(vonk_fleet *fleet, vonk_member *member, int64_t culprit, const char *reason);
/* Its process has ended. */
void vonk_fleet_bury(vonk_fleet *fleet, vonk_member *member);
/* Dismisses those that have been silent for too long, `elapsed_ms` after the last call. */
void vonk_fleet_check_pulses(vonk_fleet *fleet, int64_t elapsed_ms);
/* Tells every member to stop, or with `by_force` dismisses them all. */
void vonk_fleet_send_home(vonk_fleet *fleet, bool by_force);

#endif
