#include "driver/status_line.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "driver/context.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define SCROLL_ALL "\033[1;999r\033[r" /* some terminals know only one of these forms */
#define TO_LAST_ROW "\033[999;1H"
#define ERASE_REST "\033[K"

static const int endings[] = {SIGINT,  SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGPIPE,
                              SIGABRT, SIGSEGV, SIGBUS, SIGFPE,  SIGILL};

static atomic_int reserved_rows; /* the terminal's height when the row was taken; 0 if it is not */
static pid_t process;

/* Each sequence is one write, which a terminal does not interleave with others. */
static void send(const char *text) {
    ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
    (void)ignored;
}

static void release_row(void) {
    if (getpid() == process && atomic_exchange(&reserved_rows, 0))
        send(SAVE_CURSOR SCROLL_ALL TO_LAST_ROW ERASE_REST RESTORE_CURSOR);
}

__attribute__((destructor)) static void release_at_exit(void) {
    if (reserved_rows) release_row();
}

static void on_ending(int number) {
    int saved = errno;
    release_row();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
    errno = saved;
}

bool vonk_status_line_possible(void) {
    if (!isatty(STDERR_FILENO)) return false;
    const char *term = getenv("TERM");
    struct stat out;
    bool piped = !fstat(STDOUT_FILENO, &out) && (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode));
    return !piped && !(term && !strcmp(term, "dumb"));
}

int vonk_status_line_reserve(void) {
    struct winsize size = {0};
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || (foreground > 0 && foreground != getpgrp())) return 0;
    int rows = size.ws_row ? size.ws_row : 24, columns = size.ws_col ? size.ws_col : 80;
    if (rows < 3) return 0;
    if (rows != reserved_rows) {
        process = getpid();
        vonk_replace_handlers(endings, VONK_LENGTH(endings), SIG_DFL, on_ending);
        /* After a resize the old text may be anywhere below the cursor. Going down and up frees the last row. */
        char text[80];
        (void)snprintf(text, sizeof text, "%s\033D\033M" SAVE_CURSOR "\033[1;%dr" RESTORE_CURSOR,
                       reserved_rows ? SAVE_CURSOR SCROLL_ALL RESTORE_CURSOR "\033[J" : "", rows - 1);
        reserved_rows = rows;
        send(text);
    }
    return columns <= VONK_STATUS_COLUMNS ? columns - 1 : VONK_STATUS_COLUMNS;
}

void vonk_status_line_write(const char *text) {
    char line[VONK_STATUS_COLUMNS + 40];
    (void)snprintf(line, sizeof line, SAVE_CURSOR TO_LAST_ROW "\033[m%s" ERASE_REST RESTORE_CURSOR, text);
    if (reserved_rows) send(line);
}

void vonk_status_line_clear(void) {
    release_row();
    vonk_replace_handlers(endings, VONK_LENGTH(endings), on_ending, SIG_DFL);
}
