/* Counts the words of a text, split at ASCII white space. Writes word<TAB>count lines. */
#include <vonk.h>

VONK_RECORD(Count, (vonk_str, word), (int64_t, n));

static void words_of(vonk_str line, vonk_out_Count out) {
    vonk_str word;
    while (vonk_scan_word(&line, &word)) vonk_emit_Count(out, (Count){word, 1});
}
VONK_FLAT_MAP(words_of, vonk_str, Count);

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "wordcount INPUT OUTPUT_DIR");

    vonk_rdd *words = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), words_of_fn());
    vonk_rdd *counts = vonk_reduce_by_key(words, add_fn(), VONK_AUTO);
    vonk_status status = vonk_save_as_text_file(counts, argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
