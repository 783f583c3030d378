#include "io/unpacker.h"

#include <vonk/text.h>

#include "base/util.h"
#include "io/bzip2_split.h"
#include "io/errand.h"

struct vonk_unpacker {
    vonk_errand errand; /* first, so that running it finds the unpacker */
    vonk_unpacker_config config;

    /* A whole file. While the errand runs, these are its own. */
    uint64_t next;     /* to be read from the file */
    vonk_coder *coder; /* NULL between the concatenated streams of a file */
    vonk_buffer packed, filling;
    vonk_str packed_rest;

    vonk_bzip2_split blocks; /* in use if it has a file */
    vonk_buffer filled;
    vonk_str ready; /* in one of those two */
};

static vonk_status read_packed(vonk_unpacker *self, vonk_error *err) {
    const vonk_unpacker_config *config = &self->config;
    size_t len = vonk_min(config->read_bytes, config->split.end - self->next);
    if (vonk_buffer_reserve(&self->packed, config->memory, len, err) ||
        vonk_file_read_on(config->file, self->packed.at, len, self->next, err))
        return err->status;
    self->packed_rest = (vonk_str){self->packed.at, len};
    self->next += len;
    return VONK_OK;
}

static vonk_status step(vonk_unpacker *self, vonk_buffer *out, size_t room, vonk_error *err) {
    const vonk_file_info *file = self->config.split.file;
    if (!self->coder && !(self->coder = vonk_coder_create(file->compression, false, err))) return err->status;
    vonk_flow flow = {self->packed_rest, out->at + out->len, room, false};
    bool ended = false;
    vonk_status status = vonk_coder_step(self->coder, &flow, &ended, err);
    if (!status && !ended && !self->packed_rest.len && flow.room == room)
        status = vonk_error_set(err, VONK_ECORRUPT, "it is truncated");
    self->packed_rest = flow.in;
    out->len += room - flow.room;
    if (status) return vonk_error_prefix(err, "cannot read %s", file->path);
    if (ended) {
        vonk_coder_free(self->coder);
        self->coder = NULL;
    }
    return VONK_OK;
}

static vonk_status decompress(vonk_unpacker *self, vonk_buffer *out, size_t len, vonk_error *err) {
    vonk_str *rest = &self->packed_rest;
    for (size_t full = out->len + len; out->len < full;) {
        if (!rest->len && self->next < self->config.split.end && read_packed(self, err)) return err->status;
        if (!rest->len && !self->coder) break;
        /* xz allows zeros after a stream, and tapes add them to any; but a file of nothing else is damaged. */
        while (!self->coder && self->next > rest->len && rest->len && !*rest->at) vonk_consume_(rest, 1);
        if ((self->coder || rest->len) && step(self, out, full - out->len, err)) return err->status;
    }
    return VONK_OK;
}

static vonk_status decompress_ahead(vonk_errand *errand, vonk_error *err) {
    vonk_unpacker *self = (vonk_unpacker *)errand;
    self->filling.len = 0;
    if (vonk_buffer_reserve(&self->filling, self->config.memory, self->config.ahead_bytes, err)) return err->status;
    return decompress(self, &self->filling, self->config.ahead_bytes, err);
}

/* What came before a failure is given first, since a `take` may need no more. */
static vonk_status take_from_errand(vonk_unpacker *self, vonk_error *err) {
    vonk_error cause;
    vonk_status status = vonk_errand_finish(&self->errand, &cause);
    if (status && !self->filling.len) return (*err = cause).status;
    vonk_buffer used = self->filled;
    self->filled = self->filling;
    self->filling = (vonk_buffer){used.at, 0, used.capacity};
    self->ready = (vonk_str){self->filled.at, self->filled.len};
    if (!status && self->filled.len == self->config.ahead_bytes) vonk_errand_start(&self->errand, decompress_ahead);
    return VONK_OK;
}

vonk_status vonk_unpacker_read(vonk_unpacker *self, vonk_buffer *out, size_t len, vonk_error *err) {
    if (!self->blocks.file && !self->config.ahead_bytes) return decompress(self, out, len, err);
    for (size_t taken = 0; len; len -= taken) {
        if (!self->ready.len &&
            (self->blocks.file ? vonk_bzip2_split_next(&self->blocks, &self->ready, err) : take_from_errand(self, err)))
            return err->status;
        taken = vonk_min(len, self->ready.len);
        if (!taken) break;
        memcpy(out->at + out->len, self->ready.at, taken);
        out->len += taken;
        vonk_consume_(&self->ready, taken);
    }
    return VONK_OK;
}

vonk_unpacker *vonk_unpacker_create(const vonk_unpacker_config *config, vonk_error *err) {
    const vonk_file_split *split = &config->split;
    if (!split->file->bytes) {
        vonk_error_set(err, VONK_ECORRUPT, "cannot read %s: it is truncated to nothing", split->file->path);
        return NULL;
    }
    vonk_unpacker *self = calloc(1, sizeof *self);
    if (!self) {
        vonk_error_nomem(err);
        return NULL;
    }
    self->config = *config;
    if (split->start || split->end < split->file->bytes)
        self->blocks = (vonk_bzip2_split){config->file, *split, config->line_end, .memory = config->memory};
    else if (config->ahead_bytes)
        vonk_errand_start(&self->errand, decompress_ahead);
    return self;
}

void vonk_unpacker_free(vonk_unpacker *self) {
    if (!self) return;
    vonk_errand_drop(&self->errand);
    vonk_coder_free(self->coder);
    vonk_bzip2_split_close(&self->blocks);
    vonk_buffer_free(&self->packed);
    vonk_buffer_free(&self->filling);
    vonk_buffer_free(&self->filled);
    free(self);
}
