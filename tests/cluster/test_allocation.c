/* Dividing a Slurm allocation, as its variables describe it. */
#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "cluster/allocation.h"
#include "support/testing.h"

/* NOLINTBEGIN(concurrency-mt-unsafe): one thread */
/* `wanted` is each executor as NODE:CORES:MEGABYTES, or a part of the error. */
static void expect(const char *cpus, const char *memory, const char *setting, const char *wanted) {
    unsetenv("SLURM_MEM_PER_NODE");
    unsetenv("SLURM_MEM_PER_CPU");
    assert_false(setenv("SLURM_JOB_CPUS_PER_NODE", cpus, 1) || setenv(memory, "1200", 1));
    vonk_settings settings = {0};
    vonk_berths berths = {0};
    vonk_error error;
    assert_false(vonk_settings_assign(&settings, "spark.master=slurm", &error) ||
                 vonk_settings_assign(&settings, setting, &error) || vonk_settings_resolve(&settings, &error));
    if (vonk_allocation_divide(&settings, &berths, &error)) {
        assert_non_null(strstr(error.message, wanted));
    } else {
        char found[256] = "";
        for (const vonk_berth *at = berths.at; at < berths.at + berths.len; at++)
            (void)snprintf(found + strlen(found), sizeof found - strlen(found), " %zu:%" PRId64 ":%" PRId64, at->node,
                           at->cores, at->bytes >> 20);
        assert_string_equal(found + 1, wanted);
    }
    vonk_vec_free(&berths);
    vonk_settings_free(&settings);
}
/* NOLINTEND(concurrency-mt-unsafe) */

static void uneven_nodes_are_used_in_full(void **state) {
    (void)state;
    expect("4(x2),1", "SLURM_MEM_PER_CPU", "spark.task.cpus=1", "0:4:4800 1:4:4800 2:1:1200");
    expect("4(x2),1", "SLURM_MEM_PER_NODE", "spark.task.cpus=2", "0:4:1200 1:4:1200");
}

static void settings_divide_and_limit_them(void **state) {
    (void)state;
    expect("6,3,1", "SLURM_MEM_PER_NODE", "spark.executor.cores=2", "0:2:400 1:2:1200 0:2:400 0:2:400");
    expect("2(x3)", "SLURM_MEM_PER_NODE", "spark.executor.instances=2", "0:2:1200 1:2:1200");
    expect("2,1", "SLURM_MEM_PER_CPU", "spark.executor.memory=2000", "0:2:2000 1:1:1200");
    expect("2(x3)", "SLURM_MEM_PER_NODE", "spark.executor.cores=3", "no node of the allocation");
}

static void a_malformed_list_is_refused(void **state) {
    (void)state;
    static const char *const lists[] = {"", "0", "-1", "4,", "4(x", "4(x2", "4(x0)", "4(x99999999999999999999)", "4 4"};
    for (size_t i = 0; i < VONK_LENGTH(lists); i++)
        expect(lists[i], "SLURM_MEM_PER_NODE", "spark.task.cpus=1", "SLURM_JOB_CPUS_PER_NODE is");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uneven_nodes_are_used_in_full),
        cmocka_unit_test(settings_divide_and_limit_them),
        cmocka_unit_test(a_malformed_list_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
