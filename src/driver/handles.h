/* Users' handles to nodes, and what else belongs to a calling thread. */
#ifndef VONK_DRIVER_HANDLES_H
#define VONK_DRIVER_HANDLES_H

#include "driver/context.h"

/* A thread of the program, for as long as it has handles or properties. */
typedef struct vonk_caller {
    uint64_t id;
    LIST_HEAD(, vonk_rdd) handles; /* newest first */
    vonk_properties properties;
} vonk_caller;

struct vonk_rdd {
    vonk_ctx *ctx;           /* NULL in the static handles that stand in when no other can be made */
    vonk_node *node;         /* retained, and held in the scheduler; NULL if it failed */
    const vonk_error *error; /* if it failed */

    /* Under the context's lock. */
    vonk_caller *caller;
    uint64_t serial;
    LIST_ENTRY(vonk_rdd) link;
    vonk_captures results; /* behind the values that actions returned */
    const void *bounds;    /* a captured list of the keys between its ranges, once a lookup has fetched them */
};

extern const vonk_error vonk_null_argument, vonk_no_memory;
extern vonk_rdd vonk_null_rdd;

/* An operator or action begins with one of these, which take up the call site. A failed input fails the builder, and
 * then the nodes are NULL. */
void vonk_begin_source(vonk_builder *b, const char *name, vonk_ctx *ctx);
vonk_node *vonk_begin(vonk_builder *b, const char *name, vonk_rdd *rdd);
/* The same for an array that the user passed. Free the result. */
vonk_node **vonk_begin_many(vonk_builder *b, const char *name, vonk_rdd *const *rdds, size_t count);
/* Takes in one more input. */
vonk_node *vonk_input_node(vonk_builder *b, vonk_rdd *rdd);
/* Ends the builder, and makes the handle for its result or its error. */
vonk_rdd *vonk_end(vonk_builder *b, vonk_node *result);

/* With the lock held. NULL if the calling thread has no record and `make` is false, or when out of memory. */
vonk_caller *vonk_this_caller(vonk_ctx *ctx, bool make);
/* Frees the record if it holds nothing. */
void vonk_caller_tidy(vonk_ctx *ctx, vonk_caller *caller);

/* Tells the scheduler nothing. */
void vonk_handles_destroy(vonk_ctx *ctx);

/* call_site.c. Removes and returns the site noted for this call, if any. */
vonk_site vonk_take_call_site(const char *name, const void *first);

#endif
