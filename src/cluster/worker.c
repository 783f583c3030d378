/* An executor process from joining to stopping. Its tasks run in the backend of local[N], which reports to us. */
#include "cluster/worker.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "cluster/crash.h"
#include "cluster/invitation.h"
#include "cluster/process.h"
#include "graph/wire.h"

enum { MESSAGES_AT_ONCE = 64, LAST_WORDS_MS = 2000, REMOTE_LAST_WORDS_MS = 200, WELCOME_MS = 60000 };

/* Never freed: the process ends with it. */
static vonk_worker the_worker = {.driver_fd = -1,
                                 .agent_fd = -1,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .sending = PTHREAD_MUTEX_INITIALIZER,
                                 .serving = PTHREAD_MUTEX_INITIALIZER,
                                 .unpacking = PTHREAD_MUTEX_INITIALIZER};
static int crash_fd = -1;

/* A driver on this host answers by killing it. */
static _Noreturn void give_up(vonk_worker *worker, int64_t task_id, const vonk_error *cause) {
    const char *text = cause->message;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_LAST_WORDS, task_id, 0);
    vonk_pass_text(&(vonk_wire){.out = &message}, &text);
    if (vonk_tell_driver(worker, &message))
        vonk_await_readable(worker->driver_fd, worker->agent_fd < 0 ? LAST_WORDS_MS : REMOTE_LAST_WORDS_MS);
    _exit(EXIT_FAILURE);
}

static vonk_status on_stop(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    const char *reason = NULL;
    vonk_pass_text(&(vonk_wire){.in = &message->body}, &reason);
    worker->stopping = true;
    if (!reason) vonk_ticket_send_news(worker->agent_fd, VONK_NEWS_APPLICATION_ENDED);
    return reason ? vonk_error_set(err, VONK_EINVAL, "the driver turned it away: %s", reason) : VONK_OK;
}

static vonk_status on_heartbeat(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    (void)worker;
    return vonk_body_check(&message->body, err);
}

static vonk_status on_welcome(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    vonk_welcome terms = {0};
    vonk_pass_welcome(&(vonk_wire){.in = &message->body}, &terms);
    if (vonk_body_check(&message->body, err)) return err->status;
    worker->terms = terms;
    worker->terms.spill_dir = NULL;
    if (worker->agent_fd >= 0) terms.spill_dir = worker->ticket.spill_dir;
    vonk_ticket_send_news(worker->agent_fd, VONK_NEWS_JOINED);
    vonk_log_set_level(terms.log_level);
    vonk_host *host = &worker->host;
    *host = (vonk_host){
        .memory = vonk_memory_create(&(vonk_memory_config){terms.budget_bytes, terms.spill_dir, terms.huge_pages}),
        .working_bytes = terms.working_bytes,
        .checksums = true,
        .read_shuffle = vonk_worker_read_shuffle,
        .fetch_cached = vonk_worker_fetch_cached,
        .fetch_inline = vonk_worker_fetch_inline,
        .find_accumulator = vonk_worker_find_accumulator,
        .accumulators = worker};
    struct rlimit stack = {0};
    getrlimit(RLIMIT_STACK, &stack);
    vonk_threads_config threads = {terms.slots, 1, .on_thread_start = vonk_crash_prepare_thread,
                                   .prepare = vonk_worker_prepare, .times_tasks = true};
    if (worker->config.on_this_thread)
        threads.callers_stack_bytes = vonk_min(stack.rlim_cur / 4 * 3, VONK_TASK_STACK_BYTES);
    vonk_backend_events events = {worker, .task_ended = vonk_worker_report};
    bool made = host->memory && (host->store = vonk_store_create(host->memory)) &&
                (worker->schemas = vonk_schemas_create()) &&
                (worker->slots = vonk_threads_create(&threads, host, &events));
    if (!made) return vonk_error_nomem(err);
    worker->server.key = worker->agent_fd < 0 ? NULL : &worker->terms.block_key;
    /* Longer than the driver takes to find a frozen peer. */
    worker->server.patience.silence_ms = 2 * terms.timeout_ms;
    worker->server.answer = vonk_worker_answer_fetch;
    worker->server.owner = worker;
    return vonk_server_start(&worker->server, err);
}

