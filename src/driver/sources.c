/* The public sources. */
#include "driver/handles.h"
#include "graph/operators.h"

vonk_rdd *vonk_parallelize(vonk_ctx *ctx, vonk_span span, int64_t partitions) {
    vonk_builder b;
    vonk_begin_source(&b, "parallelize", ctx);
    return vonk_end(&b, vonk_build_inline(&b, span, partitions));
}

vonk_rdd *vonk_source(vonk_ctx *ctx, vonk_span splits, const char *const *hosts, vonk_partitions_fn read) {
    vonk_builder b;
    vonk_begin_source(&b, "source", ctx);
    return vonk_end(&b, vonk_build_source(&b, splits, hosts, &read.fn));
}

static vonk_rdd *files(const char *name, vonk_ctx *ctx, vonk_input_config config, int64_t partitions,
                       const vonk_type *type) {
    vonk_builder b;
    vonk_begin_source(&b, name, ctx);
    config.min_partitions = vonk_build_count(&b, partitions, 0);
    return vonk_end(&b, vonk_build_files(&b, config, type));
}

vonk_rdd *vonk_text_file(vonk_ctx *ctx, const char *path, int64_t partitions) {
    return files("textFile", ctx, (vonk_input_config){.path = path}, partitions, VONK_TYPE(vonk_str));
}

vonk_rdd *vonk_text_file_with(vonk_ctx *ctx, const char *path, const vonk_text_options *options) {
    vonk_text_options text = options ? *options : (vonk_text_options){0};
    vonk_input_config config = {path, VONK_FORMAT_TEXT, .delimiter = text.delimiter, .skip_header = text.skip_header};
    return files("textFile", ctx, config, text.min_partitions, VONK_TYPE(vonk_str));
}

vonk_rdd *vonk_whole_files(vonk_ctx *ctx, const char *path, int64_t partitions) {
    vonk_input_config config = {.path = path, .format = VONK_FORMAT_WHOLE_FILES};
    return files("wholeTextFiles", ctx, config, partitions, VONK_TYPE(vonk_whole_file));
}

vonk_rdd *vonk_fixed_records(vonk_ctx *ctx, const char *path, size_t record_bytes, int64_t partitions) {
    vonk_input_config config = {path, VONK_FORMAT_FIXED, .record_bytes = record_bytes};
    return files("binaryRecords", ctx, config, partitions, VONK_TYPE(vonk_str));
}

vonk_rdd *vonk_record_file(vonk_ctx *ctx, const char *path, const vonk_type *type, int64_t partitions) {
    return files("objectFile", ctx, (vonk_input_config){.path = path, .format = VONK_FORMAT_RECORDS}, partitions, type);
}
