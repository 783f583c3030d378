#include "io/s3/fetcher.h"

#include "base/buffer.h"
#include "base/util.h"
#include "io/errand.h"
#include "io/s3/object.h"

enum {
    MOST_CHUNKS = 16,
    CHUNKS_AHEAD = 4, /* of a large object */
    LEAST_CHUNK_BYTES = 256 << 10,
    /* A reader looks this far around a split for where its records start and end. */
    MARGIN_BEFORE_BYTES = 2 << 10,
    MARGIN_AFTER_BYTES = 32 << 10,
    LEAST_WINDOW_BYTES = 32 << 10,
    MOST_WINDOW_BYTES = 1 << 20,
};

/* Bytes of an object. */
typedef struct {
    const vonk_file_info *file;
    uint64_t offset;
    vonk_buffer bytes;
} extent;

typedef struct {
    vonk_errand errand; /* first, so that running it finds the chunk */
    vonk_s3_client client;
    const vonk_file_split *split;
    extent extent;
} chunk;

struct vonk_s3_fetcher {
    vonk_s3_fetcher_config config;
    atomic_bool abandoned;
    const vonk_file_split *current;

    /* Where the next chunk starts, at the earliest. */
    const vonk_file_split *next_split;
    uint64_t next_offset;

    chunk ring[MOST_CHUNKS];
    size_t dropped, requested, held_bytes;
    extent window; /* for what no chunk covers */
};

static vonk_s3_client client_of(const vonk_s3_fetcher *fetcher) {
    return (vonk_s3_client){.killed = fetcher->config.killed, .abandoned = &fetcher->abandoned};
}

static vonk_status fill(vonk_s3_client client, const extent *place, vonk_error *err) {
    return vonk_s3_read_range(client, place->file, place->bytes.at, place->bytes.len, place->offset, err);
}

static vonk_status fetch_chunk(vonk_errand *errand, vonk_error *err) {
    const chunk *self = (const chunk *)errand;
    return fill(self->client, &self->extent, err);
}

static vonk_status request_more(vonk_s3_fetcher *fetcher, vonk_error *err) {
    const vonk_s3_fetcher_config *config = &fetcher->config;
    size_t usual = vonk_max(config->ahead_bytes / CHUNKS_AHEAD, LEAST_CHUNK_BYTES);
    while (fetcher->requested - fetcher->dropped < MOST_CHUNKS &&
           fetcher->next_split < config->splits.at + config->splits.len) {
        const vonk_file_split *split = fetcher->next_split;
        uint64_t start = vonk_max(fetcher->next_offset, split->start - vonk_min(split->start, MARGIN_BEFORE_BYTES));
        uint64_t end = vonk_min(split->end + MARGIN_AFTER_BYTES, split->file->bytes);
        if (!split->file->s3 || start >= end) {
            fetcher->next_split++;
            fetcher->next_offset = 0;
            continue;
        }
        size_t len = end - start <= usual + usual / 4 ? end - start : usual;
        if (fetcher->held_bytes && fetcher->held_bytes + len > config->ahead_bytes) break;
        chunk *next = &fetcher->ring[fetcher->requested % MOST_CHUNKS];
        *next = (chunk){.client = client_of(fetcher), .split = split, .extent = {split->file, .offset = start}};
        if (vonk_buffer_reserve(&next->extent.bytes, config->memory, len, err)) return err->status;
        next->extent.bytes.len = len;
        vonk_errand_start(&next->errand, fetch_chunk);
        fetcher->requested++;
        fetcher->held_bytes += len;
        fetcher->next_offset = start + len;
    }
    return VONK_OK;
}

static void drop_oldest(vonk_s3_fetcher *fetcher) {
    chunk *oldest = &fetcher->ring[fetcher->dropped++ % MOST_CHUNKS];
    vonk_errand_drop(&oldest->errand);
    fetcher->held_bytes -= oldest->extent.bytes.len;
    vonk_buffer_free(&oldest->extent.bytes);
}

