/* libmicrohttpd brings GnuTLS with it, which would slow the start of every `vonk submit`, so it is opened on first use.
 */
#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/util.h"
#include "cli/ui/page.h"

enum { FIRST_PORT = 4040, PORTS_TRIED = 17, IDLE_SECONDS = 30, RECENT_MS = 60 * 60 * 1000 };

static void *library;

/* MHD(stop_daemon) is the library's MHD_stop_daemon. */
#define MHD(name) ((__typeof__(MHD_##name) *)dlsym(library, "MHD_" #name))

vonk_status vonk_ui_parse_port(const char *text, int *port, vonk_error *err) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < 0 || number > UINT16_MAX)
        return vonk_error_set(err, VONK_EINVAL, "the port \"%s\" is not a number from 0 to 65535", text);
    *port = (int)number;
    return VONK_OK;
}

vonk_status vonk_ui_listen(vonk_ui_server *server, int port, vonk_error *err) {
    if (!library && !(library = dlopen("libmicrohttpd.so.12", RTLD_NOW)))
        return vonk_error_set(err, VONK_EIO, "serving the page needs the package libmicrohttpd12: %s", dlerror());
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return vonk_error_errno(err, "opening a socket");
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    int tries = port == VONK_UI_USUAL_PORT ? PORTS_TRIED : 1, failed = 0;
    if (port == VONK_UI_USUAL_PORT) port = FIRST_PORT;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    do address.sin_port = htons((uint16_t)port++);
    while ((failed = bind(fd, (struct sockaddr *)&address, sizeof address)) && errno == EADDRINUSE && --tries);
    if (failed || listen(fd, SOMAXCONN) || getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address})) {
        vonk_error_describe_errno(err, "listening on port %d", port - 1);
        close(fd);
        return VONK_EIO;
    }
    server->socket = fd;
    server->port = ntohs(address.sin_port);
    return VONK_OK;
}

/* Another site can point its own name at 127.0.0.1, but cannot change the name that the browser sends. Any port will
 * do, as an ssh tunnel has its own. */
static bool is_local(const char *host) {
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    for (size_t i = 0; host && i < VONK_LENGTH(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0) continue;
        const char *rest = host + strlen(names[i]);
        if (*rest == ':') rest += 1 + strspn(rest + 1, "0123456789");
        if (!*rest) return true;
    }
    return false;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *text) {
    const char *const headers[][2] = {
        {"Content-Type", status == MHD_HTTP_OK ? "text/html; charset=utf-8" : "text/plain; charset=utf-8"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
        {"Allow", "GET, HEAD"},
    };
    struct MHD_Response *response = MHD(create_response_from_buffer)(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    for (size_t i = 0; i < VONK_LENGTH(headers); i++) MHD(add_response_header)(response, headers[i][0], headers[i][1]);
    enum MHD_Result queued = MHD(queue_response)(connection, status, response);
    MHD(destroy_response)(response);
    return queued;
}

static enum MHD_Result respond_with_page(vonk_ui_server *server, struct MHD_Connection *connection) {
    vonk_ui_app *app = &server->source->app;
    bool writer_gone = server->writer_gone;
    vonk_error err;
    if (vonk_ui_source_read(server->source, &err))
        return respond(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, err.message);
    bool watched = server->source->since_ms, live = watched ? !writer_gone : !app->ended;
    /* Running tasks grow between events. A log that has long been silent is more likely that of a crash. */
    int64_t last_event_ms = app->latest_ms, now_ms = vonk_wall_clock_ms();
    if (live && !app->ended && app->start_ms && now_ms > last_event_ms &&
        (watched || now_ms - last_event_ms < RECENT_MS))
        app->latest_ms = now_ms;
    char *page = vonk_ui_page(app, live);
    app->latest_ms = last_event_ms;
    enum MHD_Result queued = respond(connection, MHD_HTTP_OK, page);
    free(page);
    return queued;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_bytes, void **request) {
    (void)version, (void)upload, (void)upload_bytes, (void)request;
    if (!is_local(MHD(lookup_connection_value)(connection, MHD_HEADER_KIND, "Host")))
        return respond(connection, MHD_HTTP_FORBIDDEN, "This server answers only to localhost and 127.0.0.1.\n");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "The page can only be read.\n");
    if (strcmp(path, "/") != 0) return respond(connection, MHD_HTTP_NOT_FOUND, "There is only the page at /.\n");
    return respond_with_page(server, connection);
}

vonk_status vonk_ui_serve(vonk_ui_server *server, vonk_error *err) {
    server->daemon = MHD(start_daemon)(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
                                       MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_CONNECTION_TIMEOUT,
                                       (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return server->daemon ? VONK_OK : vonk_error_errno(err, "starting the server");
}

void vonk_ui_stop(vonk_ui_server *server) {
    if (server->daemon) MHD(stop_daemon)(server->daemon);
    server->daemon = NULL;
}
