/* Reports and requests from running tasks. Only this thread ends a task, so its launch stays valid meanwhile. */
#include "base/util.h"
#include "cluster/fleet.h"
#include "cluster/locations.h"

#define INLINE_CHUNK_BYTES VONK_MIB

typedef struct {
    vonk_fleet *fleet;
    vonk_member *member;
    const vonk_launch *launch;
    const vonk_message_head *head;
    vonk_wire_in *in;
} request;

static void send_back(const request *asked, vonk_wire_out *message) {
    pthread_mutex_lock(&asked->fleet->lock);
    vonk_member_send(asked->member, message);
    pthread_mutex_unlock(&asked->fleet->lock);
}

static void take_report(const request *asked) {
    vonk_fleet *fleet = asked->fleet;
    const vonk_shuffle *shuffle = asked->launch->spec.shuffle;
    vonk_task_report report;
    vonk_read_report(asked->in, fleet->host.memory, &report);
    size_t sizes = report.partition_bytes.len;
    asked->in->failed |= sizes && (!shuffle || sizes != (size_t)shuffle->partitioning.count);
    if (!asked->in->failed) {
        pthread_mutex_lock(&fleet->lock);
        vonk_idmap_remove(&asked->member->tasks, (uint64_t)asked->head->task_id);
        pthread_mutex_unlock(&fleet->lock);
        if (!asked->member->has_reported) fleet->failed_starts = 0;
        asked->member->has_reported = true;
        fleet->backend.events.task_ended(fleet->backend.events.owner, asked->head->task_id, &report);
    }
    vonk_task_report_free(&report);
}

static const char *new_address(void *owner, int32_t executor) {
    vonk_fleet *fleet = owner;
    vonk_member *member = vonk_idmap_get(&fleet->members, (uint64_t)executor);
    if (!member || member->named_in == fleet->lists_written) return NULL;
    member->named_in = fleet->lists_written;
    return member->address;
}

typedef struct {
    const request *asked;
    uint64_t epoch, known_version;
} lookup;

/* It is sent under the driver's lock, so that an order to drop the shuffle cannot overtake it. */
static vonk_status send_locations(const vonk_map_locations *locations, void *argument) {
    const lookup *wanted = argument;
    vonk_fleet *fleet = wanted->asked->fleet;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_LOCATIONS, -1, 0);
    vonk_wire_put_u64(&message, (uint64_t)locations->shuffle_id);
    vonk_wire_put_u64(&message, wanted->epoch);
    vonk_wire_put_u64(&message, locations->version);
    fleet->lists_written++;
    if (locations->version != wanted->known_version) vonk_locations_write(&message, locations, new_address, fleet);
    send_back(wanted->asked, &message);
    return VONK_OK;
}

static void locate_outputs(const request *asked) {
    const vonk_backend_events *events = &asked->fleet->backend.events;
    int64_t shuffle_id = (int64_t)vonk_wire_get_u64(asked->in);
    lookup wanted = {asked, .epoch = vonk_wire_get_u64(asked->in)};
    wanted.known_version = vonk_wire_get_u64(asked->in);
    vonk_fetch_failure failure;
    vonk_error cause;
    vonk_status status = events->locate_outputs(events->owner, shuffle_id, send_locations, &wanted, &failure, &cause);
    vonk_wire_out reply = vonk_reply_begin(asked->head, status ? &cause : NULL);
    if (status == VONK_EFETCH) vonk_pass_fetch_failure(&(vonk_wire){.out = &reply}, &failure);
    send_back(asked, &reply);
}

static void locate_cached(const request *asked) {
    const vonk_backend_events *events = &asked->fleet->backend.events;
    int64_t node_id = (int64_t)vonk_wire_get_u64(asked->in);
    int32_t partition = (int32_t)vonk_wire_get_bounded(asked->in, VONK_MAX_PARTITIONS);
    int32_t executor = events->locate_cached(events->owner, node_id, partition);
    const vonk_member *holder = vonk_idmap_get(&asked->fleet->members, (uint64_t)executor);
    const char *address = holder ? holder->address : NULL;
    vonk_wire_out reply = vonk_reply_begin(asked->head, NULL);
    vonk_wire_put_u64(&reply, (uint64_t)executor);
    vonk_pass_text(&(vonk_wire){.out = &reply}, &address);
    send_back(asked, &reply);
}

static void get_inline(const request *asked) {
    int64_t node_id = (int64_t)vonk_wire_get_u64(asked->in);
    pthread_mutex_lock(&asked->fleet->lock);
    const vonk_node *node = vonk_fleet_withheld(asked->fleet, asked->launch, node_id);
    pthread_mutex_unlock(&asked->fleet->lock);
    asked->in->failed |= !node;
    if (!node) return;
    size_t partition = vonk_wire_get_bounded(asked->in, (uint64_t)node->partitions - 1);
    size_t start = partition ? node->inline_ends[partition - 1] : 0, bytes = node->inline_ends[partition] - start;
    size_t offset = vonk_wire_get_bounded(asked->in, bytes);
    vonk_wire_out reply = vonk_reply_begin(asked->head, NULL);
    vonk_wire_put_u64(&reply, bytes);
    vonk_wire_put_raw(&reply, node->inline_data.at + start + offset, vonk_min(bytes - offset, INLINE_CHUNK_BYTES));
    send_back(asked, &reply);
}

