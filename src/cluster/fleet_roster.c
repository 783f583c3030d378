/* Executors coming and going: started, admitted, dismissed, replaced. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "cluster/crash.h"
#include "cluster/fleet.h"
#include "cluster/invitation.h"
#include "cluster/process.h"

enum {
    STARTS_FOR_EACH_SEAT = 3, /* that may fail in a row */
    STILLBORN_MS = 1000,      /* one that ends this soon after joining, with no task, has failed to start */
    QUEUE_SLOTS = 128,
    LEAST_START_MS = 30000,
    REFUSAL_LINGER_MS = 200,
};

static vonk_member *add_member(vonk_fleet *fleet, int32_t seat) {
    vonk_member *member = malloc(sizeof *member);
    if (!member) return NULL;
    *member = (vonk_member){.id = fleet->next_id++, .seat = seat, .pidfd = -1};
    pthread_mutex_lock(&fleet->lock);
    bool added = vonk_idmap_put(&fleet->members, (uint64_t)member->id, member);
    pthread_mutex_unlock(&fleet->lock);
    if (!added) free(member);
    return added ? member : NULL;
}

static void remove_member(vonk_fleet *fleet, vonk_member *member) {
    pthread_mutex_lock(&fleet->lock);
    vonk_idmap_remove(&fleet->members, (uint64_t)member->id);
    pthread_mutex_unlock(&fleet->lock);
    if (member->pidfd >= 0) {
        /* A child that the program has forked may hold it open too. */
        epoll_ctl(fleet->epoll_fd, EPOLL_CTL_DEL, member->pidfd, NULL);
        close(member->pidfd);
    }
    vonk_link_close(&member->link, member->seat < 0 ? REFUSAL_LINGER_MS : 0);
    vonk_idmap_free(&member->tasks);
    vonk_idmap_free(&member->stages);
    vonk_vec_free(&member->parts);
    free(member->address);
    free(member->host);
    free(member);
}

static void kill_process(vonk_fleet *fleet, const vonk_member *member) {
    vonk_launcher *launcher = fleet->options.launcher;
    if (launcher->kill)
        launcher->kill(launcher, member->pid);
    else if (member->pidfd >= 0)
        vonk_process_kill(member->pidfd);
    else
        kill(member->pid, SIGKILL);
}

static vonk_status spawn(vonk_fleet *fleet, vonk_member *member, vonk_error *err) {
    vonk_launcher *launcher = fleet->options.launcher;
    vonk_invitation invitation = {member->id, .driver = getpid()};
    (void)snprintf(invitation.address, sizeof invitation.address, "%s", vonk_net_address(fleet->net));
    if (launcher->spawn(launcher, vonk_invitation_print(&invitation).text, &member->pid, err)) return err->status;
    struct epoll_event event = {EPOLLIN, {.u64 = (uint64_t)member->id}};
    member->pidfd = vonk_process_watch(member->pid);
    if (member->pidfd >= 0 && !epoll_ctl(fleet->epoll_fd, EPOLL_CTL_ADD, member->pidfd, &event)) return VONK_OK;
    bool gone = member->pidfd < 0 && errno == ESRCH;
    vonk_error_describe_errno(err, "watching its process");
    if (!gone) kill_process(fleet, member);
    int status = launcher->reap(launcher, member->pid);
    if (gone) vonk_describe_exit(status, err);
    return err->status;
}

static bool is_anyone_starting(const vonk_fleet *fleet) {
    for (size_t i = 0; i < fleet->members.capacity; i++) {
        const vonk_member *member = fleet->members.slots[i].value;
        if (member && member->state == VONK_STARTING) return true;
    }
    return false;
}

void vonk_fleet_fill_seats(vonk_fleet *fleet) {
    if (!fleet->empty_seats.len || fleet->said_no_more) return;
    while (fleet->empty_seats.len && fleet->failed_starts < STARTS_FOR_EACH_SEAT * fleet->seats && !fleet->stopping) {
        vonk_member *member = add_member(fleet, fleet->empty_seats.at[fleet->empty_seats.len - 1]);
        if (member ? spawn(fleet, member, &fleet->last_failure) : vonk_error_nomem(&fleet->last_failure)) {
            fleet->failed_starts++;
            if (member) remove_member(fleet, member);
        } else {
            fleet->empty_seats.len--;
        }
    }
    if (!fleet->empty_seats.len || fleet->stopping || is_anyone_starting(fleet)) return;
    fleet->said_no_more = true;
    vonk_error_prefix(&fleet->last_failure, "%d executors in a row failed to start; the last", fleet->failed_starts);
    vonk_log(VONK_LOG_WARN, "%s", fleet->last_failure.message);
    fleet->backend.events.no_more_executors(fleet->backend.events.owner, fleet->last_failure.message);
}

