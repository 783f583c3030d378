/* A connection on which one executor reads another's blocks: a local socket, or TLS over TCP. The threads that make and
 * use the bytes work it themselves, and the kernel's buffers bound what is in flight. Errors are a vonk_socket's, and
 * after one it can only be closed. */
#ifndef VONK_CLUSTER_CHANNEL_H
#define VONK_CLUSTER_CHANNEL_H

#include "base/wire.h"
#include "cluster/tls.h"

typedef struct {
    vonk_socket socket;
    vonk_tls *tls; /* NULL on a local socket */
} vonk_channel;

/* `key` is NULL for a local address. Both give NULL, with `err` set, on failure. */
vonk_channel *vonk_channel_connect(const char *address, const vonk_tls_key *key, vonk_patience patience,
                                   vonk_error *err);
/* Takes over a descriptor from accept(). Starting TLS on it is left to the caller. */
vonk_channel *vonk_channel_adopt(int fd, vonk_patience patience, vonk_error *err);
/* Accepts NULL. */
void vonk_channel_close(vonk_channel *channel);

vonk_status vonk_channel_read(vonk_channel *channel, void *bytes, size_t len, vonk_error *err);
/* It may stay in a buffer until the flush. */
vonk_status vonk_channel_write(vonk_channel *channel, const void *bytes, size_t len, vonk_error *err);
vonk_status vonk_channel_flush(vonk_channel *channel, vonk_error *err);
/* Gives up its buffers between uses. */
void vonk_channel_rest(vonk_channel *channel);

/* A frame is a length and that many bytes. Writing frees them. Reading replaces what `frame` held. */
vonk_status vonk_channel_write_frame(vonk_channel *channel, vonk_wire_out *frame, vonk_error *err);
vonk_status vonk_channel_read_frame(vonk_channel *channel, vonk_wire_out *frame, vonk_error *err);

/* Waits until one has something to read. *which is the first such, or on failure the one at fault. */
enum { VONK_MOST_AWAITED = 8 };
vonk_status vonk_channel_await_any(vonk_channel *const *channels, size_t count, size_t *which, vonk_error *err);

#endif
