#include <stdio.h>
#include <vonk.h>

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    int64_t lines = 0;
    vonk_status status = vonk_count(vonk_text_file(ctx, argv[1], 2), &lines, NULL);
    vonk_stop(ctx);
    return status || printf("%d lines\n", (int)lines) < 0;
}
