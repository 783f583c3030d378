/* What an executor gets from the driver besides stages: broadcasts, accumulators, inline data and answers. */
#include <inttypes.h>
#include <string.h>

#include "cluster/worker.h"

vonk_parcel vonk_worker_parcel(vonk_worker *worker, vonk_wire_in *in) {
    return (vonk_parcel){
        {.in = in}, worker->schemas, {.memory = worker->host.memory}, .broadcasts = &worker->broadcasts};
}

static vonk_status keep_broadcast(vonk_worker *worker, uint64_t id, vonk_wire_in *in, vonk_error *err) {
    const void *capture = NULL;
    vonk_parcel parcel = vonk_worker_parcel(worker, in);
    vonk_pass_capture(&parcel, &capture);
    in->failed |= !capture;
    vonk_status status = vonk_parcel_finish(&parcel, err);
    pthread_mutex_lock(&worker->unpacking);
    /* A task of another stage may have been quicker. */
    if (!status && !vonk_idmap_get(&worker->broadcasts, id)) {
        if (vonk_idmap_put(&worker->broadcasts, id, (void *)capture))
            vonk_capture_head_of(vonk_capture_retain(capture))->broadcast_id = (int64_t)id;
        else
            status = vonk_error_nomem(err);
    }
    pthread_mutex_unlock(&worker->unpacking);
    vonk_parcel_free(&parcel);
    return status;
}

static vonk_status fetch_broadcast(vonk_worker_task *task, uint64_t id, vonk_error *err) {
    vonk_wire_out request = vonk_begin_request(task, VONK_MSG_GET_BROADCAST);
    vonk_wire_put_u64(&request, id);
    vonk_message *reply = NULL;
    vonk_status status = vonk_call_driver_once(task, id, &request, &reply, err);
    if (!status) status = keep_broadcast(task->worker, id, &reply->body, err);
    vonk_message_free(reply);
    return status ? vonk_error_prefix(err, "taking broadcast %" PRIu64, id) : VONK_OK;
}

vonk_status vonk_worker_unwrap(vonk_worker_task *task, vonk_wire_in *in, vonk_error *err) {
    for (size_t count = vonk_wire_get_bounded(in, in->rest.len); count && !in->failed; count--) {
        uint64_t id = vonk_wire_get_u64(in);
        pthread_mutex_lock(&task->worker->unpacking);
        bool known = vonk_idmap_get(&task->worker->broadcasts, id);
        pthread_mutex_unlock(&task->worker->unpacking);
        if (!known && fetch_broadcast(task, id, err)) return err->status;
    }
    return vonk_body_check(in, err);
}

vonk_status vonk_on_forget_shared(vonk_worker *worker, vonk_message *message, vonk_error *err) {
    uint64_t id = vonk_wire_get_u64(&message->body);
    if (vonk_body_check(&message->body, err)) return err->status;
    vonk_forget_reply(worker, id);
    pthread_mutex_lock(&worker->unpacking);
    vonk_capture_release(vonk_idmap_remove(&worker->broadcasts, id));
    pthread_mutex_unlock(&worker->unpacking);
    return VONK_OK;
}

/* Kept for good, as on the driver. */
typedef struct {
    vonk_acc_definition definition;
    vonk_code code;
    char names[];
} accumulator;

/* A parcel's arena is far larger than this, and a program may have very many. */
static accumulator *compact(const vonk_acc_definition *definition) {
    const vonk_code *code = definition->add.code;
    const char *name = code->name ? code->name : "", *file = code->file ? code->file : "";
    accumulator *kept = malloc(sizeof *kept + strlen(name) + strlen(file) + 2);
    if (!kept) return NULL;
    *kept = (accumulator){{definition->schema, {&kept->code, definition->add.env}}, *code};
    char *second = stpcpy(kept->names, name) + 1;
    stpcpy(second, file);
    kept->code.name = kept->names;
    kept->code.file = second;
    return kept;
}

