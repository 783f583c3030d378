#include "exec/files.h"

#include "io/reader.h"
#include "io/writer.h"

/* Large enough to make system calls cheap, small enough to stay in the L2 cache. */
static size_t transfer_bytes(const vonk_task *task) {
    return vonk_clamp(vonk_pow2_floor(task->working_bytes / 8), 4 * VONK_KIB, 256 * VONK_KIB);
}

/* For what other threads transfer while the task works. */
static size_t ahead_bytes(const vonk_task *task) { return task->working_bytes / 4; }

typedef struct {
    vonk_op op;
    vonk_reader reader;
    vonk_buffer skimmed_ranges;
    uint64_t uncounted_bytes; /* of its splits, until their end is reached */
} files_op;

static bool files_next(vonk_op *op, vonk_batch *batch) {
    files_op *files = (files_op *)op;
    vonk_reader *reader = &files->reader;
    if (vonk_task_failed(op->task) || vonk_reader_next(reader, batch, op->task->error)) return false;
    op->task->report->input_records += batch->count;
    if (!batch->count) {
        if (!files->skimmed_ranges.at) op->task->report->input_bytes += files->uncounted_bytes;
        files->uncounted_bytes = 0;
        return false;
    }
    vonk_op_open_text_window(op, (vonk_str){reader->stream.buffer.at, reader->stream.buffer.len});
    return true;
}

static void files_close(vonk_op *op) {
    files_op *files = (files_op *)op;
    vonk_reader_close(&files->reader);
    vonk_buffer_free(&files->skimmed_ranges);
}

static bool files_locate(vonk_op *op, vonk_str where, vonk_error *place) {
    return vonk_reader_locate(&((files_op *)op)->reader, where.at, place);
}

uint64_t vonk_files_offset(const vonk_op *op, const char *at) {
    return vonk_reader_offset(&((const files_op *)op)->reader, at);
}

static const vonk_op_class files_class = {files_next, files_close, files_locate};

vonk_op *vonk_files_open(vonk_task *task, const vonk_node *node, const struct vonk_input *input, int32_t partition) {
    files_op *files = vonk_op_for(task, &files_class, sizeof *files, node, partition);
    if (!files) return NULL;
    files->reader = vonk_reader_for(&(vonk_reader_config){.input = input,
                                                          .splits = vonk_input_splits(input, partition),
                                                          .schema = node->schema,
                                                          .memory = task->memory,
                                                          .read_bytes = transfer_bytes(task),
                                                          .ahead_bytes = ahead_bytes(task),
                                                          .batch_rows = vonk_batch_rows(task, node->schema),
                                                          .killed = task->spec->killed});
    vonk_splits splits = files->reader.config.splits;
    for (size_t i = 0; i < splits.len; i++) files->uncounted_bytes += splits.at[i].end - splits.at[i].start;
    return &files->op;
}

bool vonk_files_skim(vonk_op *op, size_t records, double *share) {
    if (!op || op->class != &files_class || vonk_task_failed(op->task)) return false;
    files_op *files = (files_op *)op;
    return !vonk_reader_skim(&files->reader, records, &files->skimmed_ranges, share, op->task->error) && *share < 1;
}

void vonk_files_write(vonk_op *input, const struct vonk_output *output) {
    if (!input || vonk_task_failed(input->task)) return;
    vonk_task *task = input->task;
    vonk_writer writer;
    vonk_writer_config config = {.output = output,
                                 .schema = input->schema,
                                 .memory = task->memory,
                                 .write_bytes = transfer_bytes(task),
                                 .ahead_bytes = ahead_bytes(task),
                                 .partition = task->spec->partition,
                                 .task_id = task->spec->id,
                                 .killed = task->spec->killed,
                                 .idle_slots = task->host->idle_slots};
    vonk_writer_open(&writer, &config, task->error);
    for (vonk_batch batch; vonk_op_next(input, &batch) && !vonk_writer_add(&writer, &batch);)
        task->report->records += batch.count;
    if (!vonk_writer_finish(&writer)) {
        vonk_str receipt = vonk_writer_receipt(&writer);
        vonk_buffer_append(&task->report->result, task->memory, receipt.at, receipt.len, task->error);
    }
    vonk_writer_close(&writer);
}
