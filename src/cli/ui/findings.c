/* Why a job was slow. A finding needs both a cause that the log shows and a cost that a person would notice. The page
 * puts them into words. */
#include "base/util.h"
#include "cli/ui/views.h"

enum {
    NOTICEABLE_MS = 300,
    LEAST_PERCENT = 15, /* of the job's time */
    SKEW_FACTOR = 3,
    EXAMINED_STAGES = 100,
    LISTED_FINDINGS = 12,
};

typedef struct {
    vonk_ui_app *app;
    VONK_VEC(json_t *) found;
} search;

static int64_t took(const vonk_ui_task *task) { return task->end_ms - task->start_ms; }

static bool matters(int64_t cost_ms, double whole_ms) {
    return cost_ms >= NOTICEABLE_MS && (double)cost_ms * 100 >= whole_ms * LEAST_PERCENT;
}

static bool matters_to_job(const vonk_ui_app *app, const vonk_ui_stage *stage, int64_t cost_ms) {
    const vonk_ui_job *job = vonk_idmap_get(&app->jobs, (uint64_t)stage->job_id);
    return job && matters(cost_ms, (double)vonk_ui_duration(app, job->start_ms, job->end_ms));
}

/* Takes over the facts. */
static void report(search *s, const char *kind, const vonk_ui_stage *stage, int64_t cost_ms, json_t *facts) {
    vonk_ui_set(facts, "kind", json_string(kind));
    vonk_ui_set(facts, "job", json_integer(stage->job_id));
    vonk_ui_set(facts, "stage", json_integer(stage->id));
    vonk_ui_set(facts, "name", json_string(stage->name ? stage->name : ""));
    vonk_ui_set(facts, "cost", json_integer(cost_ms));
    vonk_ui_need(vonk_vec_push(&s->found, facts));
}

static int64_t slots_for(const vonk_ui_app *app, const vonk_ui_stage *stage) {
    return stage->cores / (app->task_cpus > 0 ? app->task_cpus : 1);
}

/* The cost is how much sooner the stage would have ended with its work spread evenly. So slow first tasks on every
 * core, as when workers start, are not skew. */
static void find_skew(search *s, vonk_ui_stage *stage) {
    int64_t count = stage->succeeded, slots = slots_for(s->app, stage);
    if (count < 2 || slots < 2) return;
    vonk_ui_sort_tasks(stage);
    const vonk_ui_task *slowest = &stage->tasks.at[count - 1], *typical = &stage->tasks.at[(count - 1) / 2];
    double all_ms = 0;
    for (int64_t i = 0; i < count; i++) all_ms += (double)took(&stage->tasks.at[i]);
    int64_t cost_ms = took(slowest) - (int64_t)(all_ms / (double)(slots < count ? slots : count));
    if (took(slowest) < SKEW_FACTOR * took(typical) || !matters_to_job(s->app, stage, cost_ms)) return;
    report(s, "skew", stage, cost_ms,
           json_pack("{sI sI sI sI sI}", "partition", (json_int_t)slowest->partition, "ms", (json_int_t)took(slowest),
                     "typicalMs", (json_int_t)took(typical), "bytes", (json_int_t)slowest->read_bytes, "typicalBytes",
                     (json_int_t)typical->read_bytes));
}

static void find_spill(search *s, const vonk_ui_stage *stage, int64_t took_ms) {
    const vonk_ui_totals *sum = &stage->totals;
    for (size_t i = 0; i < stage->rdds.len; i++) /* the program asked for these writes */
        if (stage->rdds.at[i]->on_disk && !stage->rdds.at[i]->in_memory) return;
    double handled = sum->input_bytes + sum->shuffle_read_bytes + sum->shuffle_write_bytes;
    if (sum->spilled_bytes < VONK_MIB || sum->spilled_bytes * 10 < handled) return;
    report(s, "spill", stage, took_ms, json_pack("{sf}", "bytes", sum->spilled_bytes));
}

