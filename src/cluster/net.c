/* A local inbox has no permissions, so it asks the kernel who is connecting, and admits only its own user. Nothing is
 * ever read from a link. curve.c guards those on TCP. */
#include "cluster/net.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"

enum { MOST_SOCKETS = 8192 };
/* ZeroMQ buffers a frame before it knows who sent it. Ours are parts of messages, or an offer with a part of a program.
 */
#define MOST_FRAME_BYTES (16 * VONK_MIB)

struct vonk_net {
    void *context, *inbox, *handshakes;
    vonk_curve curve;
    vonk_address address;
};

/* No high-water marks, since the protocol bounds what is in flight. */
static bool make_inbox(vonk_net *net) {
    return (net->context = vonk_zmq.ctx_new()) && !vonk_zmq.ctx_set(net->context, ZMQ_MAX_SOCKETS, MOST_SOCKETS) &&
           (net->inbox = vonk_zmq.socket(net->context, ZMQ_PULL)) && vonk_zmq_set(net->inbox, ZMQ_LINGER, 0) &&
           vonk_zmq_set(net->inbox, ZMQ_RCVHWM, 0) && vonk_zmq_set(net->inbox, ZMQ_BACKLOG, MOST_SOCKETS);
}

static bool bind_locally(vonk_net *net) {
    uid_t user = geteuid();
    return make_inbox(net) && !vonk_zmq.setsockopt(net->inbox, ZMQ_IPC_FILTER_UID, &user, sizeof user) &&
           !vonk_zmq.bind(net->inbox, net->address.text);
}

vonk_net *vonk_net_open(vonk_error *err) {
    vonk_address address;
    if (vonk_zmq_load(err) || vonk_new_local_address("inbox", &address, err)) return NULL;
    vonk_net *net = calloc(1, sizeof *net);
    if (net) net->address = address;
    if (net && bind_locally(net)) return net;
    vonk_error_set(err, net ? VONK_EIO : VONK_ENOMEM, "opening a local socket: %s", vonk_zmq.strerror(errno));
    vonk_net_close(net);
    return NULL;
}

static bool bind_tcp(vonk_net *net, const vonk_tcp *tcp, const vonk_endpoint *where) {
    char digits[VONK_HOST_BYTES];
    vonk_endpoint_print(where, digits);
    vonk_address bound = vonk_tcp_address(digits, tcp->port);
    if (!make_inbox(net) || !vonk_zmq_set(net->inbox, ZMQ_IPV6, where->any.sa_family == AF_INET6) ||
        vonk_zmq.setsockopt(net->inbox, ZMQ_MAXMSGSIZE, &(int64_t){MOST_FRAME_BYTES}, sizeof(int64_t)) ||
        !vonk_curve_guard(&net->curve, &tcp->secret, net->context, net->inbox) ||
        vonk_zmq.bind(net->inbox, bound.text) ||
        vonk_zmq.getsockopt(net->inbox, ZMQ_LAST_ENDPOINT, bound.text, &(size_t){sizeof bound.text}))
        return false;
    net->address = vonk_tcp_address(tcp->host, (int)strtol(strrchr(bound.text, ':') + 1, NULL, 10));
    return true;
}

vonk_net *vonk_net_open_tcp(const vonk_tcp *tcp, vonk_error *err) {
    vonk_endpoint where;
    if (vonk_zmq_load(err) || vonk_resolve_for_listening(tcp->bind_host, tcp->port, &where, err)) return NULL;
    /* Each peer takes three descriptors, and the usual soft limit is 1,024. */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    vonk_net *net = calloc(1, sizeof *net);
    if (net && bind_tcp(net, tcp, &where)) return net;
    vonk_error_set(err, net ? VONK_EIO : VONK_ENOMEM, "listening at %s:%d: %s", tcp->bind_host, tcp->port,
                   vonk_zmq.strerror(errno));
    vonk_net_close(net);
    return NULL;
}

void vonk_net_close(vonk_net *net) {
    if (!net) return;
    if (net->inbox) vonk_zmq.close(net->inbox);
    if (net->curve.gate) vonk_zmq.close(net->curve.gate);
    if (net->handshakes) vonk_zmq.close(net->handshakes);
    while (net->context && vonk_zmq.ctx_term(net->context) && errno == EINTR) continue;
    free(net);
}

const char *vonk_net_address(const vonk_net *net) { return net->address.text; }

