#include "cluster/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

/* Enough to spread a system call's cost, and small enough to stay in the processor's cache. */
#define BUFFER_BYTES (128 * VONK_KIB)
/* From here on, copying through a buffer costs more than the call that it saves. */
#define DIRECT_BYTES (32 * VONK_KIB)

vonk_status vonk_patience_check(const vonk_patience *patience, int64_t *silent_ms, vonk_error *err) {
    if (patience->killed && *patience->killed) return vonk_error_set(err, VONK_ECANCELLED, "the task was killed");
    if (patience->peer_lost && *patience->peer_lost) return vonk_error_set(err, VONK_EFETCH, "it was lost");
    if ((*silent_ms += VONK_SLICE_MS) < patience->silence_ms) return VONK_OK;
    return vonk_error_set(err, VONK_EFETCH, "no answer came in %" PRId64 " ms", patience->silence_ms);
}

/* After a call that failed: VONK_OK if it should be made again. */
static vonk_status try_again(const vonk_socket *self, int64_t *silent_ms, vonk_error *err) {
    if (errno == EINTR) return VONK_OK;
    if (errno == EAGAIN || errno == EINPROGRESS || errno == EALREADY)
        return vonk_patience_check(&self->patience, silent_ms, err);
    vonk_error_describe_errno(err, "the connection is broken");
    return err->status = VONK_EFETCH;
}

static vonk_status prepare(int fd, int family, vonk_error *err) {
    const struct timeval slice = {0, (suseconds_t)VONK_SLICE_MS * 1000};
    const int on = 1, local_bytes = VONK_MIB;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice) ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof slice) ||
        (family == AF_UNIX ? setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &local_bytes, sizeof local_bytes)
                           : setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
                                 setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on)))
        return vonk_error_errno(err, "opening a socket");
    return VONK_OK;
}

/* The abstract namespace has no permissions. */
static vonk_status check_user(int fd, int family, vonk_error *err) {
    struct ucred peer;
    if (family != AF_UNIX ||
        (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) && peer.uid == geteuid()))
        return VONK_OK;
    return vonk_error_set(err, VONK_EFETCH, "the socket's other end is another user's");
}

vonk_status vonk_socket_connect(vonk_socket *self, const char *address, vonk_error *err) {
    vonk_endpoint far;
    self->fd = -1;
    if (vonk_resolve(address, &far, err)) return err->status = VONK_EFETCH;
    self->fd = socket(far.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (prepare(self->fd, far.any.sa_family, err)) return err->status;
    for (int64_t silent_ms = 0; connect(self->fd, &far.any, far.len) && errno != EISCONN;)
        if (try_again(self, &silent_ms, err)) return err->status;
    return check_user(self->fd, far.any.sa_family, err);
}

vonk_status vonk_socket_adopt(vonk_socket *self, int fd, vonk_error *err) {
    int family = AF_UNIX;
    self->fd = fd;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    return prepare(fd, family, err) ? err->status : check_user(fd, family, err);
}

void vonk_socket_rest(vonk_socket *self) {
    if (self->in_start < self->in_end || self->out_len) return;
    free(self->in);
    free(self->out);
    self->in = self->out = NULL;
}

void vonk_socket_close(vonk_socket *self) {
    if (self->fd >= 0) close(self->fd);
    free(self->in);
    free(self->out);
}

static size_t receive(vonk_socket *self, void *bytes, size_t len, vonk_error *err) {
    ssize_t got = 0;
    for (int64_t silent_ms = 0; (got = recv(self->fd, bytes, len, 0)) < 0;)
        if (try_again(self, &silent_ms, err)) return 0;
    if (!got) vonk_error_set(err, VONK_EFETCH, "the connection was closed");
    return (size_t)got;
}

size_t vonk_socket_read_some(vonk_socket *self, void *bytes, size_t len, vonk_error *err) {
    if (self->in_start == self->in_end) {
        if (len >= DIRECT_BYTES) return receive(self, bytes, len, err);
        if (!self->in && !(self->in = malloc(BUFFER_BYTES))) return vonk_error_nomem(err), 0;
        self->in_start = 0;
        self->in_end = receive(self, self->in, BUFFER_BYTES, err);
    }
    len = vonk_min(len, self->in_end - self->in_start);
    memcpy(bytes, self->in + self->in_start, len);
    self->in_start += len;
    return len;
}

static vonk_status send_all(vonk_socket *self, const char *bytes, size_t len, vonk_error *err) {
    for (int64_t silent_ms = 0; len;) {
        ssize_t sent = send(self->fd, bytes, len, MSG_NOSIGNAL);
        if (sent < 0 && try_again(self, &silent_ms, err)) return err->status;
        if (sent < 0) continue;
        silent_ms = 0;
        bytes += sent;
        len -= (size_t)sent;
    }
    return VONK_OK;
}

vonk_status vonk_socket_flush(vonk_socket *self, vonk_error *err) {
    size_t len = self->out_len;
    self->out_len = 0;
    return send_all(self, self->out, len, err);
}

vonk_status vonk_socket_write(vonk_socket *self, const void *bytes, size_t len, vonk_error *err) {
    if ((len >= DIRECT_BYTES || self->out_len + len > BUFFER_BYTES) && vonk_socket_flush(self, err)) return err->status;
    if (len >= DIRECT_BYTES) return send_all(self, bytes, len, err);
    if (!self->out && !(self->out = malloc(BUFFER_BYTES))) return vonk_error_nomem(err);
    memcpy(self->out + self->out_len, bytes, len);
    self->out_len += len;
    return VONK_OK;
}
