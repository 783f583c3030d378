#include "cluster/ticket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int vonk_ticket_take(vonk_ticket *ticket, vonk_error *err) {
    int fd = -1;
    if (TEMP_FAILURE_RETRY(recv(STDIN_FILENO, ticket, sizeof *ticket, MSG_WAITALL)) != sizeof *ticket)
        vonk_error_set(err, VONK_EINVAL, "no ticket came from a `vonk executor` of this version");
    else if ((fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0 || !freopen("/dev/null", "r", stdin))
        return vonk_error_describe_errno(err, "closing standard input"), -1;
    return fd;
}

void vonk_ticket_send_news(int fd, char news) {
    if (fd >= 0) send(fd, &news, 1, MSG_NOSIGNAL);
}
