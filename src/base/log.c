#include "base/log.h"

#include <stdatomic.h>
#include <stdio.h>

#include "base/error.h"

static _Atomic vonk_log_level shown_level = VONK_LOG_WARN;

void vonk_log_set_level(vonk_log_level level) { shown_level = level; }

static void write_line(const char *label, const char *message) {
    char line[4 * sizeof(vonk_error)];
    size_t len = 0;
    for (const unsigned char *c = (const unsigned char *)message; *c && len + 5 < sizeof line; c++) {
        if ((*c < ' ' && *c != '\n' && *c != '\t') || *c == 127)
            len += (size_t)snprintf(line + len, 5, "\\x%02x", *c);
        else
            line[len++] = (char)*c;
    }
    (void)fprintf(stderr, "vonk: %s%.*s\n", label, (int)len, line);
}

void vonk_log(vonk_log_level level, const char *format, ...) {
    if (level > shown_level) return;
    vonk_error text;
    va_list args;
    va_start(args, format);
    vonk_error_vset(&text, VONK_OK, format, args);
    va_end(args);
    write_line(level == VONK_LOG_WARN ? "warning: " : "", text.message);
}

void vonk_log_failure(const char *message) { write_line("", message); }
