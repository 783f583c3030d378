#include "io/errand.h"

#include <stdatomic.h>

#include "base/util.h"

/* A connection to S3 takes three descriptors, and a process often has only 1,024. */
enum { MOST_THREADS = 96, STACK_BYTES = 1 << 20 };
enum { MOST_AT_ONCE = 16 };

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

typedef struct {
    size_t count;
    vonk_errand_step step;
    void *argument;
    atomic_size_t next;
    atomic_bool failed;
    vonk_error *err;
} shared_steps;

typedef struct {
    vonk_errand errand; /* first, so that running it finds the steps */
    shared_steps *steps;
} helper;

static vonk_status take_steps(vonk_errand *errand, vonk_error *err) {
    shared_steps *steps = ((helper *)errand)->steps;
    for (size_t i; !steps->failed && (i = steps->next++) < steps->count;)
        if (steps->step(steps->argument, i, err) && !atomic_exchange(&steps->failed, true)) *steps->err = *err;
    return VONK_OK;
}

vonk_status vonk_errands_run(size_t count, vonk_errand_step step, void *argument, vonk_error *err) {
    shared_steps steps = {.count = count, .step = step, .argument = argument, .err = err};
    helper helpers[MOST_AT_ONCE];
    size_t used = vonk_clamp(count, 1, MOST_AT_ONCE);
    for (size_t i = 0; i < used; i++) helpers[i] = (helper){.steps = &steps};
    for (size_t i = 1; i < used; i++) vonk_errand_start(&helpers[i].errand, take_steps);
    take_steps(&helpers[0].errand, &helpers[0].errand.error);
    for (size_t i = 1; i < used; i++) vonk_errand_drop(&helpers[i].errand);
    return steps.failed ? err->status : VONK_OK;
}