static void send_stop(vonk_member *member, const char *reason) {
    vonk_wire_out message = vonk_message_begin(VONK_MSG_STOP, -1, 0);
    vonk_pass_text(&(vonk_wire){.out = &message}, &reason);
    vonk_message_send(&member->link, VONK_DRIVER_ID, &message);
}

static vonk_status welcome(vonk_fleet *fleet, vonk_member *member, const vonk_hello *hello, vonk_error *err) {
    if (vonk_link_open(&member->link, fleet->net, hello->inbox, err)) return err->status;
    if (strcmp(hello->build, fleet->build.text) != 0)
        return vonk_error_set(err, VONK_EINVAL, "it is build %.64s, and the driver is build %s", hello->build,
                              fleet->build.text);
    /* Each seat counts as a host, so that locality and speculation work on one machine as they do on many. */
    char seat[32];
    (void)snprintf(seat, sizeof seat, "localhost-%d", member->seat);
    if (!(member->address = strdup(hello->server)) || !(member->host = strdup(member->seat < 0 ? hello->host : seat)))
        return vonk_error_nomem(err);
    vonk_welcome terms = fleet->terms;
    terms.id = member->id;
    if (hello->means.agent) vonk_fleet_take_means(fleet, member, &hello->means, &terms);
    if (hello->one_slot) terms.slots = 1;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_WELCOME, -1, 0);
    vonk_pass_welcome(&(vonk_wire){.out = &message}, &terms);
    pthread_mutex_lock(&fleet->lock);
    member->state = VONK_SERVING;
    vonk_member_send(member, &message);
    pthread_mutex_unlock(&fleet->lock);
    member->messages = 1;
    member->silent_ms = 0;
    member->joined_ms = vonk_now_ms();
    vonk_event_executor added = {member->id, terms.slots * (int32_t)fleet->settings->task_cpus, .host = member->host,
                                 .queue_slots = QUEUE_SLOTS};
    return fleet->backend.events.executor_added(fleet->backend.events.owner, &added, err);
}

void vonk_fleet_admit(vonk_fleet *fleet, vonk_message *message) {
    vonk_hello hello = {0};
    vonk_pass_hello(&(vonk_wire){.in = &message->body}, &hello);
    int32_t id = message->head.sender;
    vonk_member *member = id == VONK_NO_ID_YET && !fleet->stopping ? add_member(fleet, -1)
                                                                   : vonk_idmap_get(&fleet->members, (uint64_t)id);
    vonk_error refusal;
    if (member && member->state == VONK_STARTING &&
        (vonk_body_check(&message->body, &refusal) || welcome(fleet, member, &hello, &refusal)))
        vonk_fleet_dismiss(fleet, member, VONK_NO_TASK, refusal.message);
}

/* The scheduler hears first: until then it may launch tasks there, which its loss ends. */
static void announce_loss(vonk_fleet *fleet, vonk_member *member, int64_t culprit, const char *reason) {
    if (!fleet->stopping) vonk_log(VONK_LOG_WARN, "executor %d was lost: %s", member->id, reason);
    vonk_event_executor lost = {member->id, .host = member->host, .crashed = culprit != VONK_NO_TASK,
                                .culprit = culprit >= 0 ? &culprit : NULL, .message = reason};
    fleet->backend.events.executor_lost(fleet->backend.events.owner, &lost);
    pthread_mutex_lock(&fleet->lock);
    if (!fleet->stopping) vonk_fleet_tell_all(fleet, VONK_MSG_PEER_LOST, (uint64_t)member->id);
    pthread_mutex_unlock(&fleet->lock);
}

