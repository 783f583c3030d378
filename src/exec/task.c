#include "exec/operators.h"

/* Room for a user's function and for the engine's largest frames, below the deepest operator. */
#define STACK_MARGIN_BYTES VONK_MIB

/* Returns what the thread was running before. */
static vonk_running begin(vonk_task *task, const vonk_host *host, const vonk_task_spec *spec,
                          vonk_task_report *report) {
    /* The message is most of the report, and most tasks never write it. */
    memset(&report->fetch, 0, sizeof *report - offsetof(vonk_task_report, fetch));
    report->error.status = VONK_OK;
    report->error.message[0] = '\0';
    *task = (vonk_task){
        .host = host,
        .spec = spec,
        .report = report,
        .error = &report->error,
        .memory = host->memory,
        .working_bytes = host->working_bytes,
        /* Every step holds a batch, so a very long chain gets short ones. */
        .batch_rows =
            vonk_clamp(host->working_bytes / 64 / (spec->node ? spec->node->depth + 1 : 1), 4, VONK_BATCH_ROWS),
        .lasting = {.memory = host->memory},
        .end_hooks = task->first_hooks,
        .hook_capacity = VONK_LENGTH(task->first_hooks),
    };
    size_t usable = spec->stack_bytes - vonk_min(spec->stack_bytes / 2, STACK_MARGIN_BYTES);
    vonk_running outer = vonk_now;
    vonk_now = (vonk_running){task, usable ? (uintptr_t)task - usable : 0, NULL, &task->lasting, spec->partition};
    return outer;
}

void vonk_task_run_hooks(vonk_task *task) {
    while (task->hook_count) {
        vonk_task_hook hook = task->end_hooks[--task->hook_count];
        hook.fn(hook.argument);
    }
}

static vonk_status end(vonk_task *task, vonk_running outer) {
    vonk_task_run_hooks(task);
    for (size_t i = 0; i < task->new_cached.capacity; i++) {
        vonk_new_cached *kept = task->new_cached.slots[i].value;
        if (kept) vonk_segments_free(&kept->segments);
    }
    vonk_idmap_free(&task->new_cached);
    vonk_idmap_free(&task->sorted_schemas);
    vonk_schemas_destroy(task->schemas);
    vonk_arena_free(&task->lasting);
    vonk_now = outer;
    return task->error->status;
}

/* All or nothing: a failed task leaves the store as it was. */
static void publish(vonk_task *task, vonk_segments *written) {
    const vonk_task_spec *spec = task->spec;
    vonk_task_report *report = task->report;
    vonk_store *store = task->host->store;
    for (size_t i = 0; i < task->new_cached.capacity && !vonk_task_failed(task); i++) {
        vonk_new_cached *kept = task->new_cached.slots[i].value;
        if (!kept) continue;
        vonk_cached_partition entry = {kept->node->id, kept->partition, 0};
        for (size_t s = 0; s < kept->segments.len; s++) entry.bytes += kept->segments.at[s].bytes;
        if (vonk_task_allocated(task, vonk_vec_push(&report->cached, entry)))
            vonk_store_put_cached(store, entry.node_id, entry.partition, spec->id, &kept->segments, task->error);
    }
    if (spec->shuffle && !vonk_task_failed(task))
        vonk_store_put_map_output(store, spec->shuffle->id, spec->id, written, task->error);
    while (vonk_task_failed(task) && report->cached.len) {
        vonk_cached_partition entry = report->cached.at[--report->cached.len];
        vonk_store_drop_cached(store, entry.node_id, entry.partition, spec->id);
    }
}

vonk_status vonk_task_run(const vonk_host *host, const vonk_task_spec *spec, vonk_task_report *report) {
    vonk_task task;
    vonk_running outer = begin(&task, host, spec, report);
    uint64_t spilled_before = vonk_spilled_by_this_thread();
    vonk_segments written = {0};
    if (spec->shuffle)
        vonk_run_map_task(&task, &written);
    else
        vonk_run_action(&task);
    vonk_task_run_hooks(&task);
    vonk_task_report_updates(&task);
    publish(&task, &written);
    vonk_segments_free(&written);
    report->spilled_bytes = vonk_spilled_by_this_thread() - spilled_before;
    return end(&task, outer);
}

void vonk_task_report_free(vonk_task_report *report) {
    vonk_buffer_free(&report->result);
    vonk_vec_free(&report->partition_bytes);
    vonk_vec_free(&report->cached);
    vonk_acc_updates_free(report->updates);
}

vonk_status vonk_call_as_task(const vonk_host *host, void (*callback)(void *), void *argument, vonk_error *err) {
    vonk_task task;
    vonk_task_report report;
    const vonk_task_spec spec = {.id = -1, .partition = -1};
    vonk_running outer = begin(&task, host, &spec, &report);
    callback(argument);
    vonk_status status = end(&task, outer);
    if (status) *err = report.error;
    vonk_task_report_free(&report);
    return status;
}
