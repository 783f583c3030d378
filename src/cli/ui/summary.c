/* Jobs, stages, cached RDDs and failures, and which of them fit on the page. */
#include <stdio.h>

#include "base/util.h"
#include "cli/ui/views.h"

enum {
    LISTED_JOBS = 400,
    LISTED_STAGES = 3000,
    STAGES_OF_A_JOB = 500,
    LISTED_PARENTS = 100,
    LISTED_RDDS = 200,
    JOB_FAILURES = 50,
    OPERATOR_ROWS = 7,
};

static const char *const states[] = {"waiting", "running", "done", "failed", "killed"};

static const char *text_or_empty(const char *text) { return text ? text : ""; }
static bool was_persisted(const vonk_ui_rdd *rdd) { return rdd->in_memory || rdd->on_disk; }

static int shortest_success_first(const void *a, const void *b) {
    const vonk_ui_task *x = a, *y = b;
    if (x->state != y->state) return (int)x->state - (int)y->state;
    int64_t longer = (x->end_ms - x->start_ms) - (y->end_ms - y->start_ms);
    return (longer > 0) - (longer < 0);
}

void vonk_ui_sort_tasks(vonk_ui_stage *stage) {
    if (stage->tasks.len) qsort(stage->tasks.at, stage->tasks.len, sizeof *stage->tasks.at, shortest_success_first);
}

/* One row for each call, though a call may make several RDDs. A long chain loses its middle, cached RDDs last. */
static json_t *operators(const vonk_ui_stage *stage) {
    json_t *rows = json_array();
    size_t hidden = 0;
    for (size_t i = 0, count = stage->rdds.len; i < count; i++) {
        const vonk_ui_rdd *rdd = stage->rdds.at[i];
        bool cached = was_persisted(rdd);
        if (i + 1 < count && !cached && !strcmp(rdd->site, stage->rdds.at[i + 1]->site)) continue;
        size_t room = OPERATOR_ROWS - (cached ? 2 : 4);
        if (count > OPERATOR_ROWS && i + 2 < count && json_array_size(rows) + !!hidden >= room) {
            hidden++;
            continue;
        }
        if (hidden) vonk_ui_append(rows, json_pack("{sI}", "hidden", (json_int_t)hidden));
        hidden = 0;
        vonk_ui_append(rows, json_pack("{ss sI sb}", "site", rdd->site, "rdd", (json_int_t)rdd->id, "cached", cached));
    }
    return rows;
}

static json_t *describe_stage(const vonk_ui_app *app, vonk_ui_stage *stage) {
    json_t *parents = json_array(), *quartiles = json_array();
    for (size_t i = stage->parents.len - vonk_min(stage->parents.len, LISTED_PARENTS); i < stage->parents.len; i++)
        vonk_ui_append(parents, json_integer(stage->parents.at[i]));
    vonk_ui_sort_tasks(stage);
    for (int64_t i = 0; stage->succeeded && i <= 4; i++) {
        const vonk_ui_task *task = &stage->tasks.at[(stage->succeeded - 1) * i / 4];
        vonk_ui_append(quartiles, json_integer(task->end_ms - task->start_ms));
    }
    const vonk_ui_totals *sum = &stage->totals;
    return json_pack("{sI ss ss sI sI sI sI sI sI so so so ss? sf sf sf sf sf sf}", "id", (json_int_t)stage->id, "name",
                     text_or_empty(stage->name), "state", states[stage->state], "start",
                     vonk_ui_offset(app, stage->start_ms), "ms",
                     (json_int_t)vonk_ui_duration(app, stage->start_ms, stage->end_ms), "attempts",
                     (json_int_t)stage->attempts, "tasks", (json_int_t)stage->task_count, "succeeded",
                     (json_int_t)stage->succeeded, "failed", (json_int_t)stage->failed, "parents", parents, "quartiles",
                     quartiles, "operators", operators(stage), "failure", stage->failure, "inputRecords",
                     sum->input_records, "inputBytes", sum->input_bytes, "records", sum->output_records, "shuffleRead",
                     sum->shuffle_read_bytes, "shuffleWrite", sum->shuffle_write_bytes, "spilled", sum->spilled_bytes);
}

typedef struct {
    vonk_ui_app *app;
    json_t *stages; /* by id */
    vonk_ui_shapes shapes;
    size_t job_failures, stage_mentions;
} listing;

static const json_t *list_stage(listing *list, vonk_ui_stage *stage) {
    char id[24];
    (void)snprintf(id, sizeof id, "%lld", (long long)stage->id);
    if (!json_object_get(list->stages, id)) vonk_ui_set(list->stages, id, describe_stage(list->app, stage));
    return json_object_get(list->stages, id);
}