/* The lock keeps it from being freed meanwhile. */
static void get_broadcast(const request *asked) {
    vonk_fleet *fleet = asked->fleet;
    vonk_error cause;
    vonk_wire_out reply = vonk_reply_begin(asked->head, NULL);
    vonk_parcel parcel = {{.out = &reply}, .schemas = fleet->schemas};
    pthread_mutex_lock(&fleet->lock);
    const void *capture = vonk_idmap_get(&fleet->broadcasts, vonk_wire_get_u64(asked->in));
    asked->in->failed |= !capture;
    vonk_pass_capture(&parcel, &capture);
    pthread_mutex_unlock(&fleet->lock);
    if (vonk_parcel_finish(&parcel, &cause)) {
        vonk_vec_free(&reply);
        reply = vonk_reply_begin(asked->head, &cause);
    }
    vonk_parcel_free(&parcel);
    send_back(asked, &reply);
}

static vonk_status pack_accumulator(const request *asked, vonk_acc_definition definition, vonk_wire_out *reply,
                                    vonk_error *err) {
    vonk_wire_out packed = {0};
    vonk_idmap broadcasts = {0};
    vonk_parcel parcel = {{.out = &packed}, asked->fleet->schemas, .broadcasts = &broadcasts};
    vonk_pass_schema(&parcel, &definition.schema);
    vonk_pass_function(&parcel, &definition.add);
    vonk_status status = vonk_parcel_finish(&parcel, err);
    pthread_mutex_lock(&asked->fleet->lock);
    if (!status) status = vonk_fleet_wrap(asked->fleet, &packed, &broadcasts, reply, err);
    pthread_mutex_unlock(&asked->fleet->lock);
    vonk_parcel_free(&parcel);
    vonk_idmap_free(&broadcasts);
    vonk_vec_free(&packed);
    return status;
}

static void get_accumulator(const request *asked) {
    const vonk_host *host = &asked->fleet->host;
    vonk_error cause;
    const vonk_acc_definition *definition =
        host->find_accumulator(host->accumulators, (int64_t)vonk_wire_get_u64(asked->in), &cause);
    vonk_wire_out reply = vonk_reply_begin(asked->head, NULL);
    if (!definition || pack_accumulator(asked, *definition, &reply, &cause)) {
        vonk_vec_free(&reply);
        reply = vonk_reply_begin(asked->head, &cause);
    }
    send_back(asked, &reply);
}

static void pass_on_question(const request *asked) {
    static const char nobody[] = "nothing in the driver answers questions";
    const vonk_executor_options *options = &asked->fleet->options;
    const vonk_task_spec *spec = &asked->launch->spec;
    vonk_question question = {asked->in->rest,        spec->id,          spec->stage_id,
                              spec->stage_attempt,    spec->partition,   spec->task_count,
                              &asked->fleet->backend, asked->member->id, asked->head->call};
    if (options->on_question)
        options->on_question(options->owner, &question);
    else
        vonk_answer(&question, VONK_EINVAL, (vonk_str){nobody, sizeof nobody - 1});
}

void vonk_answer(const vonk_question *question, vonk_status status, vonk_str text) {
    vonk_fleet *fleet = (vonk_fleet *)question->backend;
    vonk_error failure;
    if (status)
        vonk_error_set(&failure, status, "%.*s", (int)vonk_min(text.len, sizeof failure.message),
                       text.len ? text.at : "");
    vonk_message_head asked = {.task_id = question->task_id, .call = (uint32_t)question->call};
    vonk_wire_out reply = vonk_reply_begin(&asked, status ? &failure : NULL);
    if (!status) vonk_wire_put_raw(&reply, text.at, text.len);
    pthread_mutex_lock(&fleet->lock);
    vonk_member_send(vonk_idmap_get(&fleet->members, (uint64_t)question->executor), &reply);
    pthread_mutex_unlock(&fleet->lock);
}

void vonk_withdraw_answer(vonk_backend *backend, vonk_str text) {
    vonk_fleet *fleet = (vonk_fleet *)backend;
    pthread_mutex_lock(&fleet->lock);
    if (fleet->door) vonk_fleet_tell_all(fleet, VONK_MSG_FORGET_SHARED, vonk_key_of_question(text));
    pthread_mutex_unlock(&fleet->lock);
}

vonk_status vonk_fleet_hear(vonk_fleet *fleet, vonk_member *member, vonk_message *message, vonk_error *err) {
    static void (*const handlers[VONK_MSG_KINDS])(const request *asked) = {
        [VONK_MSG_REPORT] = take_report,          [VONK_MSG_LOCATE_OUTPUTS] = locate_outputs,
        [VONK_MSG_LOCATE_CACHED] = locate_cached, [VONK_MSG_GET_INLINE] = get_inline,
        [VONK_MSG_GET_BROADCAST] = get_broadcast, [VONK_MSG_GET_ACCUMULATOR] = get_accumulator,
        [VONK_MSG_QUESTION] = pass_on_question,
    };
    const vonk_message_head *head = &message->head;
    pthread_mutex_lock(&fleet->lock);
    request asked = {fleet, member, vonk_idmap_get(&member->tasks, (uint64_t)head->task_id), head, &message->body};
    pthread_mutex_unlock(&fleet->lock);
    if (!asked.launch || !handlers[head->kind])
        return vonk_error_set(err, VONK_ECORRUPT, "a message of kind %d came out of turn", head->kind);
    handlers[head->kind](&asked);
    return vonk_body_check(&message->body, err);
}
