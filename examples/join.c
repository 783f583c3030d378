/* The inner join of key,a lines with key,b lines, all 64-bit integers. Writes key,a,b lines. */
#include <vonk.h>

VONK_RECORD(Row, (int64_t, key), (int64_t, value));

static void parse(vonk_str line, vonk_out_Row out) {
    int64_t fields[2];
    if (vonk_scan_row_i64(line, ',', fields, 2)) vonk_emit_Row(out, (Row){fields[0], fields[1]});
}
VONK_FLAT_MAP(parse, vonk_str, Row);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 4) return vonk_usage(ctx, "join LEFT RIGHT OUTPUT_DIR");

    vonk_rdd *left = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *right = vonk_flat_map(vonk_text_file(ctx, argv[2], 0), parse_fn());
    vonk_rdd *joined = vonk_join(left, right, VONK_AUTO); /* (key, (a, b)) */
    vonk_save_options csv = {.separator = ","};
    vonk_status status = vonk_save_as_text_file_with(joined, argv[3], &csv, NULL);

    vonk_stop(ctx);
    return status;
}
