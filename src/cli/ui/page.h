/* The one page, as a file or from a server. */
#ifndef VONK_CLI_UI_PAGE_H
#define VONK_CLI_UI_PAGE_H

#include "cli/ui/source.h"

/* A `live` page asks its server again until the application has ended. The caller frees the text. */
char *vonk_ui_page(vonk_ui_app *app, bool live);
/* Reads the log and writes the page to `path`. */
vonk_status vonk_ui_write_report(vonk_ui_source *source, const char *path, vonk_error *err);

/* server.c */
typedef struct {
    vonk_ui_source *source;
    _Atomic bool writer_gone; /* the program has ended, whatever its log says */
    int socket, port;
    struct MHD_Daemon *daemon;
} vonk_ui_server;

enum { VONK_UI_ANY_PORT = 0, VONK_UI_USUAL_PORT = -1 };

vonk_status vonk_ui_parse_port(const char *text, int *port, vonk_error *err);
/* Takes a port on loopback. The usual one is 4040, or the next that is free. */
vonk_status vonk_ui_listen(vonk_ui_server *server, int port, vonk_error *err);
/* Serves from a thread of its own, which has the source to itself until vonk_ui_stop. */
vonk_status vonk_ui_serve(vonk_ui_server *server, vonk_error *err);
void vonk_ui_stop(vonk_ui_server *server);

#endif
