/* Messages between the driver and executors: a fixed head with a checksum of everything, then a body. */
#ifndef VONK_CLUSTER_MESSAGE_H
#define VONK_CLUSTER_MESSAGE_H

#include "base/wire_pass.h"
#include "cluster/net.h"

enum { VONK_PROTOCOL_VERSION = 2, VONK_DRIVER_ID = -1, VONK_NO_ID_YET = -2 };

/* Each comment gives the body. A request is answered by a REPLY with the same task and call in its head. A
 * wrapped parcel follows the count and the ids of the broadcasts that it points into, which are asked for first. */
typedef enum {
    /* To the driver. */
    VONK_MSG_HELLO,           /* vonk_hello */
    VONK_MSG_KNOCK,           /* request, from `vonk executor`: see offer.h */
    VONK_MSG_HEARTBEAT,       /* nothing; over TCP the driver sends them too */
    VONK_MSG_REPORT,          /* vonk_task_report */
    VONK_MSG_LAST_WORDS,      /* text: why it cannot go on; the head has the task at fault, or -1 */
    VONK_MSG_LOCATE_OUTPUTS,  /* request: shuffle, epoch, known version. LOCATIONS precedes the empty reply */
    VONK_MSG_LOCATE_CACHED,   /* request: node, partition. Reply: executor, and its address or NULL */
    VONK_MSG_GET_INLINE,      /* request: node, partition, offset. Reply: the partition's size, some of its bytes */
    VONK_MSG_GET_BROADCAST,   /* request: id. Reply: a parcel of its capture */
    VONK_MSG_GET_ACCUMULATOR, /* request: id. Reply: a wrapped parcel of its schema and function */
    VONK_MSG_QUESTION,        /* request: bytes. Reply: bytes */

    /* From the driver. */
    VONK_MSG_WELCOME,       /* vonk_welcome */
    VONK_MSG_STOP,          /* text: why it is turned away, or NULL at the application's end */
    VONK_MSG_FORGET_SHARED, /* a broadcast's id, or the key of a shared answer */
    VONK_MSG_STAGE,         /* serial number, is barrier, vonk_stage_facts, a wrapped parcel of its plan */
    VONK_MSG_PLACES,        /* a barrier stage's serial number; text: each task's HOST:PORT and a comma */
    VONK_MSG_FORGET_STAGE,  /* its serial number */
    VONK_MSG_LAUNCH,        /* the stage's serial number, partition, attempt, epoch */
    VONK_MSG_KILL,          /* whether to interrupt */
    VONK_MSG_DROP,          /* a vonk_command that drops blocks */
    VONK_MSG_LOCATIONS,     /* see locations.h */
    VONK_MSG_PEER_LOST,     /* its id */

    VONK_MSG_PART,  /* the size of a large message, and the next of its bytes */
    VONK_MSG_REPLY, /* a status; then the answer, or the error's text and perhaps a vonk_fetch_failure */
    VONK_MSG_KINDS
} vonk_message_kind;

/* As it lies on the wire, little-endian. */
typedef struct {
    uint64_t checksum; /* of all that follows */
    uint16_t version, kind;
    int32_t sender;
    uint32_t sequence; /* of messages on its link, from 0 */
    uint32_t call;
    int64_t task_id;
} vonk_message_head;

typedef struct {
    vonk_message_head head;
    vonk_wire_in body;
    vonk_packet packet;
} vonk_message;

/* Starts a message, to which the caller adds the body. */
vonk_wire_out vonk_message_begin(vonk_message_kind kind, int64_t task_id, uint32_t call);
/* Starts the reply to a request. `failure` is NULL if the answer will follow. */
vonk_wire_out vonk_reply_begin(const vonk_message_head *request, const vonk_error *failure);
/* Completes the head. */
void vonk_message_seal(vonk_wire_out *message, int32_t sender, uint32_t sequence);
/* Seals it and takes it over. False if it is known not to arrive. Over TCP a large one goes in parts, each of which is
 * a sign of life: so however long it takes, nobody waits for a heartbeat behind it. */
bool vonk_message_send(vonk_link *link, int32_t sender, vonk_wire_out *message);
bool vonk_message_send_whole(vonk_link *link, int32_t sender, vonk_wire_out *message);

/* Checks the bytes and splits them into head and body. */
vonk_status vonk_message_open(vonk_str bytes, vonk_message_head *head, vonk_wire_in *body, vonk_error *err);
/* Adds a PART to `parts`. After the last one, `message` is the whole, opened. Other kinds stay as they are. */
vonk_status vonk_message_assemble(vonk_wire_out *parts, vonk_message *message, vonk_error *err);
/* Reads the status of a reply, and for a failure its text. */
vonk_status vonk_reply_open(vonk_wire_in *body, vonk_error *err);
/* VONK_ECORRUPT if reading the body has failed. */
vonk_status vonk_body_check(const vonk_wire_in *body, vonk_error *err);

/* Under which a host keeps its answer. No broadcast has such an id. */
uint64_t vonk_key_of_question(vonk_str text);

/* Moves it to the heap. NULL when out of memory. */
vonk_message *vonk_message_keep(vonk_message *message);
/* Frees one that was kept. Accepts NULL. */
void vonk_message_free(vonk_message *message);

#endif
