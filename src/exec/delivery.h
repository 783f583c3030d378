/* Shuffle records that arrive while their task works. In place of a segment, a host may give its outline, which is the
 * entries alone (see stash.h). That is enough to plan every step as if the records were there. They follow in waves, in
 * the order in which the task reads them. */
#ifndef VONK_EXEC_DELIVERY_H
#define VONK_EXEC_DELIVERY_H

#include "exec/task.h"

enum { VONK_OUTLINE = -1 }; /* as a segment's `partition` */
enum { VONK_MOST_WAVES = 8 };

/* The slices whose rank is at least `from` and below `to`. */
typedef struct {
    uint64_t from, to;
} vonk_wave;
static inline uint64_t vonk_slice_rank(uint32_t sub, int32_t map) { return (uint64_t)sub << 32 | (uint32_t)map; }

/* For their holder: replaces segments by their outlines, or unless `wave` is NULL by their slices in it. */
vonk_status vonk_cut_segments(vonk_segments *segments, size_t fan_out, const vonk_wave *wave, vonk_error *err);

/* What a host gives with outlines. Close it before the task ends. */
struct vonk_delivery {
    size_t least_wave_bytes; /* to be worth its requests */
    vonk_status (*start)(vonk_delivery *delivery, const vonk_wave *waves, size_t count, vonk_error *err);
    /* Waits for the next wave, and appends its slices, by segment. On VONK_EFETCH it fills in `failure`. */
    vonk_status (*take)(vonk_delivery *delivery, vonk_segments *out, vonk_fetch_failure *failure, vonk_error *err);
    void (*close)(vonk_delivery *delivery);
};

#endif
