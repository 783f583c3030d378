#include "exec/delivery.h"

#include "base/thread.h"
#include "exec/stash.h"

static bool cut(const vonk_segment *segment, const vonk_segment_entry *entries, size_t count, const vonk_wave *wave,
                vonk_segments *out) {
    vonk_segment part = *segment;
    part.bytes = count * sizeof *entries;
    if (!wave) return vonk_segments_add(out, part);
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = vonk_slice_rank(entries[i].sub, segment->map);
        part.offset += part.bytes;
        part.bytes = entries[i].bytes;
        if (rank >= wave->from && rank < wave->to && !vonk_segments_add(out, part)) return false;
    }
    return true;
}

vonk_status vonk_cut_segments(vonk_segments *segments, size_t fan_out, const vonk_wave *wave, vonk_error *err) {
    vonk_segments parts = {0};
    vonk_segment_entry *entries = malloc(fan_out * sizeof *entries);
    if (!entries) return vonk_error_nomem(err);
    vonk_status status = VONK_OK;
    for (size_t i = 0, count = 0; !status && i < segments->len; i++) {
        status = vonk_read_entries(&segments->at[i], fan_out, entries, &count, err);
        if (!status && !cut(&segments->at[i], entries, count, wave, &parts)) status = vonk_error_nomem(err);
    }
    free(entries);
    vonk_segments_free(segments);
    *segments = parts;
    return status;
}

typedef struct {
    vonk_slice *slice;
    size_t segment;
} gap;

struct vonk_awaited {
    vonk_delivery *delivery;
    vonk_buffer gaps;             /* in the order of reading */
    size_t ends[VONK_MOST_WAVES]; /* of each wave's gaps */
    size_t taken;                 /* waves */
    vonk_segments arrived;
};

/* Returns the bytes that they lack. */
static size_t list_gaps(vonk_task *task, vonk_stash *stash) {
    vonk_buffer *gaps = &stash->awaited->gaps;
    vonk_slice *slices = (vonk_slice *)stash->slices.at;
    size_t bytes = 0;
    if (!vonk_task_reserve(task, gaps, stash->rest.count * sizeof(gap))) return 0;
    for (vonk_slice *slice = slices; slice < slices + stash->rest.count; slice++) {
        if (slice->block) continue;
        *(gap *)(gaps->at + gaps->len) = (gap){slice, slice->offset};
        gaps->len += sizeof(gap);
        slice->awaited = stash->awaited;
        bytes += slice->entry.bytes;
    }
    return bytes;
}

/* Waves of about one size. Returns how many. */
static size_t plan_waves(const vonk_stash *stash, size_t all_bytes, vonk_wave *waves) {
    vonk_awaited *self = stash->awaited;
    const gap *gaps = (const gap *)self->gaps.at;
    size_t wave_bytes = vonk_max(all_bytes / VONK_MOST_WAVES + 1, self->delivery->least_wave_bytes), last = 0;
    waves[0] = (vonk_wave){0};
    for (size_t i = 0, bytes = 0; i < self->gaps.len / sizeof *gaps; bytes += gaps[i++].slice->entry.bytes) {
        uint64_t rank = vonk_slice_rank(gaps[i].slice->entry.sub, stash->segments.at[gaps[i].segment].map);
        if (bytes >= wave_bytes && rank >= waves[last].to) {
            waves[++last].from = rank;
            bytes = 0;
        }
        waves[last].to = rank + 1;
        self->ends[last] = i + 1;
    }
    return last + 1;
}

bool vonk_stash_expect(vonk_task *task, vonk_stash *stash, vonk_delivery *delivery) {
    stash->awaited = vonk_task_failed(task) ? NULL : calloc(1, sizeof *stash->awaited);
    if (!stash->awaited) {
        delivery->close(delivery);
        return vonk_task_allocated(task, false);
    }
    stash->awaited->delivery = delivery;
    vonk_wave waves[VONK_MOST_WAVES];
    size_t bytes = list_gaps(task, stash);
    return !vonk_task_failed(task) && !delivery->start(delivery, waves, plan_waves(stash, bytes, waves), task->error);
}

static int by_segment(const void *left, const void *right) {
    const gap *a = left, *b = right;
    if (a->segment != b->segment) return a->segment < b->segment ? -1 : 1;
    return (a->slice > b->slice) - (a->slice < b->slice);
}

static bool take_wave(vonk_task *task, vonk_awaited *self) {
    size_t first = self->arrived.len, end = self->ends[self->taken++];
    int64_t start_ms = vonk_now_ms();
    if (self->delivery->take(self->delivery, &self->arrived, &task->report->fetch, task->error)) return false;
    task->report->remote.wait_ms += (uint64_t)(vonk_now_ms() - start_ms);
    gap *gaps = (gap *)self->gaps.at;
    qsort(gaps + first, end - first, sizeof *gaps, by_segment);
    for (size_t i = first; i < end; i++) {
        if (self->arrived.len != end || self->arrived.at[i].bytes != gaps[i].slice->entry.bytes)
            return vonk_task_fail(task, VONK_ECORRUPT, "the shuffle records that came are not those announced");
        gaps[i].slice->block = self->arrived.at[i].block;
        gaps[i].slice->offset = self->arrived.at[i].offset;
    }
    return true;
}

bool vonk_await_slice(vonk_task *task, const vonk_slice *slice) {
    while (!slice->block)
        if (!vonk_task_alive(task) || !take_wave(task, slice->awaited)) return false;
    return true;
}

void vonk_awaited_free(vonk_awaited *awaited) {
    if (!awaited) return;
    awaited->delivery->close(awaited->delivery);
    vonk_buffer_free(&awaited->gaps);
    vonk_segments_free(&awaited->arrived);
    free(awaited);
}
