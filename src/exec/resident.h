/* Records held whole in a task's memory, with all that they point to. Each function is false if the task has failed. */
#ifndef VONK_EXEC_RESIDENT_H
#define VONK_EXEC_RESIDENT_H

#include "exec/stash.h"

typedef struct {
    vonk_task *task;
    const vonk_schema *schema;
    vonk_buffer rows, bytes;
    vonk_arena views;
} vonk_resident;

static inline vonk_resident vonk_resident_for(vonk_task *task, const vonk_schema *schema) {
    return (vonk_resident){.task = task, .schema = schema, .views = {.memory = task->memory}};
}

static inline vonk_batch vonk_resident_rows(const vonk_resident *resident) {
    size_t size = resident->schema->type.size;
    return (vonk_batch){resident->rows.at, size, resident->rows.len / size};
}

/* Appends deep copies of from[picks[i]], as vonk_gather picks. The schema may be just the front of those records. */
bool vonk_resident_add(vonk_resident *resident, vonk_batch from, const uint32_t *picks);
/* Appends all that `op` gives, and closes it. */
bool vonk_resident_drain(vonk_resident *resident, vonk_op *op);

/* Leaves a zeroed record after the last, which stands for a missing one. */
bool vonk_resident_end(vonk_resident *resident);

/* These replace what it holds, and end it so. `encoded` must outlive the records. */
bool vonk_resident_load(vonk_resident *resident, vonk_piece piece);
bool vonk_resident_decode(vonk_resident *resident, vonk_str encoded, size_t count);

/* Replaces the other of the pair by deep copies of what `from`, which is one of them, holds; and returns that other. */
vonk_resident *vonk_resident_move(const vonk_resident *from, vonk_resident pair[2]);

void vonk_resident_clear(vonk_resident *resident);
void vonk_resident_free(vonk_resident *resident);

#endif
