/* The backend of executor processes: its life, and its service thread. */
#include "cluster/fleet.h"

#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "cluster/process.h"

enum { TURN_MS = 5, GRACE_MS = 500 };
#define WAKE_UP UINT64_MAX

static vonk_status hear_member(vonk_fleet *fleet, vonk_member *member, vonk_message *message, vonk_error *err) {
    const vonk_message_head *head = &message->head;
    if (head->sequence != member->messages++)
        return vonk_error_set(err, VONK_ECORRUPT, "a message from it was damaged or went missing");
    if (vonk_message_assemble(&member->parts, message, err)) return err->status;
    if (head->kind == VONK_MSG_HEARTBEAT || head->kind == VONK_MSG_PART) return VONK_OK;
    if (head->kind != VONK_MSG_LAST_WORDS) return vonk_fleet_hear(fleet, member, message, err);
    const char *words = NULL;
    vonk_pass_text(&(vonk_wire){.in = &message->body}, &words);
    vonk_fleet_dismiss(fleet, member, head->task_id < 0 ? VONK_ANY_TASK : head->task_id, words ? words : "it quit");
    return VONK_OK;
}

static void hear(vonk_fleet *fleet, vonk_message *message) {
    const vonk_message_head *head = &message->head;
    vonk_error error;
    if (vonk_message_open(vonk_packet_bytes(&message->packet), &message->head, &message->body, &error)) {
        /* Its sender's next message shows the gap. */
        vonk_log(VONK_LOG_WARN, "the driver dropped a message: %s", error.message);
        return;
    }
    if (head->kind == VONK_MSG_HELLO) {
        vonk_fleet_admit(fleet, message);
        return;
    }
    if (head->kind == VONK_MSG_KNOCK && fleet->door) {
        vonk_door_answer(fleet->door, fleet->net, message);
        return;
    }
    vonk_member *member = vonk_idmap_get(&fleet->members, (uint64_t)head->sender);
    if (!member || member->state != VONK_SERVING) return;
    member->silent_ms = 0;
    if (hear_member(fleet, member, message, &error)) vonk_fleet_dismiss(fleet, member, VONK_ANY_TASK, error.message);
}

static void bury_the_dead(vonk_fleet *fleet) {
    struct epoll_event events[16];
    eventfd_t count = 0;
    for (int i = 0, ready = epoll_wait(fleet->epoll_fd, events, VONK_LENGTH(events), 0); i < ready; i++) {
        if (events[i].data.u64 == WAKE_UP)
            eventfd_read(fleet->wake_fd, &count);
        else
            vonk_fleet_bury(fleet, vonk_idmap_get(&fleet->members, events[i].data.u64));
    }
}

static void take_turn(vonk_fleet *fleet, int64_t timeout_ms) {
    int steps_fd = fleet->slurm ? vonk_slurm_fd(fleet->slurm) : -1;
    unsigned stirred = vonk_net_wait(fleet->net, (int[]){fleet->epoll_fd, steps_fd}, 2, timeout_ms);
    vonk_message message;
    /* By the clock, since one reply may be huge, and heartbeats wait. */
    for (int64_t end_ms = vonk_now_ms() + TURN_MS; vonk_net_receive(fleet->net, &message.packet);) {
        hear(fleet, &message);
        vonk_packet_free(&message.packet);
        if (vonk_now_ms() >= end_ms) break;
    }
    if (stirred & 1) bury_the_dead(fleet);
    if (stirred & 2) vonk_fleet_bury_steps(fleet);
}

/* Dismisses the executors of tasks that have ignored a kill for too long. Returns the next deadline. */
static int64_t end_stuck_tasks(vonk_fleet *fleet, int64_t now_ms) {
    for (;;) {
        pthread_mutex_lock(&fleet->lock);
        vonk_ultimatum first =
            fleet->ultimatums.len ? fleet->ultimatums.at[0] : (vonk_ultimatum){0, VONK_NO_DEADLINE, 0};
        vonk_member *member = vonk_idmap_get(&fleet->members, (uint64_t)first.executor);
        bool stuck = member && member->state == VONK_SERVING && vonk_idmap_get(&member->tasks, (uint64_t)first.task_id);
        if (first.deadline_ms <= now_ms)
            memmove(fleet->ultimatums.at, fleet->ultimatums.at + 1, --fleet->ultimatums.len * sizeof first);
        pthread_mutex_unlock(&fleet->lock);
        if (first.deadline_ms > now_ms) return first.deadline_ms;
        if (stuck)
            vonk_fleet_dismiss(fleet, member, VONK_NO_TASK, "a killed task ran on past spark.python.task.killTimeout");
    }
}

static void wind_down(vonk_fleet *fleet) {
    vonk_fleet_send_home(fleet, false);
    for (int64_t deadline_ms = vonk_now_ms() + GRACE_MS; fleet->members.count && vonk_now_ms() < deadline_ms;)
        take_turn(fleet, deadline_ms - vonk_now_ms());
    vonk_fleet_send_home(fleet, true);
    while (fleet->members.count) take_turn(fleet, GRACE_MS);
}

static void *serve(void *argument) {
    vonk_fleet *fleet = argument;
    int64_t beat_ms = fleet->terms.heartbeat_ms;
    for (int64_t checked_ms = vonk_now_ms(); !fleet->stopping;) {
        int64_t now_ms = vonk_now_ms();
        if (now_ms - checked_ms >= beat_ms) {
            /* One beat, however long it was: if this thread stood still, their messages may be waiting. */
            vonk_fleet_check_pulses(fleet, beat_ms);
            checked_ms = now_ms;
        }
        int64_t due_ms = fleet->options.ends_stuck_tasks ? end_stuck_tasks(fleet, now_ms) : VONK_NO_DEADLINE;
        vonk_fleet_fill_seats(fleet);
        if (fleet->slurm) vonk_fleet_tend_steps(fleet);
        take_turn(fleet, (due_ms < checked_ms + beat_ms ? due_ms : checked_ms + beat_ms) - now_ms);
    }
    wind_down(fleet);
    return NULL;
}

