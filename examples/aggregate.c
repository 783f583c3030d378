/* Sums the values of each key: key,value lines in, key,sum lines out, all 64-bit integers.
 * It fails if, and only if, the true sum of some key does not fit. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <vonk.h>

#define PARTIAL_OVERFLOW "a partial sum needs more than 64 bits"

VONK_RECORD(Row, (int64_t, key), (int64_t, value));
VONK_RECORD(Wide, (int64_t, low), (int64_t, wraps)); /* low + wraps * 2^64 */
VONK_RECORD(WideRow, (int64_t, key), (Wide, sum));

static void parse(vonk_str line, vonk_out_Row out) {
    int64_t fields[2];
    if (vonk_scan_row_i64(line, ',', fields, 2)) vonk_emit_Row(out, (Row){fields[0], fields[1]});
}
VONK_FLAT_MAP(parse, vonk_str, Row);

static int64_t add(int64_t a, int64_t b) {
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum)) vonk_fail(PARTIAL_OVERFLOW);
    return sum;
}
VONK_REDUCE(add, int64_t);

static Wide widen(int64_t value) { return (Wide){value, 0}; }
VONK_MAP(widen, int64_t, Wide);

static Wide add_wide(Wide a, Wide b) {
    Wide sum = {0, a.wraps + b.wraps};
    if (__builtin_add_overflow(a.low, b.low, &sum.low)) sum.wraps += b.low > 0 ? 1 : -1;
    return sum;
}
VONK_REDUCE(add_wide, Wide);

static Row narrow(WideRow row) {
    if (row.sum.wraps) vonk_fail("the sum for key %" PRId64 " overflows 64 bits", row.key);
    return (Row){row.key, row.sum.low};
}
VONK_MAP(narrow, WideRow, Row);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "aggregate INPUT OUTPUT_DIR");

    vonk_save_options csv = {.separator = ","};
    vonk_error err;
    vonk_rdd *rows = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *sums = vonk_reduce_by_key(rows, add_fn(), VONK_AUTO);
    vonk_status status = vonk_save_as_text_file_with(sums, argv[2], &csv, &err);

    /* Later values may bring an overflowed sum back into range. That is rare, so only then pay for wider sums. */
    if (status && strstr(err.message, PARTIAL_OVERFLOW)) {
        sums = vonk_reduce_by_key(vonk_map_values(rows, widen_fn()), add_wide_fn(), VONK_AUTO);
        status = vonk_save_as_text_file_with(vonk_map(sums, narrow_fn()), argv[2], &csv, &err);
    }
    if (status) fprintf(stderr, "aggregate: %s\n", err.message);

    vonk_stop(ctx);
    return status;
}
