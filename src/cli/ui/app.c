#include "cli/ui/app.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/util.h"

void vonk_ui_need(bool allocated) {
    if (allocated) return;
    vonk_log_failure("out of memory");
    _Exit(EXIT_FAILURE);
}

void *vonk_ui_zeroed(size_t bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    vonk_ui_need(memory);
    return memory;
}

static size_t start_of_character(const char *text, size_t at) {
    while (at && (text[at] & 0xC0) == 0x80) at--;
    return at;
}

void vonk_ui_keep_text(char **text, const json_t *string, size_t most) {
    const char *value = json_is_string(string) ? json_string_value(string) : "";
    size_t len = strlen(value);
    free(*text);
    if (len <= most)
        vonk_ui_need((*text = strdup(value)));
    else /* a traceback names its cause at one end or the other */
        vonk_ui_need(asprintf(text, "%.*s … %s", (int)start_of_character(value, most / 2), value,
                              value + start_of_character(value, len - most / 2)) >= 0);
}

vonk_ui_stage *vonk_ui_stage_of(vonk_ui_app *app, int64_t id) {
    vonk_ui_stage *stage = vonk_idmap_get(&app->stages, (uint64_t)id);
    if (stage) return stage;
    stage = vonk_ui_zeroed(sizeof *stage);
    *stage = (vonk_ui_stage){.id = id, .job_id = -1};
    vonk_ui_need(vonk_idmap_put(&app->stages, (uint64_t)id, stage));
    return stage;
}

vonk_ui_executor *vonk_ui_executor_of(vonk_ui_app *app, vonk_str id) {
    uint64_t key = XXH3_64bits(id.at, id.len);
    vonk_ui_executor *executor = vonk_idmap_get(&app->executors_by_name, key);
    if (executor) return executor;
    executor = vonk_ui_zeroed(sizeof *executor);
    executor->index = app->executors.len;
    json_t *text = json_stringn(id.at, id.len);
    vonk_ui_keep_text(&executor->id, text, 60);
    json_decref(text);
    vonk_ui_need(vonk_idmap_put(&app->executors_by_name, key, executor) && vonk_vec_push(&app->executors, executor));
    return executor;
}

int64_t vonk_ui_note_time(vonk_ui_app *app, int64_t time_ms) {
    if (time_ms && (!app->start_ms || time_ms < app->start_ms)) app->start_ms = time_ms;
    if (time_ms > app->latest_ms) app->latest_ms = time_ms;
    return time_ms;
}

int64_t vonk_ui_duration(const vonk_ui_app *app, int64_t start_ms, int64_t end_ms) {
    int64_t duration = (end_ms ? end_ms : app->latest_ms) - start_ms;
    return start_ms && duration > 0 ? duration : 0;
}

bool vonk_ui_ran_for(const vonk_ui_stage *stage, const vonk_ui_job *job) {
    return stage->submitted_at && (!job->ended_at || stage->submitted_at < job->ended_at) &&
           (stage->state == VONK_UI_RUNNING || stage->ended_at > job->started_at);
}

static void free_job(void *value) {
    vonk_ui_job *job = value;
    free(job->description);
    free(job->failure);
    vonk_vec_free(&job->stages);
    free(job);
}

static void free_stage(void *value) {
    vonk_ui_stage *stage = value;
    free(stage->name);
    free(stage->failure);
    vonk_vec_free(&stage->parents);
    vonk_vec_free(&stage->rdds);
    vonk_vec_free(&stage->tasks);
    free(stage);
}

static void free_rdd(void *value) {
    vonk_ui_rdd *rdd = value;
    free(rdd->name);
    free(rdd->site);
    vonk_vec_free(&rdd->parents);
    free(rdd);
}

static void free_executor(void *value) {
    vonk_ui_executor *executor = value;
    free(executor->id);
    free(executor->host);
    free(executor->loss);
    free(executor);
}

void vonk_ui_app_free(vonk_ui_app *app) {
    vonk_idmap_free_with(&app->jobs, free_job);
    vonk_idmap_free_with(&app->stages, free_stage);
    vonk_idmap_free_with(&app->rdds, free_rdd);
    vonk_idmap_free_with(&app->executors_by_name, free_executor);
    vonk_idmap_free_with(&app->running_tasks, free);
    for (size_t i = 0; i < app->failures.len; i++) free(app->failures.at[i].message);
    vonk_vec_free(&app->failures);
    vonk_vec_free(&app->job_list);
    vonk_vec_free(&app->executors);
    free(app->name);
    free(app->id);
    free(app->master);
    *app = (vonk_ui_app){0};
}
