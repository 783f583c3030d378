#include "cluster/command_line.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/settings.h"

bool vonk_add_own_arguments(vonk_wire_out *run) {
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    char part[4096];
    ssize_t len = 0;
    for (size_t done = 0; (len = vonk_read_at(fd, part, sizeof part, done)) > 0; done += (size_t)len)
        vonk_wire_put_raw(run, part, (size_t)len);
    close(fd);
    if (run->len && run->at[run->len - 1]) vonk_wire_put_raw(run, "", 1); /* the program has written over them */
    return !len && !run->failed;
}

bool vonk_add_executor_variables(vonk_wire_out *run, const vonk_properties *settings) {
    static const char prefix[] = "spark.executorEnv.";
    for (size_t i = 0; i < settings->len; i++) {
        vonk_property setting = settings->at[i];
        if (strncmp(setting.key, prefix, strlen(prefix)) != 0) continue;
        vonk_wire_put_raw(run, setting.key + strlen(prefix), strlen(setting.key) - strlen(prefix));
        vonk_wire_put_raw(run, "=", 1);
        vonk_wire_put_raw(run, setting.value, strlen(setting.value) + 1);
    }
    return !run->failed;
}

bool vonk_add_inherited_variables(vonk_wire_out *run) {
    size_t own_len = run->len;
    for (char **variable = environ; variable && *variable; variable++) {
        bool left_out = vonk_is_secret_variable(*variable);
        for (size_t at = 0; at < own_len; at += strlen(run->at + at) + 1)
            left_out |= !strncmp(*variable, run->at + at, strcspn(run->at + at, "=") + 1);
        if (!left_out) vonk_wire_put_raw(run, *variable, strlen(*variable) + 1);
    }
    return !run->failed;
}

bool vonk_split_words(vonk_str run, vonk_words *words) {
    for (size_t at = 0; at < run.len; at += strlen(run.at + at) + 1)
        if (!vonk_vec_push(words, (char *)run.at + at)) return false;
    return vonk_vec_push(words, NULL);
}