static vonk_status advance(vonk_s3_fetcher *fetcher, uint64_t offset, vonk_error *err) {
    const vonk_file_split *split = fetcher->current;
    while (fetcher->dropped < fetcher->requested) {
        const chunk *oldest = &fetcher->ring[fetcher->dropped % MOST_CHUNKS];
        uint64_t end = oldest->extent.offset + oldest->extent.bytes.len;
        if (oldest->split > split || (oldest->split == split && end > offset)) break;
        drop_oldest(fetcher);
    }
    if (fetcher->next_split < split || (fetcher->next_split == split && fetcher->next_offset < offset)) {
        fetcher->next_split = split;
        fetcher->next_offset = offset;
    }
    return request_more(fetcher, err);
}

vonk_status vonk_s3_fetcher_begin(vonk_s3_fetcher *fetcher, const vonk_file_split *split, vonk_error *err) {
    fetcher->current = split;
    return advance(fetcher, 0, err);
}

static bool covers(const extent *place, const vonk_file_info *file, uint64_t offset) {
    return place->file == file && offset - place->offset < place->bytes.len;
}

/* It doubles while it is walked through, as in search of the end of a long line. */
static vonk_status move_window(vonk_s3_fetcher *fetcher, const vonk_file_info *file, size_t len, uint64_t offset,
                               vonk_error *err) {
    extent *window = &fetcher->window;
    size_t size = vonk_max(len, covers(window, file, offset - 1) ? 2 * window->bytes.len : 0);
    size = vonk_min(vonk_clamp(size, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES), file->bytes - offset);
    window->bytes.len = 0;
    if (vonk_buffer_reserve(&window->bytes, fetcher->config.memory, size, err)) return err->status;
    window->file = file;
    window->offset = offset;
    window->bytes.len = size;
    vonk_status status = fill(client_of(fetcher), window, err);
    if (status) window->bytes.len = 0;
    return status;
}

/* What holds the byte at `offset`, once that has come. NULL on failure. */
static const extent *find(vonk_s3_fetcher *fetcher, const vonk_file_info *file, size_t len, uint64_t offset,
                          vonk_error *err) {
    for (size_t i = fetcher->dropped; i < fetcher->requested; i++) {
        chunk *held = &fetcher->ring[i % MOST_CHUNKS];
        if (covers(&held->extent, file, offset)) return vonk_errand_finish(&held->errand, err) ? NULL : &held->extent;
    }
    if (!covers(&fetcher->window, file, offset) && move_window(fetcher, file, len, offset, err)) return NULL;
    return &fetcher->window;
}

vonk_status vonk_s3_fetcher_read(vonk_s3_fetcher *fetcher, char *bytes, size_t len, uint64_t offset, bool advances,
                                 vonk_error *err) {
    for (size_t done = 0, taken = 0; done < len; done += taken) {
        if (advances && advance(fetcher, offset + done, err)) return err->status;
        const extent *place = find(fetcher, fetcher->current->file, len - done, offset + done, err);
        if (!place) return err->status;
        size_t skipped = offset + done - place->offset;
        taken = vonk_min(len - done, place->bytes.len - skipped);
        memcpy(bytes + done, place->bytes.at + skipped, taken);
    }
    return VONK_OK;
}

vonk_s3_fetcher *vonk_s3_fetcher_create(const vonk_s3_fetcher_config *config) {
    vonk_s3_fetcher *fetcher = calloc(1, sizeof *fetcher);
    if (!fetcher) return NULL;
    fetcher->config = *config;
    fetcher->next_split = config->splits.at;
    return fetcher;
}

void vonk_s3_fetcher_free(vonk_s3_fetcher *fetcher) {
    if (!fetcher) return;
    fetcher->abandoned = true;
    while (fetcher->dropped < fetcher->requested) drop_oldest(fetcher);
    vonk_buffer_free(&fetcher->window.bytes);
    free(fetcher);
}
