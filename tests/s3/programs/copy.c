/* copy HOW INPUT OUTPUT [PARTITIONS]: reads in one way or another and saves, for the tests of S3. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vonk.h>

static bool is_good(vonk_str line) {
    if (vonk_str_equal(line, vonk_cstr("fail"))) vonk_fail_at(line, "a bad line");
    return true;
}
VONK_FILTER(is_good, vonk_str);

static vonk_rdd *read_as(vonk_ctx *ctx, const char *how, const char *path, int partitions) {
    if (!strcmp(how, "whole")) return vonk_whole_files(ctx, path, partitions);
    if (!strcmp(how, "fixed")) return vonk_fixed_records(ctx, path, 7, partitions);
    if (!strcmp(how, "from-records")) return vonk_record_file(ctx, path, VONK_TYPE(vonk_str), partitions);
    return vonk_filter(vonk_text_file(ctx, path, partitions), is_good_fn());
}

static vonk_status save_as(vonk_rdd *rdd, const char *how, const char *path) {
    if (!strcmp(how, "to-records")) return vonk_save_as_record_file(rdd, path, NULL);
    if (!strcmp(how, "checkpoint") && vonk_count(vonk_checkpoint(rdd), &(int64_t){0}, NULL)) return VONK_ETASK;
    vonk_save_options options = {.compression = strcmp(how, "to-gzip") != 0 ? VONK_UNCOMPRESSED : VONK_GZIP};
    vonk_job *job = vonk_save_as_text_file_async(rdd, path, &options);
    if (!strcmp(how, "cancel") && getchar() == EOF) vonk_job_cancel(job);
    vonk_status status = vonk_job_wait(job, -1, NULL);
    vonk_job_free(job);
    return status;
}

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc < 4) return vonk_usage(ctx, "copy HOW INPUT OUTPUT [PARTITIONS]");
    int partitions = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 0;
    vonk_status status = save_as(read_as(ctx, argv[1], argv[2], partitions), argv[1], argv[3]);
    vonk_stop(ctx);
    return status;
}
