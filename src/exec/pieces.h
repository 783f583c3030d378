/* Feeds a kernel its inputs in pieces that fit its working size. All records with one key, from every input, come in
 * the same step. Small sub-partitions are given together, and a large one is first split again.
 *
 * This is all that spilling asks of a kernel: blocks may lie on disk, and a kernel only ever holds one piece. */
#ifndef VONK_EXEC_PIECES_H
#define VONK_EXEC_PIECES_H

#include "exec/stash.h"

typedef enum {
    VONK_HOLD_ALL,      /* every input's piece must fit */
    VONK_HOLD_SMALLER,  /* the smaller of two must; the other is streamed */
    VONK_HOLD_LAST,     /* the last input's must */
    VONK_HOLD_IN_ORDER, /* one input, whose pieces come in key order */
} vonk_holding;

typedef struct {
    vonk_op *op;
    vonk_holding holding;
    struct vonk_pieces_level *level; /* the innermost split */
    /* The current step: a piece for each input. It may be larger than the working size only if it is nearly all one
     * key. */
    vonk_piece *at;
    bool one_key; /* known for VONK_HOLD_IN_ORDER only */
} vonk_pieces;

/* For the node of `op`. Nothing is read yet. */
bool vonk_pieces_init(vonk_pieces *pieces, vonk_op *op, vonk_holding holding);
/* Reads one input now, unless it has been, and returns all of it. */
vonk_piece vonk_pieces_gather(vonk_pieces *pieces, size_t input);
bool vonk_pieces_next(vonk_pieces *pieces);
/* For a kernel whose need follows the keys and not the records: what the current step took. Hashing gives every step
 * about as many keys, so if that was little the next is not split, however many records it has. */
void vonk_pieces_held(vonk_pieces *pieces, size_t bytes);
void vonk_pieces_free(vonk_pieces *pieces);

/* An estimate of the memory that holding a piece takes, and whether that is within the working size. */
size_t vonk_piece_cost(vonk_piece piece);
bool vonk_piece_fits(const vonk_task *task, size_t cost);

#endif
