#include "exec/accumulators.h"

#include <vonk/shared.h>

#include "base/log.h"
#include "exec/resident.h"
#include "record/codec.h"

typedef struct vonk_acc_sum {
    struct vonk_acc_sum *older;
    int64_t id;
    const vonk_acc_definition *definition;
    const vonk_type *checked;
    const vonk_node *caching;
    int32_t partition;
    /* A sum that points to anything is copied from one to the other after each addition. */
    vonk_resident held[2], *value;
} vonk_acc_sum;

static vonk_acc_sum *start_sum(vonk_task *task, int64_t id) {
    const vonk_host *host = task->host;
    if (!host->find_accumulator || !task->spec->node) {
        vonk_fail("only a task can add to an accumulator");
        return NULL;
    }
    const vonk_acc_definition *definition = host->find_accumulator(host->accumulators, id, task->error);
    vonk_acc_sum *sum = definition ? vonk_task_alloc(task, &task->lasting, sizeof *sum) : NULL;
    if (!sum || !vonk_task_allocated(task, vonk_idmap_put(&task->latest_sums, (uint64_t)id, sum))) return NULL;
    vonk_resident empty = vonk_resident_for(task, definition->schema);
    *sum = (vonk_acc_sum){task->sums,     id,       definition, NULL, task->caching, task->caching_partition,
                          {empty, empty}, sum->held};
    return task->sums = sum;
}

static bool has_right_type(vonk_task *task, vonk_acc_sum *sum, vonk_ref value) {
    const vonk_type *wanted = &sum->definition->schema->type;
    if (!value.type || !value.at) return vonk_task_fail(task, VONK_EINVAL, "vonk_acc_add was given NULL");
    if (value.type != sum->checked && !vonk_type_matches(value.type, wanted)) {
        vonk_fail("vonk_acc_add was given %s, but the accumulator holds %s", vonk_type_describe(value.type).text,
                  vonk_type_describe(wanted).text);
        task->error->status = VONK_ETYPE;
        return false;
    }
    sum->checked = value.type;
    return true;
}

void vonk_acc_add(vonk_acc acc, vonk_ref value) {
    vonk_task *task = vonk_this_task();
    if (!task) vonk_log(VONK_LOG_ERROR, "vonk_acc_add was called outside any task, and added nothing");
    if (!task || vonk_task_failed(task)) return;
    vonk_acc_sum *sum = vonk_idmap_get(&task->latest_sums, (uint64_t)acc.id);
    if (!sum || sum->caching != task->caching || sum->partition != task->caching_partition)
        sum = start_sum(task, acc.id);
    if (!sum || !has_right_type(task, sum, value)) return;

    const vonk_acc_definition *definition = sum->definition;
    if (!sum->value->rows.len) {
        vonk_resident_add(sum->value, (vonk_batch){value.at, definition->schema->type.size, 1}, NULL);
        return;
    }
    definition->add.code->loop(
        &(vonk_call){.in = value.at, .count = 1, .out = sum->value->rows.at, .env = definition->add.env});
    if (definition->schema->has_views) sum->value = vonk_resident_move(sum->value, sum->held);
}

static void report(vonk_task *task, const vonk_acc_sum *sum) {
    vonk_acc_update *update = calloc(1, sizeof *update);
    if (!update) {
        vonk_task_allocated(task, false);
        return;
    }
    *update = (vonk_acc_update){task->report->updates, sum->id, sum->caching ? sum->caching->id : -1,
                                .partition = sum->partition};
    task->report->updates = update;
    vonk_batch value = vonk_resident_rows(sum->value);
    vonk_encode(sum->definition->schema, &value, SIZE_MAX, &update->value, task->memory, NULL, task->error);
}

void vonk_task_report_updates(vonk_task *task) {
    for (; task->sums; task->sums = task->sums->older) {
        if (!vonk_task_failed(task)) report(task, task->sums);
        vonk_resident_free(&task->sums->held[0]);
        vonk_resident_free(&task->sums->held[1]);
    }
    vonk_idmap_free(&task->latest_sums);
}

void vonk_acc_updates_free(vonk_acc_update *updates) {
    for (vonk_acc_update *next = NULL; updates; updates = next) {
        next = updates->next;
        vonk_buffer_free(&updates->value);
        free(updates);
    }
}
