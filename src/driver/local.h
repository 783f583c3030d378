/* User code that the driver runs itself, on the calling thread and without the lock: merging results, mostly. */
#ifndef VONK_DRIVER_LOCAL_H
#define VONK_DRIVER_LOCAL_H

#include "driver/context.h"

extern const vonk_action vonk_collect_all;

/* Runs one task over the encoded `records`: first `step`, a node that lacks only its input, if it is not NULL; then the
 * action. The caller frees *result. */
vonk_status vonk_compute_here(vonk_ctx *ctx, const vonk_schema *schema, vonk_encoded records, vonk_node *step,
                              const vonk_action *action, vonk_encoded *result, vonk_error *err);

/* Writes an encoded value to `value`. Its strings and lists lie in a capture that is added to `kept`, under the lock.
 */
vonk_status vonk_decode_value(vonk_ctx *ctx, const vonk_schema *schema, vonk_encoded encoded, void *value,
                              vonk_captures *kept, vonk_error *err);

#endif
