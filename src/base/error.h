#ifndef VONK_BASE_ERROR_H
#define VONK_BASE_ERROR_H

#include <stdarg.h>
#include <vonk/errors.h>

/* Inside the library `err` is never NULL. Each setter returns the status, for `return vonk_error_set(...)`. */
vonk_status vonk_error_set(vonk_error *err, vonk_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
vonk_status vonk_error_vset(vonk_error *err, vonk_status status, const char *format, va_list args)
    __attribute__((format(printf, 3, 0), cold));

/* The message is followed by ": " and errno's text. */
void vonk_error_describe_errno(vonk_error *err, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
#define vonk_error_errno(err, ...) (vonk_error_describe_errno(err, __VA_ARGS__), VONK_EIO)

/* Puts what was being done, and ": ", before the message. */
vonk_status vonk_error_prefix(vonk_error *err, const char *format, ...) __attribute__((format(printf, 2, 3), cold));

static inline vonk_status vonk_error_nomem(vonk_error *err) {
    vonk_error_set(err, VONK_ENOMEM, "out of memory");
    return VONK_ENOMEM;
}

#endif