/* The time that tasks of any stage spent on cores between two moments. */
static double busy_ms(const vonk_ui_app *app, int64_t from_ms, int64_t to_ms) {
    double sum = 0;
    for (size_t i = 0; i < app->stages.capacity; i++) {
        const vonk_ui_stage *stage = app->stages.slots[i].value;
        if (!stage || stage->start_ms > to_ms || (stage->end_ms && stage->end_ms < from_ms)) continue;
        for (size_t t = 0; t < stage->tasks.len; t++) {
            const vonk_ui_task *task = &stage->tasks.at[t];
            int64_t overlap =
                (task->end_ms < to_ms ? task->end_ms : to_ms) - (task->start_ms > from_ms ? task->start_ms : from_ms);
            if (overlap > 0) sum += (double)overlap;
        }
    }
    return sum;
}

static void find_idle_cores(search *s, const vonk_ui_stage *stage, int64_t took_ms) {
    int64_t slots = slots_for(s->app, stage), count = stage->task_count;
    bool partial = stage->rdds.len && count < stage->rdds.at[stage->rdds.len - 1]->partitions; /* as for take */
    if (!count || count * 2 > slots || partial || stage->engine_pass || stage->attempts > 1 || !stage->succeeded)
        return;
    double own_ms = 0;
    for (size_t i = 0; i < stage->tasks.len; i++) own_ms += (double)took(&stage->tasks.at[i]);
    /* Not the stage's own duration, which includes any wait for executors. */
    double running_ms = own_ms / (double)count < (double)took_ms ? own_ms / (double)count : (double)took_ms;
    int64_t cost_ms = (int64_t)(running_ms * (1 - (double)count / (double)slots));
    if (!matters_to_job(s->app, stage, cost_ms)) return;
    if (busy_ms(s->app, stage->start_ms, stage->end_ms) > 0.6 * (double)slots * (double)took_ms) return;
    report(s, "idle", stage, cost_ms,
           json_pack("{sI sI sI}", "tasks", (json_int_t)count, "slots", (json_int_t)slots, "ms", (json_int_t)took_ms));
}

static int longest_first(const void *a, const void *b) {
    const vonk_ui_stage *x = *(vonk_ui_stage *const *)a, *y = *(vonk_ui_stage *const *)b;
    int64_t order = (y->end_ms - y->start_ms) - (x->end_ms - x->start_ms);
    return (order > 0) - (order < 0);
}

static void examine_stages(search *s) {
    VONK_VEC(vonk_ui_stage *) slow = {0};
    for (size_t i = 0; i < s->app->stages.capacity; i++) {
        vonk_ui_stage *stage = s->app->stages.slots[i].value;
        if (stage && stage->state == VONK_UI_DONE &&
            matters_to_job(s->app, stage, vonk_ui_duration(s->app, stage->start_ms, stage->end_ms)))
            vonk_ui_need(vonk_vec_push(&slow, stage));
    }
    if (slow.len) qsort((void *)slow.at, slow.len, sizeof *slow.at, longest_first);
    for (size_t i = 0; i < vonk_min(slow.len, EXAMINED_STAGES); i++) {
        int64_t took_ms = vonk_ui_duration(s->app, slow.at[i]->start_ms, slow.at[i]->end_ms);
        find_skew(s, slow.at[i]);
        find_spill(s, slow.at[i], took_ms);
        find_idle_cores(s, slow.at[i], took_ms);
    }
    vonk_vec_free(&slow);
}

static int by_chain_longest_first(const void *a, const void *b) {
    const vonk_ui_rdd *x = a, *y = b;
    int64_t order = x->chain != y->chain ? x->chain - y->chain : y->steps - x->steps;
    return (order > 0) - (order < 0);
}

/* Keeps the earliest stages, in order. */
static void add_runs(vonk_ui_rdd *to, const vonk_ui_rdd *from) {
    const vonk_ui_rdd own = *to;
    if (!own.runs || from->shortest_run_ms < own.shortest_run_ms) to->shortest_run_ms = from->shortest_run_ms;
    to->runs += from->runs;
    for (int64_t i = 0, j = 0; i + j < to->runs && i + j < (int64_t)VONK_LENGTH(to->run_by);) {
        int64_t *next = &to->run_by[i + j];
        *next =
            j == from->runs || (i < own.runs && own.run_by[i] < from->run_by[j]) ? own.run_by[i++] : from->run_by[j++];
    }
}

typedef VONK_VEC(vonk_ui_rdd) rdd_copies;

