/* Copying segments from one executor's store to another's, over a channel.
 *
 * The reader sends a frame with a vonk_fetch_request. The holder's frame starts with a vonk_fetch_answer. */
#ifndef VONK_CLUSTER_TRANSFER_H
#define VONK_CLUSTER_TRANSFER_H

#include "cluster/channel.h"
#include "cluster/locations.h"
#include "exec/delivery.h"

enum { VONK_MOST_PARTITIONS_AT_ONCE = 128 };
/* From one holder. With less than two of these, it sends no outlines. */
enum { VONK_LEAST_WAVE_BYTES = 512 << 10 };

typedef struct {
    bool cached; /* `id` is a node's and not a shuffle's */
    int64_t id;
    /* The holder sends the first, and as many of the next as are small. */
    size_t count;
    int32_t partitions[VONK_MOST_PARTITIONS_AT_ONCE];
    /* Of a shuffle. The list is left empty for an executor that should have this version of it already. */
    uint64_t version;
    vonk_output_list outputs;
    size_t fan_out;
    bool takes_outlines;
    vonk_wave wave; /* unless it is empty, only its slices are wanted, each as a segment */
} vonk_fetch_request;
/* A reader must free `outputs`, which it gets with `executor` filled in. */
void vonk_pass_fetch_request(vonk_wire *wire, vonk_fetch_request *request, int32_t executor);

typedef enum {
    VONK_FETCHED_SEGMENTS,   /* how many partitions, and a table of their segments; the bytes follow the frame */
    VONK_FETCHED_OUTLINES,   /* the same, with outlines of the first partition's segments */
    VONK_FETCHED_NEEDS_LIST, /* nothing */
    VONK_FETCHED_REFUSAL,    /* an error, and the index in `outputs` of the one at fault */
} vonk_fetch_answer;

/* The whole of an answer with segments or outlines. Blocks that are in memory are sent from where they lie. At both
 * ends, a segment's `partition` is that partition's place in the request. */
vonk_status vonk_send_segments(vonk_channel *channel, vonk_fetch_answer answer, size_t partitions,
                               const vonk_segments *segments, vonk_error *err);

/* Set the first three fields, and free it whatever the outcome. */
typedef struct {
    vonk_memory *memory;
    vonk_blocks *blocks;
    size_t block_bytes; /* neighbouring segments share a block up to this size */

    size_t partitions;
    vonk_segments segments;       /* complete so far */
    VONK_VEC(vonk_segment) table; /* without blocks */
    vonk_buffer filling;          /* with a segment that is larger than that */
} vonk_receiver;
/* Takes the rest of that answer's frame. VONK_EFETCH if it is malformed. */
vonk_status vonk_receive_table(vonk_receiver *receiver, vonk_wire_in *in, vonk_error *err);
/* Reads about a block's worth, straight into the block. */
vonk_status vonk_receive_some(vonk_receiver *receiver, vonk_channel *channel, vonk_error *err);
static inline bool vonk_receiver_is_done(const vonk_receiver *receiver) {
    return receiver->segments.len == receiver->table.len;
}
void vonk_receiver_free(vonk_receiver *receiver);

#endif
