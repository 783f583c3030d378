/* What the wire*.c files share. */
#ifndef VONK_GRAPH_WIRE_PARTS_H
#define VONK_GRAPH_WIRE_PARTS_H

#include "graph/wire.h"

static inline bool vonk_parcel_reads(const vonk_parcel *parcel) { return parcel->wire.in; }
/* After any failure a reader gets only zeros and NULLs. */
bool vonk_parcel_failed(const vonk_parcel *parcel);
/* Keeps the first cause. */
void vonk_parcel_fail(vonk_parcel *parcel, const vonk_error *cause);
/* Both return `good`, and fail the parcel if it is false. The first checks only what was read. */
bool vonk_parcel_check(vonk_parcel *parcel, bool good);
bool vonk_parcel_allocated(vonk_parcel *parcel, bool good);

/* When writing, returns `items`. When reading, returns room for them, zeroed, or NULL. */
void *vonk_parcel_room(vonk_parcel *parcel, const void *items, size_t count, size_t item_bytes);

/* Passes a pointer, which may be NULL, as a number. True at its first mention: the caller then passes its contents,
 * and a reader stores what it made in parcel->parts[kind].at[*place]. */
bool vonk_pass_mention(vonk_parcel *parcel, vonk_part_kind kind, const void **part, size_t *place);

/* Reading makes copies in the parcel. */
void vonk_pass_name(vonk_parcel *parcel, const char **text);
void vonk_pass_encoded(vonk_parcel *parcel, vonk_encoded *bytes);

/* Something static, of `bytes` bytes, or NULL, as the build-id of its program or shared object and an offset in it.
 * `what` is for messages. */
void vonk_pass_address(vonk_parcel *parcel, uintptr_t *address, size_t bytes, const char *what);

#endif
