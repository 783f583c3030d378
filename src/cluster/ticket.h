/* How `vonk executor` briefs a process that it starts. A ticket holds the key, so it goes over a socket that is the
 * child's standard input, and the invitation only says so. Both are on one host, so it goes as it lies in memory. */
#ifndef VONK_CLUSTER_TICKET_H
#define VONK_CLUSTER_TICKET_H

#include <limits.h>
#include <sys/types.h>

#include "cluster/bodies.h"
#include "cluster/net.h"

#define VONK_INVITED_BY_TICKET "-"

typedef struct {
    vonk_tcp tcp;
    vonk_means means;
    pid_t parent;
    int64_t wait_ms; /* for the driver's welcome */
    char driver[VONK_ADDRESS_BYTES], host[VONK_HOST_BYTES], spill_dir[PATH_MAX];
    char folder[PATH_MAX + 96]; /* shared by this application's processes on this host */
} vonk_ticket;

/* What the child writes back, one byte each. */
enum { VONK_NEWS_JOINED = 'J', VONK_NEWS_APPLICATION_ENDED = 'E' };

/* Reads the ticket, and gives standard input to /dev/null. Returns the socket, or -1 with `err` set. */
int vonk_ticket_take(vonk_ticket *ticket, vonk_error *err);
/* Does nothing if `fd` is -1. */
void vonk_ticket_send_news(int fd, char news);

#endif
