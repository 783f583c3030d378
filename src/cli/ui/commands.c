/* vonk ui and vonk report. */
#include "cli/commands.h"

#include <getopt.h>
#include <signal.h>

#include "base/log.h"
#include "cli/ui/page.h"

#define ABOUT_LOG                                                                                   \
    "LOG is an event log of vonk, an uncompressed one of Spark, or a folder, whose newest log is\n" \
    "taken. `vonk submit --ui` and `vonk submit --report FILE` make the log for you.\n"

typedef struct {
    const char *usage, *letters;
    struct option options[3];
} syntax;

static const syntax ui_syntax = {
    "usage: vonk ui [--port PORT] LOG\n\n"
    "Serves the page of a running or finished application on 127.0.0.1, until Ctrl-C. The port is\n"
    "4040 or the next free one; 0 takes any.\n\n" ABOUT_LOG,
    ":hp:",
    {{"help", no_argument, NULL, 'h'}, {"port", required_argument, NULL, 'p'}},
};

static const syntax report_syntax = {
    "usage: vonk report LOG -o FILE.html\n\n"
    "Writes the page of an application as one file, which needs no network.\n\n" ABOUT_LOG,
    ":ho:",
    {{"help", no_argument, NULL, 'h'}, {"output", required_argument, NULL, 'o'}},
};

/* Each command takes a log and one option. Returns the log, or NULL if the command should end with *exit_status. */
static const char *parse(int argc, char **argv, const syntax *form, const char **value, int *exit_status) {
    vonk_error err = {0};
    for (int letter; !err.status && (letter = getopt_long(argc, argv, form->letters, form->options, NULL)) != -1;) {
        if (letter == 'h') {
            *exit_status = fputs(form->usage, stdout) < 0;
            return NULL;
        }
        if (letter == ':') vonk_error_set(&err, VONK_EINVAL, "%s needs a value", argv[optind - 1]);
        if (letter == '?') vonk_error_set(&err, VONK_EINVAL, "there is no flag %s", argv[optind - 1]);
        *value = optarg;
    }
    if (!err.status && optind + 1 != argc) vonk_error_set(&err, VONK_EINVAL, "name one event log");
    if (!err.status) return argv[optind];
    *exit_status = vonk_refuse_usage(argv[0], &err);
    return NULL;
}

static int finish(vonk_ui_source *source, vonk_status status, const vonk_error *err) {
    if (status) vonk_log_failure(err->message);
    vonk_ui_source_close(source);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

int vonk_report_command(int argc, char **argv) {
    int exit_status = 0;
    const char *output = NULL;
    vonk_ui_source source = {.path = parse(argc, argv, &report_syntax, &output, &exit_status)};
    if (!source.path) return exit_status;
    vonk_error err;
    if (output) return finish(&source, vonk_ui_write_report(&source, output, &err), &err);
    vonk_error_set(&err, VONK_EINVAL, "name the file to write with -o");
    return vonk_refuse_usage(argv[0], &err);
}

int vonk_ui_command(int argc, char **argv) {
    int exit_status = 0, port = VONK_UI_USUAL_PORT;
    const char *port_text = NULL;
    vonk_ui_source source = {.path = parse(argc, argv, &ui_syntax, &port_text, &exit_status)};
    if (!source.path) return exit_status;
    vonk_error err;
    if (port_text && vonk_ui_parse_port(port_text, &port, &err)) return vonk_refuse_usage(argv[0], &err);
    vonk_ui_server server = {.source = &source};
    if (vonk_ui_source_read(&source, &err) || vonk_ui_listen(&server, port, &err))
        return finish(&source, VONK_EIO, &err);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    if (vonk_ui_serve(&server, &err)) return finish(&source, VONK_EIO, &err);
    printf("Serving http://127.0.0.1:%d/ until Ctrl-C\n", server.port);
    (void)fflush(stdout);
    sigwait(&stops, &(int){0});
    vonk_ui_stop(&server);
    return finish(&source, VONK_OK, &err);
}
