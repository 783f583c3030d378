/* What the scheduler logs, for the event log and other listeners. Part of "sched/sched.h". */
#ifndef VONK_SCHED_RECORDS_H
#define VONK_SCHED_RECORDS_H

#include "sched/commands.h"

typedef enum {
    VONK_LOG_JOB_START,       /* job_id, job, stage_ids */
    VONK_LOG_STAGE_SUBMITTED, /* stage_id, attempt */
    VONK_LOG_TASK_START,      /* stage_id, attempt, task */
    VONK_LOG_TASK_END,        /* the same, and end; a straggler's may follow the end of its stage and job */
    VONK_LOG_STAGE_COMPLETED, /* stage_id, attempt, status, message; before the JOB_END that it causes */
    VONK_LOG_STAGE_SKIPPED,   /* stage_id, job_id, job: the job succeeds and this stage of it never ran */
    VONK_LOG_JOB_END,         /* job_id, job, status, message; before END_JOB */
    VONK_LOG_WARNING,         /* message */
} vonk_sched_record_kind;

typedef struct {
    vonk_sched_record_kind kind;
    int64_t time_ms, job_id, stage_id;
    void *job;
    /* Ascending, without those that `recent_stages` leaves out; the last is its result stage. */
    const int64_t *stage_ids;
    size_t stage_count;
    const vonk_attempt_info *attempt;
    const vonk_task_info *task;
    const vonk_task_end *end;
    vonk_status status;
    const char *message; /* NULL on success */
} vonk_sched_record;

typedef enum {
    VONK_STAGE_IS_IDLE,
    VONK_STAGE_IS_WAITING, /* for its parents */
    VONK_STAGE_IS_RUNNING,
    VONK_STAGE_IS_FAILED, /* until the retry timer */
} vonk_sched_stage_state;

typedef struct {
    int64_t id;
    vonk_sched_stage_state state;
    int32_t partitions;
    const vonk_shuffle *shuffle;   /* NULL for a result stage */
    void *job;                     /* the oldest active job that it belongs to */
    const vonk_node *const *nodes; /* the stage's last node first, then all it reaches through narrow dependencies */
    size_t node_count;
    const int64_t *parent_ids; /* ascending */
    size_t parent_count;
} vonk_sched_stage_info;

#endif
