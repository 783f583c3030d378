/* Work that goes on beside its owner, on a thread of its own: a transfer, decompression, a look at many files. */
#ifndef VONK_IO_ERRAND_H
#define VONK_IO_ERRAND_H

#include "base/thread.h"

/* Zeroed, it is finished. From start to finish it must not move, and what `run` uses belongs to it. */
typedef struct vonk_errand {
    vonk_status (*run)(struct vonk_errand *errand, vonk_error *err); /* NULL once finished */
    pthread_t thread;
    bool has_thread;
    vonk_status status;
    vonk_error error;
} vonk_errand;

/* If the process has no thread to spare, the work is left to vonk_errand_finish. */
void vonk_errand_start(vonk_errand *errand, vonk_status (*run)(vonk_errand *errand, vonk_error *err));
/* Waits for it and gives its outcome, as often as it is asked. */
vonk_status vonk_errand_finish(vonk_errand *errand, vonk_error *err);
/* Waits for it only if it has begun. */
void vonk_errand_drop(vonk_errand *errand);

/* Calls `step` for each index below `count`, several at a time, to hide round trips. It stops at a failure. */
typedef vonk_status (*vonk_errand_step)(void *argument, size_t index, vonk_error *err);
vonk_status vonk_errands_run(size_t count, vonk_errand_step step, void *argument, vonk_error *err);

#endif
