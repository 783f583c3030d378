#ifndef VONK_DRIVER_CHECKPOINT_H
#define VONK_DRIVER_CHECKPOINT_H

#include "driver/context.h"

/* After an action has succeeded: checkpoints the marked nodes of its lineage. A failure becomes the action's. */
void vonk_checkpoint_marked(vonk_job *job);

void vonk_checkpoints_remove_files(const vonk_ctx *ctx);
void vonk_checkpoints_destroy(vonk_ctx *ctx);

#endif
