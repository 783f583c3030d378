#include "cluster/message.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "cluster/bodies.h"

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

bool vonk_message_send(vonk_link *link, int32_t sender, vonk_wire_out *message) {
    vonk_message_seal(message, sender, link->sent);
    return vonk_link_send(link, message);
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
