#include "driver/progress_bar.h"

#include <inttypes.h>
#include <stdio.h>

#include "driver/status_line.h"
#include "driver/tasks.h"

enum { DELAY_MS = 500, REDRAW_MS = 100, LEAST_GAUGE = 10, MOST_GAUGE = 40 };

typedef struct {
    int64_t id, submitted_ms, last_done_ms;
    int32_t attempt, tasks, done, running;
    vonk_site site;
} running_stage;

struct vonk_progress_bar {
    vonk_idmap stages;
    size_t jobs;
    int64_t due_ms;
};

/* The bar that has the terminal's row. Those of other contexts wait their turn. */
static vonk_progress_bar *_Atomic shown;

vonk_progress_bar *vonk_progress_bar_create(void) {
    return vonk_status_line_possible() ? calloc(1, sizeof(vonk_progress_bar)) : NULL;
}

void vonk_progress_bar_hide(vonk_progress_bar *bar) {
    if (shown != bar) return;
    vonk_status_line_clear();
    shown = NULL;
}

static void stage_submitted(vonk_progress_bar *bar, const vonk_attempt_info *attempt) {
    free(vonk_idmap_remove(&bar->stages, (uint64_t)attempt->stage_id));
    running_stage *stage = malloc(sizeof *stage);
    if (!stage) return;
    *stage = (running_stage){attempt->stage_id, attempt->submitted_ms, .attempt = attempt->number,
                             .tasks = attempt->task_count, .site = vonk_stage_site(attempt->shuffle, attempt->job)};
    if (!vonk_idmap_put(&bar->stages, (uint64_t)stage->id, stage)) free(stage);
}

static void count_task(vonk_progress_bar *bar, const vonk_sched_record *record) {
    running_stage *stage = vonk_idmap_get(&bar->stages, (uint64_t)record->stage_id);
    if (!stage || stage->attempt != record->attempt->number) return;
    bool ends = record->kind == VONK_LOG_TASK_END;
    stage->running += ends ? -1 : 1;
    if (!ends || record->end->outcome != VONK_TASK_SUCCEEDED || stage->done == stage->tasks) return;
    stage->done++;
    stage->last_done_ms = record->time_ms;
}

void vonk_progress_bar_record(vonk_progress_bar *bar, const vonk_sched_record *record) {
    switch (record->kind) {
    case VONK_LOG_JOB_START:
        if (!bar->jobs++) bar->due_ms = record->time_ms + DELAY_MS;
        break;
    case VONK_LOG_JOB_END:
        if (bar->jobs && !--bar->jobs) vonk_progress_bar_hide(bar);
        break;
    case VONK_LOG_STAGE_SUBMITTED: stage_submitted(bar, record->attempt); break;
    case VONK_LOG_STAGE_COMPLETED: free(vonk_idmap_remove(&bar->stages, (uint64_t)record->stage_id)); break;
    case VONK_LOG_TASK_START:
    case VONK_LOG_TASK_END: count_task(bar, record); break;
    default: break;
    }
}

int64_t vonk_progress_bar_due_ms(const vonk_progress_bar *bar) { return bar->jobs ? bar->due_ms : VONK_NO_DEADLINE; }

/* The oldest of those with tasks on a core. */
static const running_stage *stage_to_show(const vonk_progress_bar *bar) {
    const running_stage *best = NULL;
    for (size_t i = 0; i < bar->stages.capacity; i++) {
        const running_stage *stage = bar->stages.slots[i].value;
        if (stage && (!best || (!stage->running == !best->running ? stage->id < best->id : stage->running > 0)))
            best = stage;
    }
    return best;
}

static int describe_pace(const running_stage *stage, int64_t now_ms, char *text, size_t room) {
    if (!stage->done) return snprintf(text, room, "0/%d, %d running", stage->tasks, stage->running);
    double rate = stage->done * 1000.0 / (double)(stage->last_done_ms - stage->submitted_ms + 1);
    /* Between ends of tasks it counts down. Once that has proved wrong, there is no estimate. */
    double left = (stage->tasks - stage->done) / rate - (double)(now_ms - stage->last_done_ms) / 1000;
    int len = snprintf(text, room, "%d/%d, %.*f/s", stage->done, stage->tasks, rate < 1 ? 2 : rate < 100, rate);
    if (left < -1) return len + snprintf(text + len, room - (size_t)len, ", %d running", stage->running);
    int64_t seconds = (int64_t)left + 1;
    return len + snprintf(text + len, room - (size_t)len, ", %" PRId64 ":%02d left", seconds / 60, (int)(seconds % 60));
}

/* As in "Stage 3, join at app.c:12 [=====>      ] 40/100, 12.5/s, 0:05 left". Narrow terminals lose the gauge first. */
static void compose(const vonk_progress_bar *bar, int64_t now_ms, char *line, int width) {
    const running_stage *stage = stage_to_show(bar);
    if (!stage) {
        (void)snprintf(line, (size_t)width + 1, "Waiting to retry a stage");
        return;
    }
    char name[VONK_STATUS_COLUMNS + 100], others[32] = "", pace[100], gauge[MOST_GAUGE + 4] = "";
    if (bar->stages.count > 1) (void)snprintf(others, sizeof others, " (+%zu)", bar->stages.count - 1);
    int name_len = snprintf(name, sizeof name, "Stage %" PRId64 "%s, %.160s", stage->id, others,
                            vonk_site_describe(stage->site).text);
    for (char *c = name; *c; c++) /* any other character has an unknown width, or drives the terminal */
        if (*c < ' ' || *c > '~') *c = '?';
    int room = width - 1 - describe_pace(stage, now_ms, pace, sizeof pace), cells = room - name_len - 3;
    if (cells >= LEAST_GAUGE) {
        cells = cells < MOST_GAUGE ? cells / LEAST_GAUGE * LEAST_GAUGE : MOST_GAUGE;
        int64_t filled = (int64_t)cells * stage->done / (stage->tasks ? stage->tasks : 1);
        (void)snprintf(gauge, sizeof gauge, "[%*s] ", cells, "");
        for (int i = 0; i < cells && i <= filled; i++) gauge[1 + i] = i < filled ? '=' : '>';
    }
    if (snprintf(line, (size_t)width + 1, "%.*s %s%s", room > 0 ? room : 0, name, gauge, pace) < 0) *line = '\0';
}

void vonk_progress_bar_draw(vonk_progress_bar *bar, int64_t now_ms) {
    bar->due_ms = now_ms + REDRAW_MS;
    vonk_progress_bar *none = NULL;
    if (!bar->jobs || (shown != bar && !atomic_compare_exchange_strong(&shown, &none, bar))) return;
    int width = vonk_status_line_reserve();
    if (!width) return;
    char line[VONK_STATUS_COLUMNS + 1];
    compose(bar, now_ms, line, width);
    vonk_status_line_write(line);
}

void vonk_progress_bar_destroy(vonk_progress_bar *bar) {
    if (!bar) return;
    vonk_progress_bar_hide(bar);
    vonk_idmap_free_with(&bar->stages, free);
    free(bar);
}
