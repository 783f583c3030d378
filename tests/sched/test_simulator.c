#include "sched/simulator.h"
#include "support/testing.h"

static void random_stories_keep_the_invariants(void **state) {
    (void)state;
    sim_totals totals = simulate_seeds(0, 2000);
    /* The stories are worth something only while they reach these. */
    assert_true(totals.jobs_succeeded > totals.jobs_failed && totals.jobs_failed);
    assert_true(totals.fetch_failures && totals.rollbacks && totals.copies);
    assert_true(totals.queued_ahead && totals.given_back && totals.deferring_steps);
}

/* The world checks that every job ends and every task is killed; the sanitizer, that nothing leaks. */
static void any_allocation_may_fail(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        sim_totals totals = {0};
        long nth = 0;
        do {
            allocation_faults = (test_faults){.countdown = nth++, .lasting = seed % 2};
            simulate_seed(seed, &totals);
        } while (allocation_faults.failed);
        assert_true(nth > 50);
    }
    allocation_faults = (test_faults){.countdown = -1};
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stories_keep_the_invariants),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
