/* The folder that an application's agents on one host share. Each holds a shared lock on it, so one that can be locked
 * exclusively is nobody's, however its agents ended. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "cli/agent.h"

typedef struct {
    char text[64];
} name_prefix;

/* It tells hosts apart, since locks may not reach across a shared file system. */
static name_prefix prefix_here(void) {
    char host[VONK_HOST_BYTES] = "";
    gethostname(host, sizeof host - 1);
    name_prefix prefix;
    (void)snprintf(prefix.text, sizeof prefix.text, "vonk-executor-%d-%08" PRIx32 "-", (int)geteuid(),
                   (uint32_t)vonk_checksum(host, strlen(host)));
    return prefix;
}

static int open_folder(const char *path) { return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); }

static bool is_private(const struct stat *folder) {
    return folder->st_uid == geteuid() && !(folder->st_mode & (S_IRWXG | S_IRWXO));
}

static bool still_has_name(const struct stat *held, const char *path) {
    struct stat named;
    return !stat(path, &named) && named.st_ino == held->st_ino;
}

static void remove_unused(const vonk_agent *agent) {
    name_prefix prefix = prefix_here();
    DIR *all = opendir(agent->ticket.spill_dir);
    for (const struct dirent *entry; all && (entry = readdir(all));) { /* NOLINT(*-mt-unsafe): one thread reads it */
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) != 0) continue;
        char path[PATH_MAX + sizeof entry->d_name];
        (void)snprintf(path, sizeof path, "%s/%s", agent->ticket.spill_dir, entry->d_name);
        int fd = open_folder(path);
        struct stat held;
        if (fd < 0) continue;
        if (!fstat(fd, &held) && is_private(&held) && !flock(fd, LOCK_EX | LOCK_NB) && still_has_name(&held, path))
            vonk_remove_tree(path);
        close(fd);
    }
    if (all) closedir(all);
}

vonk_status vonk_agent_enter_folder(vonk_agent *agent, vonk_error *err) {
    char *path = agent->ticket.folder;
    (void)snprintf(path, sizeof agent->ticket.folder, "%s/%s%016" PRIx64, agent->ticket.spill_dir, prefix_here().text,
                   agent->offer.application);
    /* Another agent may be removing it just now. */
    for (struct stat held; agent->folder_fd < 0;) {
        if (mkdir(path, S_IRWXU) && errno != EEXIST) return vonk_error_errno(err, "making %s", path);
        int fd = open_folder(path);
        if (fd < 0 && errno == ENOENT) continue;
        if (fd < 0 || fstat(fd, &held)) return vonk_error_errno(err, "opening %s", path);
        if (!is_private(&held)) return vonk_error_set(err, VONK_EIO, "%s is not private to this user", path);
        if (flock(fd, LOCK_SH)) return vonk_error_errno(err, "locking %s", path);
        if (still_has_name(&held, path))
            agent->folder_fd = fd;
        else
            close(fd);
    }
    remove_unused(agent);
    return VONK_OK;
}

void vonk_agent_leave_folder(vonk_agent *agent) {
    /* Letting go first, so that of two that leave together one is the last. */
    if (agent->folder_fd >= 0 && !flock(agent->folder_fd, LOCK_UN)) remove_unused(agent);
}
