/* A task can take a few microseconds, and building a tree of JSON for its events would take ten times that. */
#include "driver/event_json.h"
#include "exec/task.h"
#include "record/text.h"

/* More than any event takes, besides its host and the reason for a failure. */
enum { EVENT_BYTES = 2048 };

VONK_ALWAYS_INLINE char *text(char *at, const char *words) { return mempcpy(at, words, strlen(words)); }
VONK_ALWAYS_INLINE char *number(char *at, const char *before, int64_t value) {
    return vonk_format_i64(text(at, before), value);
}
VONK_ALWAYS_INLINE char *flag(char *at, const char *before, bool value) {
    return value ? text(text(at, before), "true") : text(text(at, before), "false");
}

/* The task's host as JSON; NULL when out of memory. */
static const char *host_of(vonk_event_source *source, const vonk_task_info *task) {
    char *host = vonk_idmap_get(&source->hosts, (uint64_t)task->executor);
    if (host) return host;
    json_t *name = vonk_json_text(task->host);
    host = json_dumps(name, JSON_ENCODE_ANY);
    json_decref(name);
    if (host && vonk_idmap_put(&source->hosts, (uint64_t)task->executor, host)) return host;
    free(host);
    return NULL;
}

static char *task_info(char *at, const vonk_event_source *source, const vonk_sched_record *record, const char *host) {
    static const char *const localities[] = {"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "ANY"};
    const vonk_task_info *task = record->task;
    bool ends = record->kind == VONK_LOG_TASK_END;
    vonk_task_outcome outcome = ends ? record->end->outcome : VONK_TASK_SUCCEEDED;
    at = number(at, ",\"Task Info\":{\"Task ID\":", task->id);
    at = number(at, ",\"Index\":", task->index);
    at = number(at, ",\"Attempt\":", task->number);
    at = number(at, ",\"Partition ID\":", task->partition);
    at = number(at, ",\"Launch Time\":", source->epoch_ms + task->launched_ms);
    at = source->local ? text(at, ",\"Executor ID\":\"driver") : number(at, ",\"Executor ID\":\"", task->executor);
    at = text(text(at, "\",\"Host\":"), host);
    at = text(text(at, ",\"Locality\":\""), localities[task->locality]);
    at = text(at, "\"");
    if (task->speculative) at = flag(at, ",\"Speculative\":", true);
    at = number(at, ",\"Getting Result Time\":0,\"Finish Time\":", ends ? source->epoch_ms + record->time_ms : 0);
    at = flag(at, ",\"Failed\":", outcome != VONK_TASK_SUCCEEDED && outcome != VONK_TASK_KILLED);
    if (outcome == VONK_TASK_KILLED) at = flag(at, ",\"Killed\":", true);
    return text(at, "}");
}

/* Spark has no field for the records that an action read, nor needs to know which of a shuffle's bytes were local. */
static char *task_metrics(char *at, const vonk_sched_record *record) {
    const vonk_task_report *report = record->end->report;
    bool is_map = record->attempt->shuffle;
    at = number(at, ",\"Task Metrics\":{\"Executor Deserialize Time\":0,\"Executor Run Time\":",
                record->time_ms - record->task->launched_ms);
    at = number(at, ",\"Result Size\":", is_map ? 0 : (int64_t)record->end->bytes);
    at = number(at, ",\"JVM GC Time\":0,\"Result Serialization Time\":0,\"Memory Bytes Spilled\":",
                (int64_t)report->spilled_bytes);
    at = number(at, ",\"Disk Bytes Spilled\":", (int64_t)report->spilled_bytes);
    if (report->input_records) {
        at = number(at, ",\"Input Metrics\":{\"Bytes Read\":", (int64_t)report->input_bytes);
        at = text(number(at, ",\"Records Read\":", (int64_t)report->input_records), "}");
    }
    if (report->shuffle_read_bytes) {
        at = text(
            at,
            ",\"Shuffle Read Metrics\":{\"Remote Blocks Fetched\":0,\"Local Blocks Fetched\":0,\"Fetch Wait Time\":0");
        at = text(number(at, ",\"Remote Bytes Read\":0,\"Local Bytes Read\":", (int64_t)report->shuffle_read_bytes),
                  "}");
    }
    if (!is_map) return text(number(at, ",\"Result Records\":", (int64_t)report->records), "}");
    at = number(at, ",\"Shuffle Write Metrics\":{\"Shuffle Bytes Written\":", (int64_t)report->shuffle_bytes);
    return text(number(at, ",\"Shuffle Write Time\":0,\"Shuffle Records Written\":", (int64_t)report->records), "}}");
}

void vonk_json_put_task_event(vonk_event_source *source, const vonk_sched_record *record, vonk_wire_out *out) {
    const char *host = host_of(source, record->task);
    if (!host || !vonk_vec_reserve(out, out->len + strlen(host) + EVENT_BYTES)) {
        out->failed = true;
        return;
    }
    char *at = out->at + out->len;
    bool ends = record->kind == VONK_LOG_TASK_END, failed = ends && record->end->outcome != VONK_TASK_SUCCEEDED;
    at = ends ? text(at, "{\"Event\":\"SparkListenerTaskEnd\"") : text(at, "{\"Event\":\"SparkListenerTaskStart\"");
    at = number(at, ",\"Stage ID\":", record->stage_id);
    at = number(at, ",\"Stage Attempt ID\":", record->attempt->number);
    at = task_info(at, source, record, host);
    if (ends)
        at = text(text(at, ",\"Task Type\":"), record->attempt->shuffle ? "\"ShuffleMapTask\"" : "\"ResultTask\"");
    if (ends) at = text(at, ",\"Task End Reason\":");
    if (ends && !failed) at = task_metrics(text(at, "{\"Reason\":\"Success\"}"), record);
    out->len = (size_t)(at - out->at);
    if (failed) vonk_json_put(vonk_json_task_failure(source, record), out);
    vonk_wire_put_raw(out, "}", 1);
}

void vonk_event_source_free(vonk_event_source *source) {
    for (size_t i = 0; i < source->hosts.capacity; i++) free(source->hosts.slots[i].value);
    vonk_idmap_free(&source->hosts);
}
