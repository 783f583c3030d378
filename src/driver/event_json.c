#include "driver/event_json.h"

#include "driver/job.h"
#include "driver/tasks.h"

typedef json_int_t big; /* what json_pack's "I" takes */

/* The length of the UTF-8 sequence at `c`, or 0 if there is none. */
static size_t sequence_bytes(const unsigned char *c) {
    if (*c < 0x80) return 1;
    size_t len = *c < 0xC2 || *c > 0xF4 ? 0 : *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < len; i++)
        if ((c[i] & 0xC0) != 0x80) return 0;
    bool overlong = (*c == 0xE0 && c[1] < 0xA0) || (*c == 0xF0 && c[1] < 0x90);
    bool no_character = (*c == 0xED && c[1] >= 0xA0) || (*c == 0xF4 && c[1] >= 0x90);
    return overlong || no_character ? 0 : len;
}

json_t *vonk_json_text(const char *text) {
    json_t *string = json_string(text ? text : "");
    char *mended = string || !text ? NULL : malloc(3 * strlen(text) + 1), *end = mended;
    if (!mended) return string;
    for (size_t len = 0; *text; text += vonk_max(len, 1)) {
        len = sequence_bytes((const unsigned char *)text);
        end = len ? mempcpy(end, text, len) : mempcpy(end, "\xEF\xBF\xBD", 3);
    }
    string = json_stringn(mended, (size_t)(end - mended));
    free(mended);
    return string;
}

/* These take over both references, and return the container, or NULL if anything is missing. */
static json_t *unless(bool failed, json_t *container) {
    if (failed) json_decref(container);
    return failed ? NULL : container;
}
static json_t *with(json_t *object, const char *key, json_t *value) {
    return unless(json_object_set_new(object, key, value), object);
}
static json_t *append(json_t *array, json_t *value) { return unless(json_array_append_new(array, value), array); }

static int put_text(const char *text, size_t len, void *out) {
    vonk_wire_put_raw(out, text, len);
    return 0;
}

void vonk_json_put(json_t *value, vonk_wire_out *out) {
    if (!value || json_dump_callback(value, put_text, out, JSON_COMPACT)) out->failed = true;
    json_decref(value);
}

json_t *vonk_json_properties(const vonk_properties *properties) {
    json_t *object = json_object();
    for (size_t i = 0; i < properties->len; i++) {
        const vonk_property *property = &properties->at[i];
        json_t *key = vonk_json_text(property->key);
        object = with(object, json_string_value(key), vonk_json_text(vonk_redacted(*property)));
        json_decref(key);
    }
    return object;
}

json_t *vonk_json_executor_id(int32_t executor, bool local) {
    return local ? json_string("driver") : json_sprintf("%d", executor);
}

static json_t *ids(const int64_t *at, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) array = append(array, json_integer(at[i]));
    return array;
}

static json_t *rdd_info(const vonk_sched *sched, const vonk_node *node) {
    json_t *parents = json_array();
    for (size_t i = 0; !node->checkpoint && i < node->dep_count; i++)
        parents = append(parents, json_integer(vonk_dep_node(&node->deps[i])->id));
    vonk_keep keep = node->keep;
    vonk_sched_cache_size cached = vonk_sched_cached_size(sched, node->id);
    bool on_disk = keep == VONK_KEEP_ON_DISK;
    return json_pack("{sI ss so so si si sI sI s{sb sb sb si}}", "RDD ID", (big)node->id, "Name", node->site.name,
                     "Callsite", vonk_json_text(vonk_site_describe(node->site).text), "Parent IDs", parents,
                     "Number of Partitions", node->partitions, "Number of Cached Partitions", cached.partitions,
                     "Memory Size", (big)(on_disk ? 0 : cached.bytes), "Disk Size", (big)(on_disk ? cached.bytes : 0),
                     "Storage Level", "Use Disk", keep != VONK_KEEP_NOTHING, "Use Memory", keep == VONK_KEEP_IN_MEMORY,
                     "Deserialized", false, "Replication", 1);
}

