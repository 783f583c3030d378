#include "driver/event_json.h"

#include "driver/job.h"
#include "driver/tasks.h"

#define EVENT(name) "{\"Event\":\"SparkListener" name "\""
#define ADD VONK_TAPE_ADD

static int64_t now(const vonk_event_notes *notes) { return notes->epoch_ms + vonk_now_ms(); }

/* The values of keys that look like secrets are left out. */
static void add_properties(vonk_json_tape *tape, const vonk_properties *properties) {
    for (size_t i = 0; i < properties->len; i++) {
        vonk_tape_text(tape, i ? "," : "", properties->at[i].key);
        vonk_tape_text(tape, ":", vonk_redacted(properties->at[i]));
    }
}

static void add_ids(vonk_json_tape *tape, const int64_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) ADD(tape, i ? ",#" : "#", ids[i]);
}

static void add_executor_id(vonk_event_notes *notes, int32_t executor) {
    if (notes->local)
        vonk_tape_put(&notes->tape, ",\"Executor ID\":\"driver\"");
    else
        ADD(&notes->tape, ",\"Executor ID\":\"#\"", executor);
}

/* ---- The application and its executors ---- */

void vonk_note_application_start(vonk_event_notes *notes, const vonk_settings *settings, const char *app_id) {
    vonk_json_tape *tape = &notes->tape;
    const char *user = getenv("USER");
    vonk_tape_put(tape, EVENT("LogStart") ",\"Spark Version\":\"4.1.2\"}\n"); /* the version of the format */
    vonk_tape_put(tape, EVENT("EnvironmentUpdate") ",\"JVM Information\":{},\"Spark Properties\":{");
    add_properties(tape, &settings->given);
    vonk_tape_put(tape, "},\"System Properties\":{},\"Classpath Entries\":{}}\n");
    vonk_tape_text(tape, EVENT("ApplicationStart") ",\"App Name\":", settings->app_name);
    vonk_tape_text(tape, ",\"App ID\":", app_id);
    vonk_tape_text(tape, ",\"User\":", user ? user : "unknown");
    ADD(tape, ",\"Timestamp\":#}\n", now(notes));
}

void vonk_note_application_end(vonk_event_notes *notes) {
    ADD(&notes->tape, EVENT("ApplicationEnd") ",\"Timestamp\":#}\n", now(notes));
}

void vonk_note_executor(vonk_event_notes *notes, const vonk_event_executor *executor, bool added) {
    vonk_json_tape *tape = &notes->tape;
    vonk_tape_put(tape, added ? EVENT("ExecutorAdded") : EVENT("ExecutorRemoved"));
    add_executor_id(notes, executor->id);
    if (added) {
        vonk_tape_text(tape, ",\"Executor Info\":{\"Host\":", executor->host);
        ADD(tape, ",\"Total Cores\":#,\"Log Urls\":{}}", executor->cores);
    } else {
        vonk_tape_text(tape, ",\"Removed Reason\":", executor->message);
    }
    ADD(tape, ",\"Timestamp\":#}\n", now(notes));
}

/* ---- Jobs and stages ---- */

static void add_rdd(vonk_json_tape *tape, const vonk_sched *sched, const vonk_node *node, bool first) {
    static const char *const levels[] = {
        [VONK_KEEP_NOTHING] = "\"Use Disk\":false,\"Use Memory\":false}}",
        [VONK_KEEP_IN_MEMORY] = "\"Use Disk\":true,\"Use Memory\":true}}",
        [VONK_KEEP_ON_DISK] = "\"Use Disk\":true,\"Use Memory\":false}}",
    };
    vonk_tape_text(tape, first ? "{\"Name\":" : ",{\"Name\":", node->site.name);
    vonk_tape_site(tape, ",\"Callsite\":", node->site);
    if (node->fused.chain) ADD(tape, ",\"Fused Chain\":#,\"Fused Steps\":#", node->fused.chain, node->fused.steps);
    ADD(tape, ",\"RDD ID\":#,\"Parent IDs\":[", node->id);
    for (size_t i = 0; !node->checkpoint && i < node->dep_count; i++)
        ADD(tape, i ? ",#" : "#", vonk_dep_node(&node->deps[i])->id);
    vonk_keep keep = node->keep;
    vonk_sched_cache_size cached = vonk_sched_cached_size(sched, node->id);
    int64_t bytes = (int64_t)cached.bytes, on_disk = keep == VONK_KEEP_ON_DISK ? bytes : 0;
    ADD(tape,
        "],\"Number of Partitions\":#,\"Number of Cached Partitions\":#,\"Memory Size\":#,\"Disk Size\":#,"
        "\"Storage Level\":{\"Deserialized\":false,\"Replication\":1,",
        node->partitions, cached.partitions, bytes - on_disk, on_disk);
    vonk_tape_put(tape, levels[keep]);
}