static void retire(vonk_fleet *fleet, vonk_member *member, int64_t culprit, const char *reason) {
    pthread_mutex_lock(&fleet->lock);
    vonk_member_state was = member->state;
    bool stillborn = was == VONK_STARTING || (!member->given_work && vonk_now_ms() - member->joined_ms < STILLBORN_MS);
    bool busy = member->tasks.count;
    member->state = VONK_DISMISSED;
    pthread_mutex_unlock(&fleet->lock);
    if (was == VONK_DISMISSED) return;
    if (was == VONK_SERVING && (busy || !fleet->stopping)) announce_loss(fleet, member, culprit, reason);
    if (member->seat < 0) return;
    /* There is room for every seat. */
    fleet->empty_seats.at[fleet->empty_seats.len++] = member->seat;
    fleet->failed_starts += stillborn;
    if (stillborn) vonk_error_set(&fleet->last_failure, VONK_ETASK, "%s", reason);
}

void vonk_fleet_dismiss(vonk_fleet *fleet, vonk_member *member, int64_t culprit, const char *reason) {
    if (member->pidfd >= 0) kill_process(fleet, member);
    retire(fleet, member, culprit, reason);
    if (member->pidfd >= 0) return;
    send_stop(member, fleet->stopping ? NULL : reason);
    remove_member(fleet, member);
}

void vonk_fleet_bury(vonk_fleet *fleet, vonk_member *member) {
    vonk_error end;
    vonk_describe_exit(fleet->options.launcher->reap(fleet->options.launcher, member->pid), &end);
    retire(fleet, member, fleet->stopping ? VONK_NO_TASK : VONK_ANY_TASK, end.message);
    remove_member(fleet, member);
}

/* Calls `visit`, which may remove the member, on each that is not dismissed. */
static void each_member(vonk_fleet *fleet, void (*visit)(vonk_fleet *fleet, vonk_member *member)) {
    for (size_t i = 0; i < fleet->members.capacity;) {
        size_t count = fleet->members.count;
        vonk_member *member = fleet->members.slots[i].value;
        if (member && member->state != VONK_DISMISSED) visit(fleet, member);
        i += fleet->members.count == count; /* else another may have moved here */
    }
}

static void check_pulse(vonk_fleet *fleet, vonk_member *member) {
    int64_t limit_ms = fleet->terms.timeout_ms;
    if (member->state == VONK_STARTING && limit_ms < LEAST_START_MS) limit_ms = LEAST_START_MS;
    pthread_mutex_lock(&fleet->lock);
    if (fleet->door) {
        vonk_wire_out heartbeat = vonk_message_begin(VONK_MSG_HEARTBEAT, -1, 0);
        vonk_member_send(member, &heartbeat);
    }
    bool unreachable = member->unreachable;
    pthread_mutex_unlock(&fleet->lock);
    if (member->silent_ms < limit_ms && !unreachable) return;
    vonk_error why;
    if (unreachable) {
        vonk_error_set(&why, VONK_EIO, "a message to it could not be sent");
    } else if (member->state == VONK_STARTING) {
        vonk_error_set(&why, VONK_EIO, "it did not join in %" PRId64 " ms; call vonk_start first in main", limit_ms);
        fleet->failed_starts += STARTS_FOR_EACH_SEAT - 1; /* waiting as long again would look like a hang */
    } else {
        vonk_error_set(&why, VONK_EIO, "it was silent for %" PRId64 " ms (spark.network.timeout)", limit_ms);
    }
    if (fleet->slurm) vonk_slurm_kill(fleet->slurm, member->means.agent);
    vonk_fleet_dismiss(fleet, member, VONK_ANY_TASK, why.message);
}

void vonk_fleet_check_pulses(vonk_fleet *fleet, int64_t elapsed_ms) {
    for (size_t i = 0; i < fleet->members.capacity; i++) {
        vonk_member *member = fleet->members.slots[i].value;
        if (member) member->silent_ms += elapsed_ms;
    }
    each_member(fleet, check_pulse);
}

static void dismiss_at_end(vonk_fleet *fleet, vonk_member *member) {
    vonk_fleet_dismiss(fleet, member, VONK_NO_TASK, "the context stopped");
}

static void ask_to_stop(vonk_fleet *fleet, vonk_member *member) {
    if (member->state == VONK_STARTING || member->pidfd < 0) {
        dismiss_at_end(fleet, member);
        return;
    }
    pthread_mutex_lock(&fleet->lock);
    send_stop(member, NULL);
    pthread_mutex_unlock(&fleet->lock);
}

void vonk_fleet_send_home(vonk_fleet *fleet, bool by_force) {
    each_member(fleet, by_force ? dismiss_at_end : ask_to_stop);
}
