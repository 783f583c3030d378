#include "exec/lent_rows.h"

bool vonk_rows_refill_(vonk_rows *rows, const vonk_type *type) {
    if (!rows) return false;
    if (rows->head.checked != type) {
        if (!rows->schema) return false;
        if (!vonk_type_matches(type, &rows->schema->type)) {
            vonk_error mismatch;
            vonk_error_set(&mismatch, VONK_ETYPE, "vonk_next_%s reads %s, the rows hold %s",
                           type->name ? type->name : "T", vonk_type_describe(type).text,
                           vonk_type_describe(&rows->schema->type).text);
            rows->fail(rows, &mismatch);
            return false;
        }
        rows->head.checked = type;
    }
    vonk_batch batch;
    if (rows->head.left) return true;
    if (!rows->next(rows, &batch)) return false;
    rows->head = (vonk_rows_head_){batch.at, batch.count, batch.step, type};
    return true;
}

static bool next_lent(vonk_rows *rows, vonk_batch *batch) {
    vonk_lent_rows *lent = (vonk_lent_rows *)rows;
    /* The reader may be a thread of the user's own. */
    vonk_running outer = vonk_now;
    if (!outer.task) vonk_now = (vonk_running){lent->op->task, 0, NULL, &lent->op->task->lasting, lent->op->partition};
    bool more = vonk_op_next(lent->op, batch);
    vonk_now = outer;
    if (more) lent->records += batch->count;
    return more;
}

static void fail_lent(vonk_rows *rows, const vonk_error *error) {
    const vonk_code *code = vonk_now.code;
    vonk_task *task = ((vonk_lent_rows *)rows)->op->task;
    if (code) vonk_task_fail(task, error->status, "%s (%s:%d): %s", code->name, code->file, code->line, error->message);
    vonk_task_fail(task, error->status, "%s", error->message);
}

vonk_lent_rows vonk_lend_rows(vonk_op *op) {
    return (vonk_lent_rows){{.schema = op->schema, .next = next_lent, .fail = fail_lent}, op, 0};
}
