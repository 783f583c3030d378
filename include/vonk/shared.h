/* Shared variables: broadcasts and accumulators. Part of <vonk.h>. */
#ifndef VONK_SHARED_H
#define VONK_SHARED_H

#include <vonk/context.h>
#include <vonk/functions.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Repoints the strings and lists of `value` at one shared copy, so the originals may be freed. Put the value, or any
 * part of it, in envs: those bytes are not copied again, and reach each executor once.
 *
 * Returns the broadcast's id. If it fails, it returns -1 and leaves the value as it was, which still works in an env.
 */
VONK_API int64_t vonk_broadcast(vonk_ctx *ctx, vonk_ref value);
/* Ends the program's use of the copy. RDDs whose envs point into it keep it for as long as they need it. */
VONK_API void vonk_broadcast_destroy(vonk_ctx *ctx, int64_t id);

/* A value that tasks add to and the driver reads. It can be an env, or a field of one. It lives until vonk_stop. */
VONK_RECORD(vonk_acc, (int64_t, id));

/* `add` is an associative and commutative VONK_REDUCE. If this fails, each use of the accumulator reports why. */
VONK_API vonk_acc vonk_accumulator(vonk_ctx *ctx, vonk_ref zero, vonk_fold_fn add);
/* For tasks; with the wrong type it adds nothing and fails the task. Work that the engine chose to repeat (a retry, a
 * lost partition, the sample before a sort) never counts twice; a second action over an uncached RDD does. */
VONK_API void vonk_acc_add(vonk_acc acc, vonk_ref value);
/* The total of all finished tasks. Its strings and lists are valid until vonk_stop. */
VONK_API vonk_status vonk_acc_value(vonk_ctx *ctx, vonk_acc acc, vonk_ref value, vonk_error *err);

#ifdef __cplusplus
}
#endif

#endif
