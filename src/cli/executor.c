/* vonk executor: its options. agent.h has the rest. */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/machine.h"
#include "base/settings_values.h"
#include "cli/agent.h"
#include "cli/commands.h"

static const char usage[] =
    "usage: vonk executor --driver HOST:PORT [OPTIONS]\n\n"
    "Runs the tasks of an application whose master is `listen`, until that ends. For example:\n\n"
    "  ssh node7 vonk executor --driver login:7077 < vonk.key\n\n"
    "Options:\n"
    "  --key-file FILE  the driver's vonk.keyFile; by default it is read from standard input\n"
    "  --cores N        by default, all that this process may use\n"
    "  --memory SIZE    such as 8g, of which the engine takes 60%; by default, the cgroup's limit or the RAM\n"
    "  --local-dir DIR  for spills, broadcasts, added files and the program; by default $TMPDIR or /tmp\n"
    "  --host HOST      where the driver and other executors reach it; by default its address towards the driver\n"
    "  --name NAME      its host's name in logs and for locality\n"
    "  --wait TIME      how long to keep trying the driver, at first and after losing it; by default 60s\n"
    "  --step N         for the master slurm: the step's number; it then quits when standard input ends\n";

enum { DRIVER, KEY_FILE, CORES, MEMORY, LOCAL_DIR, HOST, NAME, WAIT, STEP, HELP, OPTIONS };
static const struct option options[] = {
    {"driver", required_argument, NULL, DRIVER},
    {"key-file", required_argument, NULL, KEY_FILE},
    {"cores", required_argument, NULL, CORES},
    {"memory", required_argument, NULL, MEMORY},
    {"local-dir", required_argument, NULL, LOCAL_DIR},
    {"host", required_argument, NULL, HOST},
    {"name", required_argument, NULL, NAME},
    {"wait", required_argument, NULL, WAIT},
    {"step", required_argument, NULL, STEP},
    {"help", no_argument, NULL, HELP},
    {0},
};

/* NOLINTBEGIN(concurrency-mt-unsafe): the command has one thread */
static vonk_status parse(int argc, char **argv, const char **given, vonk_error *err) {
    const char *scratch = getenv("TMPDIR");
    given[LOCAL_DIR] = scratch && *scratch ? scratch : "/tmp";
    given[WAIT] = "60s";
    opterr = 0;
    for (int which; (which = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        if (which == '?')
            return vonk_error_set(err, VONK_EINVAL, "%.*s is no option, or lacks its value",
                                  (int)strcspn(argv[optind - 1], "="), argv[optind - 1]);
        given[which == 'h' ? HELP : which] = optarg ? optarg : "";
    }
    return optind < argc ? vonk_error_set(err, VONK_EINVAL, "it takes only options") : VONK_OK;
}
/* NOLINTEND(concurrency-mt-unsafe) */

static vonk_status take_means(const char **given, vonk_ticket *ticket, vonk_error *err) {
    static const vonk_setting_entry cores_rule = {"--cores", VONK_SETTING_COUNT, .least = 1, .most = VONK_MAX_CORES},
                                    bytes_rule = {"--memory", VONK_SETTING_BYTES, .least = 1 << 20},
                                    wait_rule = {"--wait", VONK_SETTING_MS, .least = 1, .most = INT32_MAX},
                                    step_rule = {"--step", VONK_SETTING_COUNT, .least = 1};
    int64_t cores = 0, bytes = 0, step = 0;
    if (vonk_setting_parse(&cores_rule, given[CORES], &cores, err) ||
        vonk_setting_parse(&bytes_rule, given[MEMORY], &bytes, err) ||
        vonk_setting_parse(&wait_rule, given[WAIT], &ticket->wait_ms, err) ||
        vonk_setting_parse(&step_rule, given[STEP], &step, err))
        return err->status;
    if (step < 0 && getrandom(&step, sizeof step, 0) != sizeof step) return vonk_error_errno(err, "drawing a number");
    ticket->means = (vonk_means){.agent = (uint64_t)step,
                                 .cores = (int32_t)(cores < 0 ? vonk_machine_cores() : cores),
                                 .budget_bytes = (size_t)(bytes < 0 ? vonk_machine_bytes() : bytes) / 10 * 6};
    return VONK_OK;
}

static vonk_status take_places(const char **given, vonk_agent *agent, vonk_error *err) {
    static const vonk_setting_entry port_rule = {"the driver's port", VONK_SETTING_COUNT, .least = 1, .most = 65535};
    vonk_ticket *ticket = &agent->ticket;
    const char *port = given[DRIVER] ? vonk_split_host(given[DRIVER], (char[VONK_HOST_BYTES]){0}) : NULL;
    if (!port || strchr(port, ':'))
        return vonk_error_set(err, VONK_EINVAL, "name the driver with --driver HOST:PORT, or [IPV6]:PORT");
    if (vonk_setting_parse(&port_rule, port, &(int64_t){0}, err)) return err->status;
    (void)snprintf(ticket->driver, sizeof ticket->driver, VONK_TCP_SCHEME "%s", given[DRIVER]);
    if ((agent->has_own_host = given[HOST])) {
        (void)snprintf(ticket->tcp.host, sizeof ticket->tcp.host, "%s", given[HOST]);
        memcpy(ticket->tcp.bind_host, ticket->tcp.host, sizeof ticket->tcp.host);
    }
    if (given[NAME])
        (void)snprintf(ticket->host, sizeof ticket->host, "%s", given[NAME]);
    else
        gethostname(ticket->host, sizeof ticket->host - 1);
    return realpath(given[LOCAL_DIR], ticket->spill_dir) ? VONK_OK
                                                         : vonk_error_errno(err, "--local-dir %s", given[LOCAL_DIR]);
}

static vonk_status take_key(const char *path, vonk_secret *secret, vonk_error *err) {
    if (!path && isatty(STDIN_FILENO))
        return vonk_error_set(err, VONK_EINVAL, "give the driver's key with --key-file, or on standard input");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0) return vonk_error_errno(err, "opening the key's file %s", path);
    vonk_status status = vonk_secret_read(fd, secret, err);
    if (path) close(fd);
    return status ? vonk_error_prefix(err, "no key in %s", path ? path : "standard input") : VONK_OK;
}

/* So that it cleans up, and so that a pod's first process hears them at all. */
static vonk_status watch_signals(vonk_agent *agent, vonk_error *err) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    agent->signal_fd = signalfd(-1, &endings, SFD_CLOEXEC);
    return agent->signal_fd < 0 ? vonk_error_errno(err, "watching signals") : VONK_OK;
}

int vonk_executor_command(int argc, char **argv) {
    const char *given[OPTIONS] = {0};
    vonk_agent agent = {.folder_fd = -1, .program_fd = -1};
    vonk_error err;
    if (parse(argc, argv, given, &err)) return vonk_refuse_usage(argv[0], &err);
    if (given[HELP]) return fputs(usage, stdout) < 0;
    if (take_means(given, &agent.ticket, &err) || take_places(given, &agent, &err) ||
        take_key(given[KEY_FILE], &agent.ticket.tcp.secret, &err))
        return vonk_refuse_usage(argv[0], &err);
    agent.lifeline = given[STEP] ? STDIN_FILENO : -1;
    bool failed = (watch_signals(&agent, &err) || vonk_agent_fetch(&agent, &err) || vonk_agent_serve(&agent, &err)) &&
                  err.status != VONK_ECANCELLED;
    if (failed) vonk_log_failure(err.message);
    vonk_agent_leave_folder(&agent);
    free(agent.offer_bytes);
    return failed;
}
