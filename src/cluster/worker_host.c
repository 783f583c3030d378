/* Replies that are the same for every executor, and so cross the network once for each host. The first process to want
 * one asks the driver and leaves the message in a file, on which the others wait. Whatever goes wrong with that file
 * only makes a process ask for itself. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cluster/process.h"
#include "cluster/worker.h"

typedef struct {
    char text[sizeof((vonk_ticket *)0)->folder + 32];
} file_name;

static file_name name_of(const vonk_worker *worker, uint64_t key) {
    file_name name;
    (void)snprintf(name.text, sizeof name.text, "%s/reply-%016" PRIx64, worker->ticket.folder, key);
    return name;
}

/* It gives up when an executor is lost, as that may be the holder of the lock, frozen. */
static bool await_lock(const vonk_worker_task *task, int fd, const char *path) {
    if (!flock(fd, LOCK_EX | LOCK_NB)) return true;
    const vonk_worker *worker = task->worker;
    uint64_t losses = worker->losses;
    int closings = inotify_init1(IN_CLOEXEC), refused = 0;
    inotify_add_watch(closings, path, IN_CLOSE);
    while ((refused = flock(fd, LOCK_EX | LOCK_NB)) && errno == EWOULDBLOCK && !task->launch.killed &&
           worker->losses == losses) {
        char events[1024];
        if (vonk_await_readable(closings, VONK_SLICE_MS) && read(closings, events, sizeof events) < 0) break;
    }
    if (closings >= 0) close(closings);
    return !refused;
}

/* NULL unless the file holds a whole message. */
static vonk_message *read_reply(int fd) {
    struct stat file;
    vonk_wire_out bytes = {0};
    if (fstat(fd, &file) || !file.st_size || !vonk_vec_reserve(&bytes, (size_t)file.st_size)) return NULL;
    bytes.len = vonk_read_at(fd, bytes.at, (size_t)file.st_size, 0) == file.st_size ? (size_t)file.st_size : 0;
    vonk_message message, *kept = NULL;
    vonk_error unheard;
    if (vonk_packet_adopt(&message.packet, &bytes) &&
        !vonk_message_open(vonk_packet_bytes(&message.packet), &message.head, &message.body, &unheard))
        kept = vonk_message_keep(&message);
    vonk_packet_free(&message.packet);
    return kept;
}

vonk_status vonk_call_driver_once(vonk_worker_task *task, uint64_t key, vonk_wire_out *request, vonk_message **reply,
                                  vonk_error *err) {
    if (task->worker->agent_fd < 0) return vonk_call_driver(task, request, reply, err);
    file_name path = name_of(task->worker, key);
    int fd = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool locked = fd >= 0 && await_lock(task, fd, path.text);
    vonk_status status = VONK_OK;
    if (locked && (*reply = read_reply(fd))) {
        vonk_vec_free(request);
        status = vonk_reply_open(&(*reply)->body, err);
    } else if (!(status = vonk_call_driver(task, request, reply, err)) && locked) {
        vonk_str bytes = vonk_packet_bytes(&(*reply)->packet);
        if (ftruncate(fd, 0) || vonk_write_at(fd, bytes.at, bytes.len, 0)) unlink(path.text);
    }
    /* The close tells the others, so the lock must be gone by then. */
    if (locked) flock(fd, LOCK_UN);
    if (fd >= 0) close(fd);
    return status;
}

void vonk_forget_reply(const vonk_worker *worker, uint64_t key) {
    if (worker->agent_fd >= 0) unlink(name_of(worker, key).text);
}
