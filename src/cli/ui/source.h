/* Finding an event log, and following it as it grows. */
#ifndef VONK_CLI_UI_SOURCE_H
#define VONK_CLI_UI_SOURCE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "cli/ui/app.h"

/* Set the first fields, and leave the rest zero. */
typedef struct {
    const char *path; /* a log, one of Spark's rolling logs, or a folder whose newest log is wanted */
    /* If not 0, a folder may be empty yet, and only logs that vonk began since then count; those of `process` first. */
    int64_t since_ms;
    pid_t process;

    vonk_ui_app app;
    char *log; /* the one being read, without .inprogress; NULL if there is none yet */
    FILE *file;
    long part;             /* of a rolling log, from 1 */
    VONK_VEC(char) unread; /* a line that has not ended */
} vonk_ui_source;

/* Brings `app` up to date. */
vonk_status vonk_ui_source_read(vonk_ui_source *source, vonk_error *err);
void vonk_ui_source_close(vonk_ui_source *source);

#endif
