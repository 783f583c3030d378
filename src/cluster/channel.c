#include "cluster/channel.h"

#include <poll.h>
#include <unistd.h>

#include "base/util.h"
#include "base/vec.h"

/* The largest frame lists segments, at some bytes for each. */
#define MOST_FRAME_BYTES VONK_GIB

static vonk_channel *create(vonk_patience patience, vonk_error *err) {
    vonk_channel *channel = malloc(sizeof *channel);
    if (!channel) return vonk_error_nomem(err), NULL;
    *channel = (vonk_channel){.socket = {.patience = patience}};
    return channel;
}

vonk_channel *vonk_channel_connect(const char *address, const vonk_tls_key *key, vonk_patience patience,
                                   vonk_error *err) {
    vonk_channel *channel = create(patience, err);
    if (channel && !vonk_socket_connect(&channel->socket, address, err) &&
        (!key || (channel->tls = vonk_tls_start(&channel->socket, key, false, err))))
        return channel;
    vonk_channel_close(channel);
    return NULL;
}

vonk_channel *vonk_channel_adopt(int fd, vonk_patience patience, vonk_error *err) {
    vonk_channel *channel = create(patience, err);
    if (channel && !vonk_socket_adopt(&channel->socket, fd, err)) return channel;
    if (!channel) close(fd);
    vonk_channel_close(channel);
    return NULL;
}

void vonk_channel_close(vonk_channel *channel) {
    if (!channel) return;
    vonk_tls_free(channel->tls);
    vonk_socket_close(&channel->socket);
    free(channel);
}

vonk_status vonk_channel_read(vonk_channel *channel, void *bytes, size_t len, vonk_error *err) {
    for (size_t done = 0, got; done < len; done += got) {
        got = channel->tls ? vonk_tls_read_some(channel->tls, (char *)bytes + done, len - done, err)
                           : vonk_socket_read_some(&channel->socket, (char *)bytes + done, len - done, err);
        if (!got) return err->status;
    }
    return VONK_OK;
}

vonk_status vonk_channel_write(vonk_channel *channel, const void *bytes, size_t len, vonk_error *err) {
    if (!len) return VONK_OK;
    return channel->tls ? vonk_tls_write(channel->tls, bytes, len, err)
                        : vonk_socket_write(&channel->socket, bytes, len, err);
}

vonk_status vonk_channel_flush(vonk_channel *channel, vonk_error *err) {
    return vonk_socket_flush(&channel->socket, err);
}

void vonk_channel_rest(vonk_channel *channel) {
    if (channel->tls) vonk_tls_rest(channel->tls);
    vonk_socket_rest(&channel->socket);
}

vonk_status vonk_channel_write_frame(vonk_channel *channel, vonk_wire_out *frame, vonk_error *err) {
    uint64_t len = frame->len;
    vonk_status status = frame->failed ? vonk_error_nomem(err) : vonk_channel_write(channel, &len, sizeof len, err);
    if (!status) status = vonk_channel_write(channel, frame->at, len, err);
    vonk_vec_free(frame);
    return status;
}

vonk_status vonk_channel_read_frame(vonk_channel *channel, vonk_wire_out *frame, vonk_error *err) {
    uint64_t len = 0;
    if (vonk_channel_read(channel, &len, sizeof len, err)) return err->status;
    if (len > MOST_FRAME_BYTES) return vonk_error_set(err, VONK_EFETCH, "a message is malformed");
    if (!vonk_vec_reserve(frame, len)) return vonk_error_nomem(err);
    return vonk_channel_read(channel, frame->at, frame->len = len, err);
}

static bool has_more(const vonk_channel *channel) {
    return channel->socket.in_start < channel->socket.in_end || (channel->tls && vonk_tls_has_more(channel->tls));
}

vonk_status vonk_channel_await_any(vonk_channel *const *channels, size_t count, size_t *which, vonk_error *err) {
    *which = 0;
    if (count == 1) return VONK_OK; /* reading it is the wait */
    struct pollfd watched[VONK_MOST_AWAITED];
    bool buffered = false;
    for (size_t i = 0; i < count; i++) {
        watched[i] = (struct pollfd){channels[i]->socket.fd, .events = POLLIN};
        buffered |= has_more(channels[i]);
    }
    for (int64_t silent_ms[VONK_MOST_AWAITED] = {0};;) {
        bool silent = !poll(watched, count, buffered ? 0 : VONK_SLICE_MS) && !buffered;
        for (*which = 0; *which < count; ++*which) {
            if (watched[*which].revents || has_more(channels[*which])) return VONK_OK;
            if (silent && vonk_patience_check(&channels[*which]->socket.patience, &silent_ms[*which], err))
                return err->status;
        }
    }
}