static vonk_status start(vonk_backend *backend, vonk_error *err) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    if (vonk_master_is_remote(&fleet->settings->master) ? vonk_fleet_open_door(fleet, err)
                                                        : !(fleet->net = vonk_net_open(err)))
        return err->status;
    if ((fleet->wake_fd = eventfd(0, EFD_CLOEXEC)) < 0 || (fleet->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        epoll_ctl(fleet->epoll_fd, EPOLL_CTL_ADD, fleet->wake_fd, &(struct epoll_event){EPOLLIN, {.u64 = WAKE_UP}}))
        return vonk_error_errno(err, "preparing to watch executors");
    fleet->started = !vonk_thread_start(&fleet->thread, 0, serve, fleet, err);
    return fleet->started ? VONK_OK : err->status;
}

static void stop(vonk_backend *backend) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    if (!fleet->started) return;
    fleet->stopping = true;
    eventfd_write(fleet->wake_fd, 1);
    pthread_join(fleet->thread, NULL);
}

static void destroy(vonk_backend *backend) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    vonk_net_close(fleet->net);
    vonk_slurm_destroy(fleet->slurm);
    vonk_door_destroy(fleet->door);
    if (fleet->wake_fd >= 0) close(fleet->wake_fd);
    if (fleet->epoll_fd >= 0) close(fleet->epoll_fd);
    vonk_fleet_free_stages(fleet);
    vonk_idmap_free(&fleet->members);
    vonk_idmap_free(&fleet->broadcasts);
    vonk_vec_free(&fleet->empty_seats);
    vonk_vec_free(&fleet->ultimatums);
    vonk_self_launcher_destroy(fleet->own_launcher);
    free((void *)fleet->terms.spill_dir);
    free(fleet);
}

size_t vonk_fleet_driver_bytes(const vonk_settings *settings) { return (size_t)settings->memory_bytes / 8; }

static void set_terms(vonk_fleet *fleet, const vonk_settings *settings) {
    const vonk_master *master = &settings->master;
    bool local = master->kind == VONK_MASTER_LOCAL;
    size_t slots = (size_t)(master->cores / settings->task_cpus), working_bytes = fleet->host.working_bytes;
    fleet->seats = (int32_t)(local ? (int64_t)slots : master->executors);
    size_t share = ((size_t)settings->memory_bytes - vonk_fleet_driver_bytes(settings)) / (size_t)fleet->seats;
    if (!local) share = vonk_min(share, (size_t)master->executor_bytes);
    if (vonk_master_is_remote(master)) fleet->seats = 0; /* they come by themselves, and bring their own memory */
    int64_t timeout_ms = settings->network_timeout_ms;
    char *spill_dir = realpath(settings->local_dir, NULL);
    fleet->terms = (vonk_welcome){
        .slots = local ? 1 : (int32_t)vonk_min(slots, vonk_affordable_tasks(share, working_bytes)),
        .log_level = (int32_t)settings->log_level,
        .budget_bytes = share,
        .working_bytes = working_bytes,
        .heartbeat_ms = (int64_t)vonk_clamp((size_t)timeout_ms / 4, 1, (size_t)settings->heartbeat_ms),
        .timeout_ms = timeout_ms,
        .spill_dir = spill_dir ? spill_dir : strdup(settings->local_dir),
        .huge_pages = settings->huge_pages && share >= VONK_LEAST_BYTES_FOR_HUGE_PAGES,
        .fetch_retries = fleet->seats ? 0 : settings->fetch_retries, /* a local socket does not heal */
        .fetch_retry_wait_ms = settings->fetch_retry_wait_ms,
    };
}

vonk_backend *vonk_fleet_create(const vonk_settings *settings, const vonk_executor_options *options,
                                const vonk_host *host, vonk_schemas *schemas, const vonk_backend_events *events,
                                vonk_error *err) {
    static const vonk_backend_class class = {
        start, vonk_fleet_launch, vonk_fleet_kill,           vonk_fleet_drop,
        stop,  destroy,           vonk_fleet_forget_attempt, vonk_fleet_forget_broadcast};
    vonk_fleet *fleet = malloc(sizeof *fleet);
    if (!fleet) {
        vonk_error_nomem(err);
        return NULL;
    }
    *fleet = (vonk_fleet){.backend = {&class, *events},
                          .options = *options,
                          .host = *host,
                          .schemas = schemas,
                          .settings = settings,
                          .build = vonk_engine_build_id(),
                          .wake_fd = -1,
                          .epoll_fd = -1,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    set_terms(fleet, settings);
    if (!fleet->terms.spill_dir || !vonk_vec_reserve(&fleet->empty_seats, (size_t)fleet->seats)) {
        vonk_error_nomem(err);
    } else if (options->launcher || !fleet->seats ||
               (fleet->options.launcher = fleet->own_launcher = vonk_self_launcher_create(&settings->given, err))) {
        for (int32_t seat = fleet->seats; seat--;) fleet->empty_seats.at[fleet->empty_seats.len++] = seat;
        return &fleet->backend;
    }
    destroy(&fleet->backend);
    return NULL;
}