/* Leaves the object open. `attempt` is NULL in a job's list of stages. */
static void add_stage(vonk_json_tape *tape, vonk_sched *sched, int64_t id, const vonk_attempt_info *attempt) {
    vonk_sched_stage_info stage;
    if (!vonk_sched_describe_stage(sched, id, &stage)) {
        tape->failed = true;
        return;
    }
    vonk_tape_site(tape, "{\"Stage Name\":", vonk_stage_site(stage.shuffle, stage.job));
    ADD(tape, ",\"Stage ID\":#,\"Stage Attempt ID\":#,\"Number of Tasks\":#,\"Parent IDs\":[", id,
        attempt ? attempt->number : 0, attempt ? attempt->task_count : stage.partitions);
    add_ids(tape, stage.parent_ids, stage.parent_count);
    vonk_tape_put(tape, "],\"RDD Info\":[");
    for (size_t i = 0; i < stage.node_count; i++) add_rdd(tape, sched, stage.nodes[i], !i);
    const vonk_job *job = stage.job;
    bool engine_pass = stage.shuffle ? stage.shuffle->engine_pass : job->engine_pass;
    vonk_tape_put(tape, engine_pass ? "],\"Engine Pass\":true" : "]");
}

static void note_job_start(vonk_event_notes *notes, vonk_sched *sched, const vonk_sched_record *record) {
    vonk_json_tape *tape = &notes->tape;
    ADD(tape, EVENT("JobStart") ",\"Job ID\":#,\"Submission Time\":#,\"Stage Infos\":[", record->job_id,
        notes->epoch_ms + record->time_ms);
    for (size_t i = 0; i < record->stage_count; i++) {
        add_stage(tape, sched, record->stage_ids[i], NULL);
        vonk_tape_put(tape, i + 1 < record->stage_count ? "}," : "}");
    }
    vonk_tape_put(tape, "],\"Stage IDs\":[");
    add_ids(tape, record->stage_ids, record->stage_count);
    vonk_tape_put(tape, "],\"Properties\":{");
    add_properties(tape, &((const vonk_job *)record->job)->properties);
    vonk_tape_put(tape, "}}\n");
}

static void note_job_end(vonk_event_notes *notes, const vonk_sched_record *record) {
    vonk_json_tape *tape = &notes->tape;
    ADD(tape, EVENT("JobEnd") ",\"Job ID\":#,\"Completion Time\":#,\"Job Result\":{\"Result\":", record->job_id,
        notes->epoch_ms + record->time_ms);
    if (record->status) vonk_tape_text(tape, "\"JobFailed\",\"Exception\":{\"Message\":", record->message);
    vonk_tape_put(tape, record->status ? ",\"Stack Trace\":[]}}}\n" : "\"JobSucceeded\"}}\n");
}

static void note_stage(vonk_event_notes *notes, vonk_sched *sched, const vonk_sched_record *record, bool ends) {
    vonk_json_tape *tape = &notes->tape;
    vonk_tape_put(tape, ends ? EVENT("StageCompleted") ",\"Stage Info\":" : EVENT("StageSubmitted") ",\"Stage Info\":");
    add_stage(tape, sched, record->stage_id, record->attempt);
    if (ends) ADD(tape, ",\"Completion Time\":#", notes->epoch_ms + record->time_ms);
    if (ends && record->status) vonk_tape_text(tape, ",\"Failure Reason\":", record->message);
    ADD(tape, ",\"Submission Time\":#}}\n", notes->epoch_ms + record->attempt->submitted_ms);
}

/* ---- Tasks ---- */

/* Leaves the event and its task info open. */
static void add_task(vonk_event_notes *notes, const vonk_sched_record *record, int64_t finish_ms) {
    static const char *const localities[] = {
        [VONK_PROCESS_LOCAL] = ",\"Locality\":\"PROCESS_LOCAL\",\"Host\":",
        [VONK_NODE_LOCAL] = ",\"Locality\":\"NODE_LOCAL\",\"Host\":",
        [VONK_NO_PREF] = ",\"Locality\":\"NO_PREF\",\"Host\":",
        [VONK_ANY_LOCALITY] = ",\"Locality\":\"ANY\",\"Host\":",
    };
    const vonk_task_info *task = record->task;
    ADD(&notes->tape,
        ",\"Stage ID\":#,\"Stage Attempt ID\":#,\"Task Info\":{\"Task ID\":#,\"Index\":#,\"Attempt\":#,"
        "\"Partition ID\":#,\"Launch Time\":#,\"Getting Result Time\":0,\"Finish Time\":#",
        record->stage_id, record->attempt->number, task->id, task->index, task->number, task->partition,
        notes->epoch_ms + task->launched_ms, finish_ms);
    add_executor_id(notes, task->executor);
    vonk_tape_text(&notes->tape, localities[task->locality], task->host);
    if (task->speculative) vonk_tape_put(&notes->tape, ",\"Speculative\":true");
}

