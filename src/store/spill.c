#include "store/spill.h"

#include <errno.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/util.h"

enum { CELL = 1024, PAYLOAD = CELL - 8, CELLS_PER_CALL = 64, DISK_PAGE = 4096 };

void vonk_spill_init(vonk_spill *spill, const char *dir) {
    *spill = (vonk_spill){.dir = dir};
    pthread_mutex_init(&spill->lock, NULL);
    for (size_t i = 0; i < VONK_SPILL_FILES; i++) spill->files[i].fd = -1;
}

void vonk_spill_destroy(vonk_spill *spill) {
    for (size_t i = 0; i < VONK_SPILL_FILES; i++) {
        if (spill->files[i].fd >= 0) close(spill->files[i].fd);
        vonk_vec_free(&spill->files[i].extents.gaps);
    }
    pthread_mutex_destroy(&spill->lock);
}

/* The position takes part, so that a cell in the wrong place is noticed too. */
static uint64_t checksum(const char *payload, size_t position) {
    return vonk_checksum(payload, PAYLOAD) ^ vonk_mix(position);
}

static size_t cells_for(size_t bytes) { return (bytes + PAYLOAD - 1) / PAYLOAD; }

static vonk_status cannot_write(const vonk_spill *spill, vonk_error *err) {
    return vonk_error_errno(err, "spilling to %s (spark.local.dir)", spill->dir);
}

static vonk_status set_aside(vonk_spill *spill, size_t bytes, vonk_spilled *place, vonk_error *err) {
    vonk_spill_file *file = spill->files;
    for (size_t i = 1; i < VONK_SPILL_FILES; i++)
        if (spill->files[i].writers < file->writers) file = &spill->files[i];
    if (file->fd < 0 && (file->fd = vonk_open_unnamed(spill->dir)) < 0) return cannot_write(spill, err);
    *place = (vonk_spilled){file, {0, bytes}};
    if (!vonk_extents_take(&file->extents, bytes, SIZE_MAX, &place->extent.start)) return vonk_error_nomem(err);
    file->size_bytes = vonk_max(file->size_bytes, file->extents.top);
    file->writers++;
    return VONK_OK;
}

static int write_cells(const vonk_spilled *place, const char *bytes, size_t len) {
    char cells[CELLS_PER_CALL * CELL];
    for (size_t position = place->extent.start, filled; len; position += filled) {
        for (filled = 0; len && filled < sizeof cells; filled += CELL) {
            size_t part = vonk_min(len, PAYLOAD);
            memcpy(cells + filled, bytes, part);
            memset(cells + filled + part, 0, PAYLOAD - part);
            vonk_store_u64(cells + filled + PAYLOAD, checksum(cells + filled, position + filled));
            bytes += part;
            len -= part;
        }
        if (vonk_write_at(place->file->fd, cells, filled, position)) return -1;
    }
    return 0;
}

vonk_status vonk_spill_write(vonk_spill *spill, const char *bytes, size_t len, vonk_spilled *place, vonk_error *err) {
    pthread_mutex_lock(&spill->lock);
    vonk_status status = set_aside(spill, vonk_round_up(cells_for(len + 1) * CELL, DISK_PAGE), place, err);
    pthread_mutex_unlock(&spill->lock);
    if (status) return status;
    if (write_cells(place, bytes, len)) status = cannot_write(spill, err);
    pthread_mutex_lock(&spill->lock);
    place->file->writers--;
    pthread_mutex_unlock(&spill->lock);
    if (status) vonk_spill_discard(spill, place);
    return status;
}

vonk_status vonk_spill_read(const vonk_spill *spill, const vonk_spilled *place, size_t offset, size_t len, char *out,
                            vonk_error *err) {
    char cells[CELLS_PER_CALL * CELL];
    size_t position = place->extent.start + offset / PAYLOAD * CELL;
    for (size_t skip = offset % PAYLOAD; len; position += sizeof cells) {
        size_t wanted = vonk_min(cells_for(skip + len) * CELL, sizeof cells);
        ssize_t got = vonk_read_at(place->file->fd, cells, wanted, position);
        if (got < 0) return vonk_error_errno(err, "reading a spill file in %s", spill->dir);
        for (size_t at = 0; at < wanted; at += CELL, skip = 0) {
            if (at + CELL > (size_t)got || vonk_load_u64(cells + at + PAYLOAD) != checksum(cells + at, position + at))
                return vonk_error_set(err, VONK_ECORRUPT, "reading a spill file in %s: checksum mismatch", spill->dir);
            size_t part = vonk_min(len, PAYLOAD - skip);
            memcpy(out, cells + at + skip, part);
            out += part;
            len -= part;
        }
    }
    return VONK_OK;
}

void vonk_spill_discard(vonk_spill *spill, const vonk_spilled *place) {
    vonk_spill_file *file = place->file;
    pthread_mutex_lock(&spill->lock);
    vonk_extents_give_back(&file->extents, place->extent);
    /* Overwriting is cheaper than growing a file, so a loop keeps its space; a file that is mostly free gives it up. */
    if (file->extents.top < file->size_bytes / 4 && !ftruncate(file->fd, (off_t)file->extents.top))
        file->size_bytes = file->extents.top;
    pthread_mutex_unlock(&spill->lock);
}
