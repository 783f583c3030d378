/* A result task: one partition of a job's RDD, given to the job's action. */
#include "exec/files.h"
#include "exec/lent_rows.h"
#include "exec/operators.h"
#include "exec/resident.h"
#include "record/codec.h"

static void collect(vonk_op *input, const vonk_action *action) {
    vonk_task *task = input->task;
    vonk_task_report *report = task->report;
    size_t enough = action->most_result_bytes ? action->most_result_bytes + 1 : SIZE_MAX;
    for (vonk_batch batch; report->records < action->limit && vonk_op_next(input, &batch);) {
        batch.count = vonk_min(batch.count, action->limit - report->records);
        report->records += batch.count;
        vonk_encode(input->schema, &batch, enough, &report->result, task->memory, NULL, task->error);
        if (report->result.len >= enough)
            vonk_task_fail(task, VONK_ELIMIT,
                           "the result is larger than %zu bytes, the lower of spark.driver.maxResultSize and half of "
                           "vonk.memory: save it, or read it with toLocalIterator",
                           action->most_result_bytes);
    }
}

static void fold(vonk_op *input, const vonk_action *action) {
    vonk_task *task = input->task;
    /* An accumulator that points to anything is copied from one to the other after each call. */
    vonk_resident held[2] = {vonk_resident_for(task, action->accumulator),
                             vonk_resident_for(task, action->accumulator)};
    vonk_resident *sum = held;
    vonk_arena scratch = {.memory = task->memory};
    if (action->zero.len) vonk_resident_decode(sum, (vonk_str){action->zero.at, action->zero.len}, 1);
    size_t pace = 1;
    for (vonk_batch pending = {0}, batch; !vonk_task_failed(task) && vonk_op_take(input, &pending, pace, &batch);) {
        task->report->records += batch.count;
        if (!sum->rows.len && !vonk_resident_add(sum, vonk_batch_take(&batch, 1), NULL)) break;
        vonk_call call = {.in = batch.at, .in_step = batch.step, .count = batch.count, .out = sum->rows.at};
        vonk_op_call(input, &action->function, &call, &scratch);
        if (action->accumulator->has_views) sum = vonk_resident_move(sum, held);
        pace = vonk_next_pace(pace, VONK_BATCH_ROWS, &scratch);
        vonk_arena_reset(&scratch);
    }
    vonk_batch result = vonk_resident_rows(sum);
    if (result.count && !vonk_task_failed(task))
        vonk_encode(action->accumulator, &result, SIZE_MAX, &task->report->result, task->memory, NULL, task->error);
    vonk_resident_free(&held[0]);
    vonk_resident_free(&held[1]);
    vonk_arena_free(&scratch);
}

static void for_each(vonk_op *input, const vonk_action *action) {
    vonk_arena scratch = {.memory = input->task->memory};
    size_t pace = 1;
    for (vonk_batch pending = {0}, batch;
         vonk_task_alive(input->task) && vonk_op_take(input, &pending, pace, &batch);) {
        input->task->report->records += batch.count;
        vonk_op_call(input, &action->function,
                     &(vonk_call){.in = batch.at, .in_step = batch.step, .count = batch.count}, &scratch);
        pace = vonk_next_pace(pace, VONK_BATCH_ROWS, &scratch);
        vonk_arena_reset(&scratch);
    }
    vonk_arena_free(&scratch);
}

static void lend(vonk_op *input, const vonk_action *action) {
    vonk_task *task = input->task;
    vonk_lent_rows lent = vonk_lend_rows(input);
    if (action->kind == VONK_ACTION_FOREACH_PARTITION) {
        vonk_op_call(input, &action->function, &(vonk_call){.rows = &lent.rows}, &task->lasting);
    } else {
        vonk_str receipt = action->write_task(action->function.env, &lent.rows);
        if (!vonk_task_failed(task))
            vonk_buffer_append(&task->report->result, task->memory, receipt.at, receipt.len, task->error);
    }
    vonk_task_run_hooks(task);
    task->report->records = lent.records;
}

void vonk_run_action(vonk_task *task) {
    const vonk_action *action = task->spec->action;
    vonk_op *input = vonk_op_open(task, task->spec->node, task->spec->partition);
    if (!input) return;
    switch (action->kind) {
    case VONK_ACTION_COUNT:
        for (vonk_batch batch; vonk_op_next(input, &batch);) task->report->records += batch.count;
        break;
    case VONK_ACTION_COLLECT: collect(input, action); break;
    case VONK_ACTION_FOLD: fold(input, action); break;
    case VONK_ACTION_FOREACH: for_each(input, action); break;
    case VONK_ACTION_FOREACH_PARTITION:
    case VONK_ACTION_WRITE_CUSTOM: lend(input, action); break;
    case VONK_ACTION_WRITE_FILE: vonk_files_write(input, action->output); break;
    }
    vonk_task_run_hooks(task);
    vonk_op_close(input);
}