/* "Result Records" is vonk's own: Spark has no field for the records that an action read. */
static void add_metrics(vonk_json_tape *tape, const vonk_sched_record *record) {
    const vonk_task_report *report = record->end->report;
    bool is_map = record->attempt->shuffle;
    ADD(tape,
        "{\"Reason\":\"Success\"},\"Task Metrics\":{\"Executor Deserialize Time\":0,\"Executor Run Time\":#,"
        "\"Result Size\":#,\"JVM GC Time\":0,\"Result Serialization Time\":0,\"Memory Bytes Spilled\":#,"
        "\"Disk Bytes Spilled\":#",
        record->time_ms - record->task->launched_ms, is_map ? 0 : record->end->bytes, report->spilled_bytes,
        report->spilled_bytes);
    if (report->input_records)
        ADD(tape, ",\"Input Metrics\":{\"Bytes Read\":#,\"Records Read\":#}", report->input_bytes,
            report->input_records);
    if (report->shuffle_read_bytes)
        ADD(tape,
            ",\"Shuffle Read Metrics\":{\"Remote Blocks Fetched\":#,\"Local Blocks Fetched\":#,\"Fetch Wait Time\":#,"
            "\"Remote Bytes Read\":#,\"Local Bytes Read\":#}",
            report->remote.segments, report->shuffle_read_segments - report->remote.segments, report->remote.wait_ms,
            report->remote.bytes, report->shuffle_read_bytes - report->remote.bytes);
    if (is_map)
        ADD(tape,
            ",\"Shuffle Write Metrics\":{\"Shuffle Bytes Written\":#,\"Shuffle Write Time\":0,"
            "\"Shuffle Records Written\":#}",
            report->shuffle_bytes, report->records);
    else
        ADD(tape, ",\"Result Records\":#", report->records);
}

/* Leaves its last object open, as add_metrics does. */
static void add_failure(vonk_event_notes *notes, const vonk_sched_record *record) {
    vonk_json_tape *tape = &notes->tape;
    const vonk_task_end *end = record->end;
    switch (end->outcome) {
    case VONK_TASK_RESULT_LOST: vonk_tape_put(tape, "{\"Reason\":\"TaskResultLost\""); break;
    case VONK_TASK_KILLED: vonk_tape_text(tape, "{\"Reason\":\"TaskKilled\",\"Kill Reason\":", end->message); break;
    case VONK_TASK_EXECUTOR_LOST:
        vonk_tape_text(tape, "{\"Reason\":\"ExecutorLostFailure\",\"Loss Reason\":", end->message);
        add_executor_id(notes, record->task->executor);
        break;
    case VONK_TASK_FETCH_FAILED:
        ADD(tape, "{\"Reason\":\"FetchFailed\",\"Shuffle ID\":#,\"Map ID\":#,\"Map Index\":#,\"Reduce ID\":#",
            end->fetch.shuffle_id, end->fetch.task_id, end->fetch.map, record->task->partition);
        vonk_tape_text(tape, ",\"Message\":", end->message);
        break;
    default:
        vonk_tape_text(
            tape, "{\"Reason\":\"ExceptionFailure\",\"Class Name\":\"vonk.TaskError\",\"Description\":", end->message);
        vonk_tape_text(tape, ",\"Stack Trace\":[],\"Accumulator Updates\":[],\"Full Stack Trace\":", end->message);
    }
}

static void note_task_start(vonk_event_notes *notes, const vonk_sched_record *record) {
    vonk_tape_put(&notes->tape, EVENT("TaskStart"));
    add_task(notes, record, 0);
    vonk_tape_put(&notes->tape, ",\"Failed\":false}}\n");
}

static void note_task_end(vonk_event_notes *notes, const vonk_sched_record *record) {
    vonk_json_tape *tape = &notes->tape;
    vonk_task_outcome outcome = record->end->outcome;
    vonk_tape_put(tape, record->attempt->shuffle ? EVENT("TaskEnd") ",\"Task Type\":\"ShuffleMapTask\""
                                                 : EVENT("TaskEnd") ",\"Task Type\":\"ResultTask\"");
    add_task(notes, record, notes->epoch_ms + record->time_ms);
    vonk_tape_put(tape, outcome == VONK_TASK_SUCCEEDED ? ",\"Failed\":false},\"Task End Reason\":"
                        : outcome == VONK_TASK_KILLED  ? ",\"Failed\":false,\"Killed\":true},\"Task End Reason\":"
                                                       : ",\"Failed\":true},\"Task End Reason\":");
    if (outcome == VONK_TASK_SUCCEEDED)
        add_metrics(tape, record);
    else
        add_failure(notes, record);
    vonk_tape_put(tape, "}}\n");
}

void vonk_note_record(vonk_event_notes *notes, vonk_sched *sched, const vonk_sched_record *record) {
    switch (record->kind) {
    case VONK_LOG_JOB_START: note_job_start(notes, sched, record); break;
    case VONK_LOG_JOB_END: note_job_end(notes, record); break;
    case VONK_LOG_STAGE_SUBMITTED: note_stage(notes, sched, record, false); break;
    case VONK_LOG_STAGE_COMPLETED: note_stage(notes, sched, record, true); break;
    case VONK_LOG_TASK_START: note_task_start(notes, record); break;
    case VONK_LOG_TASK_END: note_task_end(notes, record); break;
    default: break;
    }
}
