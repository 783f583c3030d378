#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

vonk_status vonk_error_vset(vonk_error *err, vonk_status status, const char *format, va_list args) {
    char text[sizeof err->message]; /* an argument may be the old message */
    (void)vsnprintf(text, sizeof text, format, args);
    memcpy(err->message, text, strlen(text) + 1);
    return err->status = status;
}

vonk_status vonk_error_set(vonk_error *err, vonk_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vonk_error_vset(err, status, format, args);
    va_end(args);
    return status;
}

void vonk_error_describe_errno(vonk_error *err, const char *format, ...) {
    char room[128];
    const char *cause = strerror_r(errno, room, sizeof room);
    va_list args;
    va_start(args, format);
    vonk_error_vset(err, VONK_EIO, format, args);
    va_end(args);
    vonk_error_set(err, VONK_EIO, "%s: %s", err->message, cause);
}

vonk_status vonk_error_prefix(vonk_error *err, const char *format, ...) {
    vonk_error doing;
    va_list args;
    va_start(args, format);
    vonk_error_vset(&doing, err->status, format, args);
    va_end(args);
    return vonk_error_set(err, err->status, "%s: %s", doing.message, err->message);
}
