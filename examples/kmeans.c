/* Ten rounds of k-means over lines of 8 comma-separated floats. Writes the 16 centres in the same form.
 *
 * The first 16 points are the first centres; with fewer points there are that many centres. A tie goes to the first
 * centre, and a centre with no points stays. A coordinate that is NaN or beyond 1e150 either way fails the job. */
#include <math.h>
#include <vonk.h>

enum { DIMENSIONS = 8, CENTRES = 16, ROUNDS = 10 };

VONK_ARRAY(Point, double, DIMENSIONS);
VONK_ARRAY(Axis, double, CENTRES); /* one coordinate of every centre, so that the distance loop vectorises */
VONK_LIST(Axes, Axis);
VONK_RECORD(Sum, (Point, total), (int64_t, count));
VONK_RECORD(Cluster, (int64_t, centre), (Sum, sum));

static void parse(vonk_str line, vonk_out_Point out) {
    Point point;
    if (!vonk_scan_row_f64(line, ',', point.at, DIMENSIONS)) return;
    for (int d = 0; d < DIMENSIONS; d++)
        if (fabs(point.at[d]) > 1e150) vonk_fail_at(line, "field %d is too large to square", d + 1);
    vonk_emit_Point(out, point);
}
VONK_FLAT_MAP(parse, vonk_str, Point);

static Cluster assign(Point point, Axes centres) {
    double distance[CENTRES];
    for (int c = 0; c < CENTRES; c++) {
        double sum = 0;
        for (int d = 0; d < DIMENSIONS; d++) {
            double gap = point.at[d] - centres.at[d].at[c];
            sum += gap * gap;
        }
        distance[c] = sum;
    }
    /* Without branches, which would be as good as random. */
    double least = distance[0];
    unsigned closest = 0;
    for (int c = 1; c < CENTRES; c++) least = distance[c] < least ? distance[c] : least;
    for (int c = 0; c < CENTRES; c++) closest |= (unsigned)(distance[c] <= least) << c;
    int nearest = __builtin_ctz(closest);
    return (Cluster){nearest, {point, 1}};
}
VONK_MAP_ENV(assign, Point, Cluster, Axes);

static Sum add(Sum a, Sum b) {
    for (int d = 0; d < DIMENSIONS; d++) a.total.at[d] += b.total.at[d];
    a.count += b.count;
    return a;
}
VONK_REDUCE(add, Sum);

/* One round: moves each centre to the mean of the points that are nearest to it. */
static vonk_status move_centres(vonk_rdd *points, Point *centres, size_t count) {
    Axis axes[DIMENSIONS];
    for (int d = 0; d < DIMENSIONS; d++)
        for (size_t c = 0; c < CENTRES; c++) axes[d].at[c] = c < count ? centres[c].at[d] : INFINITY;

    vonk_rdd *assigned = vonk_map(points, assign_fn((Axes){axes, DIMENSIONS}));
    vonk_rows *clusters;
    vonk_status status = vonk_collect(vonk_reduce_by_key(assigned, add_fn(), vonk_hashed(1)), &clusters, NULL);
    for (const Cluster *c; (c = vonk_next_Cluster(clusters));)
        for (int d = 0; d < DIMENSIONS; d++) centres[c->centre].at[d] = c->sum.total.at[d] / (double)c->sum.count;
    vonk_rows_close(clusters, NULL);
    return status;
}

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "kmeans POINTS OUTPUT_DIR");

    vonk_rdd *points = vonk_cache(vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn()));
    Point centres[CENTRES];
    size_t count = 0;
    vonk_rows *first;
    vonk_status status = vonk_take(points, CENTRES, &first, NULL);
    for (const Point *point; (point = vonk_next_Point(first));) centres[count++] = *point;
    vonk_rows_close(first, NULL);

    for (int round = 0; round < ROUNDS && !status; round++) status = move_centres(points, centres, count);

    vonk_rdd *result = vonk_parallelize(ctx, vonk_span_Point(centres, count), 1);
    vonk_save_options csv = {.separator = ","};
    if (!status) status = vonk_save_as_text_file_with(result, argv[2], &csv, NULL);

    vonk_stop(ctx);
    return status;
}
