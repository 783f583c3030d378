/* Nearly all lines of a large log are about tasks, and building a tree of each would take minutes. This picks out the
 * few fields that the page uses in one pass. Outside arrays and the end reason, which it skips, their keys are unique.
 */
#include "base/util.h"
#include "cli/ui/app.h"

enum { MESSAGE_BYTES = 12000, KEY_SLOTS = 256 };

typedef enum {
    STAGE,
    TASK,
    INDEX,
    PARTITION,
    LAUNCH,
    FINISH,
    EXECUTOR,
    FAILED,
    KILLED,
    REASON,
    SPILLED,
    REMOTE_READ,
    LOCAL_READ,
    SHUFFLE_BYTES,
    SHUFFLE_RECORDS,
    INPUT_BYTES,
    INPUT_RECORDS,
    OUTPUT_RECORDS,
    RESULT_RECORDS,
    FIELD_COUNT
} field;

static const char *const keys[FIELD_COUNT] = {
    [STAGE] = "Stage ID",
    [TASK] = "Task ID",
    [INDEX] = "Index",
    [PARTITION] = "Partition ID",
    [LAUNCH] = "Launch Time",
    [FINISH] = "Finish Time",
    [EXECUTOR] = "Executor ID",
    [FAILED] = "Failed",
    [KILLED] = "Killed",
    [REASON] = "Task End Reason",
    [SPILLED] = "Disk Bytes Spilled",
    [REMOTE_READ] = "Remote Bytes Read",
    [LOCAL_READ] = "Local Bytes Read",
    [SHUFFLE_BYTES] = "Shuffle Bytes Written",
    [SHUFFLE_RECORDS] = "Shuffle Records Written",
    [INPUT_BYTES] = "Bytes Read",
    [INPUT_RECORDS] = "Records Read",
    [OUTPUT_RECORDS] = "Records Written",
    [RESULT_RECORDS] = "Result Records",
};

static size_t slot_of(vonk_str key) { return (key.len * 37 + (unsigned char)key.at[0]) % KEY_SLOTS; }

/* FIELD_COUNT for any other key. */
static field field_of(vonk_str key) {
    static struct {
        vonk_str key;
        field field;
    } slots[KEY_SLOTS];
    static bool filled;
    for (field f = 0; !filled && f < FIELD_COUNT; f++) {
        vonk_str name = {keys[f], strlen(keys[f])};
        size_t slot = slot_of(name);
        while (slots[slot].key.len) slot = (slot + 1) % KEY_SLOTS;
        slots[slot].key = name, slots[slot].field = f;
    }
    filled = true;
    for (size_t slot = slot_of(key); slots[slot].key.len; slot = (slot + 1) % KEY_SLOTS)
        if (slots[slot].key.len == key.len && !memcmp(slots[slot].key.at, key.at, key.len)) return slots[slot].field;
    return FIELD_COUNT;
}

/* These return what follows the string, object or array that opens at `at`; NULL if the line ends first. */
static const char *skip_string(const char *at, const char *end) {
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        size_t backslashes = 0;
        while (*(at - backslashes - 1) == '\\') backslashes++;
        if (backslashes % 2 == 0) return at + 1;
    }
    return NULL;
}

static const char *skip_nested(const char *at, const char *end) {
    for (size_t depth = 0; at && at < end;) {
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        depth += (size_t)((*at == '{' || *at == '[') - (*at == '}' || *at == ']'));
        at++;
        if (!depth) return at;
    }
    return NULL;
}

/* Leaves each field's JSON in `values`; a number or word runs on to the end of the line. */
static bool scan(vonk_str line, vonk_str *values) {
    const char *at = line.at, *end = at + line.len;
    int64_t depth = 0;
    while (at && at < end) {
        if (*at == '[') {
            at = skip_nested(at, end);
        } else if (*at != '"') {
            depth += (*at == '{') - (*at == '}');
            at++;
        } else {
            const char *key = at + 1, *key_end = at = skip_string(at, end);
            if (!at || at == end || *at != ':') continue;
            const char *value = at + 1;
            while (value < end && *value == ' ') value++;
            if (value == end) return false;
            field found = field_of((vonk_str){key, (size_t)(key_end - key - 1)});
            at = *value == '"' ? skip_string(value, end) : found == REASON ? skip_nested(value, end) : value;
            if (at && found != FIELD_COUNT)
                values[found] = (vonk_str){value, (size_t)((at == value ? end : at) - value)};
        }
    }
    return at && !depth && values[STAGE].len && values[TASK].len;
}