/* `attempt` is NULL in a job's list of stages. */
static json_t *stage_info(const vonk_event_source *source, int64_t id, const vonk_attempt_info *attempt) {
    vonk_sched_stage_info stage;
    if (!vonk_sched_describe_stage(source->sched, id, &stage)) return NULL;
    json_t *rdds = json_array();
    for (size_t i = 0; i < stage.node_count; i++) rdds = append(rdds, rdd_info(source->sched, stage.nodes[i]));
    json_t *info =
        json_pack("{sI si so si so so}", "Stage ID", (big)id, "Stage Attempt ID", attempt ? attempt->number : 0,
                  "Stage Name", vonk_json_text(vonk_site_describe(vonk_stage_site(stage.shuffle, stage.job)).text),
                  "Number of Tasks", attempt ? attempt->task_count : stage.partitions, "Parent IDs",
                  ids(stage.parent_ids, stage.parent_count), "RDD Info", rdds);
    const vonk_job *job = stage.job;
    if (stage.shuffle ? stage.shuffle->engine_pass : job->engine_pass) info = with(info, "Engine Pass", json_true());
    return attempt ? with(info, "Submission Time", json_integer(source->epoch_ms + attempt->submitted_ms)) : info;
}

static json_t *job_start(const vonk_event_source *source, const vonk_sched_record *record) {
    json_t *stages = json_array();
    for (size_t i = 0; i < record->stage_count; i++)
        stages = append(stages, stage_info(source, record->stage_ids[i], NULL));
    return json_pack("{ss sI sI so so so}", "Event", "SparkListenerJobStart", "Job ID", (big)record->job_id,
                     "Submission Time", (big)source->epoch_ms + record->time_ms, "Stage Infos", stages, "Stage IDs",
                     ids(record->stage_ids, record->stage_count), "Properties",
                     vonk_json_properties(&((const vonk_job *)record->job)->properties));
}

static json_t *job_end(const vonk_event_source *source, const vonk_sched_record *record) {
    json_t *result = record->status ? json_pack("{ss s{so s[]}}", "Result", "JobFailed", "Exception", "Message",
                                                vonk_json_text(record->message), "Stack Trace")
                                    : json_pack("{ss}", "Result", "JobSucceeded");
    return json_pack("{ss sI sI so}", "Event", "SparkListenerJobEnd", "Job ID", (big)record->job_id, "Completion Time",
                     (big)source->epoch_ms + record->time_ms, "Job Result", result);
}

static json_t *stage_event(const vonk_event_source *source, const vonk_sched_record *record) {
    json_t *info = stage_info(source, record->stage_id, record->attempt);
    bool ends = record->kind == VONK_LOG_STAGE_COMPLETED;
    if (ends) info = with(info, "Completion Time", json_integer(source->epoch_ms + record->time_ms));
    if (ends && record->status) info = with(info, "Failure Reason", vonk_json_text(record->message));
    return json_pack("{ss so}", "Event", ends ? "SparkListenerStageCompleted" : "SparkListenerStageSubmitted",
                     "Stage Info", info);
}

json_t *vonk_json_task_failure(const vonk_event_source *source, const vonk_sched_record *record) {
    const vonk_task_end *end = record->end;
    switch (end->outcome) {
    case VONK_TASK_RESULT_LOST: return json_pack("{ss}", "Reason", "TaskResultLost");
    case VONK_TASK_KILLED:
        return json_pack("{ss so}", "Reason", "TaskKilled", "Kill Reason", vonk_json_text(end->message));
    case VONK_TASK_EXECUTOR_LOST:
        return json_pack("{ss so so}", "Reason", "ExecutorLostFailure", "Executor ID",
                         vonk_json_executor_id(record->task->executor, source->local), "Loss Reason",
                         vonk_json_text(end->message));
    case VONK_TASK_FETCH_FAILED:
        return json_pack("{ss sI sI si si so}", "Reason", "FetchFailed", "Shuffle ID", (big)end->fetch.shuffle_id,
                         "Map ID", (big)end->fetch.task_id, "Map Index", end->fetch.map, "Reduce ID",
                         record->task->partition, "Message", vonk_json_text(end->message));
    default:
        return json_pack("{ss ss so s[] so s[]}", "Reason", "ExceptionFailure", "Class Name", "vonk.TaskError",
                         "Description", vonk_json_text(end->message), "Stack Trace", "Full Stack Trace",
                         vonk_json_text(end->message), "Accumulator Updates");
    }
}

json_t *vonk_json_event(const vonk_event_source *source, const vonk_sched_record *record) {
    switch (record->kind) {
    case VONK_LOG_JOB_START: return job_start(source, record);
    case VONK_LOG_JOB_END: return job_end(source, record);
    default: return stage_event(source, record);
    }
}
