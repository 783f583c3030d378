#include "status.h"

#include "driver/job.h"

enum { MOST_ENDED_JOBS = 1000 };

typedef struct {
    int64_t id, tasks, active, completed, failed;
    int attempt;
    bool running;
    size_t jobs; /* that list it */
    char name[];
} stage_status;

typedef struct vonk_py_job_status {
    int64_t id;
    char *group;
    const char *state;
    STAILQ_ENTRY(vonk_py_job_status) link;
    size_t stage_count;
    stage_status *stages[];
} job_status;

/* ---- Listening. With no memory left, a job or stage goes unlisted. ---- */

static stage_status *stage_for(vonk_py_status *self, const vonk_progress_stage *stage) {
    stage_status *known = vonk_idmap_get(&self->stages, (uint64_t)stage->id);
    if (known || !(known = calloc(1, sizeof *known + strlen(stage->name) + 1))) return known;
    known->id = stage->id;
    known->tasks = stage->tasks;
    stpcpy(known->name, stage->name);
    if (vonk_idmap_put(&self->stages, (uint64_t)stage->id, known)) return known;
    free(known);
    return NULL;
}

static void free_job(vonk_py_status *self, job_status *job) {
    for (size_t i = 0; i < job->stage_count; i++)
        if (!--job->stages[i]->jobs) free(vonk_idmap_remove(&self->stages, (uint64_t)job->stages[i]->id));
    free(job->group);
    free(job);
}

/* The job cannot go before its listener has heard it end. */
static char *group_of(vonk_ctx *engine, int64_t id) {
    const char *group = NULL;
    const vonk_job *job = NULL;
    pthread_mutex_lock(&engine->lock);
    LIST_FOREACH (job, &engine->jobs, link)
        if (job->id == id) group = vonk_properties_get(&job->properties, "spark.jobGroup.id");
    char *copy = group ? strdup(group) : NULL;
    pthread_mutex_unlock(&engine->lock);
    return copy;
}

static void job_started(vonk_py_status *self, const vonk_progress *event) {
    job_status *job = calloc(1, sizeof *job + event->stage_count * sizeof(stage_status *));
    if (!job) return;
    job->id = event->job_id;
    job->group = group_of(self->engine, job->id);
    job->state = "RUNNING";
    for (size_t i = 0; i < event->stage_count; i++)
        if ((job->stages[job->stage_count] = stage_for(self, &event->stages[i])))
            job->stages[job->stage_count++]->jobs++;
    if (!vonk_idmap_put(&self->jobs, (uint64_t)job->id, job)) free_job(self, job);
}

static void job_ended(vonk_py_status *self, const vonk_progress *event) {
    job_status *job = vonk_idmap_get(&self->jobs, (uint64_t)event->job_id);
    if (!job) return;
    job->state = event->failure ? "FAILED" : "SUCCEEDED";
    STAILQ_INSERT_TAIL(&self->ended, job, link);
    if (self->ended_count++ < MOST_ENDED_JOBS) return;
    job = STAILQ_FIRST(&self->ended);
    STAILQ_REMOVE_HEAD(&self->ended, link);
    free_job(self, vonk_idmap_remove(&self->jobs, (uint64_t)job->id));
}

static void stage_changed(stage_status *stage, const vonk_progress *event) {
    if (event->kind == VONK_STAGE_SUBMITTED) {
        stage->attempt = event->stages->attempt;
        stage->tasks = event->stages->tasks;
        stage->active = stage->completed = stage->failed = 0;
        stage->running = true;
    } else if (event->stages->attempt != stage->attempt) {
        return;
    } else if (event->kind == VONK_STAGE_COMPLETED) {
        stage->running = false;
    } else if (event->kind == VONK_TASK_STARTED) {
        stage->active++;
    } else {
        stage->active--;
        ++*(event->failure ? &stage->failed : &stage->completed);
    }
}

static void hear(const vonk_progress *event, void *argument) {
    vonk_py_status *self = argument;
    pthread_mutex_lock(&self->lock);
    if (event->kind == VONK_JOB_STARTED) {
        job_started(self, event);
    } else if (event->kind == VONK_JOB_ENDED) {
        job_ended(self, event);
    } else {
        stage_status *stage = vonk_idmap_get(&self->stages, (uint64_t)event->stages->id);
        if (stage) stage_changed(stage, event);
    }
    pthread_mutex_unlock(&self->lock);
}

void vonk_py_status_start(vonk_py_status *status, vonk_ctx *engine) {
    *status = (vonk_py_status){.engine = engine, .lock = PTHREAD_MUTEX_INITIALIZER};
    STAILQ_INIT(&status->ended);
    vonk_listen(engine, hear, status);
}

void vonk_py_status_free(vonk_py_status *status) {
    for (size_t i = 0; i < status->jobs.capacity; i++)
        if (status->jobs.slots[i].value) free_job(status, status->jobs.slots[i].value);
    vonk_idmap_free(&status->jobs);
    vonk_idmap_free(&status->stages);
}

/* ---- Telling ---- */

static PyObject *describe_job(const void *record) {
    const job_status *job = record;
    PyObject *ids = PyList_New(0);
    for (size_t i = 0; ids && i < job->stage_count; i++)
        if (!vonk_py_append(ids, PyLong_FromLongLong(job->stages[i]->id))) Py_CLEAR(ids);
    return Py_BuildValue("LzsN", (long long)job->id, job->group, job->state, ids);
}

static PyObject *describe_stage(const void *record) {
    const stage_status *stage = record;
    return Py_BuildValue("LiNLLLLN", (long long)stage->id, stage->attempt, vonk_py_message(stage->name),
                         (long long)stage->tasks, (long long)stage->active, (long long)stage->completed,
                         (long long)stage->failed, PyBool_FromLong(stage->running));
}

/* The collector stays off, as a finalizer could call the engine, whose listener would wait for this lock. */
static PyObject *describe_all(vonk_py_status *self, const vonk_idmap *records, PyObject *(*describe)(const void *)) {
    PyObject *list = PyList_New(0);
    bool collects = PyGC_Disable();
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; list && i < records->capacity; i++)
        if (records->slots[i].value && !vonk_py_append(list, describe(records->slots[i].value))) Py_CLEAR(list);
    pthread_mutex_unlock(&self->lock);
    if (collects) PyGC_Enable();
    if (list && PyList_Sort(list) < 0) Py_CLEAR(list);
    return list;
}

PyObject *vonk_py_status_jobs(vonk_py_status *status) { return describe_all(status, &status->jobs, describe_job); }

PyObject *vonk_py_status_stages(vonk_py_status *status) {
    return describe_all(status, &status->stages, describe_stage);
}
