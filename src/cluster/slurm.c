#include "cluster/slurm.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "cluster/allocation.h"
#include "cluster/command_line.h"
#include "cluster/crash.h"
#include "cluster/process.h"

enum { MOST_FAILED_STARTS = 3, JOIN_MS = 120000, GRACE_MS = 3000 };

typedef struct {
    vonk_berth place;
    uint64_t agent; /* 0 while none runs; each start has a new one */
    pid_t pid;
    int pidfd, input;
    int64_t deadline_ms; /* for joining */
    int failed_starts;
} step;

struct vonk_slurm {
    vonk_key_line key;
    const char *address, *local_dir;
    vonk_wire_out variables;
    vonk_words environment, nodes;
    VONK_VEC(step) steps;
    int epoll_fd;
    uint64_t starts;
    int64_t due_ms; /* when there is next something to tend */
    vonk_error last_failure;
};

static vonk_status name_nodes(vonk_slurm *slurm, vonk_error *err) {
    FILE *names = popen("scontrol show hostnames", "re"); /* NOLINT(cert-env33-c): a fixed command */
    if (!names) return vonk_error_errno(err, "running scontrol");
    bool stored = true;
    for (char *name = NULL; stored && fscanf(names, "%ms", &name) == 1;)
        if (!(stored = vonk_vec_push(&slurm->nodes, name))) free(name);
    pclose(names);
    return stored ? VONK_OK : vonk_error_nomem(err);
}

static vonk_status plan(vonk_slurm *slurm, const vonk_settings *settings, vonk_error *err) {
    vonk_berths places = {0};
    vonk_status status = vonk_allocation_divide(settings, &places, err);
    if (!status) status = name_nodes(slurm, err);
    for (size_t i = 0; !status && i < places.len; i++) {
        if (places.at[i].node >= slurm->nodes.len)
            status = vonk_error_set(err, VONK_EIO, "`scontrol show hostnames` did not name the allocation's nodes");
        else if (!vonk_vec_push(&slurm->steps, (step){.place = places.at[i]}))
            status = vonk_error_nomem(err);
    }
    vonk_vec_free(&places);
    return status;
}

vonk_slurm *vonk_slurm_create(const vonk_settings *settings, const vonk_secret *secret, const char *address,
                              vonk_error *err) {
    vonk_slurm *slurm = malloc(sizeof *slurm);
    if (!slurm) return vonk_error_nomem(err), NULL;
    *slurm = (vonk_slurm){vonk_secret_print(secret), address + strlen(VONK_TCP_SCHEME), settings->local_dir,
                          .epoll_fd = epoll_create1(EPOLL_CLOEXEC)};
    if (slurm->epoll_fd < 0 || !vonk_add_inherited_variables(&slurm->variables) ||
        !vonk_split_words((vonk_str){slurm->variables.at, slurm->variables.len}, &slurm->environment))
        vonk_error_describe_errno(err, "preparing to run srun");
    else if (!plan(slurm, settings, err))
        return slurm;
    vonk_slurm_destroy(slurm);
    return NULL;
}

int vonk_slurm_fd(const vonk_slurm *slurm) { return slurm->epoll_fd; }

typedef struct {
    char text[24];
} numeral;

static numeral print(int64_t number) {
    numeral printed;
    (void)snprintf(printed.text, sizeof printed.text, "%" PRId64, number);
    return printed;
}

/* Returns an error's number, or 0. */
static int run_srun(const vonk_slurm *slurm, step *next, int input) {
    const char *command = getenv("VONK_COMMAND"), *node = slurm->nodes.at[next->place.node]; /* NOLINT(*-mt-unsafe) */
    numeral node_cores = print(next->place.node_cores), cores = print(next->place.cores),
            bytes = print(next->place.bytes), agent = print((int64_t)next->agent);
    /* A dead step's cores stay booked, so steps overlap. They would then be bound to the same cores, so each gets all
     * that the job has on its node, and vonk keeps the count. */
    /* clang-format off */
    const char *words[] = {
        "srun", "--overlap", "--no-kill", "--kill-on-bad-exit=0", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
        "--cpus-per-task", node_cores.text, "--nodelist", node, "--mpi=none", "--export=ALL",
        "--input=all", "--job-name=vonk-executor",
        command ? command : "vonk", "executor", "--driver", slurm->address, "--cores", cores.text,
        "--memory", bytes.text, "--local-dir", slurm->local_dir, "--name", node, "--step", agent.text, NULL};
    /* clang-format on */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* In a group of its own, since Ctrl-C is for the driver. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int cause = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!cause) cause = posix_spawnp(&next->pid, *words, &actions, &attributes, (char **)words, slurm->environment.at);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static int reap(step *old) {
    int status = -1;
    (void)TEMP_FAILURE_RETRY(waitpid(old->pid, &status, 0));
    if (old->pidfd >= 0) close(old->pidfd);
    if (old->input >= 0) close(old->input);
    old->agent = 0;
    return status;
}