static json_t *describe_job(listing *list, const vonk_ui_job *job) {
    size_t room = list->stage_mentions < LISTED_STAGES ? STAGES_OF_A_JOB : 1;
    size_t count = job->stages.len, listed = vonk_min(count, room), drawn = vonk_min(listed, VONK_UI_DRAWN_STAGES);
    size_t rows[VONK_UI_DRAWN_STAGES];
    list->stage_mentions += listed;
    json_t *stages = json_array();
    int64_t tasks = 0, succeeded = 0, ran = 0;
    for (size_t i = 0; i < count; i++) {
        vonk_ui_stage *stage = job->stages.at[i];
        bool ran_now = vonk_ui_ran_for(stage, job);
        ran += ran_now;
        tasks += ran_now ? (int64_t)vonk_min((size_t)stage->task_count, INT32_MAX) : 0;
        succeeded += ran_now ? stage->succeeded : 0;
        if (i + listed < count) continue;
        const json_t *described = list_stage(list, stage);
        if (i + drawn >= count) rows[i + drawn - count] = json_array_size(json_object_get(described, "operators"));
        vonk_ui_append(stages, json_pack("{sI sb}", "id", (json_int_t)stage->id, "ran", ran_now));
    }
    int shape = drawn ? vonk_ui_add_shape(&list->shapes, job->stages.at + count - drawn, rows, drawn) : -1;
    bool told = job->failure && list->job_failures++ < JOB_FAILURES;
    return json_pack("{sI ss ss ss sI sI so sI sI sI sI sI si ss?}", "id", (json_int_t)job->id, "name",
                     text_or_empty(count ? job->stages.at[count - 1]->name : NULL), "description", job->description,
                     "state", states[job->state], "start", vonk_ui_offset(list->app, job->start_ms), "ms",
                     (json_int_t)vonk_ui_duration(list->app, job->start_ms, job->end_ms), "stages", stages,
                     "stageCount", (json_int_t)count, "stagesRun", (json_int_t)ran, "tasks", (json_int_t)tasks,
                     "succeeded", (json_int_t)succeeded, "drawn", (json_int_t)drawn, "shape", shape, "failure",
                     told ? job->failure : NULL);
}

static int most_notable_first(const void *a, const void *b) {
    const vonk_ui_job *x = *(vonk_ui_job *const *)a, *y = *(vonk_ui_job *const *)b;
    if ((x->state == VONK_UI_DONE) != (y->state == VONK_UI_DONE)) return x->state == VONK_UI_DONE ? 1 : -1;
    int64_t order = x->state == VONK_UI_DONE ? (y->end_ms - y->start_ms) - (x->end_ms - x->start_ms) : 0;
    if (!order) order = y->id - x->id;
    return (order > 0) - (order < 0);
}

static void list_jobs(vonk_ui_app *app, json_t *summary) {
    listing list = {.app = app, .stages = json_object()};
    json_t *jobs = json_array();
    size_t failed = 0, count = app->job_list.len;
    if (count) qsort((void *)app->job_list.at, count, sizeof *app->job_list.at, most_notable_first);
    for (size_t i = 0; i < count; i++) {
        failed += app->job_list.at[i]->state == VONK_UI_FAILED;
        if (i < LISTED_JOBS) vonk_ui_append(jobs, describe_job(&list, app->job_list.at[i]));
    }
    vonk_ui_set(summary, "jobs", jobs);
    vonk_ui_set(summary, "failedJobs", json_integer((json_int_t)failed));
    vonk_ui_set(summary, "stages", list.stages);
    vonk_ui_lay_out(&list.shapes, summary);
}

static void list_cached(const vonk_ui_app *app, json_t *summary) {
    json_t *rdds = json_array();
    json_int_t count = 0;
    for (size_t i = 0; i < app->rdds.capacity; i++) {
        const vonk_ui_rdd *rdd = app->rdds.slots[i].value;
        if (!rdd || !was_persisted(rdd) || count++ >= LISTED_RDDS) continue;
        vonk_ui_append(rdds, json_pack("{sI ss ss sb sb sb sI sI sI}", "id", (json_int_t)rdd->id, "name", rdd->name,
                                       "site", rdd->site, "inMemory", rdd->in_memory, "onDisk", rdd->on_disk,
                                       "unpersisted", rdd->unpersisted, "partitions", (json_int_t)rdd->partitions,
                                       "cached", (json_int_t)rdd->cached_partitions, "bytes",
                                       (json_int_t)rdd->memory_bytes + rdd->disk_bytes));
    }
    vonk_ui_set(summary, "cached", rdds);
    vonk_ui_set(summary, "cachedCount", json_integer(count));
}

static json_t *failures(const vonk_ui_app *app) {
    json_t *list = json_array();
    for (const vonk_ui_failure *at = app->failures.at; json_array_size(list) < app->failures.len; at++) {
        const vonk_ui_stage *stage = at->first.stage;
        vonk_ui_append(list,
                       json_pack("{sI sI ss sb sI ss sI ss}", "job", (json_int_t)stage->job_id, "stage",
                                 (json_int_t)stage->id, "name", text_or_empty(stage->name), "recovered",
                                 stage->state == VONK_UI_DONE, "partition", (json_int_t)at->first.partition, "executor",
                                 at->first.executor->id, "count", (json_int_t)at->count, "message", at->message));
    }
    return list;
}

json_t *vonk_ui_summarise(vonk_ui_app *app) {
    double shuffled = 0, spilled = 0;
    json_int_t stages_run = 0;
    for (size_t i = 0; i < app->stages.capacity; i++) {
        const vonk_ui_stage *stage = app->stages.slots[i].value;
        if (!stage) continue;
        shuffled += stage->totals.shuffle_write_bytes;
        spilled += stage->totals.spilled_bytes;
        stages_run += stage->attempts > 0;
    }
    json_t *summary =
        json_pack("{ss ss ss sI sI sb sI sI sI sI sf sf sI sI so so so}", "name", text_or_empty(app->name), "id",
                  text_or_empty(app->id), "master", text_or_empty(app->master), "started", (json_int_t)app->start_ms,
                  "ms", vonk_ui_offset(app, app->latest_ms), "ended", app->ended, "cores", (json_int_t)app->cores,
                  "jobCount", (json_int_t)app->job_list.len, "stagesRun", stages_run, "taskCount",
                  (json_int_t)app->task_count, "shuffled", shuffled, "spilled", spilled, "damagedLines",
                  (json_int_t)app->damaged_lines, "unlistedFailures", (json_int_t)app->unlisted_failures, "failures",
                  failures(app), "timeline", vonk_ui_timeline(app), "findings", vonk_ui_findings(app));
    vonk_ui_need(summary);
    list_jobs(app, summary);
    list_cached(app, summary);
    return summary;
}