static vonk_status handle(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    static vonk_worker_handler *const handlers[VONK_MSG_KINDS] = {
        [VONK_MSG_STOP] = on_stop,
        [VONK_MSG_HEARTBEAT] = on_heartbeat,
        [VONK_MSG_PART] = on_heartbeat,
        [VONK_MSG_FORGET_SHARED] = vonk_on_forget_shared,
        [VONK_MSG_STAGE] = vonk_on_stage,
        [VONK_MSG_PLACES] = vonk_on_places,
        [VONK_MSG_FORGET_STAGE] = vonk_on_forget_stage,
        [VONK_MSG_LAUNCH] = vonk_on_launch,
        [VONK_MSG_KILL] = vonk_on_kill,
        [VONK_MSG_DROP] = vonk_on_drop,
        [VONK_MSG_LOCATIONS] = vonk_on_locations,
        [VONK_MSG_PEER_LOST] = vonk_on_peer_lost,
        [VONK_MSG_REPLY] = vonk_on_reply,
    };
    const vonk_message_head *head = &message->head;
    if (vonk_message_open(vonk_packet_bytes(&message->packet), &message->head, &message->body, err)) return err->status;
    worker->driver_silent_ms = 0;
    if (head->sequence != worker->driver_messages++)
        return vonk_error_set(err, VONK_ECORRUPT, "a message from the driver went missing");
    if (vonk_message_assemble(&worker->parts, message, err)) return err->status;
    vonk_worker_handler *handler = worker->slots || head->kind == VONK_MSG_STOP ? handlers[head->kind]
                                   : head->kind == VONK_MSG_WELCOME             ? on_welcome
                                                                                : NULL;
    if (!handler) return vonk_error_set(err, VONK_ECORRUPT, "a message of kind %d came out of turn", head->kind);
    return handler(worker, message, err);
}

/* Waits, and handles up to `most` messages. */
static vonk_status take_turn(vonk_worker *worker, int64_t timeout_ms, int most, vonk_error *err) {
    unsigned ready = vonk_net_wait(worker->net, (int[]){crash_fd, worker->driver_fd}, 2, timeout_ms);
    if (ready & 2) _exit(EXIT_FAILURE);
    if (ready & 1) give_up(worker, vonk_crash_describe(err), err);
    vonk_status status = VONK_OK;
    for (vonk_message message;
         !status && !worker->stopping && most-- && vonk_net_receive(worker->net, &message.packet);) {
        status = handle(worker, &message, err);
        vonk_packet_free(&message.packet);
    }
    return status;
}

/* Counted in beats, as the driver does. */
static void quit_if_driver_is_silent(vonk_worker *worker) {
    worker->driver_silent_ms += worker->terms.heartbeat_ms;
    if (worker->driver_silent_ms <= worker->terms.timeout_ms) return;
    vonk_log(VONK_LOG_WARN, "executor %d quits: the driver was silent for %" PRId64 " ms (spark.network.timeout)",
             worker->terms.id, worker->terms.timeout_ms);
    _exit(EXIT_FAILURE);
}

static void *serve(void *argument) {
    vonk_worker *worker = argument;
    vonk_error error;
    for (int64_t beat_ms = vonk_now_ms() + worker->terms.heartbeat_ms; !worker->stopping;) {
        int64_t now_ms = vonk_now_ms();
        if (now_ms >= beat_ms) {
            vonk_wire_out heartbeat = vonk_message_begin(VONK_MSG_HEARTBEAT, -1, 0);
            if (worker->agent_fd >= 0) quit_if_driver_is_silent(worker);
            if (!heartbeat.failed && !vonk_tell_driver(worker, &heartbeat)) _exit(EXIT_FAILURE);
            beat_ms = now_ms + worker->terms.heartbeat_ms;
        }
        int64_t due_ms = vonk_worker_give_back(worker, now_ms);
        if (take_turn(worker, (due_ms < beat_ms ? due_ms : beat_ms) - now_ms, MESSAGES_AT_ONCE, &error))
            give_up(worker, -1, &error);
    }
    worker->slots->class->stop(worker->slots);
    return NULL;
}

static void ignore_signal(int number) { (void)number; }

