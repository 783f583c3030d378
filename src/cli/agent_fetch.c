/* Reaching the driver, and fetching its offer and its program. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "cli/agent.h"
#include "cluster/message.h"
#include "cluster/process.h"

enum { KNOCK_AGAIN_MS = 10000, ROUTE_AGAIN_MS = 500 };

typedef struct {
    vonk_agent *agent;
    const char *driver; /* HOST:PORT */
    vonk_net *net;
    vonk_link link;
    uint32_t call;
} caller;

static vonk_status told_to_stop(vonk_error *err) { return vonk_error_set(err, VONK_ECANCELLED, "told to stop"); }

/* This host's address on the way to the driver. Connecting a datagram socket sends nothing. */
static vonk_status find_own_address(const char *driver, vonk_tcp *tcp, vonk_error *err) {
    vonk_endpoint end;
    if (vonk_resolve(driver, &end, err)) return err->status;
    int fd = socket(end.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool found = fd >= 0 && !connect(fd, &end.any, end.len) && !getsockname(fd, &end.any, &end.len);
    vonk_status status = found ? VONK_OK : vonk_error_errno(err, "finding a route to %s", driver);
    if (fd >= 0) close(fd);
    vonk_endpoint_print(&end, tcp->host);
    memcpy(tcp->bind_host, tcp->host, sizeof tcp->host);
    return status;
}

/* A pod may start before its driver has a name. */
static vonk_status open_line(caller *self, vonk_error *err) {
    vonk_agent *agent = self->agent;
    int64_t deadline_ms = vonk_now_ms() + agent->ticket.wait_ms;
    while (!agent->has_own_host && find_own_address(agent->ticket.driver, &agent->ticket.tcp, err)) {
        if (vonk_now_ms() >= deadline_ms) return err->status;
        if (vonk_await_readable(agent->signal_fd, ROUTE_AGAIN_MS)) return told_to_stop(err);
    }
    if (!(self->net = vonk_net_open_tcp(&agent->ticket.tcp, err))) return err->status;
    return vonk_link_open_watched(&self->link, self->net, agent->ticket.driver, err);
}

static void knock(caller *self, uint64_t offset) {
    vonk_wire_out request = vonk_message_begin(VONK_MSG_KNOCK, -1, self->call);
    vonk_pass_knock(&(vonk_wire){.out = &request}, &(vonk_knock){vonk_net_address(self->net), offset});
    vonk_message_send(&self->link, VONK_NO_ID_YET, &request);
}

/* Leaves the body after the reply's status. Free the packet whatever the outcome. */
static vonk_status ask(caller *self, uint64_t offset, vonk_message *reply, vonk_error *err) {
    const vonk_agent *agent = self->agent;
    vonk_packet_init(&reply->packet);
    self->call++;
    for (int64_t now_ms = vonk_now_ms(), deadline_ms = now_ms + agent->ticket.wait_ms, again_ms = now_ms;
         now_ms < deadline_ms; now_ms = vonk_now_ms()) {
        if (now_ms >= again_ms) {
            knock(self, offset);
            again_ms = now_ms + KNOCK_AGAIN_MS;
        }
        unsigned ready = vonk_net_wait(self->net, (int[]){agent->signal_fd, agent->lifeline}, 2,
                                       (again_ms < deadline_ms ? again_ms : deadline_ms) - now_ms);
        if (ready & VONK_HANDSHAKE_FAILED)
            return vonk_error_set(err, VONK_EINVAL, "%s refused the key: is it this application's?", self->driver);
        if (ready) return told_to_stop(err);
        vonk_packet_free(&reply->packet);
        if (!vonk_net_receive(self->net, &reply->packet)) continue;
        if (vonk_message_open(vonk_packet_bytes(&reply->packet), &reply->head, &reply->body, err)) return err->status;
        if (reply->head.call == self->call) return vonk_reply_open(&reply->body, err);
    }
    return vonk_error_set(err, VONK_EIO, "no driver answered at %s in %" PRId64 " ms; it must also reach %s",
                          self->driver, agent->ticket.wait_ms, vonk_net_address(self->net));
}

static vonk_status keep_offer(vonk_agent *agent, vonk_str bytes, vonk_error *err) {
    if (!(agent->offer_bytes = malloc(bytes.len + 1))) return vonk_error_nomem(err);
    vonk_wire_in in = {.rest = {memcpy(agent->offer_bytes, bytes.at, bytes.len), bytes.len}};
    vonk_offer *offer = &agent->offer;
    vonk_pass_offer(&(vonk_wire){.in = &in}, offer);
    if (offer->version && strcmp(offer->version, vonk_version_text) != 0)
        return vonk_error_set(err, VONK_EINVAL, "the driver is vonk %.40s, and this is vonk %s", offer->version,
                              vonk_version_text);
    /* On the driver's own host its name may stand for a loopback address, which is of no use to other executors. */
    vonk_tcp *tcp = &agent->ticket.tcp;
    bool is_loopback = !strncmp(tcp->host, "127.", strlen("127.")) || !strcmp(tcp->host, "::1");
    if (offer->public_host && !agent->has_own_host && is_loopback) {
        (void)snprintf(tcp->host, sizeof tcp->host, "%s", offer->public_host);
        strcpy(tcp->bind_host, VONK_EVERY_INTERFACE); /* NOLINT(*.strcpy): a short constant */
    }
    return vonk_body_check(&in, err);
}

static vonk_status download(caller *self, int fd, vonk_error *err) {
    vonk_status status = VONK_OK;
    for (uint64_t done = 0; !status && done < self->agent->offer.program.bytes;) {
        vonk_message reply;
        if (!(status = ask(self, done, &reply, err))) {
            vonk_pass_offer(&(vonk_wire){.in = &reply.body}, &(vonk_offer){0});
            vonk_str part = reply.body.rest;
            reply.body.failed |= !part.len;
            if (!(status = vonk_body_check(&reply.body, err)) && vonk_write_at(fd, part.at, part.len, done))
                status = vonk_error_errno(err, "writing the program to %s", self->agent->ticket.folder);
            done += part.len;
        }
        vonk_packet_free(&reply.packet);
    }
    return status;
}

/* On a shared file system it is here already. The descriptor keeps it, should it be built again meanwhile. */
static bool find_program(vonk_agent *agent) {
    const char *path = agent->offer.program_path;
    int fd = path && !access(path, X_OK) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    vonk_file_identity found;
    if (fd >= 0 && vonk_identify_file(fd, &found) && !memcmp(&found, &agent->offer.program, sizeof found))
        agent->program_fd = fd;
    else if (fd >= 0)
        close(fd);
    return agent->program_fd >= 0;
}

/* One agent fetches it while the others wait for the lock. It gets its name when it is whole. */
static vonk_status fetch_program(caller *self, vonk_error *err) {
    vonk_agent *agent = self->agent;
    int folder = agent->folder_fd, lock = openat(folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock < 0 || flock(lock, LOCK_EX)) return vonk_error_errno(err, "locking %s", agent->ticket.folder);
    vonk_status status = VONK_OK;
    if (faccessat(folder, "program", F_OK, 0)) {
        int fd = openat(folder, "part", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRWXU);
        if (fd >= 0) status = download(self, fd, err);
        if (fd < 0 || close(fd) || (!status && renameat(folder, "part", folder, "program")))
            status = vonk_error_errno(err, "writing the program to %s", agent->ticket.folder);
    }
    if (!status && (agent->program_fd = openat(folder, "program", O_RDONLY | O_CLOEXEC)) < 0)
        status = vonk_error_errno(err, "opening the program in %s", agent->ticket.folder);
    close(lock);
    return status;
}

vonk_status vonk_agent_fetch(vonk_agent *agent, vonk_error *err) {
    caller self = {agent, .driver = agent->ticket.driver + strlen(VONK_TCP_SCHEME)};
    vonk_status status = open_line(&self, err);
    if (!status) {
        vonk_message reply;
        if (!(status = ask(&self, VONK_OFFER_ONLY, &reply, err))) status = keep_offer(agent, reply.body.rest, err);
        vonk_packet_free(&reply.packet);
    }
    if (!status) status = vonk_agent_enter_folder(agent, err);
    if (!status && !agent->offer.python && !find_program(agent)) status = fetch_program(&self, err);
    /* That leaves one thread, which can fork. */
    vonk_link_close(&self.link, 0);
    vonk_net_close(self.net);
    return status;
}