/* The pipe stays open, so that the executor quits when this process ends, however it does. */
static vonk_status start(vonk_slurm *slurm, step *next, vonk_error *err) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return vonk_error_errno(err, "making a pipe for srun");
    size_t index = (size_t)(next - slurm->steps.at);
    next->agent = ++slurm->starts * slurm->steps.len + index;
    int cause = write(ends[1], slurm->key.text, strlen(slurm->key.text)) < 0 ? errno : run_srun(slurm, next, ends[0]);
    close(ends[0]);
    if (cause) {
        close(ends[1]);
        next->agent = 0;
        errno = cause;
        return vonk_error_errno(err, "running srun");
    }
    next->input = ends[1];
    next->deadline_ms = vonk_now_ms() + JOIN_MS;
    if ((next->pidfd = vonk_process_watch(next->pid)) >= 0 &&
        !epoll_ctl(slurm->epoll_fd, EPOLL_CTL_ADD, next->pidfd, &(struct epoll_event){EPOLLIN, {.u64 = index}}))
        return VONK_OK;
    vonk_error_describe_errno(err, "watching srun");
    kill(next->pid, SIGKILL);
    reap(next);
    return VONK_EIO;
}

/* srun exits with 0 when its node is lost, so every end counts as a loss. */
uint64_t vonk_slurm_take_ended(vonk_slurm *slurm, vonk_error *why) {
    struct epoll_event event;
    if (epoll_wait(slurm->epoll_fd, &event, 1, 0) < 1) return 0;
    step *old = &slurm->steps.at[event.data.u64];
    uint64_t agent = old->agent;
    epoll_ctl(slurm->epoll_fd, EPOLL_CTL_DEL, old->pidfd, NULL);
    vonk_describe_exit(reap(old), why);
    vonk_error_prefix(why, "its srun for %s ended", slurm->nodes.at[old->place.node]);
    slurm->last_failure = *why;
    slurm->due_ms = 0;
    return agent;
}

vonk_status vonk_slurm_tend(vonk_slurm *slurm, vonk_error *err) {
    int64_t now_ms = vonk_now_ms();
    if (slurm->due_ms && now_ms < slurm->due_ms) return VONK_OK;
    slurm->due_ms = VONK_NO_DEADLINE;
    bool any = false;
    for (step *at = slurm->steps.at; at < slurm->steps.at + slurm->steps.len; at++) {
        while (!at->agent && at->failed_starts <= MOST_FAILED_STARTS) {
            /* Each counts as failed until it joins. */
            if (at->failed_starts++ < MOST_FAILED_STARTS)
                start(slurm, at, &slurm->last_failure);
            else
                vonk_log(VONK_LOG_WARN, "going on without an executor on %s, where %d in a row failed to start",
                         slurm->nodes.at[at->place.node], MOST_FAILED_STARTS);
        }
        if (!at->agent) continue;
        any = true;
        if (at->deadline_ms <= now_ms)
            vonk_process_kill(at->pidfd);
        else if (at->deadline_ms < slurm->due_ms)
            slurm->due_ms = at->deadline_ms;
    }
    return any ? VONK_OK
               : vonk_error_set(err, VONK_ETASK, "no node could start an executor; the last: %s",
                                slurm->last_failure.message);
}

static step *step_of(vonk_slurm *slurm, uint64_t agent) {
    step *found = &slurm->steps.at[agent % slurm->steps.len];
    return agent && found->agent == agent ? found : NULL;
}

void vonk_slurm_note_joined(vonk_slurm *slurm, uint64_t agent) {
    step *joined = step_of(slurm, agent);
    if (!joined) return;
    joined->failed_starts = 0;
    joined->deadline_ms = VONK_NO_DEADLINE;
}

/* srun leaves a process behind for this case, which has Slurm kill the step. */
void vonk_slurm_kill(vonk_slurm *slurm, uint64_t agent) {
    const step *doomed = step_of(slurm, agent);
    if (doomed) vonk_process_kill(doomed->pidfd);
}

void vonk_slurm_destroy(vonk_slurm *slurm) {
    if (!slurm) return;
    for (step *at = slurm->steps.at; at < slurm->steps.at + slurm->steps.len; at++) {
        if (!at->agent) continue;
        close(at->input);
        at->input = -1;
    }
    int64_t deadline_ms = vonk_now_ms() + GRACE_MS;
    for (step *at = slurm->steps.at; at < slurm->steps.at + slurm->steps.len; at++) {
        if (!at->agent) continue;
        int64_t left_ms = deadline_ms - vonk_now_ms();
        if (!vonk_await_readable(at->pidfd, left_ms > 0 ? (int)left_ms : 0)) vonk_process_kill(at->pidfd);
        reap(at);
    }
    if (slurm->epoll_fd >= 0) close(slurm->epoll_fd);
    for (size_t i = 0; i < slurm->nodes.len; i++) free(slurm->nodes.at[i]);
    vonk_vec_free(&slurm->nodes);
    vonk_vec_free(&slurm->variables);
    vonk_vec_free(&slurm->environment);
    vonk_vec_free(&slurm->steps);
    free(slurm);
}
