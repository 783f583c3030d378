/* Logistic regression by twenty rounds of gradient descent. A line is a label, 0 or 1, and 16 features, with commas.
 * Writes one line: the bias, then the weights. */
#include <math.h>
#include <vonk.h>

enum { WIDTH = 17, ROUNDS = 20 };

VONK_ARRAY(Vector, double, WIDTH);
VONK_RECORD(Sample, (double, label), (Vector, x)); /* x starts with a 1, for the bias */

static void parse(vonk_str line, vonk_out_Sample out) {
    Sample sample;
    if (!vonk_scan_row_f64(line, ',', sample.x.at, WIDTH)) return;
    sample.label = sample.x.at[0];
    sample.x.at[0] = 1;
    vonk_emit_Sample(out, sample);
}
VONK_FLAT_MAP(parse, vonk_str, Sample);

static Vector gradient(Sample sample, Vector weights) {
    double margin = 0;
    for (int d = 0; d < WIDTH; d++) margin += weights.at[d] * sample.x.at[d];
    double error = 1 / (1 + exp(-margin)) - sample.label;
    for (int d = 0; d < WIDTH; d++) sample.x.at[d] *= error;
    return sample.x;
}
VONK_MAP_ENV(gradient, Sample, Vector, Vector);

static Vector add(Vector a, Vector b) {
    for (int d = 0; d < WIDTH; d++) a.at[d] += b.at[d];
    return a;
}
VONK_REDUCE(add, Vector);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "logistic SAMPLES OUTPUT_DIR");

    vonk_rdd *samples = vonk_cache(vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn()));
    int64_t count = 0;
    vonk_status status = vonk_count(samples, &count, NULL);

    Vector weights = {{0}}, sum = {{0}};
    for (int round = 0; round < ROUNDS && !status; round++) {
        status = vonk_reduce(vonk_map(samples, gradient_fn(weights)), add_fn(), vonk_ref_Vector(&sum), NULL);
        for (int d = 0; d < WIDTH; d++) weights.at[d] -= sum.at[d] / (double)count;
    }

    vonk_rdd *result = vonk_parallelize(ctx, vonk_span_Vector(&weights, 1), 1);
    if (!status) status = vonk_save_as_text_file_with(result, argv[2], &(vonk_save_options){.separator = ","}, NULL);

    vonk_stop(ctx);
    return status;
}