static vonk_status take_over_process(vonk_worker *worker, pid_t driver, vonk_error *err) {
    /* Ctrl-C is for the driver to handle. Unlike SIG_IGN, a handler is not passed on to programs that tasks run. */
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
    prctl(PR_SET_NAME, "vonk-executor");
    /* The first works even on a stopped process. The second also sees a driver that died just before. */
    if (driver) prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (driver && (worker->driver_fd = vonk_process_watch(driver)) < 0)
        return vonk_error_errno(err, "finding the driver");
    /* Or malloc would give the pages of each message back to the kernel, and fault them in again for the next. */
    mallopt(M_MMAP_THRESHOLD, 4 * VONK_MIB);
    mallopt(M_TRIM_THRESHOLD, 8 * VONK_MIB);
    /* Whole lines, so that those of several executors do not mix. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    return (crash_fd = vonk_crash_watch(err)) < 0 ? err->status : VONK_OK;
}

static vonk_status read_invitation(vonk_worker *worker, vonk_invitation *invitation, vonk_error *err) {
    if (strcmp(worker->config.invitation, VONK_INVITED_BY_TICKET) != 0)
        return vonk_invitation_parse(worker->config.invitation, invitation, err);
    vonk_ticket *ticket = &worker->ticket;
    if ((worker->agent_fd = vonk_ticket_take(ticket, err)) < 0) return err->status;
    *invitation = (vonk_invitation){VONK_NO_ID_YET, .driver = ticket->parent};
    memcpy(invitation->address, ticket->driver, sizeof invitation->address);
    return VONK_OK;
}

static vonk_status join(vonk_worker *worker, vonk_error *err) {
    vonk_invitation invitation = {0};
    if (read_invitation(worker, &invitation, err) || take_over_process(worker, invitation.driver, err))
        return err->status;
    const vonk_ticket *ticket = worker->agent_fd < 0 ? NULL : &worker->ticket;
    if (!(worker->net = ticket ? vonk_net_open_tcp(&ticket->tcp, err) : vonk_net_open(err)) ||
        vonk_link_open(&worker->driver, worker->net, invitation.address, err) ||
        vonk_server_open(&worker->server, ticket ? ticket->tcp.bind_host : NULL, ticket ? ticket->tcp.host : NULL, err))
        return err->status;
    if (ticket) vonk_tls_preload(); /* while it waits for the welcome */
    worker->terms.id = invitation.id;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    vonk_build_id build = vonk_engine_build_id();
    vonk_wire_out hello = vonk_message_begin(VONK_MSG_HELLO, -1, 0);
    vonk_pass_hello(&(vonk_wire){.out = &hello},
                    &(vonk_hello){build.text, vonk_net_address(worker->net), worker->server.address.text,
                                  ticket ? ticket->host : host, worker->config.on_this_thread, worker->ticket.means});
    if (!vonk_tell_driver(worker, &hello)) return vonk_error_set(err, VONK_EIO, "the driver cannot be reached");
    /* A driver on this host may be stopped for as long as it likes. */
    int64_t wait_ms = ticket ? ticket->wait_ms : WELCOME_MS;
    for (int64_t deadline_ms = vonk_now_ms() + wait_ms; !worker->slots && !worker->stopping;) {
        if (take_turn(worker, wait_ms, 1, err)) return err->status;
        if (!worker->slots && (ticket || !invitation.driver) && vonk_now_ms() >= deadline_ms)
            return vonk_error_set(err, VONK_EIO, "no driver answered at %s", invitation.address);
    }
    return VONK_OK;
}

int vonk_executor_main(const vonk_executor_config *config) {
    vonk_worker *worker = &the_worker;
    worker->config = *config;
    vonk_error error;
    pthread_t service = 0;
    if (join(worker, &error) ||
        (worker->slots && config->on_this_thread && vonk_thread_start(&service, 0, serve, worker, &error))) {
        vonk_log(VONK_LOG_ERROR, "an executor could not start: %s", error.message);
        return EXIT_FAILURE;
    }
    if (worker->slots && config->on_this_thread) {
        vonk_threads_work(worker->slots);
        pthread_join(service, NULL);
    } else if (worker->slots) {
        serve(worker);
    }
    return EXIT_SUCCESS;
}

vonk_status vonk_executor_preload(vonk_error *err) { return vonk_zmq_load(err); }
