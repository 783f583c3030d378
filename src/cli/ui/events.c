/* The events about the application, its executors, jobs and stages. Any field may be missing or of the wrong type. */
#include "base/util.h"
#include "cli/ui/app.h"

enum { NAME_BYTES = 240, FAILURE_BYTES = 12000 };

#define get json_object_get

static int64_t number_of(const json_t *value) {
    json_int_t number = json_integer_value(value);
    return number < 0 ? 0 : number > VONK_UI_LARGEST ? VONK_UI_LARGEST : number;
}

static int64_t number(const json_t *object, const char *key) { return number_of(get(object, key)); }

static int64_t time_of(vonk_ui_app *app, const json_t *object, const char *key) {
    return vonk_ui_note_time(app, number(object, key));
}

static int by_value(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* For pointers to structs that begin with their id. */
static int by_id(const void *a, const void *b) { return by_value(*(void *const *)a, *(void *const *)b); }

static void read_ids(vonk_ui_ids *ids, const json_t *array) {
    ids->len = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        vonk_ui_need(vonk_vec_push(ids, number_of(json_array_get(array, i))));
    if (ids->len) qsort(ids->at, ids->len, sizeof *ids->at, by_value);
}

static vonk_ui_rdd *read_rdd(vonk_ui_app *app, const json_t *info) {
    int64_t id = number(info, "RDD ID");
    vonk_ui_rdd *rdd = vonk_idmap_get(&app->rdds, (uint64_t)id);
    if (!rdd) {
        rdd = vonk_ui_zeroed(sizeof *rdd);
        vonk_ui_need(vonk_idmap_put(&app->rdds, (uint64_t)id, rdd));
        rdd->id = id;
        rdd->partitions = number(info, "Number of Partitions");
        rdd->chain = number(info, "Fused Chain");
        rdd->steps = number(info, "Fused Steps");
        vonk_ui_keep_text(&rdd->name, get(info, "Name"), NAME_BYTES);
        vonk_ui_keep_text(&rdd->site, get(info, get(info, "Callsite") ? "Callsite" : "Name"), NAME_BYTES);
    }
    read_ids(&rdd->parents, get(info, "Parent IDs"));
    const json_t *level = get(info, "Storage Level");
    bool in_memory = json_is_true(get(level, "Use Memory")), on_disk = json_is_true(get(level, "Use Disk"));
    rdd->unpersisted = !in_memory && !on_disk && (rdd->in_memory || rdd->on_disk);
    if (in_memory || on_disk) rdd->in_memory = in_memory, rdd->on_disk = on_disk;
    if (number(info, "Number of Cached Partitions") > rdd->cached_partitions) {
        rdd->cached_partitions = number(info, "Number of Cached Partitions");
        rdd->memory_bytes = number(info, "Memory Size");
        rdd->disk_bytes = number(info, "Disk Size");
    }
    return rdd;
}

static vonk_ui_stage *read_stage(vonk_ui_app *app, const json_t *info) {
    vonk_ui_stage *stage = vonk_ui_stage_of(app, number(info, "Stage ID"));
    vonk_ui_keep_text(&stage->name, get(info, "Stage Name"), NAME_BYTES);
    if (!stage->attempts) stage->task_count = number(info, "Number of Tasks");
    stage->engine_pass = json_is_true(get(info, "Engine Pass"));
    const json_t *rdds = get(info, "RDD Info");
    /* A very long chain is told only as far as the cache, which at the stage's end hides what it computed. */
    bool tells_less = json_array_size(rdds) < stage->rdds.len && get(info, "Completion Time");
    if (!tells_less) {
        read_ids(&stage->parents, get(info, "Parent IDs"));
        stage->rdds.len = 0;
    }
    for (size_t i = 0; i < json_array_size(rdds); i++) {
        vonk_ui_rdd *rdd = read_rdd(app, json_array_get(rdds, i));
        if (!tells_less) vonk_ui_need(vonk_vec_push(&stage->rdds, rdd));
    }
    if (stage->rdds.len) qsort((void *)stage->rdds.at, stage->rdds.len, sizeof *stage->rdds.at, by_id);
    return stage;
}

/* Notes which RDDs a stage has computed in full: all from its result back to those that it found in the cache. */
static void count_runs(vonk_ui_app *app, const vonk_ui_stage *stage) {
    if (!stage->rdds.len || stage->attempts != 1) return;
    vonk_ui_rdd *result = stage->rdds.at[stage->rdds.len - 1];
    if (stage->task_count < result->partitions) return;
    uint64_t mark = app->lines;
    int64_t took_ms = vonk_ui_duration(app, stage->start_ms, stage->end_ms);
    for (size_t i = 0; i < stage->rdds.len; i++) stage->rdds.at[i]->member_of = mark;
    result->reached_by = mark;
    for (size_t i = stage->rdds.len; i--;) {
        vonk_ui_rdd *rdd = stage->rdds.at[i];
        bool persisted = (rdd->in_memory || rdd->on_disk) && !rdd->unpersisted;
        if (rdd->reached_by != mark || (persisted && rdd->filled)) continue;
        rdd->filled = persisted;
        for (size_t p = 0; p < rdd->parents.len; p++) {
            vonk_ui_rdd *parent = vonk_idmap_get(&app->rdds, (uint64_t)rdd->parents.at[p]);
            if (!parent || parent->member_of != mark) continue;
            parent->reached_by = mark;
            rdd->does_work |= strcmp(parent->site, rdd->site) != 0;
        }
        if (persisted || stage->engine_pass) continue;
        if (!rdd->runs || took_ms < rdd->shortest_run_ms) rdd->shortest_run_ms = took_ms;
        if (rdd->runs < (int64_t)VONK_LENGTH(rdd->run_by)) rdd->run_by[rdd->runs] = stage->id;
        rdd->runs++;
    }
}

/* A job that starts alone does not list its oldest stages, though a recovery may come to run them. */
static void adopt(vonk_ui_job *job, vonk_ui_stage *stage) {
    if (!job || job->state != VONK_UI_RUNNING) return;
    stage->job_id = job->id;
    vonk_ui_need(vonk_vec_push(&job->stages, stage));
    for (size_t i = job->stages.len - 1; i && job->stages.at[i - 1]->id > stage->id; i--) {
        job->stages.at[i] = job->stages.at[i - 1];
        job->stages.at[i - 1] = stage;
    }
}

static void stage_submitted(vonk_ui_app *app, const json_t *event) {
    const json_t *info = get(event, "Stage Info");
    vonk_ui_stage *stage = read_stage(app, info);
    if (stage->job_id < 0) adopt(app->leading_job, stage);
    int64_t now_ms = time_of(app, info, "Submission Time");
    if (!stage->attempts++) stage->start_ms = now_ms ? now_ms : app->latest_ms, stage->submitted_at = app->lines;
    stage->state = VONK_UI_RUNNING;
    stage->end_ms = 0;
    stage->cores = app->cores;
}

static void stage_completed(vonk_ui_app *app, const json_t *event) {
    const json_t *info = get(event, "Stage Info"), *failure = get(info, "Failure Reason");
    vonk_ui_stage *stage = read_stage(app, info);
    stage->end_ms = time_of(app, info, "Completion Time");
    stage->ended_at = app->lines;
    stage->state = failure ? VONK_UI_FAILED : VONK_UI_DONE;
    if (app->cores > stage->cores) stage->cores = app->cores;
    if (failure)
        vonk_ui_keep_text(&stage->failure, failure, NAME_BYTES);
    else
        count_runs(app, stage);
}

static void job_started(vonk_ui_app *app, const json_t *event) {
    int64_t id = number(event, "Job ID");
    if (vonk_idmap_get(&app->jobs, (uint64_t)id)) return;
    vonk_ui_job *job = vonk_ui_zeroed(sizeof *job);
    *job =
        (vonk_ui_job){id, time_of(app, event, "Submission Time"), .state = VONK_UI_RUNNING, .started_at = app->lines};
    vonk_ui_need(vonk_idmap_put(&app->jobs, (uint64_t)id, job) && vonk_vec_push(&app->job_list, job));
    if (!app->leading_job || app->leading_job->state != VONK_UI_RUNNING) app->leading_job = job;
    vonk_ui_keep_text(&job->description, get(get(event, "Properties"), "spark.job.description"), NAME_BYTES);
    const json_t *infos = get(event, "Stage Infos");
    for (size_t i = 0; i < json_array_size(infos); i++) read_stage(app, json_array_get(infos, i));
    vonk_ui_ids ids = {0};
    read_ids(&ids, get(event, "Stage IDs"));
    for (size_t i = 0; i < ids.len; i++) {
        if (i && ids.at[i] == ids.at[i - 1]) continue;
        vonk_ui_stage *stage = vonk_ui_stage_of(app, ids.at[i]);
        if (stage->job_id < 0) stage->job_id = id;
        vonk_ui_need(vonk_vec_push(&job->stages, stage));
    }
    vonk_vec_free(&ids);
}

static void job_ended(vonk_ui_app *app, const json_t *event) {
    vonk_ui_job *job = vonk_idmap_get(&app->jobs, (uint64_t)number(event, "Job ID"));
    if (!job) return;
    const json_t *result = get(event, "Job Result");
    const char *outcome = json_string_value(get(result, "Result"));
    job->end_ms = time_of(app, event, "Completion Time");
    job->ended_at = app->lines;
    job->state = outcome && !strcmp(outcome, "JobSucceeded") ? VONK_UI_DONE : VONK_UI_FAILED;
    if (job->state == VONK_UI_FAILED)
        vonk_ui_keep_text(&job->failure, get(get(result, "Exception"), "Message"), FAILURE_BYTES);
}

static vonk_ui_executor *executor_in(vonk_ui_app *app, const json_t *event) {
    const char *id = json_string_value(get(event, "Executor ID"));
    vonk_ui_executor *executor = vonk_ui_executor_of(app, (vonk_str){id ? id : "", id ? strlen(id) : 0});
    if (!executor->loss) app->cores -= executor->cores;
    return executor;
}

static void executor_added(vonk_ui_app *app, const json_t *event) {
    vonk_ui_executor *executor = executor_in(app, event);
    const json_t *info = get(event, "Executor Info");
    vonk_ui_keep_text(&executor->host, get(info, "Host"), NAME_BYTES);
    executor->cores = (int64_t)vonk_min((size_t)number(info, "Total Cores"), 1 << 20);
    free(executor->loss);
    executor->loss = NULL;
    app->cores += executor->cores;
}

static void executor_removed(vonk_ui_app *app, const json_t *event) {
    vonk_ui_executor *executor = executor_in(app, event);
    vonk_ui_keep_text(&executor->loss, get(event, "Removed Reason"), NAME_BYTES);
    executor->removed_ms = time_of(app, event, "Timestamp");
}

static void environment(vonk_ui_app *app, const json_t *event) {
    const json_t *settings = get(event, "Spark Properties");
    const char *cpus = json_string_value(get(settings, "spark.task.cpus"));
    app->task_cpus = cpus ? strtol(cpus, NULL, 10) : 1;
    vonk_ui_keep_text(&app->master, get(settings, "spark.master"), NAME_BYTES);
}

static void application_started(vonk_ui_app *app, const json_t *event) {
    vonk_ui_keep_text(&app->name, get(event, "App Name"), NAME_BYTES);
    vonk_ui_keep_text(&app->id, get(event, "App ID"), NAME_BYTES);
    time_of(app, event, "Timestamp");
}

static void application_ended(vonk_ui_app *app, const json_t *event) {
    time_of(app, event, "Timestamp");
    app->ended = true;
}

static void unpersisted(vonk_ui_app *app, const json_t *event) {
    vonk_ui_rdd *rdd = vonk_idmap_get(&app->rdds, (uint64_t)number(event, "RDD ID"));
    if (rdd) rdd->unpersisted = true, rdd->filled = false;
}

static const struct {
    const char *name;
    void (*read)(vonk_ui_app *app, const json_t *event);
} readers[] = {
    {"SparkListenerStageSubmitted", stage_submitted},
    {"SparkListenerStageCompleted", stage_completed},
    {"SparkListenerJobStart", job_started},
    {"SparkListenerJobEnd", job_ended},
    {"SparkListenerExecutorAdded", executor_added},
    {"SparkListenerExecutorRemoved", executor_removed},
    {"SparkListenerEnvironmentUpdate", environment},
    {"SparkListenerApplicationStart", application_started},
    {"SparkListenerApplicationEnd", application_ended},
    {"SparkListenerUnpersistRDD", unpersisted},
};

static bool starts_with(vonk_str line, const char *start) {
    return line.len >= strlen(start) && !memcmp(line.at, start, strlen(start));
}

static bool read_line(vonk_ui_app *app, vonk_str line) {
    if (starts_with(line, "{\"Event\":\"SparkListenerTaskStart\"")) return vonk_ui_read_task_event(app, line, false);
    if (starts_with(line, "{\"Event\":\"SparkListenerTaskEnd\"")) return vonk_ui_read_task_event(app, line, true);
    json_t *event = json_loadb(line.at, line.len, JSON_ALLOW_NUL, NULL);
    const char *name = json_string_value(get(event, "Event"));
    bool good = name;
    for (size_t i = 0; name && i < VONK_LENGTH(readers); i++)
        if (!strcmp(name, readers[i].name)) readers[i].read(app, event);
    /* A log that some tool has written again, with other spacing or order. */
    if (name && !strcmp(name, "SparkListenerTaskStart")) good = vonk_ui_read_task_event(app, line, false);
    if (name && !strcmp(name, "SparkListenerTaskEnd")) good = vonk_ui_read_task_event(app, line, true);
    json_decref(event);
    return good;
}

void vonk_ui_read_event(vonk_ui_app *app, vonk_str line) {
    app->lines++;
    if (!line.len) return;
    if (read_line(app, line))
        app->events++;
    else
        app->damaged_lines++;
}
