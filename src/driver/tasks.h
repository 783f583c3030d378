/* Between the scheduler and the backend: attempts and tasks go one way, reports the other. */
#ifndef VONK_DRIVER_TASKS_H
#define VONK_DRIVER_TASKS_H

#include "driver/context.h"

/* A task's failure, for the message of the jobs that it ends. */
typedef struct vonk_task_failure {
    const vonk_error *cause;
    vonk_site stage_site;
    int64_t stage_id;
    int32_t partition, tries;
} vonk_task_failure;

vonk_backend_events vonk_task_events(vonk_ctx *ctx);
void vonk_tasks_destroy(vonk_ctx *ctx);

/* The scheduler's commands. */
void vonk_attempt_open(vonk_ctx *ctx, vonk_attempt_info *info, vonk_error *err);
void vonk_attempt_close(vonk_ctx *ctx, const vonk_attempt_info *info);
void vonk_task_launch(vonk_ctx *ctx, vonk_task_info *info);
void vonk_task_kill(vonk_ctx *ctx, const vonk_command *command);
void vonk_task_retire(vonk_ctx *ctx, const vonk_command *command);
/* After a step: reports one task that the backend refused. False if there is none. */
bool vonk_tasks_fail_unlaunched(vonk_ctx *ctx, int64_t now_ms);

/* What names a stage: its last operator, or for a result stage the action. */
vonk_site vonk_stage_site(const vonk_shuffle *shuffle, const vonk_job *job);

#endif
