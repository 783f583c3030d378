/* A map task: one partition of a shuffle's parent, written by reduce partition. */
#include "exec/operators.h"
#include "exec/writer.h"

static bool load_bounds(vonk_router *router, const vonk_shuffle *shuffle) {
    vonk_op reader = {.task = router->op->task, .node = shuffle->parent, .partition = router->op->partition};
    router->descending = shuffle->descending;
    return vonk_resident_drain(&router->bounds, vonk_op_open_dep(&reader, 1)) && vonk_router_take_bounds(router);
}

static void start_sizes(vonk_task *task, size_t partitions) {
    vonk_task_report *report = task->report;
    if (partitions < VONK_SIZED_PARTITIONS &&
        vonk_task_allocated(task, vonk_vec_reserve(&report->partition_bytes, partitions)))
        for (size_t i = 0; i < partitions; i++) report->partition_bytes.at[report->partition_bytes.len++] = 0;
}

void vonk_run_map_task(vonk_task *task, vonk_segments *written) {
    const vonk_shuffle *shuffle = task->spec->shuffle;
    start_sizes(task, (size_t)shuffle->partitioning.count);
    vonk_op *input = vonk_op_open(task, task->spec->node, task->spec->partition);
    if (shuffle->combines) input = vonk_open_precombine(input, shuffle);
    vonk_batch first;
    if (vonk_op_next(input, &first)) {
        vonk_router router = vonk_router_for(input, shuffle->key, shuffle->partitioning, (size_t)shuffle->fan_out);
        router.dealt = (uint64_t)(task->spec->partition % shuffle->partitioning.count);
        if (shuffle->partitioning.placement != VONK_PLACE_RANGE || load_bounds(&router, shuffle))
            task->report->records = vonk_write_routed(input, &first, &router, written, task->report);
        vonk_router_free(&router);
    }
    vonk_task_run_hooks(task);
    vonk_op_close(input);
}
