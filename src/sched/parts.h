/* What the scheduler's files offer each other. One that runs out of memory sets `broken` and returns, leaving the
 * state good enough to end jobs and tasks, which takes no memory. */
#ifndef VONK_SCHED_PARTS_H
#define VONK_SCHED_PARTS_H

#include <vonk/records.h>

#include "base/error.h"
#include "base/util.h"
#include "sched/state.h"

static inline bool sched_got(vonk_sched *s, bool memory) {
    if (VONK_UNLIKELY(!memory)) s->broken = true;
    return memory;
}

static inline void *sched_zeroed(vonk_sched *s, size_t count, size_t item_bytes) {
    void *at = calloc(vonk_max(count, 1), item_bytes);
    if (!at) s->broken = true;
    return at;
}

static inline void sched_do(vonk_sched *s, const vonk_command *command) { s->config.act(s->config.owner, command); }

static inline void sched_log(vonk_sched *s, vonk_sched_record record) {
    record.time_ms = s->now_ms;
    if (s->config.listen) s->config.listen(s->config.owner, &record);
}

static inline bool sched_complete(const sched_dataset *dataset) { return dataset->stored == dataset->partitions; }

static inline bool sched_stored(const sched_dataset *dataset, int32_t partition) {
    return dataset->at && dataset->at[partition].executor >= 0;
}

/* The only record of progress: the tracker has the output, or the job has the result. */
static inline bool sched_done(const sched_stage *stage, int32_t position) {
    return stage->job ? stage->job->results[position] & RESULT_HELD : sched_stored(stage->shuffle, position);
}

static inline int32_t sched_partition_at(const sched_stage *stage, int32_t position) {
    return stage->job && stage->job->spec.partitions ? stage->job->spec.partitions[position] : position;
}

static inline bool sched_usable(const sched_executor *executor) { return !executor->lost && executor->slots; }

static inline int sched_ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* lineage.c */
sched_dataset *vonk_sched_mirror(vonk_sched *s, const vonk_node *node);
void vonk_sched_unref(vonk_sched *s, sched_dataset *dataset);
/* A pin is a reference that may read the dataset. */
void vonk_sched_pin(vonk_sched *s, sched_dataset *dataset);
void vonk_sched_unpin(vonk_sched *s, sched_dataset *dataset);
/* Call after a dataset's pieces have changed. */
void vonk_sched_review(vonk_sched *s, sched_dataset *dataset);
void vonk_sched_cut_lineage(vonk_sched *s, sched_dataset *dataset);
/* Datasets are freed only here, at the end of a step, so pointers to them are safe during it. */
void vonk_sched_sweep(vonk_sched *s);
void vonk_sched_free_dataset(sched_dataset *dataset);

/* walk.c */
typedef enum {
    WALK_LINEAGE,
    WALK_STAGE,  /* not past a shuffle */
    WALK_INPUTS, /* nor past a node that is wholly cached */
} sched_reach;
/* Lists what `from` reaches, each once, parents first and in declared order. False when out of memory. */
bool vonk_sched_walk(vonk_sched *s, sched_dataset *from, sched_reach reach, sched_datasets *out);

/* trail.c. Makes the trail that of this lineage. False when out of memory. */
bool vonk_sched_lay_trail(vonk_sched *s, sched_dataset *root);
/* Call before freeing a dataset. */
void vonk_sched_leave_trail(vonk_sched *s, const sched_dataset *dataset);
static inline size_t sched_place_on_trail(const sched_dataset *shuffle) { return shuffle->stretch.end - 1; }

/* tracker.c */
/* Makes the arrays that storing a piece needs. */
bool vonk_sched_make_room(vonk_sched *s, sched_dataset *dataset);
/* True if it differs from the output that was there before. */
bool vonk_sched_store_output(vonk_sched *s, sched_dataset *shuffle, const sched_task *task, const vonk_task_end *end);
/* Registers a cached partition, or has it dropped. */
void vonk_sched_store_block(vonk_sched *s, const vonk_event_block *block, bool accepted);
void vonk_sched_lose_piece(vonk_sched *s, sched_dataset *dataset, int32_t partition);
/* Drops all its pieces. It must have no live attempt. */
void vonk_sched_clear(vonk_sched *s, sched_dataset *dataset);
void vonk_sched_free_pieces(sched_dataset *dataset);
void vonk_sched_wipe(vonk_sched *s, sched_executor *executor, bool outputs_too);

/* rollback.c */
void vonk_sched_roll_back(vonk_sched *s, sched_dataset *shuffle, int32_t map);
void vonk_sched_fail_changed_job(vonk_sched *s, sched_job *job, const sched_change *change);

/* jobs.c */
void vonk_sched_submit(vonk_sched *s, const vonk_job_spec *spec);
/* `failure` is NULL on success. */
void vonk_sched_end_job(vonk_sched *s, sched_job *job, const vonk_error *failure);
void vonk_sched_free_job(sched_job *job);

/* members.c */
bool vonk_sched_join_stages(vonk_sched *s, sched_job *job);
void vonk_sched_leave_stages(vonk_sched *s, sched_job *job);
/* For a shuffle that an active job reaches. NULL when out of memory. */
sched_stage *vonk_sched_stage_for(vonk_sched *s, sched_dataset *shuffle);
/* Call before the trail or the lineage changes. */
void vonk_sched_make_deferred_stages(vonk_sched *s);

/* cancel.c */
void vonk_sched_cancel(vonk_sched *s, const vonk_event *event);
void vonk_sched_abort(vonk_sched *s, sched_stage *stage, const vonk_error *reason);
void vonk_sched_fail_all(vonk_sched *s, const vonk_error *failure);

