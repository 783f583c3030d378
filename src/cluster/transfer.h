/* Copying segments from one executor's store to another's, in chunks. It knows no sockets.
 *
 * The segments form one stream of bytes, each padded to a multiple of 8. A chunk holds its offset in that stream; if
 * that is 0, a table of each segment's map and size; and then the bytes. */
#ifndef VONK_CLUSTER_TRANSFER_H
#define VONK_CLUSTER_TRANSFER_H

#include "cluster/locations.h"

/* A sender keeps this many chunks in flight. */
enum { VONK_TRANSFER_WINDOW = 4 };

typedef struct {
    const char *reply_to;
    bool cached; /* `id` is a node's and not a shuffle's */
    int64_t id;
    int32_t partition;
    /* Of a shuffle. The list is left empty for an executor that should have this version of it already. */
    uint64_t version;
    vonk_output_list outputs;
} vonk_fetch_request;
/* A reader must free `outputs`, which it gets with `executor` filled in. */
void vonk_pass_fetch_request(vonk_wire *wire, vonk_fetch_request *request, int32_t executor);

/* What a successful reply to it starts with. A failure's text is followed by the index in `outputs` of one at fault. */
typedef enum { VONK_FETCHED_CHUNK, VONK_FETCHED_NEEDS_LIST } vonk_fetch_answer;

/* Zero it and set `segments`. */
typedef struct {
    vonk_segments segments;
    size_t next, done_bytes; /* the segment being sent, and how much of it has been */
    uint64_t offset;
} vonk_sender;
vonk_status vonk_send_chunk(vonk_sender *sender, size_t most_bytes, vonk_wire_out *out, vonk_error *err);
/* Valid after the first chunk. */
static inline bool vonk_sender_is_done(const vonk_sender *sender) { return sender->next == sender->segments.len; }

/* Set the first four fields, and free it whatever the outcome. */
typedef struct {
    vonk_memory *memory;
    vonk_blocks *blocks;
    size_t block_bytes; /* neighbouring segments share a block up to this size */
    int32_t partition;

    vonk_segments segments;       /* complete so far */
    VONK_VEC(vonk_segment) table; /* without blocks */
    vonk_buffer filling;
    size_t filling_end, filling_bytes; /* the segment after the last in that block, and the block's size */
    uint64_t offset;
    bool started;
} vonk_receiver;
/* VONK_ECORRUPT if the chunk is malformed or out of turn. */
vonk_status vonk_receive_chunk(vonk_receiver *receiver, vonk_wire_in *in, vonk_error *err);
static inline bool vonk_receiver_is_done(const vonk_receiver *receiver) {
    return receiver->started && receiver->segments.len == receiver->table.len;
}
void vonk_receiver_free(vonk_receiver *receiver);

#endif
