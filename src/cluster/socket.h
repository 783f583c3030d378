/* A stream socket with buffers, whose waits can be given up. One thread at a time may use one. */
#ifndef VONK_CLUSTER_SOCKET_H
#define VONK_CLUSTER_SOCKET_H

#include <stdatomic.h>
#include <stdint.h>

#include "cluster/address.h"

/* When to give up. Waits look at the flags after each slice, and count slices, so time spent stopped is only one. */
enum { VONK_SLICE_MS = 50 };
typedef struct {
    int64_t silence_ms;
    const atomic_bool *killed, *peer_lost; /* may be NULL */
} vonk_patience;

/* What is the other end's fault, or the network's, is VONK_EFETCH. A wait that was killed is VONK_ECANCELLED. */
typedef struct {
    int fd;
    vonk_patience patience;
    char *in, *out; /* NULL while it rests */
    size_t in_start, in_end, out_len;
} vonk_socket;

/* Both need `patience` set and the rest zeroed. A local socket is refused unless its other end is this user's. Close it
 * whatever the outcome. */
vonk_status vonk_socket_connect(vonk_socket *self, const char *address, vonk_error *err);
vonk_status vonk_socket_adopt(vonk_socket *self, int fd, vonk_error *err);
void vonk_socket_close(vonk_socket *self);

/* Reads at least a byte and at most `len`. Returns how many, or 0 with `err` set. */
size_t vonk_socket_read_some(vonk_socket *self, void *bytes, size_t len, vonk_error *err);
vonk_status vonk_socket_write(vonk_socket *self, const void *bytes, size_t len, vonk_error *err);
vonk_status vonk_socket_flush(vonk_socket *self, vonk_error *err);
/* Frees the buffers if they are empty. */
void vonk_socket_rest(vonk_socket *self);

/* Call it after the wait has been silent for another slice. */
vonk_status vonk_patience_check(const vonk_patience *patience, int64_t *silent_ms, vonk_error *err);

#endif
