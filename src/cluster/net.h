/* Messages to and from the driver, by ZeroMQ. Every process has one inbox, and a
 * one-way link to each inbox that it writes to. A link delivers in order and never sends anything again, and sending
 * never waits. */
#ifndef VONK_CLUSTER_NET_H
#define VONK_CLUSTER_NET_H

#include "base/error.h"
#include "base/wire.h"
#include "cluster/address.h"
#include "cluster/curve.h"
#include "cluster/zeromq.h"

/* Only one thread may wait and receive. */
typedef struct vonk_net vonk_net;
/* NULL, with `err` set, on failure. */
vonk_net *vonk_net_open(vonk_error *err);

typedef struct {
    vonk_secret secret;
    char bind_host[VONK_HOST_BYTES], host[VONK_HOST_BYTES]; /* where it listens, and what others call that */
    int port;                                               /* 0 for any */
} vonk_tcp;
/* The same over TCP. Its inbox admits, and its links reach, only those that have the key. */
vonk_net *vonk_net_open_tcp(const vonk_tcp *tcp, vonk_error *err);

/* Close every link first. Accepts NULL. */
void vonk_net_close(vonk_net *net);
/* The inbox's: one word of text. */
const char *vonk_net_address(const vonk_net *net);

enum { VONK_MOST_WATCHED = 2, VONK_HANDSHAKE_FAILED = 1 << VONK_MOST_WATCHED };
/* Waits for a packet, or for one of the descriptors to be readable; bit i of the result is set if fds[i] is. */
unsigned vonk_net_wait(vonk_net *net, const int *fds, size_t count, int64_t timeout_ms);

/* It may hold its bytes within itself, so move it only with vonk_packet_move. */
typedef struct {
    zmq_msg_t message;
} vonk_packet;
/* False if none is waiting. */
bool vonk_net_receive(vonk_net *net, vonk_packet *packet);
vonk_str vonk_packet_bytes(vonk_packet *packet);
void vonk_packet_init(vonk_packet *packet);
/* Takes over the bytes, even when it fails. */
bool vonk_packet_adopt(vonk_packet *packet, vonk_wire_out *bytes);
/* Leaves `from` empty. */
void vonk_packet_move(vonk_packet *to, vonk_packet *from);
void vonk_packet_free(vonk_packet *packet);

/* One thread at a time may use a link. Zeroed, it is closed. */
typedef struct {
    void *socket;
    uint32_t sent;
    bool is_remote;
} vonk_link;
vonk_status vonk_link_open(vonk_link *link, vonk_net *net, const char *address, vonk_error *err);
/* For one link of a net. Once its handshake has failed, vonk_net_wait sets VONK_HANDSHAKE_FAILED. */
vonk_status vonk_link_open_watched(vonk_link *link, vonk_net *net, const char *address, vonk_error *err);
/* What is still unsent gets `linger_ms` to leave. */
void vonk_link_close(vonk_link *link, int linger_ms);
/* Takes over the bytes. False if the link is known to be broken; true promises nothing. */
bool vonk_link_send(vonk_link *link, vonk_wire_out *bytes);

#endif
