#include "io/errand.h"

#include <stdatomic.h>

/* A connection to S3 takes three descriptors, and a process often has only 1,024. */
enum { MOST_THREADS = 96, STACK_BYTES = 1 << 20 };

static atomic_size_t threads;

static void *run_beside(void *argument) {
    vonk_errand *errand = argument;
    errand->status = errand->run(errand, &errand->error);
    threads--;
    return NULL;
}

void vonk_errand_start(vonk_errand *errand, vonk_status (*run)(vonk_errand *errand, vonk_error *err)) {
    errand->run = run;
    vonk_error ignored;
    errand->has_thread =
        threads++ < MOST_THREADS && !vonk_thread_start(&errand->thread, STACK_BYTES, run_beside, errand, &ignored);
    if (!errand->has_thread) threads--;
}

vonk_status vonk_errand_finish(vonk_errand *errand, vonk_error *err) {
    if (errand->run && !errand->has_thread) errand->status = errand->run(errand, &errand->error);
    vonk_errand_drop(errand);
    if (errand->status) *err = errand->error;
    return errand->status;
}

void vonk_errand_drop(vonk_errand *errand) {
    if (errand->has_thread) pthread_join(errand->thread, NULL);
    errand->has_thread = false;
    errand->run = NULL;
}
