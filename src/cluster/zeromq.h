/* libzmq, which is slow to load and so is opened on first use. vonk_zmq.NAME is zmq_NAME. */
#ifndef VONK_CLUSTER_ZEROMQ_H
#define VONK_CLUSTER_ZEROMQ_H

#include <stdbool.h>
#include <zmq.h>

#include "base/error.h"

/* clang-format off */
#define VONK_EACH_ZMQ_FUNCTION(X)                                                                              \
    X(ctx_new) X(ctx_set) X(ctx_term) X(socket) X(socket_monitor) X(close) X(setsockopt) X(getsockopt) X(bind) \
    X(connect) X(poll) X(strerror) X(send) X(recv) X(msg_init) X(msg_init_data) X(msg_send) X(msg_recv)        \
    X(msg_data) X(msg_size) X(msg_move) X(msg_close) X(curve_keypair) X(curve_public) X(z85_decode)
/* clang-format on */

typedef struct {
#define VONK_DECLARE_ZMQ(name) __typeof__(zmq_##name) *(name);
    VONK_EACH_ZMQ_FUNCTION(VONK_DECLARE_ZMQ)
} vonk_zmq_functions;
extern vonk_zmq_functions vonk_zmq;

/* Fills that in, unless it has been. */
vonk_status vonk_zmq_load(vonk_error *err);

static inline bool vonk_zmq_set(void *socket, int option, int value) {
    return !vonk_zmq.setsockopt(socket, option, &value, sizeof value);
}

#endif
