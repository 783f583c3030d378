/* The graph on the wire: what a task needs of it, written by the driver and rebuilt in an executor of the same build.
 * Whatever is mentioned twice in one parcel is sent once. Reading trusts nothing, but does not check that the graph
 * makes sense: an executor runs what its driver sends. */
#ifndef VONK_GRAPH_WIRE_H
#define VONK_GRAPH_WIRE_H

#include "base/arena.h"
#include "base/idmap.h"
#include "base/wire_pass.h"
#include "graph/action.h"
#include "graph/capture.h"

typedef enum {
    VONK_PART_OBJECT,
    VONK_PART_SCHEMA,
    VONK_PART_CODE,
    VONK_PART_CAPTURE,
    VONK_PART_SHUFFLE,
    VONK_PART_NODE,
    VONK_PART_KINDS
} vonk_part_kind;

/* Set the first fields, pass what there is to send, call vonk_parcel_finish, and free it whatever the outcome. After
 * reading, it owns all that was read, which no longer points into the input. Nodes in it are not counted references. */
typedef struct {
    vonk_wire wire;
    vonk_schemas *schemas;
    vonk_arena arena; /* reading: set its `memory` */
    /* By id. For reading it must hold the broadcasts that came before. Writing adds those that must go first. */
    vonk_idmap *broadcasts;

    vonk_idmap withheld; /* writing: by id, the INLINE nodes whose data stays behind until a task asks for it */
    vonk_error error;
    vonk_idmap numbers[VONK_PART_KINDS];     /* writing: by address, one more than a part's place in `parts` */
    VONK_VEC(void *) parts[VONK_PART_KINDS]; /* in order of first mention */
    struct vonk_output *output;
} vonk_parcel;

/* A node with all that it reaches through narrow dependencies; a shuffle that it reads has no `parent` afterwards. */
typedef struct {
    const vonk_node *node;
    const vonk_shuffle *shuffle;
    const vonk_action *action;
} vonk_stage_plan;

/* At most one in a parcel. */
void vonk_pass_stage(vonk_parcel *parcel, vonk_stage_plan *plan);
/* These accept NULL. */
void vonk_pass_schema(vonk_parcel *parcel, const vonk_schema **schema);
void vonk_pass_capture(vonk_parcel *parcel, const void **capture);
void vonk_pass_function(vonk_parcel *parcel, vonk_function *function);

vonk_status vonk_parcel_finish(vonk_parcel *parcel, vonk_error *err);
void vonk_parcel_free(vonk_parcel *parcel);

/* Names the build of the program or shared object that holds the engine. */
typedef struct {
    char text[48];
} vonk_build_id;
vonk_build_id vonk_engine_build_id(void);

#endif
