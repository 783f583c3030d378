/* What the page shows, as JSON. Each is bounded whatever the size of the log, and has times from the application's
 * start. The page's scripts say what they make of each field. */
#ifndef VONK_CLI_UI_VIEWS_H
#define VONK_CLI_UI_VIEWS_H

#include "cli/ui/app.h"

/* These take over the value. A NULL from json_pack, whose texts are all valid, means that memory ran out. */
static inline void vonk_ui_append(json_t *array, json_t *value) { vonk_ui_need(!json_array_append_new(array, value)); }
static inline void vonk_ui_set(json_t *object, const char *key, json_t *value) {
    vonk_ui_need(!json_object_set_new(object, key, value));
}

static inline json_int_t vonk_ui_offset(const vonk_ui_app *app, int64_t time_ms) {
    return time_ms > app->start_ms ? time_ms - app->start_ms : 0;
}

/* summary.c. All that the page needs. It reorders the tasks of stages. */
json_t *vonk_ui_summarise(vonk_ui_app *app);
/* Puts the stage's `succeeded` tasks first, from the shortest to the longest. */
void vonk_ui_sort_tasks(vonk_ui_stage *stage);

/* findings.c. Why jobs were slow, the costliest first. */
json_t *vonk_ui_findings(vonk_ui_app *app);
/* timeline.c */
json_t *vonk_ui_timeline(const vonk_ui_app *app);

/* layout.c. The distinct shapes of stage graphs, to be laid out by one run of Graphviz. Zeroed, it is empty. */
typedef struct {
    json_t *numbers; /* by source */
    size_t stage_count;
} vonk_ui_shapes;

/* The most stages in one picture. */
enum { VONK_UI_DRAWN_STAGES = 80 };

/* Takes the last stages of a job and the rows of text on each one's card. Returns the shape's number, or -1 if there
 * are too many shapes already. */
int vonk_ui_add_shape(vonk_ui_shapes *shapes, vonk_ui_stage *const *stages, const size_t *rows, size_t count);
/* Frees the shapes, and sets "layouts" to Graphviz's plain output, or else "layoutProblem". */
void vonk_ui_lay_out(vonk_ui_shapes *shapes, json_t *summary);

#endif
