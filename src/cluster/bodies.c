#include "cluster/bodies.h"

#include "base/log.h"
#include "base/settings.h"
#include "base/util.h"

static void require(vonk_wire *wire, bool good) {
    if (wire->in && !good) wire->in->failed = true;
}

void vonk_pass_hello(vonk_wire *wire, vonk_hello *hello) {
    vonk_pass_text(wire, &hello->build);
    vonk_pass_text(wire, &hello->inbox);
    vonk_pass_text(wire, &hello->server);
    vonk_pass_text(wire, &hello->host);
    VONK_PASS(wire, hello->one_slot, 1);
    VONK_PASS_ANY(wire, hello->means.agent);
    VONK_PASS(wire, hello->means.process, VONK_MAX_CORES);
    VONK_PASS(wire, hello->means.cores, VONK_MAX_CORES);
    VONK_PASS_ANY(wire, hello->means.budget_bytes);
    require(wire, hello->build && hello->inbox && hello->server && hello->host);
}

void vonk_pass_welcome(vonk_wire *wire, vonk_welcome *welcome) {
    VONK_PASS(wire, welcome->id, INT32_MAX);
    VONK_PASS(wire, welcome->slots, VONK_MAX_CORES);
    VONK_PASS(wire, welcome->log_level, VONK_LOG_INFO);
    VONK_PASS_ANY(wire, welcome->budget_bytes);
    VONK_PASS(wire, welcome->working_bytes, INT32_MAX);
    VONK_PASS(wire, welcome->heartbeat_ms, INT32_MAX);
    VONK_PASS(wire, welcome->timeout_ms, INT64_MAX / 4);
    vonk_pass_text(wire, &welcome->spill_dir);
    VONK_PASS(wire, welcome->huge_pages, 1);
    VONK_PASS(wire, welcome->fetch_retries, INT32_MAX);
    VONK_PASS(wire, welcome->fetch_retry_wait_ms, INT64_MAX / 4);
    for (size_t i = 0; i < sizeof welcome->block_key; i++) VONK_PASS(wire, welcome->block_key.bytes[i], UINT8_MAX);
    require(wire, welcome->slots && welcome->working_bytes && welcome->heartbeat_ms && welcome->spill_dir);
}

void vonk_pass_stage_facts(vonk_wire *wire, vonk_task_spec *spec, vonk_properties *kept) {
    VONK_PASS_ANY(wire, spec->stage_id);
    VONK_PASS(wire, spec->stage_attempt, INT32_MAX);
    VONK_PASS(wire, spec->task_count, INT32_MAX);
    const vonk_properties *written = wire->out ? spec->properties : NULL;
    size_t count = vonk_pass_count(wire, written ? written->len : 0);
    for (size_t i = 0; i < count && !vonk_wire_failed(wire); i++) {
        const char *key = written ? written->at[i].key : NULL, *value = written ? written->at[i].value : NULL;
        vonk_pass_text(wire, &key);
        vonk_pass_text(wire, &value);
        require(wire, wire->in && key && vonk_properties_set(kept, key, value));
    }
    if (wire->in) spec->properties = kept;
}

void vonk_pass_drop(vonk_wire *wire, vonk_command *command) {
    VONK_PASS(wire, command->kind, VONK_DO_DROP_NODE);
    VONK_PASS_ANY(wire, command->drop.id);
    VONK_PASS_ANY(wire, command->drop.task_id);
    VONK_PASS_ANY(wire, command->drop.partition);
}

void vonk_pass_error(vonk_wire *wire, vonk_error *error) {
    vonk_status status = vonk_pass_number(wire, wire->out && error ? error->status : VONK_OK, UINT8_MAX);
    const char *message = wire->out && error ? error->message : NULL;
    if (status) vonk_pass_text(wire, &message);
    if (!wire->in || !error) return;
    error->status = VONK_OK;
    error->message[0] = '\0';
    if (status) vonk_error_set(error, status, "%s", message ? message : "");
}

void vonk_pass_fetch_failure(vonk_wire *wire, vonk_fetch_failure *failure) {
    VONK_PASS_ANY(wire, failure->shuffle_id);
    VONK_PASS_ANY(wire, failure->task_id);
    VONK_PASS(wire, failure->map, VONK_MAX_PARTITIONS);
    VONK_PASS_ANY(wire, failure->executor);
}

