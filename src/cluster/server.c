#include "cluster/server.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/util.h"

enum { MOST_THREADS = 1024, MOST_IDLE_THREADS = 8 };
#define STACK_BYTES VONK_MIB

vonk_status vonk_server_open(vonk_server *server, const char *bind_host, const char *host, vonk_error *err) {
    vonk_endpoint near;
    if (host
            ? vonk_resolve_for_listening(bind_host, 0, &near, err)
            : vonk_new_local_address("blocks", &server->address, err) || vonk_resolve(server->address.text, &near, err))
        return err->status;
    int fd = server->listener = socket(near.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), off = 0;
    if (fd < 0 || (near.any.sa_family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off)) ||
        bind(fd, &near.any, near.len) || listen(fd, SOMAXCONN) || getsockname(fd, &near.any, &near.len))
        return vonk_error_errno(err, "listening for other executors");
    if (host) server->address = vonk_tcp_address(host, vonk_endpoint_print(&near, (char[VONK_HOST_BYTES]){0}));
    return VONK_OK;
}

/* Each event goes to one thread, and no other comes until it is watched again. `channel` is NULL for the listener. */
static bool watch(vonk_server *server, int change, vonk_channel *channel) {
    int fd = channel ? channel->socket.fd : server->listener;
    struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = channel}};
    pthread_mutex_lock(&server->lock);
    bool watched = !epoll_ctl(server->epoll_fd, change, fd, &event);
    pthread_mutex_unlock(&server->lock);
    return watched;
}

static void hang_up(vonk_channel *channel) {
    shutdown(channel->socket.fd, SHUT_RDWR); /* a child that a task has forked may hold it open too */
    vonk_channel_close(channel);
}

typedef struct vonk_stranger {
    int fd; /* -1 once it is off the list */
    TAILQ_ENTRY(vonk_stranger) others;
} stranger;

static void strike_off(vonk_server *server, stranger *caller) {
    TAILQ_REMOVE(&server->strangers, caller, others);
    server->stranger_count--;
    caller->fd = -1;
}

/* A handshake takes a thread, so callers that say nothing could otherwise take them all. */
static vonk_status shake_hands(vonk_server *server, vonk_channel *channel, vonk_error *err) {
    stranger caller = {.fd = channel->socket.fd};
    pthread_mutex_lock(&server->lock);
    TAILQ_INSERT_TAIL(&server->strangers, &caller, others);
    if (++server->stranger_count > VONK_MOST_STRANGERS) {
        shutdown(TAILQ_FIRST(&server->strangers)->fd, SHUT_RDWR);
        strike_off(server, TAILQ_FIRST(&server->strangers));
    }
    pthread_mutex_unlock(&server->lock);
    channel->tls = vonk_tls_start(&channel->socket, server->key, true, err);
    pthread_mutex_lock(&server->lock);
    if (caller.fd >= 0) strike_off(server, &caller);
    pthread_mutex_unlock(&server->lock);
    return channel->tls ? VONK_OK : err->status;
}

static vonk_channel *admit(vonk_server *server, vonk_error *err) {
    int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    /* Out of descriptors, it would be told of the same caller again at once. */
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) poll(NULL, 0, VONK_SLICE_MS);
    watch(server, EPOLL_CTL_MOD, NULL);
    vonk_channel *channel = fd < 0 ? NULL : vonk_channel_adopt(fd, server->patience, err);
    if (!channel || !server->key || !shake_hands(server, channel, err)) return channel;
    hang_up(channel);
    return NULL;
}

static void attend(vonk_server *server, vonk_channel *known) {
    vonk_error unheard; /* the reader has its own account of it */
    vonk_channel *channel = known ? known : admit(server, &unheard);
    if (!channel) return;
    if (!server->answer(server->owner, channel, &unheard)) {
        vonk_channel_rest(channel);
        if (watch(server, known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, channel)) return;
    }
    hang_up(channel);
}

static vonk_status add_thread(vonk_server *server, vonk_error *err);

static void *run(void *argument) {
    vonk_server *server = argument;
    vonk_error unheard;
    do {
        struct epoll_event event;
        while (epoll_wait(server->epoll_fd, &event, 1, -1) < 1) continue;
        pthread_mutex_lock(&server->lock); /* until the thread that had it has let go */
        pthread_mutex_unlock(&server->lock);
        /* If there can be no more threads, the next reader waits for one of these. */
        if (!--server->idle && server->threads < MOST_THREADS) add_thread(server, &unheard);
        attend(server, event.data.ptr);
    } while (server->idle < MOST_IDLE_THREADS && ++server->idle);
    server->threads--;
    return NULL;
}

static vonk_status add_thread(vonk_server *server, vonk_error *err) {
    pthread_t thread;
    server->threads++;
    server->idle++;
    if (!vonk_thread_start(&thread, STACK_BYTES, run, server, err)) return pthread_detach(thread), VONK_OK;
    server->threads--;
    server->idle--;
    return err->status;
}

vonk_status vonk_server_start(vonk_server *server, vonk_error *err) {
    pthread_mutex_init(&server->lock, NULL);
    TAILQ_INIT(&server->strangers);
    if ((server->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 || !watch(server, EPOLL_CTL_ADD, NULL))
        return vonk_error_errno(err, "listening for other executors");
    return add_thread(server, err);
}
