/* An application, as far as its event log has been read. Times are milliseconds since 1970, and 0 if unknown. */
#ifndef VONK_CLI_UI_APP_H
#define VONK_CLI_UI_APP_H

#include <jansson.h>
#include <vonk/records.h>

#include "base/idmap.h"
#include "base/vec.h"

/* Numbers in a log are held to this, so that no difference overflows and JavaScript reads each exactly. */
#define VONK_UI_LARGEST ((int64_t)1 << 52)

enum { VONK_UI_MOST_FAILURES = 100 };

typedef enum { VONK_UI_WAITING, VONK_UI_RUNNING, VONK_UI_DONE, VONK_UI_FAILED, VONK_UI_KILLED } vonk_ui_state;

typedef VONK_VEC(int64_t) vonk_ui_ids;

typedef struct {
    char *id, *host, *loss; /* the last is NULL unless it was removed */
    int64_t cores, removed_ms;
    size_t index;
} vonk_ui_executor;

typedef struct {
    int64_t id, partitions, cached_partitions, memory_bytes, disk_bytes;
    char *name, *site;
    vonk_ui_ids parents;
    int64_t chain, steps; /* see `fused` in graph/node.h */
    bool in_memory, on_disk, unpersisted;
    bool filled; /* it is persisted, and a stage has computed it since */
    /* Stages that computed all of it while it was not persisted; the first few are listed. */
    int64_t runs, shortest_run_ms, run_by[4];
    bool does_work;                 /* it is more than a source or the reading end of a shuffle */
    uint64_t member_of, reached_by; /* marks for a walk over one stage */
} vonk_ui_rdd;

typedef struct {
    struct vonk_ui_stage *stage;
    vonk_ui_executor *executor;
    int64_t start_ms, end_ms, partition, read_bytes;
    vonk_ui_state state;
} vonk_ui_task;

typedef struct {
    double input_records, input_bytes, output_records, shuffle_read_bytes, shuffle_write_bytes, spilled_bytes;
} vonk_ui_totals;

/* All attempts of a stage together. */
typedef struct vonk_ui_stage {
    int64_t id, job_id; /* of the first job that lists it */
    char *name, *failure;
    vonk_ui_state state;
    int64_t task_count, attempts, start_ms, end_ms;
    int64_t succeeded, failed;
    int64_t cores;                   /* that the application had while it ran */
    uint64_t submitted_at, ended_at; /* line numbers, which order events within a millisecond */
    bool engine_pass;                /* such as the sampling for a sort */
    vonk_ui_ids parents;             /* ascending */
    VONK_VEC(vonk_ui_rdd *) rdds;    /* by id, so its result is last */
    VONK_VEC(vonk_ui_task) tasks;    /* that have ended */
    vonk_ui_totals totals;
} vonk_ui_stage;

typedef struct {
    int64_t id, start_ms, end_ms;
    char *description, *failure;
    vonk_ui_state state;
    uint64_t started_at, ended_at;
    VONK_VEC(vonk_ui_stage *) stages; /* by id, so the result stage is last */
} vonk_ui_job;

/* Failed tasks of one stage with the same message. */
typedef struct {
    vonk_ui_task first;
    char *message;
    int64_t count;
} vonk_ui_failure;

/* Zeroed, it is empty. */
typedef struct {
    char *name, *id, *master;
    int64_t start_ms, latest_ms, task_cpus, cores;
    bool ended;
    uint64_t lines, events, damaged_lines, task_count, unlisted_failures;
    vonk_idmap jobs, stages, rdds, executors_by_name, running_tasks;
    VONK_VEC(vonk_ui_job *) job_list;
    vonk_ui_job *leading_job; /* replaced by the next to start after it has ended */
    VONK_VEC(vonk_ui_executor *) executors;
    VONK_VEC(vonk_ui_failure) failures;
} vonk_ui_app;

/* app.c. This folder is not in the library, so it ends the command when memory runs out. */
void vonk_ui_need(bool allocated);
void *vonk_ui_zeroed(size_t bytes);
/* Replaces *text by a copy of at most `most` bytes of a JSON string, and an ellipsis where the middle was cut out. */
void vonk_ui_keep_text(char **text, const json_t *string, size_t most);
/* These make the entry if there is none. */
vonk_ui_stage *vonk_ui_stage_of(vonk_ui_app *app, int64_t id);
vonk_ui_executor *vonk_ui_executor_of(vonk_ui_app *app, vonk_str id);
/* Returns the time, after noting it as a sign of life. */
int64_t vonk_ui_note_time(vonk_ui_app *app, int64_t time_ms);
/* Up to the last sign of life, for what has not ended. */
int64_t vonk_ui_duration(const vonk_ui_app *app, int64_t start_ms, int64_t end_ms);
/* Whether the stage ran while the job did. */
bool vonk_ui_ran_for(const vonk_ui_stage *stage, const vonk_ui_job *job);
/* Leaves it empty. */
void vonk_ui_app_free(vonk_ui_app *app);

/* events.c. One line of the log, without its newline. A line that cannot be read is counted in `damaged_lines`. */
void vonk_ui_read_event(vonk_ui_app *app, vonk_str line);
/* task_events.c. The same for TaskStart and TaskEnd; false if the line is damaged. */
bool vonk_ui_read_task_event(vonk_ui_app *app, vonk_str line, bool ends);

#endif
