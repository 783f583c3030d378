/* A job whose last task copies its input to its output until the input ends, and aborts at a `!`. */
#include <stdio.h>
#include <stdlib.h>
#include <vonk.h>

static int64_t hold(int64_t number) {
    for (int c; number == 3 && (c = getchar()) != EOF;) {
        if (c == '!') abort();
        putchar(c);
        (void)fflush(stdout);
    }
    return number;
}
VONK_MAP(hold, int64_t, int64_t);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    int64_t numbers[] = {0, 1, 2, 3}, count = 0;
    vonk_status status =
        vonk_count(vonk_map(vonk_parallelize(ctx, vonk_span_int64_t(numbers, 4), 4), hold_fn()), &count, NULL);
    printf("counted %d\n", (int)count);
    vonk_stop(ctx);
    return status;
}