unsigned vonk_net_wait(vonk_net *net, const int *fds, size_t count, int64_t timeout_ms) {
    /* An item with no socket and no descriptor is never ready. */
    enum { HANDSHAKES = VONK_MOST_WATCHED, GATE, INBOX, ITEMS };
    zmq_pollitem_t items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) items[i] = (zmq_pollitem_t){.fd = i < count ? fds[i] : -1, .events = ZMQ_POLLIN};
    items[HANDSHAKES].socket = net->handshakes;
    items[GATE].socket = net->curve.gate;
    items[INBOX].socket = net->inbox;
    unsigned ready = 0;
    if (vonk_zmq.poll(items, ITEMS, timeout_ms > 0 ? timeout_ms : 0) <= 0) return 0;
    if (items[GATE].revents) vonk_curve_keep_gate(&net->curve);
    for (size_t i = 0; i < GATE; i++) ready |= (unsigned)(items[i].revents != 0) << i;
    return ready;
}

bool vonk_net_receive(vonk_net *net, vonk_packet *packet) {
    vonk_packet_init(packet);
    return vonk_zmq.msg_recv(&packet->message, net->inbox, ZMQ_DONTWAIT) >= 0;
}

vonk_str vonk_packet_bytes(vonk_packet *packet) {
    return (vonk_str){vonk_zmq.msg_data(&packet->message), vonk_zmq.msg_size(&packet->message)};
}

void vonk_packet_init(vonk_packet *packet) { vonk_zmq.msg_init(&packet->message); }

void vonk_packet_move(vonk_packet *to, vonk_packet *from) {
    vonk_packet_init(to);
    vonk_zmq.msg_move(&to->message, &from->message);
}

void vonk_packet_free(vonk_packet *packet) { vonk_zmq.msg_close(&packet->message); }

/* ZeroMQ looks a name up itself, at each try, but must be told which kind of address to look for. */
static bool is_ipv6(const char *address) {
    vonk_endpoint far;
    vonk_error unheard;
    return !vonk_resolve(address, &far, &unheard) && far.any.sa_family == AF_INET6;
}

static vonk_status open_link(vonk_link *link, vonk_net *net, const char *address, bool watched, vonk_error *err) {
    bool remote = net->curve.gate;
    const char *scheme = remote ? VONK_TCP_SCHEME : VONK_LOCAL_SCHEME;
    if (strncmp(address, scheme, strlen(scheme)) != 0)
        return vonk_error_set(err, VONK_EINVAL, "\"%.100s\" is not the address of a %s socket", address,
                              remote ? "TCP" : "local");
    *link = (vonk_link){.socket = vonk_zmq.socket(net->context, ZMQ_PUSH), .is_remote = remote};
    if (link->socket && vonk_zmq_set(link->socket, ZMQ_SNDHWM, 0) &&
        (remote ? vonk_zmq_set(link->socket, ZMQ_IPV6, is_ipv6(address)) &&
                      vonk_curve_prepare_link(&net->curve, link->socket)
                : vonk_zmq_set(link->socket, ZMQ_RECONNECT_IVL, -1)) &&
        (!watched || (net->handshakes = vonk_curve_watch_handshakes(net->context, link->socket))) &&
        !vonk_zmq.connect(link->socket, address))
        return VONK_OK;
    vonk_error_set(err, VONK_EIO, "connecting to %s: %s", address, vonk_zmq.strerror(errno));
    vonk_link_close(link, 0);
    return VONK_EIO;
}

vonk_status vonk_link_open(vonk_link *link, vonk_net *net, const char *address, vonk_error *err) {
    return open_link(link, net, address, false, err);
}

vonk_status vonk_link_open_watched(vonk_link *link, vonk_net *net, const char *address, vonk_error *err) {
    return open_link(link, net, address, true, err);
}

void vonk_link_close(vonk_link *link, int linger_ms) {
    if (!link->socket) return;
    vonk_zmq_set(link->socket, ZMQ_LINGER, linger_ms);
    vonk_zmq.close(link->socket);
    link->socket = NULL;
}

static void free_bytes(void *bytes, void *hint) {
    (void)hint;
    free(bytes);
}

bool vonk_packet_adopt(vonk_packet *packet, vonk_wire_out *bytes) {
    vonk_wire_out taken = *bytes;
    *bytes = (vonk_wire_out){0};
    if (!taken.failed && !vonk_zmq.msg_init_data(&packet->message, taken.at, taken.len, free_bytes, NULL)) return true;
    free(taken.at);
    vonk_packet_init(packet);
    return false;
}

bool vonk_link_send(vonk_link *link, vonk_wire_out *bytes) {
    vonk_packet packet;
    bool sent = vonk_packet_adopt(&packet, bytes) && link->socket &&
                TEMP_FAILURE_RETRY(vonk_zmq.msg_send(&packet.message, link->socket, ZMQ_DONTWAIT)) >= 0;
    if (!sent) vonk_packet_free(&packet);
    link->sent += sent;
    return sent;
}
