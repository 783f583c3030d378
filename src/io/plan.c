/* Cutting files into splits, and gathering splits into partitions. */
#include "io/plan.h"

#include "base/util.h"
#include "io/compression.h"

enum {
    LEAST_DEFAULT_SPLIT_BYTES = 1 << 20,
    MOST_SPLIT_BYTES = 32 << 20, /* Hadoop's block size for local files */
    GUESSED_COMPRESSION_RATIO = 4,
    OPENING_COST_BYTES = 4096, /* opening a file takes about as long as reading this much */
};

vonk_splits vonk_input_splits(const vonk_input *input, int32_t partition) {
    size_t index = (size_t)partition, first = input->first_splits.at[index];
    size_t end = index + 1 < input->first_splits.len ? input->first_splits.at[index + 1] : input->splits.len;
    return (vonk_splits){input->splits.at + first, end - first};
}

static uint64_t guessed_bytes(const vonk_file_info *file, uint64_t stored) {
    return file->compression ? stored * GUESSED_COMPRESSION_RATIO : stored;
}

static uint64_t split_bytes(const vonk_input *input) {
    const vonk_input_config *config = &input->config;
    uint64_t count = (uint64_t)config->min_partitions, stored = input->stored_bytes, bytes = 0;
    if (!count) {
        uint64_t work = input->bytes + input->files.len * OPENING_COST_BYTES;
        bytes = vonk_clamp(work / 4 / vonk_max((size_t)config->parallelism, 1), LEAST_DEFAULT_SPLIT_BYTES,
                           MOST_SPLIT_BYTES);
    } else if (config->format == VONK_FORMAT_WHOLE_FILES) {
        bytes = vonk_max((stored + count - 1) / count, 1);
    } else {
        bytes = vonk_clamp(stored / count, 1, MOST_SPLIT_BYTES);
    }
    return config->format == VONK_FORMAT_FIXED ? vonk_round_up(bytes, config->record_bytes) : bytes;
}

/* The length of this file's splits, where that of a plain file's is `size`. */
static uint64_t step_bytes(const vonk_input *input, const vonk_file_info *file, uint64_t size) {
    const vonk_input_config *config = &input->config;
    if (config->keeps_parts || config->format == VONK_FORMAT_WHOLE_FILES) return file->bytes;
    if (!file->compression) return size;
    /* Of the compressed formats only bzip2 has blocks that can be found, and nothing says where their text lies. */
    if (file->compression != VONK_BZIP2 || config->format != VONK_FORMAT_TEXT || config->delimiter.len > 1 ||
        config->needs_offsets)
        return file->bytes;
    return config->min_partitions ? size : vonk_max(size / GUESSED_COMPRESSION_RATIO, LEAST_DEFAULT_SPLIT_BYTES);
}

/* As in Hadoop, the last split may be a tenth larger than the others. */
static uint64_t count_splits(const vonk_file_info *file, uint64_t step) {
    return file->bytes <= step ? 1 : (file->bytes - step / 10 - 1) / step + 1;
}

/* A named count follows Spark: a split each, but whole files are gathered until they reach the size. */
static void gather(vonk_input *input, uint64_t size) {
    const vonk_input_config *config = &input->config;
    uint64_t held = 0;
    for (size_t i = 0; i < input->splits.len; i++) {
        const vonk_file_split *split = &input->splits.at[i];
        uint64_t bytes = split->end - split->start;
        if (!config->min_partitions) bytes = guessed_bytes(split->file, bytes) + OPENING_COST_BYTES;
        bool joins = config->min_partitions ? config->format == VONK_FORMAT_WHOLE_FILES && held < size
                                            : held + bytes / 2 <= size;
        if (!i || !joins || config->keeps_parts) {
            input->first_splits.at[input->first_splits.len++] = i;
            held = 0;
        }
        held += bytes;
    }
}

vonk_status vonk_input_cut(vonk_input *input, vonk_error *err) {
    const vonk_file_list *files = &input->files;
    uint64_t count = 0;
    for (size_t i = 0; i < files->len; i++) {
        if (files->at[i].bytes > (UINT64_MAX >> 4) - input->stored_bytes)
            return vonk_error_set(err, VONK_ELIMIT, "an input is limited to 2^60 bytes");
        if (input->config.format != VONK_FORMAT_RECORDS)
            files->at[i].compression = vonk_compression_of(files->at[i].path);
        input->stored_bytes += files->at[i].bytes;
        input->bytes += guessed_bytes(&files->at[i], files->at[i].bytes);
    }
    uint64_t size = split_bytes(input);
    for (size_t i = 0; i < files->len; i++)
        count += count_splits(&files->at[i], step_bytes(input, &files->at[i], size));
    if (count > VONK_MAX_SPLITS)
        return vonk_error_set(err, VONK_ELIMIT, "an input is limited to %d files or splits", VONK_MAX_SPLITS);
    if (!vonk_vec_reserve(&input->splits, count) || !vonk_vec_reserve(&input->first_splits, count))
        return vonk_error_nomem(err);

    for (size_t i = 0; i < files->len; i++) {
        const vonk_file_info *file = &files->at[i];
        uint64_t step = step_bytes(input, file, size);
        for (uint64_t left = count_splits(file, step), start = 0; left--; start += step)
            input->splits.at[input->splits.len++] = (vonk_file_split){file, start, left ? start + step : file->bytes};
    }
    gather(input, size);
    return VONK_OK;
}
