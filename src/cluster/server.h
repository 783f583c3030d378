/* Accepts channels and answers their requests. A channel has a thread only while it is being answered, and a slow
 * reader holds up no other. It lasts as long as the process. */
#ifndef VONK_CLUSTER_SERVER_H
#define VONK_CLUSTER_SERVER_H

#include <pthread.h>
#include <sys/queue.h>

#include "cluster/channel.h"

/* Callers that have yet to prove that they have the key. With one more, the one that has had longest is cut off. */
enum { VONK_MOST_STRANGERS = 256 };

typedef struct {
    /* Set these before starting it. */
    const vonk_tls_key *key; /* NULL on a local socket */
    vonk_patience patience;
    /* Reads one request and answers it, on any thread. If it fails, the channel is closed. */
    vonk_status (*answer)(void *owner, vonk_channel *channel, vonk_error *err);
    void *owner;

    vonk_address address;
    int listener, epoll_fd;
    atomic_int threads, idle;
    pthread_mutex_t lock; /* for these, and to order what the threads that take turns at a channel do to it */
    TAILQ_HEAD(, vonk_stranger) strangers;
    int stranger_count;
} vonk_server;

/* Listens at a free port of `bind_host`, which others call `host`; or if those are NULL, on a local socket. */
vonk_status vonk_server_open(vonk_server *server, const char *bind_host, const char *host, vonk_error *err);
vonk_status vonk_server_start(vonk_server *server, vonk_error *err);

#endif
