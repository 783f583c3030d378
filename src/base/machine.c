#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* Leaves `text` empty if the file cannot be read. */
static void read_text(const char *dir, const char *name, char *text, size_t room) {
    char path[PATH_MAX + 64];
    (void)snprintf(path, sizeof path, "%s/%s", dir, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? 0 : vonk_read_at(fd, text, room - 1, 0);
    text[len < 0 ? 0 : len] = '\0';
    if (fd >= 0) close(fd);
}

/* The number that a file starts with, and the one after it. Both are 0 for "max" or a missing file. */
static int64_t read_number(const char *dir, const char *name, int64_t *second) {
    char text[64], *end = NULL;
    read_text(dir, name, text, sizeof text);
    int64_t first = strtoll(text, &end, 10);
    if (second) *second = strtoll(end, NULL, 10);
    return first;
}

static int64_t cores_of(const char *group, bool unified) {
    int64_t period = unified ? 0 : read_number(group, "cpu.cfs_period_us", NULL);
    int64_t quota = unified ? read_number(group, "cpu.max", &period) : read_number(group, "cpu.cfs_quota_us", NULL);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

static int64_t bytes_of(const char *group, bool unified) {
    return read_number(group, unified ? "memory.max" : "memory.limit_in_bytes", NULL);
}

static bool lists(const char *controllers, const char *controller) {
    size_t len = strlen(controller);
    for (const char *at = controllers; (at = strstr(at, controller)); at += len)
        if ((at == controllers || at[-1] == ',') && (at[len] == ',' || !at[len])) return true;
    return false;
}

/* The least of `limit` and the limits of this process's cgroup and all above it. */
static int64_t within_cgroups(int64_t limit, const char *controller, int64_t (*limit_of)(const char *, bool)) {
    char table[4096];
    read_text("/proc/self", "cgroup", table, sizeof table);
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) { /* id:controllers:path */
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !lists(controllers, controller))) continue;
        bool unified = !*controllers;
        for (char *cut = line + (strcmp(line, "/") == 0 ? 0 : strlen(line)); cut; cut = strrchr(line, '/')) {
            char group[PATH_MAX];
            *cut = '\0';
            (void)snprintf(group, sizeof group, "/sys/fs/cgroup/%s%.3000s", unified ? "" : controller, line);
            int64_t own = limit_of(group, unified);
            if (own > 0 && own < limit) limit = own;
        }
    }
    return limit;
}

int64_t vonk_machine_cores(void) {
    cpu_set_t allowed;
    int64_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return within_cgroups(cores, "cpu", cores_of);
}

int64_t vonk_machine_bytes(void) {
    return within_cgroups((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), "memory", bytes_of);
}