/* Passes the length of one of the report's arrays. A reader gets that many items, zeroed. */
#define PASS_LENGTH(wire, report, array)                                                \
    do {                                                                                \
        size_t len_ = vonk_pass_count(wire, (report)->array.len);                       \
        if (!(wire)->in || !len_) break;                                                \
        (report)->array.at = calloc(len_, sizeof *(report)->array.at);                  \
        (report)->array.len = (report)->array.capacity = (report)->array.at ? len_ : 0; \
        if (!(report)->array.at) vonk_error_nomem(&(report)->error);                    \
    } while (0)

static void pass_buffer(vonk_wire *wire, vonk_buffer *buffer, vonk_memory *memory, vonk_error *err) {
    vonk_str bytes = vonk_pass_str(wire, (vonk_str){buffer->at, buffer->len});
    if (wire->in && bytes.len) vonk_buffer_append(buffer, memory, bytes.at, bytes.len, err);
}

static void pass_updates(vonk_wire *wire, vonk_task_report *report, vonk_memory *memory) {
    for (vonk_acc_update **place = &report->updates; !report->error.status && vonk_pass_number(wire, !!*place, 1);
         place = &(*place)->next) {
        if (!*place && !(*place = calloc(1, sizeof **place))) {
            vonk_error_nomem(&report->error);
            return;
        }
        VONK_PASS_ANY(wire, (*place)->id);
        VONK_PASS_ANY(wire, (*place)->node_id);
        VONK_PASS_ANY(wire, (*place)->partition);
        pass_buffer(wire, &(*place)->value, memory, &report->error);
    }
}

static void pass_report(vonk_wire *wire, vonk_task_report *report, vonk_memory *memory) {
    vonk_pass_error(wire, &report->error);
    if (report->error.status == VONK_EFETCH) vonk_pass_fetch_failure(wire, &report->fetch);
    if (report->error.status) {
        VONK_PASS(wire, report->unstarted, 1);
        return;
    }
    VONK_PASS(wire, report->brief, 1);
    VONK_PASS_ANY(wire, report->records);
    VONK_PASS_ANY(wire, report->input_records);
    VONK_PASS_ANY(wire, report->input_bytes);
    VONK_PASS_ANY(wire, report->shuffle_bytes);
    VONK_PASS_ANY(wire, report->shuffle_read_bytes);
    VONK_PASS_ANY(wire, report->shuffle_read_segments);
    VONK_PASS_ANY(wire, report->remote.bytes);
    VONK_PASS_ANY(wire, report->remote.segments);
    VONK_PASS_ANY(wire, report->remote.wait_ms);
    VONK_PASS_ANY(wire, report->spilled_bytes);
    VONK_PASS_ANY(wire, report->checksum);
    PASS_LENGTH(wire, report, partition_bytes);
    for (size_t i = 0; i < report->partition_bytes.len; i++) VONK_PASS_ANY(wire, report->partition_bytes.at[i]);
    if (!report->error.status) PASS_LENGTH(wire, report, cached);
    for (size_t i = 0; i < report->cached.len; i++) {
        VONK_PASS(wire, report->cached.at[i].node_id, INT64_MAX);
        VONK_PASS(wire, report->cached.at[i].partition, VONK_MAX_PARTITIONS);
        VONK_PASS_ANY(wire, report->cached.at[i].bytes);
    }
    pass_updates(wire, report, memory);
    if (!report->error.status) pass_buffer(wire, &report->result, memory, &report->error);
}

void vonk_write_report(vonk_wire_out *out, const vonk_task_report *report) {
    pass_report(&(vonk_wire){.out = out}, (vonk_task_report *)report, NULL);
}

void vonk_read_report(vonk_wire_in *in, vonk_memory *memory, vonk_task_report *report) {
    memset(&report->fetch, 0, sizeof *report - offsetof(vonk_task_report, fetch));
    report->error.status = VONK_OK;
    pass_report(&(vonk_wire){.in = in}, report, memory);
}
