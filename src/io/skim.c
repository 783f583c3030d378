/* Sampling without reading everything. A range owns the records that start in it, so long and short ones have the same
 * chance. */
#include "base/util.h"
#include "io/reader.h"

enum { PILOT_RANGES = 8, PILOT_RANGE_BYTES = 4096, RECORDS_A_RANGE = 8, MOST_RANGES = 256 };
/* In S3 each range costs a request, so the partitions share a small number. */
enum { REMOTE_PILOT_RANGES = 1, REMOTE_RANGES_AN_INPUT = 32, LEAST_REMOTE_RANGES = 4 };

/* One range of up to `len` bytes in each of `count` equal stretches of the splits' `total`. Returns the bytes covered.
 */
static uint64_t spread(vonk_splits splits, uint64_t total, uint64_t len, vonk_file_split *ranges, size_t count) {
    uint64_t stretch = total / count, passed = 0, covered = 0, random = total;
    for (size_t i = 0; i < count; i++) {
        uint64_t at = i * stretch + vonk_scale(vonk_random(&random), stretch - len);
        for (; at - passed >= splits.at->end - splits.at->start; splits.at++)
            passed += splits.at->end - splits.at->start;
        uint64_t start = splits.at->start + (at - passed);
        ranges[i] = (vonk_file_split){splits.at->file, start, vonk_min(start + len, splits.at->end)};
        covered += ranges[i].end - start;
    }
    return covered;
}

static vonk_status mean_record_bytes(vonk_reader_config config, uint64_t total, size_t count, uint64_t *mean,
                                     vonk_error *err) {
    vonk_file_split ranges[PILOT_RANGES];
    uint64_t covered = spread(config.splits, total, PILOT_RANGE_BYTES, ranges, count), records = 0;
    config.splits = (vonk_splits){ranges, count};
    vonk_reader pilot = vonk_reader_for(&config);
    vonk_status status = VONK_OK;
    for (vonk_batch batch; !(status = vonk_reader_next(&pilot, &batch, err)) && batch.count;) records += batch.count;
    vonk_reader_close(&pilot);
    *mean = records ? covered / records + 1 : total;
    return status;
}

vonk_status vonk_reader_skim(vonk_reader *reader, size_t records, vonk_buffer *ranges, double *share, vonk_error *err) {
    vonk_reader_config *config = &reader->config;
    *share = 1;
    uint64_t total = 0, mean = 0;
    bool remote = false;
    for (size_t i = 0; i < config->splits.len; i++) {
        if (config->splits.at[i].file->compression) return VONK_OK;
        remote |= config->splits.at[i].file->s3 != NULL;
        total += config->splits.at[i].end - config->splits.at[i].start;
    }
    if (config->input->config.format != VONK_FORMAT_TEXT || total < (uint64_t)4 * PILOT_RANGES * PILOT_RANGE_BYTES)
        return VONK_OK;
    if (mean_record_bytes(*config, total, remote ? REMOTE_PILOT_RANGES : PILOT_RANGES, &mean, err)) return err->status;
    if (!records || records > total / mean / 4) return VONK_OK;

    size_t most_remote =
        vonk_max(REMOTE_RANGES_AN_INPUT / (size_t)vonk_input_partitions(config->input), LEAST_REMOTE_RANGES);
    size_t count = vonk_clamp(records / RECORDS_A_RANGE, 1, remote ? most_remote : MOST_RANGES);
    if (vonk_buffer_reserve(ranges, config->memory, count * sizeof(vonk_file_split), err)) return err->status;
    vonk_file_split *at = (vonk_file_split *)ranges->at;
    *share = (double)spread(config->splits, total, records * mean / count, at, count) / (double)total;
    config->splits = (vonk_splits){at, count};
    return VONK_OK;
}