/* With `unpacking` held. */
static accumulator *unpack_accumulator(vonk_worker *worker, int64_t id, vonk_message *reply, vonk_error *err) {
    vonk_acc_definition definition = {0};
    vonk_parcel parcel = vonk_worker_parcel(worker, &reply->body);
    vonk_pass_schema(&parcel, &definition.schema);
    vonk_pass_function(&parcel, &definition.add);
    bool whole = definition.schema && definition.add.code;
    reply->body.failed |= !whole;
    accumulator *kept = NULL;
    if (!vonk_parcel_finish(&parcel, err) && whole) {
        if ((kept = compact(&definition)) && vonk_idmap_put(&worker->accumulators, (uint64_t)id, kept)) {
            vonk_capture_retain(definition.add.env);
        } else {
            free(kept);
            kept = NULL;
            vonk_error_nomem(err);
        }
    }
    vonk_parcel_free(&parcel);
    return kept;
}

/* `reply` may be NULL. */
static accumulator *known_accumulator(vonk_worker *worker, int64_t id, vonk_message *reply, vonk_error *err) {
    pthread_mutex_lock(&worker->unpacking);
    accumulator *known = vonk_idmap_get(&worker->accumulators, (uint64_t)id);
    if (!known && reply) known = unpack_accumulator(worker, id, reply, err);
    pthread_mutex_unlock(&worker->unpacking);
    return known;
}

const vonk_acc_definition *vonk_worker_find_accumulator(void *worker, int64_t id, vonk_error *err) {
    const accumulator *known = known_accumulator(worker, id, NULL, err);
    if (!known) {
        vonk_worker_task *task = vonk_worker_task_of(vonk_current_task());
        vonk_wire_out request = vonk_begin_request(task, VONK_MSG_GET_ACCUMULATOR);
        vonk_wire_put_u64(&request, (uint64_t)id);
        vonk_message *reply = NULL;
        if (!vonk_call_driver(task, &request, &reply, err) && !vonk_worker_unwrap(task, &reply->body, err))
            known = known_accumulator(worker, id, reply, err);
        vonk_message_free(reply);
    }
    return known ? &known->definition : NULL;
}

vonk_status vonk_worker_fetch_inline(const vonk_task_spec *spec, const vonk_node *node, int32_t partition,
                                     vonk_buffer *out, vonk_error *err) {
    vonk_worker_task *task = vonk_worker_task_of(spec);
    vonk_memory *memory = task->worker->host.memory;
    vonk_status status = VONK_OK;
    for (size_t got = 0, total = 1; !status && got < total;) {
        vonk_wire_out request = vonk_begin_request(task, VONK_MSG_GET_INLINE);
        vonk_wire_put_u64(&request, (uint64_t)node->id);
        vonk_wire_put_u64(&request, (uint64_t)partition);
        vonk_wire_put_u64(&request, got);
        vonk_message *reply = NULL;
        if (!(status = vonk_call_driver(task, &request, &reply, err))) {
            total = vonk_wire_get_u64(&reply->body);
            vonk_str part = reply->body.rest;
            reply->body.failed |= got + part.len > total || (total && !part.len);
            if (vonk_body_check(&reply->body, err) || vonk_buffer_reserve(out, memory, out->len + total - got, err) ||
                vonk_buffer_append(out, memory, part.at, part.len, err))
                status = err->status;
            got += part.len;
        }
        vonk_message_free(reply);
    }
    return status;
}

static vonk_status ask(vonk_str text, bool once, vonk_buffer *answer, vonk_error *err) {
    const vonk_task_spec *spec = vonk_current_task();
    if (!spec || !spec->in_executor)
        return vonk_error_set(err, VONK_EINVAL, "only a task in an executor process can ask the driver");
    vonk_worker_task *task = vonk_worker_task_of(spec);
    vonk_wire_out request = vonk_begin_request(task, VONK_MSG_QUESTION);
    vonk_wire_put_raw(&request, text.at, text.len);
    vonk_message *reply = NULL;
    vonk_status status = once ? vonk_call_driver_once(task, vonk_key_of_question(text), &request, &reply, err)
                              : vonk_call_driver(task, &request, &reply, err);
    if (!status)
        status = vonk_buffer_append(answer, task->worker->host.memory, reply->body.rest.at, reply->body.rest.len, err);
    vonk_message_free(reply);
    return status;
}

vonk_status vonk_ask_driver(vonk_str text, vonk_buffer *answer, vonk_error *err) {
    return ask(text, false, answer, err);
}

vonk_status vonk_ask_driver_once(vonk_str text, vonk_buffer *answer, vonk_error *err) {
    return ask(text, true, answer, err);
}
