/* simulate [FIRST_SEED [COUNT]] */
#include <inttypes.h>
#include <stdio.h>

#include "sched/simulator.h"

int main(int argc, char **argv) {
    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 10) : 0, count = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    sim_totals totals = simulate_seeds(first, count);
    printf("%" PRIu64 " seeds from %" PRIu64 " kept every invariant: %" PRIu64 " jobs succeeded and %" PRIu64
           " failed, with %" PRIu64 " tasks, %" PRIu64 " speculative copies, %" PRIu64 " queued ahead, %" PRIu64
           " given back, %" PRIu64 " fetch failures and %" PRIu64 " rollbacks\n",
           count, first, totals.jobs_succeeded, totals.jobs_failed, totals.tasks, totals.copies, totals.queued_ahead,
           totals.given_back, totals.fetch_failures, totals.rollbacks);
    return 0;
}