/* plan.c */
void vonk_sched_plan(vonk_sched *s, sched_job *job);
void vonk_sched_unplan(sched_job *job);
/* Brings `needed` up to date in every job. */
void vonk_sched_refresh_plans(vonk_sched *s);
void vonk_sched_parent_ready(vonk_sched *s, sched_stage *parent);
void vonk_sched_set_ready(vonk_sched *s, sched_stage *stage, bool ready);
void vonk_sched_advance(vonk_sched *s);

/* stages.c */
sched_stage *vonk_sched_new_stage(vonk_sched *s, int64_t id, sched_dataset *dataset, sched_job *job);
/* Ends its live attempt, if any, and kills its tasks. It goes idle. */
void vonk_sched_stop_stage(vonk_sched *s, sched_stage *stage, const vonk_error *why);
void vonk_sched_delete_stage(vonk_sched *s, sched_stage *stage);
/* Ends the live attempt; the stage awaits the retry timer or is aborted. */
void vonk_sched_fail_stage(vonk_sched *s, sched_stage *stage, const vonk_error *why, bool retry_at_once);
void vonk_sched_set_failed(vonk_sched *s, sched_stage *stage, bool failed);
void vonk_sched_retry_failed(vonk_sched *s);

/* attempts.c */
void vonk_sched_start_attempt(vonk_sched *s, sched_stage *stage, const sched_job *job);
/* `failure` is NULL on success. The attempt may be freed. */
void vonk_sched_end_attempt(vonk_sched *s, sched_attempt *attempt, const vonk_error *failure);
void vonk_sched_close_if_over(vonk_sched *s, sched_attempt *attempt);
void vonk_sched_unpin_attempt(vonk_sched *s, sched_attempt *attempt);
void vonk_sched_free_attempt(sched_attempt *attempt);
/* The live attempt's entry for a position, or NULL. */
sched_entry *vonk_sched_live_entry(const sched_stage *stage, int32_t position);
/* Aborts a live barrier attempt that can never have enough slots, and then returns false. */
bool vonk_sched_check_barrier(vonk_sched *s, sched_attempt *attempt);

/* tasks.c */
void vonk_sched_launch(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_executor *executor);
void vonk_sched_kill(vonk_sched *s, sched_task *task);
void vonk_sched_kill_stage_tasks(vonk_sched *s, sched_stage *stage, bool void_them);
void vonk_sched_end_task(vonk_sched *s, sched_task *task, const vonk_task_end *end, bool counts);

/* successes.c and failures.c */
typedef enum { VERDICT_REFUSED, VERDICT_TOO_LARGE, VERDICT_ACCEPTED, VERDICT_ACCEPTED_AGAIN } sched_verdict;
sched_verdict vonk_sched_judge(vonk_sched *s, const sched_task *task, const vonk_task_end *end);
void vonk_sched_succeeded(vonk_sched *s, sched_task *task, const vonk_task_end *end, sched_verdict verdict);
void vonk_sched_failed(vonk_sched *s, sched_task *task, const vonk_task_end *end, bool counts);

/* queues.c */
sched_queue *vonk_sched_queue_at(vonk_sched *s, sched_attempt *attempt, uint64_t place, vonk_locality level,
                                 bool alive);
/* Adds the newest entry to a queue, which may be NULL for lack of memory. */
void vonk_sched_join_queue(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_queue *queue);
void vonk_sched_set_wait(vonk_sched *s, sched_attempt *attempt, sched_entry *entry, sched_wait wait);
/* Queues it unless it is queued or under way already. */
void vonk_sched_requeue(vonk_sched *s, sched_attempt *attempt, sched_entry *entry);
/* The first entry with that kind of work for the executor, or NULL. */
sched_entry *vonk_sched_pick(vonk_sched *s, sched_attempt *attempt, int kind, const sched_executor *executor);
vonk_locality vonk_sched_locality_on(const sched_attempt *attempt, const sched_entry *entry,
                                     const sched_executor *executor);
void vonk_sched_roster_changed(vonk_sched *s, const sched_executor *executor);

/* preferences.c */
/* Whether anything among a stage's inputs can make a task prefer a place. */
bool vonk_sched_may_prefer(const vonk_sched *s, const sched_datasets *inputs);
void vonk_sched_join_preferred(vonk_sched *s, sched_attempt *attempt, sched_entry *entry);

/* pools.c */
/* With NULL, or in FIFO mode, the default pool. */
sched_pool *vonk_sched_pool_named(vonk_sched *s, const char *name);
/* Call after an attempt's work or running tasks have changed. */
void vonk_sched_rerank(vonk_sched *s, sched_attempt *attempt);

/* offers.c */
void vonk_sched_offer(vonk_sched *s);
/* After the offers: gives `hungry` a batch of tasks beyond its slots. */
void vonk_sched_queue_ahead(vonk_sched *s);

/* executors.c */
sched_host *vonk_sched_host_named(vonk_sched *s, vonk_str name);
void vonk_sched_add_executor(vonk_sched *s, const vonk_event_executor *added);
void vonk_sched_lose_executors(vonk_sched *s, const vonk_event_executor *lost, bool whole_host);
void vonk_sched_end_roster(vonk_sched *s, const char *why);
void vonk_sched_take_slot(vonk_sched *s, sched_executor *executor);
void vonk_sched_free_slot(vonk_sched *s, sched_executor *executor);

/* speculation.c */
void vonk_sched_speculate(vonk_sched *s);

#endif
