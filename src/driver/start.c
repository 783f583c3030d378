/* A program's command line. */
#include <stdio.h>

#include "cluster/process.h"
#include "driver/context.h"

/* If *word is this option, as `NAME VALUE` or `NAME=VALUE`, returns its value and leaves *word on its last word. */
static const char *option_value(vonk_ctx *ctx, const char *name, char ***word, char **end) {
    size_t len = strlen(name);
    const char *text = **word;
    if (strncmp(text, name, len) != 0 || (text[len] && text[len] != '=')) return NULL;
    if (text[len]) return text + len + 1;
    if (*word + 1 < end && (*word)[1]) return *++*word;
    if (vonk_usable(ctx)) vonk_error_set(&ctx->error, VONK_EINVAL, "%s needs a value", name);
    return "";
}

static void give(vonk_ctx *ctx, const char *key, const char *value) {
    if (vonk_usable(ctx) && !vonk_properties_set(&ctx->settings.given, key, value)) vonk_error_nomem(&ctx->error);
}

/* It removes the options even after an error, so that the program goes on to an action, which reports it. */
static void take_options(vonk_ctx *ctx, int *argc, char **argv) {
    char **word = argv + 1, **kept = word, **end = argv + *argc;
    for (const char *value; word < end && *word && strcmp(*word, "--") != 0; word++) {
        if ((value = option_value(ctx, "--master", &word, end))) {
            give(ctx, "spark.master", value);
        } else if ((value = option_value(ctx, "--conf", &word, end))) {
            if (vonk_usable(ctx)) vonk_settings_assign(&ctx->settings, value, &ctx->error);
            vonk_hide_secret((char *)value); /* executors are started with a copy of the command line */
        } else {
            *kept++ = *word;
        }
    }
    while (word < end && ++word < end) *kept++ = *word;
    *argc = (int)(kept - argv);
    if (kept < end) argv[*argc] = NULL;
}

vonk_ctx *vonk_start(int *argc, char **argv) {
    vonk_become_executor_if_invited();
    vonk_ctx *ctx = vonk_ctx_new();
    bool has_arguments = argc && argv && *argc > 0;
    if (has_arguments) give(ctx, "spark.app.name", basename(argv[0]));
    if (vonk_usable(ctx)) {
        ctx->owns_process = true;
        vonk_settings_import(&ctx->settings, &ctx->error);
    }
    if (has_arguments) take_options(ctx, argc, argv);
    return vonk_ctx_start(ctx);
}

int vonk_usage(vonk_ctx *ctx, const char *text) {
    vonk_check_context(ctx, NULL);
    (void)fprintf(stderr,
                  "usage: %s\n"
                  "  --master MASTER    local[*] (the default), local[CORES], local-cluster[EXECUTORS,CORES,MB],\n"
                  "                     slurm or listen\n"
                  "  --conf KEY=VALUE   a setting, such as vonk.memory=512m\n",
                  text ? text : "");
    vonk_stop(ctx);
    return 2;
}
