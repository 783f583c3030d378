/* Sorts lines in byte order. The parts, read in the order of their names, are the sorted text. */
#include <vonk.h>

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "sort INPUT OUTPUT_DIR");

    vonk_rdd *lines = vonk_text_file(ctx, argv[1], 0);
    vonk_rdd *sorted = vonk_sort_by_key(lines, VONK_ASCENDING, 0); /* a string is its own key */
    vonk_status status = vonk_save_as_text_file(sorted, argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
