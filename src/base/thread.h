/* The engine's own threads, and the clock that they wait by. */
#ifndef VONK_BASE_THREAD_H
#define VONK_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define VONK_NO_DEADLINE INT64_MAX

/* Starts a joinable thread that leaves signals sent to the process to the program's own threads. `stack_bytes` is 0
 * for the default. */
vonk_status vonk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument,
                              vonk_error *err);

/* Never falls, and has any origin. */
int64_t vonk_now_ms(void);
/* Since 1970. */
int64_t vonk_wall_clock_ms(void);
/* pthread_cond_wait with a deadline by vonk_now_ms. False once it has passed. */
bool vonk_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms);

#endif
