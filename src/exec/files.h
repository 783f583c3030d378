/* The operators that read and write files. */
#ifndef VONK_EXEC_FILES_H
#define VONK_EXEC_FILES_H

#include "exec/op.h"

/* Reads one partition of `input`, which is the node's own or its checkpoint. */
vonk_op *vonk_files_open(vonk_task *task, const vonk_node *node, const struct vonk_input *input, int32_t partition);
/* Where in its file a byte of the current batch lies. `op` came from vonk_files_open. */
uint64_t vonk_files_offset(const vonk_op *op, const char *at);

/* Call before the first pull. If `op` came from vonk_files_open and its input can seek, it then gives only about
 * `records` records, from places spread over the partition and fixed by the data, and this returns true. Once it has
 * ended, *share is the part of the partition that it read, in (0, 1]. */
bool vonk_files_skim(vonk_op *op, size_t records, double *share);

/* Writes all of `input` as this task's part of `output`. The receipt goes in task->report->result, and the number of
 * records in task->report->records. */
void vonk_files_write(vonk_op *input, const struct vonk_output *output);

#endif
