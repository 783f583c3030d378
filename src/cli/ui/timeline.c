/* Tasks as bars, in a lane for each slot of each executor. When there are too many, neighbours in a lane are merged,
 * the shortest first, so that the long tasks which explain a slow stage stay as they are. */
#include "base/util.h"
#include "cli/ui/views.h"

enum { MOST_BARS = 20000, MOST_LANES = 512, LANES_OF_AN_EXECUTOR = 128 };

typedef struct {
    const vonk_ui_task *task;
    int64_t start_ms, end_ms;
} placed;

typedef VONK_VEC(placed) lane;
typedef VONK_VEC(lane) lanes; /* of one executor */

static int earliest_first(const void *a, const void *b) {
    const placed *x = a, *y = b;
    int64_t order = x->start_ms != y->start_ms ? x->start_ms - y->start_ms : x->end_ms - y->end_ms;
    return (order > 0) - (order < 0);
}

static void gather(const vonk_ui_app *app, lane *all) {
    for (size_t i = 0; i < app->stages.capacity; i++) {
        const vonk_ui_stage *stage = app->stages.slots[i].value;
        for (size_t t = 0; stage && t < stage->tasks.len; t++) {
            const vonk_ui_task *task = &stage->tasks.at[t];
            vonk_ui_need(vonk_vec_push(all, (placed){task, task->start_ms, task->end_ms}));
        }
    }
    for (size_t i = 0; i < app->running_tasks.capacity; i++) {
        const vonk_ui_task *task = app->running_tasks.slots[i].value;
        if (task) vonk_ui_need(vonk_vec_push(all, (placed){task, task->start_ms, app->latest_ms}));
    }
    if (all->len) qsort(all->at, all->len, sizeof *all->at, earliest_first);
}

static int64_t free_from(const lane *slot) { return slot->at[slot->len - 1].end_ms; }

/* Returns false if its executor has no lane, and there is no room for one. */
static bool place(lanes *own, placed task, size_t *lane_count) {
    lane *best = NULL;
    for (size_t i = 0; i < own->len; i++)
        if (!best || free_from(&own->at[i]) < free_from(best)) best = &own->at[i];
    int64_t cores = task.task->executor->cores;
    size_t most = vonk_min(cores ? (size_t)cores : SIZE_MAX, LANES_OF_AN_EXECUTOR);
    if ((!best || free_from(best) > task.start_ms) && own->len < most && *lane_count < MOST_LANES) {
        lane fresh = {0};
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes a vector with room for one with no array */
        vonk_ui_need(vonk_vec_push(&fresh, task) && vonk_vec_push(own, fresh));
        ++*lane_count;
        return true;
    }
    if (best) vonk_ui_need(vonk_vec_push(best, task));
    return best;
}

/* Tasks become one bar if they span less than `span_ms`, and are of one stage and outcome or `mix` allows otherwise. */
typedef struct {
    int64_t span_ms;
    bool mix;
} grain;

/* Returns the number of bars. If `out` is not NULL, each adds six numbers to it: start, duration, stage (-1 for
 * several), state, tasks, and the first one's partition. */
static size_t merge(const vonk_ui_app *app, const lane *slot, grain by, json_t *out) {
    size_t bars = 0;
    for (size_t first = 0, next = 0; first < slot->len; first = next, bars++) {
        const vonk_ui_task *task = slot->at[first].task;
        int64_t start_ms = slot->at[first].start_ms, end_ms = slot->at[first].end_ms, stage = task->stage->id;
        for (next = first + 1; next < slot->len; next++) {
            const placed *other = &slot->at[next];
            int64_t later_ms = other->end_ms > end_ms ? other->end_ms : end_ms;
            if (later_ms - start_ms >= by.span_ms) break;
            bool alike = other->task->stage == task->stage && other->task->state == task->state;
            if (!alike && !by.mix) break;
            if (other->task->stage != task->stage) stage = -1;
            end_ms = later_ms;
        }
        const json_int_t numbers[] = {vonk_ui_offset(app, start_ms), end_ms - start_ms, stage, task->state,
                                      (json_int_t)(next - first),    task->partition};
        for (size_t i = 0; out && i < VONK_LENGTH(numbers); i++) vonk_ui_append(out, json_integer(numbers[i]));
    }
    return bars;
}

static grain finest_grain(const vonk_ui_app *app, const lanes *executors) {
    for (grain by = {0};; by.span_ms = by.span_ms ? by.span_ms * 2 : 1) {
        size_t bars = 0;
        for (size_t e = 0; e < app->executors.len; e++)
            for (size_t i = 0; i < executors[e].len; i++) bars += merge(app, &executors[e].at[i], by, NULL);
        if (bars <= MOST_BARS || by.span_ms > VONK_UI_LARGEST) return by;
        if (!by.mix && by.span_ms > app->latest_ms - app->start_ms) by = (grain){0, true};
    }
}

json_t *vonk_ui_timeline(const vonk_ui_app *app) {
    lane all = {0};
    gather(app, &all);
    lanes *executors = vonk_ui_zeroed(app->executors.len * sizeof *executors);
    size_t lane_count = 0, left_out = 0;
    for (size_t i = 0; i < all.len; i++)
        left_out += !place(&executors[all.at[i].task->executor->index], all.at[i], &lane_count);
    vonk_vec_free(&all);
    grain by = finest_grain(app, executors);
    json_t *rows = json_array();
    for (size_t e = 0; e < app->executors.len; e++) {
        const vonk_ui_executor *executor = app->executors.at[e];
        if (!executors[e].len) continue;
        json_t *slots = json_array();
        for (size_t i = 0; i < executors[e].len; i++) {
            json_t *bars = json_array();
            merge(app, &executors[e].at[i], by, bars);
            vonk_ui_append(slots, bars);
            vonk_vec_free(&executors[e].at[i]);
        }
        vonk_vec_free(&executors[e]);
        vonk_ui_append(rows,
                       json_pack("{ss ss? ss? sI so}", "id", executor->id, "host", executor->host, "loss",
                                 executor->loss, "lostAt", vonk_ui_offset(app, executor->removed_ms), "lanes", slots));
    }
    free(executors);
    return json_pack("{so sb sI}", "executors", rows, "merged", by.span_ms > 0, "leftOut", (json_int_t)left_out);
}
