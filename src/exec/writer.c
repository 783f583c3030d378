#include "exec/writer.h"

#include "base/checksum.h"
#include "record/codec.h"
#include "record/move.h"
#include "record/sorter.h"

#define MOST_RUN_BYTES (4 * VONK_MIB)
#define SMALL_RUN_BYTES (64 * VONK_KIB)

typedef struct {
    vonk_task *task;
    const vonk_schema *schema;
    size_t streams, fan_out, run_bytes;
    vonk_buffer records, ids, sizes; /* staged; there are sizes only if the schema is not fixed */
    vonk_arena scratch;              /* of one flush */
    vonk_segments *out;
    vonk_task_report *report;
} writer;

/* The staged run, counted. Its ids are streams, or if `stream_of` is not NULL, ranks among the streams in use. */
typedef struct {
    size_t count;
    const uint32_t *stream_of;
    uint32_t *rows;
    uint64_t *bytes; /* of each stream, until the layout turns them into cursors */
} tally;

static size_t run_bytes_for(size_t working_bytes) { return vonk_min(working_bytes / 2, MOST_RUN_BYTES); }

size_t vonk_most_streams(size_t working_bytes) { return vonk_max(run_bytes_for(working_bytes) / (4 * VONK_KIB), 16); }

int32_t vonk_fan_out(uint64_t bytes_hint, int32_t partitions, size_t working_bytes) {
    /* Never few: a small input may well expand, and small sub-partitions are read together anyway. */
    size_t streams = vonk_min(vonk_max(bytes_hint / (256 * VONK_KIB), 256), vonk_most_streams(working_bytes));
    return (int32_t)vonk_pow2_floor(streams / vonk_max((size_t)partitions, 1));
}

static size_t staged_count(const writer *self) { return self->ids.len / sizeof(uint32_t); }

/* With far more streams than records, nothing may cost a step for each stream. */
static bool rank_streams(writer *self, tally *run) {
    static const vonk_schema number = {.type = {.kind = VONK_KIND_U32, .size = sizeof(uint32_t)}};
    uint32_t *ids = (uint32_t *)self->ids.at;
    size_t records = staged_count(self);
    vonk_ordered_keys keys = {&number, VONK_ORDER_WORD, .items = {self->ids.at, sizeof *ids, records}};
    uint32_t *stream_of = vonk_task_alloc(self->task, &self->scratch, records * sizeof *stream_of);
    const uint32_t *order = stream_of ? vonk_sort(&keys, &self->scratch, self->task->error) : NULL;
    if (!order) return false;
    *run = (tally){.stream_of = stream_of};
    for (size_t i = 0; i < records; i++) {
        if (!run->count || stream_of[run->count - 1] != ids[order[i]]) stream_of[run->count++] = ids[order[i]];
        ids[order[i]] = (uint32_t)run->count - 1;
    }
    return true;
}

static bool count_streams(writer *self, tally *run) {
    const uint32_t *ids = (const uint32_t *)self->ids.at;
    const uint64_t *sizes = (const uint64_t *)self->sizes.at;
    size_t records = staged_count(self);
    *run = (tally){.count = self->streams};
    if (records * 8 < self->streams && !rank_streams(self, run)) return false;
    size_t tally_bytes = run->count * (sizeof *run->bytes + sizeof *run->rows);
    uint64_t *bytes = run->bytes = vonk_task_alloc(self->task, &self->scratch, tally_bytes);
    if (!bytes) return false;
    memset(bytes, 0, tally_bytes);
    uint32_t *rows = run->rows = (uint32_t *)(bytes + run->count);
    if (run->count == 1) {
        rows[0] = (uint32_t)records;
        bytes[0] = self->records.len;
        return true;
    }
    for (size_t i = 0; i < records; i++) rows[ids[i]]++;
    if (sizes)
        for (size_t i = 0; i < records; i++) bytes[ids[i]] += sizes[i];
    else
        for (size_t i = 0; i < run->count; i++) bytes[i] = rows[i] * self->schema->least_bytes;
    return true;
}

static size_t stream_at(const tally *run, size_t id) { return run->stream_of ? run->stream_of[id] : id; }

/* Writes the segments' entries, turns the tally's bytes into cursors, and lists the segments in `marks`. Returns their
 * total size. With no `block` it only finds that, and how many marks there are. */
static size_t lay_out(const writer *self, tally *run, char *block, uint64_t *marks, size_t *mark_count) {
    size_t len = 0, count = 0;
    for (size_t first = 0, end; first < run->count; first = end) {
        uint32_t partition = (uint32_t)stream_at(run, first) / (uint32_t)self->fan_out;
        size_t base = partition * self->fan_out, used = 0, start = len;
        for (end = first; end < run->count && stream_at(run, end) < base + self->fan_out; end++)
            used += run->rows[end] != 0;
        if (!used) continue;
        len += used * sizeof(vonk_segment_entry);
        for (size_t id = first, entry = 0; id < end; id++) {
            size_t bytes = run->bytes[id];
            if (block && bytes) {
                ((vonk_segment_entry *)(block + start))[entry++] =
                    (vonk_segment_entry){(uint32_t)(stream_at(run, id) - base), run->rows[id], bytes};
                run->bytes[id] = len;
            }
            len += bytes;
        }
        len = vonk_round_up(len, 8);
        if (block) {
            vonk_store_u64(block + len - 8, 0); /* the padding; records go over the rest */
            marks[count] = vonk_directory_mark(partition, start);
            if (self->report && self->report->partition_bytes.len)
                self->report->partition_bytes.at[partition] += len - start;
        }
        count++;
    }
    *mark_count = count;
    return len;
}

