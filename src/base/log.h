/* Lines for the user on stderr. Safe from any thread. */
#ifndef VONK_BASE_LOG_H
#define VONK_BASE_LOG_H

typedef enum { VONK_LOG_OFF, VONK_LOG_ERROR, VONK_LOG_WARN, VONK_LOG_INFO } vonk_log_level;

/* For the whole process; VONK_LOG_WARN at first. */
void vonk_log_set_level(vonk_log_level level);

/* Writes one message, if `level` is shown. Control characters other than tabs and newlines are escaped, so that quoted
 * input cannot drive the terminal. */
void vonk_log(vonk_log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same at any level, for an error that would otherwise be lost. */
void vonk_log_failure(const char *message);

#endif
