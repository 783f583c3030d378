/* scale EXECUTORS PARTITIONS: the scheduler's processor time for each task of a square shuffle. */
#include <stdio.h>
#include <time.h>

#include "sched/world.h"

enum { CORES = 2, OUTPUT_BYTES = 1 << 20 };

int main(int argc, char **argv) {
    long executors = argc == 3 ? strtol(argv[1], NULL, 10) : 0, partitions = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (executors < 1 || partitions < 1 || partitions > VONK_MAX_PARTITIONS) {
        (void)fputs("usage: scale EXECUTORS PARTITIONS\n", stderr);
        return 2;
    }
    test_world world = {.config = vonk_sched_defaults(), .unchecked = true};
    if (!world_start(&world)) return 1;
    for (int i = 0; i < executors; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "h%d", i);
        world_add_executor(&world, name, name, CORES);
    }
    test_node *reduced = graph_node(&world, "reduced", (int32_t)partitions);
    graph_read(reduced, graph_shuffle(&world, graph_node(&world, "mapped", (int32_t)partitions), (int32_t)partitions));
    clock_t start = clock();
    const test_job *job = world_submit(&world, (vonk_job_spec){.node = &reduced->node, .count = (int32_t)partitions});
    while (world.tasks.len) {
        test_task *task = world.tasks.at[0];
        world_report(&world, task, (vonk_task_end){.bytes = task->info->attempt->shuffle ? OUTPUT_BYTES : 0});
    }
    printf("%.2f µs a task\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e6 / (double)world.launches);
    bool succeeded = job->ended && !job->status && world.launches == 2 * partitions;
    world_free(&world);
    return !succeeded;
}
