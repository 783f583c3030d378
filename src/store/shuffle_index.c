#include "store/shuffle_index.h"

#include "base/util.h"

enum { READ_AT_ONCE = 512 };

typedef struct __attribute__((packed)) {
    uint32_t directory;
    uint64_t offset : 48, bytes : 48;
} place;

static size_t partition_of(uint64_t mark) { return mark >> VONK_MARK_OFFSET_BITS; }
static size_t offset_of(uint64_t mark) { return mark & (((uint64_t)1 << VONK_MARK_OFFSET_BITS) - 1); }

/* Leaves one more mark after them, for where the last segment ends. */
static vonk_status read_marks(const vonk_segment *directory, vonk_memory *memory, vonk_buffer *marks, vonk_error *err) {
    vonk_status status = vonk_buffer_reserve(marks, memory, directory->bytes + sizeof(uint64_t), err);
    if (status) return status;
    vonk_store_u64(marks->at + directory->bytes, directory->offset);
    return vonk_block_read(directory->block, directory->offset, directory->bytes, marks->at, err);
}

static bool count_marks(vonk_shuffle_index *index, const uint64_t *marks, size_t count) {
    size_t partitions = count ? partition_of(marks[count - 1]) + 1 : 0;
    if (!vonk_vec_reserve(&index->ends, partitions)) return false;
    while (index->ends.len < partitions) index->ends.at[index->ends.len++] = 0;
    for (size_t i = 0; i < count; i++) index->ends.at[partition_of(marks[i])]++;
    return true;
}

static void place_marks(size_t *cursors, const uint64_t *marks, size_t count, size_t directory, place *places) {
    for (size_t i = 0; i < count; i++)
        places[cursors[partition_of(marks[i])]++] =
            (place){(uint32_t)directory, offset_of(marks[i]), offset_of(marks[i + 1]) - offset_of(marks[i])};
}

/* One pass of a counting sort: it counts if `places` is NULL. */
static vonk_status sort_marks(vonk_shuffle_index *index, vonk_memory *memory, place *places, vonk_error *err) {
    vonk_buffer marks = {0};
    vonk_status status = VONK_OK;
    for (size_t i = 0; i < index->directories.len; i++) {
        size_t count = index->directories.at[i]->bytes / sizeof(uint64_t);
        if ((status = read_marks(index->directories.at[i], memory, &marks, err))) break;
        if (places)
            place_marks(index->ends.at, (const uint64_t *)marks.at, count, i, places);
        else if (!count_marks(index, (const uint64_t *)marks.at, count) && (status = vonk_error_nomem(err)))
            break;
    }
    vonk_buffer_free(&marks);
    return status;
}

vonk_status vonk_shuffle_index_build(vonk_shuffle_index *index, vonk_blocks *blocks, vonk_error *err) {
    vonk_memory *memory = vonk_blocks_memory(blocks);
    vonk_status status = sort_marks(index, memory, NULL, err);
    size_t total = 0;
    for (size_t i = 0; i < index->ends.len; i++) {
        size_t count = index->ends.at[i];
        index->ends.at[i] = total;
        total += count;
    }
    vonk_buffer places = {0};
    if (!status) status = vonk_buffer_reserve(&places, memory, total * sizeof(place), err);
    if (!status) status = sort_marks(index, memory, (place *)places.at, err);
    places.len = total * sizeof(place);
    if (!status && !(index->places = vonk_block_adopt(blocks, &places, err))) status = err->status;
    vonk_buffer_free(&places);
    return status;
}

vonk_status vonk_shuffle_index_read(const vonk_shuffle_index *index, int32_t partition, vonk_segments *out,
                                    vonk_error *err) {
    if ((size_t)partition >= index->ends.len) return VONK_OK;
    size_t next = partition ? index->ends.at[partition - 1] : 0, end = index->ends.at[partition];
    if (!vonk_vec_reserve(out, out->len + end - next)) return vonk_error_nomem(err);
    for (size_t count; (count = vonk_min(end - next, READ_AT_ONCE)); next += count) {
        place places[READ_AT_ONCE];
        vonk_status status = vonk_block_read(index->places, next * sizeof(place), count * sizeof(place), places, err);
        if (status) return status;
        for (size_t i = 0; i < count; i++) {
            if (i + VONK_BLOCKS_AHEAD < count)
                vonk_block_prefetch(index->directories.at[places[i + VONK_BLOCKS_AHEAD].directory]->block);
            const vonk_segment *directory = index->directories.at[places[i].directory];
            out->at[out->len++] = (vonk_segment){vonk_block_retain(directory->block), places[i].offset, places[i].bytes,
                                                 directory->map, partition};
        }
    }
    return VONK_OK;
}

void vonk_shuffle_index_free(vonk_shuffle_index *index) {
    vonk_vec_free(&index->directories);
    vonk_vec_free(&index->ends);
    vonk_block_release(index->places);
    index->places = NULL;
}