static int64_t number(vonk_str text) {
    int64_t value = 0;
    for (size_t i = 0; i < text.len && text.at[i] >= '0' && text.at[i] <= '9'; i++)
        if ((value = value * 10 + (text.at[i] - '0')) > VONK_UI_LARGEST) return VONK_UI_LARGEST;
    return value;
}

static bool is_true(vonk_str text) { return text.len && text.at[0] == 't'; }

static void note_failure(vonk_ui_app *app, const vonk_ui_task *task, vonk_str reason_json) {
    static const char *const best_first[] = {"Full Stack Trace", "Description", "Message", "Loss Reason", "Reason"};
    json_t *reason = json_loadb(reason_json.len ? reason_json.at : "", reason_json.len, JSON_ALLOW_NUL, NULL);
    const json_t *text = NULL;
    for (size_t i = 0; i < VONK_LENGTH(best_first) && !json_string_length(text); i++)
        text = json_object_get(reason, best_first[i]);
    vonk_ui_failure failure = {*task, NULL, 1};
    vonk_ui_keep_text(&failure.message, text, MESSAGE_BYTES);
    json_decref(reason);
    for (size_t i = 0; i < app->failures.len; i++) {
        vonk_ui_failure *known = &app->failures.at[i];
        if (known->first.stage != task->stage || strcmp(known->message, failure.message) != 0) continue;
        known->count++;
        free(failure.message);
        return;
    }
    if (app->failures.len == VONK_UI_MOST_FAILURES) { /* the latest may be the one that ended the application */
        vonk_ui_failure *last = &app->failures.at[--app->failures.len];
        app->unlisted_failures += (uint64_t)last->count;
        free(last->message);
    }
    vonk_ui_need(vonk_vec_push(&app->failures, failure));
}

static void add_metrics(vonk_ui_task *task, const vonk_str *values) {
    vonk_ui_totals *totals = &task->stage->totals;
    int64_t fetched = number(values[REMOTE_READ]) + number(values[LOCAL_READ]), input = number(values[INPUT_BYTES]);
    task->read_bytes = fetched + input;
    totals->input_bytes += (double)input;
    totals->input_records += (double)number(values[INPUT_RECORDS]);
    totals->output_records +=
        (double)(number(values[SHUFFLE_RECORDS]) + number(values[OUTPUT_RECORDS]) + number(values[RESULT_RECORDS]));
    totals->shuffle_read_bytes += (double)fetched;
    totals->shuffle_write_bytes += (double)number(values[SHUFFLE_BYTES]);
    totals->spilled_bytes += (double)number(values[SPILLED]);
}

bool vonk_ui_read_task_event(vonk_ui_app *app, vonk_str line, bool ends) {
    vonk_str values[FIELD_COUNT] = {0};
    if (!scan(line, values)) return false;
    vonk_str executor = values[EXECUTOR];
    bool named = executor.len >= 2 && executor.at[0] == '"';
    vonk_ui_task task = {
        .stage = vonk_ui_stage_of(app, number(values[STAGE])),
        .executor = vonk_ui_executor_of(app, named ? (vonk_str){executor.at + 1, executor.len - 2} : (vonk_str){"", 0}),
        .start_ms = vonk_ui_note_time(app, number(values[LAUNCH])),
        .partition = number(values[values[PARTITION].len ? PARTITION : INDEX]),
        .state = VONK_UI_RUNNING,
    };
    if (!task.start_ms) task.start_ms = app->latest_ms;
    uint64_t id = (uint64_t)number(values[TASK]);
    free(vonk_idmap_remove(&app->running_tasks, id));
    if (!ends) {
        vonk_ui_need(vonk_idmap_put(&app->running_tasks, id, memcpy(vonk_ui_zeroed(sizeof task), &task, sizeof task)));
        return true;
    }
    /* Spark ends a task a second time when its output is lost. */
    if (values[REASON].len < 40 && values[REASON].len &&
        memmem(values[REASON].at, values[REASON].len, "Resubmitted", 11))
        return true;
    task.end_ms = vonk_ui_note_time(app, number(values[FINISH]));
    if (task.end_ms < task.start_ms) task.end_ms = task.start_ms;
    task.state = is_true(values[KILLED]) ? VONK_UI_KILLED : is_true(values[FAILED]) ? VONK_UI_FAILED : VONK_UI_DONE;
    if (task.state == VONK_UI_DONE) add_metrics(&task, values);
    if (task.state == VONK_UI_FAILED) note_failure(app, &task, values[REASON]);
    task.stage->succeeded += task.state == VONK_UI_DONE;
    task.stage->failed += task.state == VONK_UI_FAILED;
    app->task_count++;
    vonk_ui_need(vonk_vec_push(&task.stage->tasks, task));
    return true;
}