/* Whatever ran many steps of a fused chain has also computed the RDDs that end after fewer. */
static void count_fused_runs(const vonk_ui_app *app, rdd_copies *rdds) {
    for (size_t i = 0; i < app->rdds.capacity; i++) {
        const vonk_ui_rdd *rdd = app->rdds.slots[i].value;
        if (rdd && rdd->runs) vonk_ui_need(vonk_vec_push(rdds, *rdd));
    }
    if (rdds->len) qsort(rdds->at, rdds->len, sizeof *rdds->at, by_chain_longest_first);
    for (size_t i = 1; i < rdds->len; i++)
        if (rdds->at[i].chain && rdds->at[i].chain == rdds->at[i - 1].chain) add_runs(&rdds->at[i], &rdds->at[i - 1]);
}

/* An RDD cannot have cost more than the shortest stage that computed it. Of a chain that was repeated as a whole, only
 * the last RDD is worth caching. */
static void find_repeats(search *s) {
    vonk_ui_app *app = s->app;
    rdd_copies rdds = {0};
    vonk_idmap covering = {0}; /* for each RDD, the child that was computed most often */
    double jobs_ms = 0;
    for (size_t i = 0; i < app->job_list.len; i++)
        jobs_ms += (double)vonk_ui_duration(app, app->job_list.at[i]->start_ms, app->job_list.at[i]->end_ms);
    count_fused_runs(app, &rdds);
    for (size_t i = 0; i < rdds.len; i++)
        for (size_t p = 0; p < rdds.at[i].parents.len; p++) {
            uint64_t parent = (uint64_t)rdds.at[i].parents.at[p];
            const vonk_ui_rdd *child = vonk_idmap_get(&covering, parent);
            if (!child || child->runs < rdds.at[i].runs) vonk_ui_need(vonk_idmap_put(&covering, parent, &rdds.at[i]));
        }
    for (size_t i = 0; i < rdds.len; i++) {
        const vonk_ui_rdd *rdd = &rdds.at[i], *child = vonk_idmap_get(&covering, (uint64_t)rdd->id);
        if (rdd->runs < 2 || !rdd->does_work || (child && child->runs >= rdd->runs)) continue;
        double repeated_ms = (double)rdd->shortest_run_ms * (double)(rdd->runs - 1);
        int64_t cost_ms = (int64_t)(repeated_ms < VONK_UI_LARGEST ? repeated_ms : VONK_UI_LARGEST);
        if (!matters(cost_ms, jobs_ms)) continue;
        json_t *stages = json_array();
        for (size_t r = 0; r < vonk_min((size_t)rdd->runs, VONK_LENGTH(rdd->run_by)); r++)
            vonk_ui_append(stages, json_integer(rdd->run_by[r]));
        report(s, "repeat", vonk_ui_stage_of(app, rdd->run_by[1]), cost_ms,
               json_pack("{sI ss sI so}", "rdd", (json_int_t)rdd->id, "site", rdd->site, "runs", (json_int_t)rdd->runs,
                         "stages", stages));
    }
    vonk_idmap_free(&covering);
    vonk_vec_free(&rdds);
}

static int costliest_first(const void *a, const void *b) {
    json_int_t x = json_integer_value(json_object_get(*(json_t *const *)a, "cost")),
               y = json_integer_value(json_object_get(*(json_t *const *)b, "cost"));
    return (y > x) - (y < x);
}

/* Each round of a loop has the same fault, which is told once. */
static json_t *same_finding(const json_t *list, const json_t *finding) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *known = json_array_get(list, i);
        const char *place = json_object_get(finding, "site") ? "site" : "name";
        if (json_equal(json_object_get(known, "kind"), json_object_get(finding, "kind")) &&
            json_equal(json_object_get(known, place), json_object_get(finding, place)))
            return known;
    }
    return NULL;
}

json_t *vonk_ui_findings(vonk_ui_app *app) {
    search s = {.app = app};
    examine_stages(&s);
    find_repeats(&s);
    if (s.found.len) qsort((void *)s.found.at, s.found.len, sizeof *s.found.at, costliest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < s.found.len; i++) {
        json_t *known = same_finding(list, s.found.at[i]);
        if (known)
            vonk_ui_set(known, "alike", json_integer(json_integer_value(json_object_get(known, "alike")) + 1));
        else if (json_array_size(list) < LISTED_FINDINGS)
            vonk_ui_append(list, json_incref(s.found.at[i]));
        json_decref(s.found.at[i]);
    }
    vonk_vec_free(&s.found);
    return list;
}