static void scatter(const writer *self, const tally *run, char *block) {
    const uint32_t *ids = (const uint32_t *)self->ids.at;
    const uint64_t *sizes = (const uint64_t *)self->sizes.at;
    size_t records = staged_count(self), size = self->schema->least_bytes;
    uint64_t *cursors = run->bytes;
    const char *from = self->records.at;
    if (run->count == 1) {
        memcpy(block + cursors[0], from, self->records.len);
    } else if (!sizes) {
        vonk_scatter(block, cursors, (vonk_batch){from, size, records}, ids, size);
    } else {
        for (size_t i = 0; i < records; from += sizes[i++]) {
            char *to = block + cursors[ids[i]];
            cursors[ids[i]] += sizes[i];
            __builtin_prefetch(to + sizes[i] + 64, 1);
            vonk_copy(to, from, sizes[i]);
        }
    }
}

static void flush(writer *self) {
    vonk_task *task = self->task;
    vonk_buffer bytes = {0};
    tally run;
    if (!self->ids.len || !vonk_task_alive(task) || !count_streams(self, &run)) return;
    size_t marks, len = lay_out(self, &run, NULL, NULL, &marks), directory_bytes = marks * sizeof(uint64_t);
    if (len >> VONK_MARK_OFFSET_BITS) vonk_task_fail(task, VONK_ELIMIT, "a shuffled record is limited to 1 TiB");
    if (!vonk_task_reserve(task, &bytes, len + directory_bytes)) return;
    bytes.len = lay_out(self, &run, bytes.at, (uint64_t *)(bytes.at + len), &marks) + directory_bytes;
    scatter(self, &run, bytes.at);
    vonk_segment written = {NULL, 0, len, task->spec->partition, 0};
    if (self->report) {
        written.offset = len;
        written.bytes = directory_bytes;
        self->report->shuffle_bytes += len;
        if (task->host->checksums)
            self->report->checksum = vonk_mix(self->report->checksum) ^ vonk_checksum(bytes.at, bytes.len);
    }
    written.block = vonk_block_adopt(vonk_store_blocks(task->host->store), &bytes, task->error);
    if (written.block) vonk_task_allocated(task, vonk_segments_add(self->out, written));
    vonk_block_release(written.block);
    self->records.len = self->ids.len = self->sizes.len = 0;
    vonk_arena_reset(&self->scratch);
}

static void stage(writer *self, vonk_batch batch, vonk_router *router) {
    vonk_task *task = self->task;
    bool sized = !self->schema->fixed;
    /* Past a small run, take the full size at once rather than grow by copying. */
    if (self->records.len > SMALL_RUN_BYTES &&
        !vonk_task_reserve(task, &self->records, self->run_bytes + SMALL_RUN_BYTES))
        return;
    size_t most_records = self->run_bytes / 2 / (sizeof(uint32_t) + sized * sizeof(uint64_t));
    while (batch.count) {
        vonk_batch staged = {batch.at, batch.step, vonk_min(batch.count, most_records - staged_count(self))},
                   rest = staged;
        if (!vonk_task_reserve(task, &self->ids, self->ids.len + staged.count * sizeof(uint32_t)) ||
            (sized && !vonk_task_reserve(task, &self->sizes, self->sizes.len + staged.count * sizeof(uint64_t))))
            return;
        uint64_t *sizes = sized ? (uint64_t *)(self->sizes.at + self->sizes.len) : NULL;
        if (vonk_encode(self->schema, &rest, self->run_bytes, &self->records, task->memory, sizes, task->error)) return;
        staged = vonk_batch_take(&batch, staged.count - rest.count);
        if (!vonk_route(router, staged, (uint32_t *)(self->ids.at + self->ids.len))) return;
        self->ids.len += staged.count * sizeof(uint32_t);
        if (sized) self->sizes.len += staged.count * sizeof(uint64_t);
        if (self->records.len >= self->run_bytes || staged_count(self) == most_records) flush(self);
    }
}

uint64_t vonk_write_routed(vonk_op *input, const vonk_batch *first, vonk_router *router, vonk_segments *out,
                           vonk_task_report *report) {
    vonk_task *task = router->op->task;
    vonk_batch batch = first ? *first : (vonk_batch){0};
    if (!first && !vonk_op_next(input, &batch)) return 0;
    writer self = {.task = task,
                   .schema = input->schema,
                   .streams = (size_t)router->partitioning.count * router->fan_out,
                   .fan_out = router->fan_out,
                   .run_bytes = run_bytes_for(task->working_bytes),
                   .scratch = {.memory = task->memory},
                   .out = out,
                   .report = report};
    uint64_t records = 0;
    do {
        records += batch.count;
        stage(&self, batch, router);
    } while (vonk_op_next(input, &batch));
    flush(&self);
    vonk_buffer_free(&self.records);
    vonk_buffer_free(&self.ids);
    vonk_buffer_free(&self.sizes);
    vonk_arena_free(&self.scratch);
    return records;
}
