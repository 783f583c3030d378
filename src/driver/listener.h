/* The user's listener. Records are copied into notices under the lock, and delivered in order outside it. */
#ifndef VONK_DRIVER_LISTENER_H
#define VONK_DRIVER_LISTENER_H

#include "driver/context.h"

/* Both are called with the lock held. The second releases it around each call of the listener. */
void vonk_listener_post(vonk_ctx *ctx, const vonk_sched_record *record);
void vonk_listener_deliver(vonk_ctx *ctx);

/* Whether this thread is inside a listener. */
bool vonk_in_listener(void);

#endif
