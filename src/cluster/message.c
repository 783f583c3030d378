#include "cluster/message.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/util.h"
#include "cluster/bodies.h"

#define PART_BYTES (128 * VONK_KIB)

vonk_wire_out vonk_message_begin(vonk_message_kind kind, int64_t task_id, uint32_t call) {
    enum { USUAL_BYTES = 128 };
    vonk_message_head head = {.version = VONK_PROTOCOL_VERSION, .kind = kind, .call = call, .task_id = task_id};
    vonk_wire_out message = {0};
    message.failed = !vonk_vec_reserve(&message, USUAL_BYTES);
    vonk_wire_put_raw(&message, &head, sizeof head);
    return message;
}

vonk_wire_out vonk_reply_begin(const vonk_message_head *request, const vonk_error *failure) {
    vonk_wire_out reply = vonk_message_begin(VONK_MSG_REPLY, request->task_id, request->call);
    vonk_pass_error(&(vonk_wire){.out = &reply}, failure ? (vonk_error *)failure : NULL);
    return reply;
}

static uint64_t checksum_of(vonk_str bytes) {
    return vonk_checksum(bytes.at + sizeof(uint64_t), bytes.len - sizeof(uint64_t));
}

void vonk_message_seal(vonk_wire_out *message, int32_t sender, uint32_t sequence) {
    if (message->failed) return;
    vonk_message_head *head = (vonk_message_head *)(void *)message->at;
    head->sender = sender;
    head->sequence = sequence;
    head->checksum = checksum_of((vonk_str){message->at, message->len});
}

bool vonk_message_send_whole(vonk_link *link, int32_t sender, vonk_wire_out *message) {
    vonk_message_seal(message, sender, link->sent);
    return vonk_link_send(link, message);
}

bool vonk_message_send(vonk_link *link, int32_t sender, vonk_wire_out *message) {
    if (!link->is_remote || message->len <= PART_BYTES || message->failed)
        return vonk_message_send_whole(link, sender, message);
    vonk_message_seal(message, sender, 0);
    bool sent = true;
    for (size_t done = 0; sent && done < message->len; done += PART_BYTES) {
        vonk_wire_out part = vonk_message_begin(VONK_MSG_PART, -1, 0);
        vonk_wire_put_u64(&part, message->len);
        vonk_wire_put_raw(&part, message->at + done, vonk_min(message->len - done, PART_BYTES));
        /* Later messages must not be taken for the rest of it, so they leave a gap. */
        if (!(sent = vonk_message_send_whole(link, sender, &part))) link->sent += done > 0;
    }
    vonk_vec_free(message);
    return sent;
}

vonk_status vonk_message_assemble(vonk_wire_out *parts, vonk_message *message, vonk_error *err) {
    if (message->head.kind != VONK_MSG_PART) return VONK_OK;
    size_t len = vonk_wire_get_bounded(&message->body, SIZE_MAX / 4);
    vonk_str part = message->body.rest;
    message->body.failed |= parts->len + part.len > len;
    if (vonk_body_check(&message->body, err)) return err->status;
    if (!vonk_vec_reserve(parts, len))
        return vonk_error_set(err, VONK_ENOMEM, "no memory for a message of %zu bytes", len);
    vonk_wire_put_raw(parts, part.at, part.len);
    if (parts->len < len) return VONK_OK;
    vonk_packet_free(&message->packet);
    if (!vonk_packet_adopt(&message->packet, parts)) return vonk_error_nomem(err);
    return vonk_message_open(vonk_packet_bytes(&message->packet), &message->head, &message->body, err);
}

vonk_status vonk_message_open(vonk_str bytes, vonk_message_head *head, vonk_wire_in *body, vonk_error *err) {
    if (bytes.len < sizeof *head) return vonk_error_set(err, VONK_ECORRUPT, "a message is cut short");
    memcpy(head, bytes.at, sizeof *head);
    *body = (vonk_wire_in){.rest = {bytes.at + sizeof *head, bytes.len - sizeof *head}};
    if (head->checksum != checksum_of(bytes))
        return vonk_error_set(err, VONK_ECORRUPT, "a message does not match its checksum");
    if (head->version != VONK_PROTOCOL_VERSION || head->kind >= VONK_MSG_KINDS)
        return vonk_error_set(err, VONK_ECORRUPT, "a message is of kind %d in version %d of the protocol; this is %d",
                              head->kind, head->version, VONK_PROTOCOL_VERSION);
    return VONK_OK;
}

vonk_status vonk_body_check(const vonk_wire_in *body, vonk_error *err) {
    return body->failed ? vonk_error_set(err, VONK_ECORRUPT, "a message is malformed") : VONK_OK;
}

vonk_status vonk_reply_open(vonk_wire_in *body, vonk_error *err) {
    vonk_error outcome;
    vonk_pass_error(&(vonk_wire){.in = body}, &outcome);
    if (outcome.status && !body->failed) return (*err = outcome).status;
    return vonk_body_check(body, err);
}

uint64_t vonk_key_of_question(vonk_str text) { return vonk_checksum(text.at, text.len) | (uint64_t)1 << 63; }

vonk_message *vonk_message_keep(vonk_message *message) {
    vonk_message *kept = malloc(sizeof *kept);
    if (!kept) return NULL;
    *kept = (vonk_message){.head = message->head, .body = message->body};
    vonk_packet_move(&kept->packet, &message->packet);
    vonk_str bytes = vonk_packet_bytes(&kept->packet);
    kept->body.rest.at = bytes.at + bytes.len - kept->body.rest.len;
    return kept;
}

void vonk_message_free(vonk_message *message) {
    if (message) vonk_packet_free(&message->packet);
    free(message);
}
