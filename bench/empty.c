/* Starts and stops: what every program pays. */
#include <vonk.h>

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    vonk_status status = vonk_check_context(ctx, NULL);
    vonk_stop(ctx);
    return status;
}
